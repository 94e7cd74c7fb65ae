package serve_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"smith.example/smith"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

func TestPisCommandsAndOversizedOnesOnTheSocket(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say hello")
	conn := check.Must(net.Dial("unix", r.server.Address))
	defer conn.Close()
	go func() {
		_, _ = conn.Write(make([]byte, limits.RPCCommandBytes+1))
		fmt.Fprintln(conn, "\n"+`{"type":"prompt","message":"hi"}`)
	}()
	var heard strings.Builder
	for lines := bufio.NewScanner(conn); !strings.Contains(heard.String(), "agent_settled") && lines.Scan(); {
		heard.WriteString(lines.Text())
	}
	for _, want := range []string{"a command may have at most", `"content":"hello"`, "agent_settled"} {
		if !strings.Contains(heard.String(), want) {
			t.Errorf("no %s in %s", want, &heard)
		}
	}
}

func TestAnOversizedWebSocketMessageEndsOnlyItsConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say fine")
	server := r.webSocket(nil)
	other := check.Must(smith.Attach(t.Context(), server, smith.Target{}))
	defer other.Close()
	conn := check.Must(protocol.DialAddress(t.Context(), server.Address, server.Token, nil))
	defer conn.Close()
	go func() { _ = conn.Write(make([]byte, limits.RPCCommandBytes+1)) }() // the server may hang up first
	if _, err := conn.Read(); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
		t.Errorf("the client was told %v", err)
	}
	r.say(other, "hello", "fine")
}

func TestConnectionsAreLimited(t *testing.T) {
	r := newRig(t, "")
	var last net.Conn
	for range limits.Connections {
		last = check.Must(net.Dial("unix", r.server.Address))
		defer last.Close()
		fmt.Fprintln(last, "?")
		check.Must(last.Read(make([]byte, 1))) // it has been taken
	}
	if _, err := smith.Attach(t.Context(), r.server, smith.Target{}); err == nil ||
		!strings.Contains(err.Error(), "which is its limit") {
		t.Errorf("one client too many was told %v", err)
	}
	_ = last.(*net.UnixConn).CloseWrite()
	check.Must(io.ReadAll(last)) // the server has let go
	r.attach("next")
}

func TestObservationsAreLimited(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	conn := check.Must(protocol.DialAddress(t.Context(), r.server.Address, "", nil))
	defer conn.Close()
	refused := func(command string) bool {
		return bytes.Contains(exchange(conn, command), []byte("observations open"))
	}
	for id := range limits.Observations + 1 {
		if got := refused(fmt.Sprintf(`{"id":%d,"type":"observe"}`, id)); got != (id == limits.Observations) {
			t.Fatalf("observation %d was refused: %t", id+1, got)
		}
	}
	exchange(conn, `{"type":"cancel","request":0}`)
	for refused(`{"id":0,"type":"observe"}`) && t.Context().Err() == nil {
		continue // the cancelled one ends in its own time
	}
}

// A stranger must not keep one of the connections by never sending the body that it promised.
func TestAStrangerIsRefusedBeforeItsBody(t *testing.T) {
	t.Parallel()
	conn := check.Must(net.Dial("tcp", strings.TrimPrefix(newRig(t, "").webSocket(nil).Address, "ws://")))
	defer conn.Close()
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: smith\r\nContent-Length: 100\r\n\r\n")
	if said := check.Must(io.ReadAll(conn)); !bytes.HasPrefix(said, []byte("HTTP/1.1 401")) {
		t.Errorf("the stranger was told %q", said)
	}
}

func TestAClientDoesNotReconnectIntoAnotherProject(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	s := r.attach("main")
	r.stop()
	r.Options.Dir = t.TempDir()
	r.start()
	if _, err := s.Submit(t.Context(), session.Submission{Text: "delete the tests"}); err == nil ||
		!strings.Contains(err.Error(), "now serves") {
		t.Errorf("got %v", err)
	}
}

func TestAStoppingServerAnswersNothingThatCanBeSentAgain(t *testing.T) {
	t.Parallel()
	ours, theirs := net.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	server := &protocol.Server{
		Conn: unclosing{protocol.Lines(theirs, 100)},
		Open: func(ctx context.Context, _ protocol.Target) (session.Session, error) {
			stop()
			return nil, ctx.Err()
		},
	}
	go func() {
		fmt.Fprintln(ours, `{"type":"open_session"}`+"\n"+`{"type":"inspect"}`)
	}()
	go func() {
		if err := server.Serve(ctx, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("the server ended with %v", err)
		}
		_ = theirs.Close()
	}()
	if said := check.Must(io.ReadAll(ours)); len(said) > 0 {
		t.Errorf("the client was told %s", said)
	}
}

// unclosing is a connection that is slow to close.
type unclosing struct{ protocol.Conn }

func (unclosing) Close() error { return nil }
