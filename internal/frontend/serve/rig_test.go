package serve_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/internal/frontend/serve"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func TestMain(m *testing.M) {
	smith.RunHelper()
	os.Exit(m.Run())
}

// rig is a server on a Unix socket.
type rig struct {
	*testrig.Rig
	service rpc.Options
	server  smith.Server
	stop    func()
}

func newRig(t testing.TB, script string, change ...func(*smith.Options)) *rig {
	r := &rig{Rig: testrig.New(t, script)}
	r.Options.Workspace.Allow = []string{"partial"}
	for _, apply := range change {
		apply(&r.Options)
	}
	short := check.Must(os.MkdirTemp("", "smith-")) // a test's own directory is too long for a socket
	t.Cleanup(func() { _ = os.RemoveAll(short) })
	r.server.Address = filepath.Join(short, "s")
	r.start()
	return r
}

func (r *rig) start() {
	pool, listener := check.Must(smith.NewPool(r.Options)), check.Must(serve.ListenUnix(r.server.Address))
	r.service = rpc.Options{Open: pool.Open, List: pool.Sessions}
	r.stop = r.background(func(ctx context.Context) error {
		serve.Socket(ctx, listener, r.service)
		return pool.Close()
	})
}

// webSocket serves WebSocket too, to the tokens "writer" and "reader".
func (r *rig) webSocket(certificate *tls.Certificate) smith.Server {
	listener := check.Must(serve.ListenTCP(":0", certificate))
	stop, stopPool := r.background(func(ctx context.Context) error {
		tokens := serve.Tokens{ReadWrite: "writer", ReadOnly: "reader"}
		return serve.HTTP(ctx, listener, serve.Handler(tokens, r.service, nil))
	}), r.stop
	r.stop = func() {
		stop()
		stopPool()
	}
	scheme := "wss://"
	if certificate == nil {
		scheme = "ws://"
	}
	return smith.Server{Address: scheme + listener.Addr().String(), Token: "writer"}
}

// exchange sends a command, and returns the next response.
func exchange(conn protocol.Conn, command string) []byte {
	check.Must(0, conn.Write([]byte(command)))
	for {
		if record := check.Must(conn.Read()); bytes.Contains(record, []byte(`"type":"response"`)) {
			return record
		}
	}
}

// background runs fn until stop is called or the test ends.
func (r *rig) background(fn func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- fn(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.Error(err)
		}
	})
	r.Cleanup(stop)
	return stop
}

func (r *rig) attach(id string) session.Session {
	s := check.Must(smith.Attach(r.Context(), r.server, smith.Target{SessionID: id}))
	r.Cleanup(func() { _ = s.Close() })
	return s
}

// attachThrough attaches by connections that drop each message that lose picks, and then fail.
func (r *rig) attachThrough(id string, lose func(message []byte) bool) session.Session {
	s := check.Must(protocol.Attach(r.Context(), func(ctx context.Context, _ protocol.Target) (protocol.Conn, error) {
		conn, err := protocol.DialAddress(ctx, r.server.Address, "", nil)
		return lossy{conn, lose}, err
	}, protocol.Target{SessionID: id}))
	r.Cleanup(func() { _ = s.Close() })
	return s
}

type lossy struct {
	protocol.Conn
	lose func([]byte) bool
}

func (l lossy) Read() ([]byte, error) {
	message, err := l.Conn.Read()
	if err == nil && l.lose(message) {
		return nil, net.ErrClosed
	}
	return message, err
}

func (r *rig) wantKind(err, kind error) {
	r.Helper()
	if !errors.Is(err, kind) {
		r.Errorf("got the error %v, want one of the kind %q", err, kind)
	}
}

func (r *rig) say(s session.Session, text, answer string) {
	r.Helper()
	if outcome, err := session.Do(r.Context(), s, session.Submission{Text: text}); err != nil ||
		outcome.Text != answer {
		r.Errorf("%q ended in %+v, %v; want %q", text, outcome, err, answer)
	}
}

// everyCommit observes from a session's start. read checks that each commit
// comes once and in order, until a number of prompts have ended.
func (r *rig) everyCommit(s session.Session, id string) (read func(prompts int)) {
	_, updates, err := s.Observe(r.Context(), session.Watch{From: session.Cursor{Session: id}, Live: true})
	if err != nil {
		r.Fatal(err)
	}
	return func(prompts int) {
		var seq uint64
		for update, err := range updates {
			if err == nil && update.Cursor.Seq == 0 {
				continue
			}
			if seq++; err != nil || update.Cursor.Seq != seq {
				r.Errorf("wanted commit %d, and got %d, %v", seq, update.Cursor.Seq, err)
				return
			}
			for _, event := range update.Events {
				if event.Type == session.WorkClosed && event.Work.Kind == session.PromptWork {
					prompts--
				}
			}
			if prompts == 0 {
				return
			}
		}
		r.Errorf("the updates ended after commit %d", seq)
	}
}
