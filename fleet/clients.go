package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// listener is the part of a home that answers clients.
type listener struct {
	// stopListening stops answering, and waits for the clients' connections to end.
	stopListening func()

	admitMu       sync.Mutex
	open, visited bool
	clients       int
	serving       sync.WaitGroup
}

// listen answers pings and aborts from now on, and lets clients in after acceptClients.
func (h *home) listen(ctx context.Context) error {
	serving, cancel := context.WithCancel(ctx)
	subject := homeSubject(h.id, h.writer.current().Epoch, "")
	requests, err := h.conn.Subscribe(subject+"*", func(m *nats.Msg) {
		var err error
		switch strings.TrimPrefix(m.Subject, subject) {
		case abortRequest:
			err = h.abort(ctx)
		case connectRequest:
			err = h.admit(serving, string(m.Data))
		}
		var answer []byte
		if err != nil {
			answer = []byte(err.Error())
		}
		_ = m.Respond(answer) // a client that hears nothing asks again
	})
	if err != nil {
		cancel()
		return err
	}
	h.stopListening = sync.OnceFunc(func() {
		unsubscribe(requests)
		h.admitMu.Lock()
		h.open = false
		h.admitMu.Unlock()
		cancel()
		h.serving.Wait()
	})
	return nil
}

// abort records the request before it answers, so that it outlives this home.
func (h *home) abort(ctx context.Context) error {
	defer wait.Signal(h.recheck)
	return h.writer.append(ctx, batch{}, func(s *taskStatus) {
		if s.Node != "" && (!s.State.AtRest() || s.State == Waiting) {
			s.State, s.Reason = Aborting, ""
		}
	})
}

func (h *home) acceptClients() {
	h.admitMu.Lock()
	defer h.admitMu.Unlock()
	h.open = true
}

// closeIfEmpty lets no more clients in, unless there is one, or the first is due.
func (h *home) closeIfEmpty(due bool) bool {
	h.admitMu.Lock()
	defer h.admitMu.Unlock()
	h.open = h.clients > 0 || due && !h.visited
	return !h.open
}

func (h *home) admit(ctx context.Context, name string) error {
	h.admitMu.Lock()
	defer h.admitMu.Unlock()
	switch {
	case !h.open:
		return errors.New("the task's home takes no client just now")
	case h.clients >= limits.TaskClients:
		return errTooManyClients
	case name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") != "":
		return errors.New("that is not the name of a link")
	}
	conn, start, err := h.openLink(ctx, name, toHome, toClient)
	if err != nil {
		return err
	}
	start()
	h.clients, h.visited = h.clients+1, true
	h.serving.Go(func() {
		server := protocol.Server{Conn: conn, Open: func(context.Context, protocol.Target) (session.Session, error) {
			return clientSession{h.session, h}, nil
		}}
		_ = server.Serve(ctx, nil) // how a connection ended is its client's concern
		h.admitMu.Lock()
		defer h.admitMu.Unlock()
		h.clients--
		wait.Signal(h.recheck)
	})
	return nil
}

// clientSession is the task's session as a client has it.
type clientSession struct {
	session.Session
	home *home
}

func (clientSession) Close() error { return nil }

func (clientSession) Fork(context.Context, session.EntryID) (session.Session, error) {
	return nil, ErrOneSession
}

// Submit has a prompt or a decision replicated with a status that says the task runs again.
func (g clientSession) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	startsNoRun := []session.ActionKind{session.Reply, session.ReportScreen, session.RunShell, session.Warm}
	if s.Action != nil && slices.Contains(startsNoRun, s.Action.Kind) {
		return g.Session.Submit(ctx, s)
	}
	h := g.home
	defer wait.Signal(h.recheck)
	h.prompting.RLock()
	defer h.prompting.RUnlock()
	if s.Action == nil && (s.Literal || !strings.HasPrefix(s.Text, "/")) {
		h.noteMove(ctx)
		h.noteRunning()
	} else if s.Action != nil && h.writer.current().State == Waiting {
		h.noteRunning() // it may be the decision, and if not, the task soon waits again
	}
	return g.Session.Submit(ctx, s)
}
