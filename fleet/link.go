package fleet

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/wait"
)

// link is a stream of bytes between a client and a home, over plain NATS, which
// may lose a message. So each is a request, and the first that gets no answer
// ends the link; the protocol above continues from its cursor over a new one.
// What is written while a request is in flight goes in the next.
type link struct {
	*io.PipeReader
	incoming *nats.Subscription
	stop     context.CancelCauseFunc
	life     context.Context
	sent     chan struct{}

	// room has a token while unsent has room, and ready while it has bytes.
	room, ready chan struct{}
	mu          sync.Mutex
	unsent      []byte
}

// The two directions of a link.
const toHome, toClient = ".home", ".client"

// keepAlive is how often a quiet link makes sure of its other end.
const keepAlive = time.Second

// openLink listens at once, and sends only after start, when the other end listens too.
// Nothing is sent once ctx has ended.
func (f *Fleet) openLink(ctx context.Context, name, in, out string) (_ protocol.Conn, start func(), err error) {
	received, receiver := io.Pipe()
	l := &link{
		PipeReader: received,
		sent:       make(chan struct{}),
		room:       make(chan struct{}, 1),
		ready:      make(chan struct{}, 1),
	}
	l.incoming, err = f.conn.Subscribe(linkSubjects+name+in, func(m *nats.Msg) {
		if len(m.Data) > 0 {
			if _, err := receiver.Write(m.Data); err != nil {
				return
			}
		}
		_ = m.Respond(nil) // without it the other end hangs up
	})
	if err != nil {
		return nil, nil, err
	}
	l.life, l.stop = context.WithCancelCause(ctx)
	started := make(chan struct{})
	wait.Signal(l.room)
	go func() {
		defer close(l.sent)
		select {
		case <-started:
			l.stop(l.send(f.conn, linkSubjects+name+out, f.chunkBytes()))
		case <-l.life.Done():
		}
		unsubscribe(l.incoming)
		receiver.CloseWithError(context.Cause(l.life))
	}()
	return protocol.Lines(l, limits.RPCCommandBytes), func() { close(started) }, nil
}

var errNoAnswer = errors.New("the other end does not answer")

func (l *link) send(conn *nats.Conn, subject string, chunk int) error {
	for {
		select {
		case <-l.ready:
		case <-time.After(keepAlive):
		case <-l.life.Done():
			return nil
		}
		l.mu.Lock()
		data := l.unsent[:min(len(l.unsent), chunk)]
		if l.unsent = l.unsent[len(data):]; len(l.unsent) > 0 {
			wait.Signal(l.ready)
		} else {
			l.unsent = nil
		}
		if len(l.unsent) < chunk {
			wait.Signal(l.room)
		}
		l.mu.Unlock()
		ctx, cancel := context.WithTimeout(l.life, limits.FleetIdleTimeout)
		_, err := conn.RequestWithContext(ctx, subject, data)
		if cancel(); err != nil {
			return errNoAnswer
		}
	}
}

// maxChunkBytes is the largest message in a task's log. NATS allows 1 MiB, but a smaller message delays other
// tasks less.
const maxChunkBytes = 512 << 10

func (l *link) Write(p []byte) (int, error) {
	select {
	case <-l.room:
	case <-l.life.Done():
		return 0, context.Cause(l.life)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsent = append(l.unsent, p...); len(l.unsent) < maxChunkBytes {
		wait.Signal(l.room)
	}
	wait.Signal(l.ready)
	return len(p), nil
}

func (l *link) Close() error {
	l.stop(io.ErrClosedPipe)
	<-l.sent
	return nil
}
