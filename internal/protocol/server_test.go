package protocol_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

func noSession(context.Context, protocol.Target) (session.Session, error) {
	return nil, session.ErrNoSession
}

// serve returns the records with which a server answers input.
func serve(t *testing.T, input string, server *protocol.Server) []string {
	var output bytes.Buffer
	server.Conn = protocol.Lines(struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(strings.NewReader(input)), &output}, 100)
	if err := server.Serve(t.Context(), func(context.Context) { server.Answered() }); err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(output.String(), func(r rune) bool { return r == '\n' })
}

func TestOnlyALineFeedEndsACommand(t *testing.T) {
	echo := func(_ context.Context, call *protocol.Call) (any, error) {
		return json.RawMessage(`"` + call.Type + `"`), nil
	}
	records := serve(t, "\uFEFF{\"type\":\"a\u2028\"}\r\n\r\n{\"type\":\r\"b\"}", &protocol.Server{Other: echo})
	want := `{"type":"response","command":"a\u2028","success":true,"data":"a\u2028"}{"type":"response","command":"b","success":true,"data":"b"}`
	if got := strings.Join(records, ""); got != want {
		t.Errorf("got %s", got)
	}
}

// asking is a session whose queries wait for the reply to a dialog.
type asking struct {
	session.Session
	replied chan struct{}
}

func (a asking) Inspect(context.Context, session.Query) (session.View, error) {
	<-a.replied
	return session.View{}, nil
}

func (a asking) Submit(context.Context, session.Submission) (session.Receipt, error) {
	close(a.replied)
	return session.Receipt{}, nil
}

func (asking) Close() error { return nil }

func TestAReplyOvertakesTheOperationsThatWaitForIt(t *testing.T) {
	const waiting = 2 * limits.RPCCommandsInFlight
	open := func(context.Context, protocol.Target) (session.Session, error) {
		return asking{replied: make(chan struct{})}, nil
	}
	input := strings.Repeat(`{"type":"inspect"}`+"\n",
		waiting) + `{"type":"submit","submission":{"action":{"kind":"reply"}}}`
	records := serve(t, input, &protocol.Server{Open: open})
	if done := strings.Count(strings.Join(records, ""), `"success":true`); done != waiting+1 {
		t.Errorf("%d of %d commands got done", done, waiting+1)
	}
}

func FuzzEveryLineGetsOneResponse(f *testing.F) {
	for _, seed := range []string{`{"id":1,"type":"submit","submission":{"text":5}}`, `{"type":"cancel","request":[]}`,
		"null\n{", `{"type":"open_session"}`, strings.Repeat("x", 200)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		commands := 0
		for line := range strings.SplitSeq(input, "\n") {
			if len(line) > 100 || strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")) != "" {
				commands++
			}
		}
		records := serve(t, input, &protocol.Server{Open: noSession})
		for _, record := range records {
			if !json.Valid([]byte(record)) {
				t.Errorf("%q is not JSON", record)
			}
		}
		if len(records) != commands {
			t.Errorf("%d commands got %d responses", commands, len(records))
		}
	})
}

// recorder is a connection of whole messages, as a WebSocket is.
type recorder struct {
	protocol.Conn
	messages []string
}

func (r *recorder) Write(message []byte) error {
	r.messages = append(r.messages, string(message))
	return nil
}

func TestPiecesMakeOneMessage(t *testing.T) {
	conn := &recorder{}
	err := (&protocol.Server{Conn: conn}).SendInPieces(func(start io.Writer) []byte {
		fmt.Fprint(start, "one ")
		fmt.Fprint(start, "t")
		return []byte("wo")
	})
	if err != nil || len(conn.messages) != 1 || conn.messages[0] != "one two" {
		t.Errorf("got %q, %v", conn.messages, err)
	}
}
