package protocol

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// Server answers the commands of one connection. Set its fields, and call Serve once.
type Server struct {
	Conn Conn
	// Open gives the connection its session, which the server closes when it
	// is done. To share a session, wrap it in one whose Close only releases it.
	Open func(context.Context, Target) (session.Session, error)
	// List, if set, lists the sessions that there are.
	List func(context.Context) ([]session.Info, error)
	// Other, if set, answers the commands that are not operations of a session.
	// Each begins when the one before it has been answered, or has yielded.
	Other func(context.Context, *Call) (data any, err error)
	// Urgent names the one of those that overtakes the rest. It must be quick.
	Urgent string

	life               context.Context
	fail               context.CancelCauseFunc
	room               *semaphore.Weighted // for the commands that are unanswered
	operations, others queue
	handlers, watchers sync.WaitGroup
	observing          atomic.Int32
	writing            sync.Mutex

	opening sync.Mutex
	session session.Session

	mu      sync.Mutex
	cancels map[string]context.CancelFunc
}

// maxBytesInFlight is the total size of a connection's unanswered commands. Two of the largest fit.
const maxBytesInFlight = 2 * limits.RPCCommandBytes

// Serve answers commands until the connection or ctx ends, and then closes the
// connection and the session. At the end of input, which is no error, it first
// calls drain, if that is not nil, while the commands that were read still run.
func (s *Server) Serve(ctx context.Context, drain func(context.Context)) error {
	s.life, s.fail = context.WithCancelCause(ctx)
	defer context.AfterFunc(s.life, func() { _ = s.Conn.Close() })()
	s.room = semaphore.NewWeighted(maxBytesInFlight)
	s.operations.goroutines, s.others.goroutines = &s.handlers, &s.handlers
	s.cancels = map[string]context.CancelFunc{}

	err := s.read()
	if errors.Is(err, io.EOF) {
		err = nil
		if drain != nil {
			drain(s.life)
		}
	}
	err = cmp.Or(context.Cause(s.life), err)

	s.fail(nil)
	_ = s.Conn.Close()
	s.handlers.Wait()
	s.watchers.Wait()
	if last := s.SwapSession(nil); last != nil {
		return cmp.Or(err, last.Close())
	}
	return err
}

// Answered waits until every command that has been read is answered. It is for a drain.
func (s *Server) Answered() { s.handlers.Wait() }

func errTooLarge() error {
	return invalid("a command may have at most %d MiB; send less at a time", limits.RPCCommandBytes>>20)
}

func (s *Server) read() error {
	for {
		message, err := s.Conn.Read()
		if errors.Is(err, ErrTooLong) {
			s.respond(&Call{Type: unreadCommand}, nil, errTooLarge())
			continue
		} else if err != nil {
			return err
		}
		message = bytes.TrimSpace(bytes.TrimPrefix(message, []byte("\uFEFF")))
		if len(message) == 0 {
			continue
		}
		call, err := parseCall(message)
		if err != nil {
			s.respond(&Call{ID: call.ID, Type: unreadCommand}, nil, err)
		} else if err := s.admit(call); err != nil {
			return err
		}
	}
}

type handler = func(context.Context, *Call) (data any, err error)

// route returns what answers a call, and the queue that it waits in unless it is urgent.
func (s *Server) route(call *Call) (handler, *queue, error) {
	switch {
	case isOperation(call.Type):
	case s.Other == nil:
		return nil, nil, invalid("there is no command %q", call.Type)
	case call.Type == s.Urgent:
		return s.Other, nil, nil
	default:
		return s.Other, &s.others, nil
	}
	var c command
	if err := call.Decode(&c); err != nil {
		return nil, nil, err
	}
	operate := func(ctx context.Context, call *Call) (any, error) {
		call.Yield() // operations keep no order, so one that waits on a dialog holds up no other
		return s.operate(ctx, call, &c)
	}
	if c.isUrgent() {
		return operate, nil, nil
	}
	return operate, &s.operations, nil
}

// maxUnanswered is how many commands of one connection may run or wait. The next is read when one has been
// answered.
const maxUnanswered = 10_000

// admit answers an urgent call, and queues any other once there is room for it.
func (s *Server) admit(call *Call) error {
	handle, queue, err := s.route(call)
	if err != nil {
		s.respond(call, nil, err)
		return nil
	}
	ctx, untrack := s.track(call.ID)
	if queue == nil {
		s.answer(ctx, call, handle, untrack)
		return nil
	}
	share := int64(max(len(call.message), maxBytesInFlight/maxUnanswered))
	if err := s.room.Acquire(s.life, share); err != nil {
		return err
	}
	queue.add(func(yield func()) {
		defer s.room.Release(share)
		call.Yield = yield
		s.answer(ctx, call, handle, untrack)
	})
	return nil
}

// answer sends a call's response, and calls done after its last record.
func (s *Server) answer(ctx context.Context, call *Call, handle handler, done func()) {
	data, err := handle(ctx, call)
	if err != nil || !call.Silent {
		s.respond(call, data, err)
	}
	if call.afterResponse == nil {
		done()
		return
	}
	call.message = nil // an observation would keep it
	s.watchers.Go(func() {
		defer done()
		call.afterResponse()
	})
}

// track returns a context that a cancel command with this id ends.
func (s *Server) track(id json.RawMessage) (_ context.Context, untrack func()) {
	ctx, cancel := context.WithCancel(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancels[string(id)] = cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cancels, string(id))
	}
}

func (s *Server) cancel(id json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.cancels[string(id)]; cancel != nil && id != nil {
		cancel()
	}
}

func (s *Server) respond(call *Call, data any, err error) {
	response := record[any]{ID: call.ID, Type: responseRecord, Command: call.Type}
	response.setError(err)
	if err == nil {
		response.Data = data
	}
	// A command that fails because the server stops gets no answer, so that its client sends it again.
	if s.life.Err() == nil {
		_ = s.send(response) // a failure ends Serve
	}
}

func (s *Server) send(r record[any]) error {
	message, err := jsonenc.Line(r, nil)
	if err != nil {
		r.Data, r.Update = nil, nil
		r.setError(err)
		message, _ = jsonenc.Line(r, nil) // all that is left is text
	}
	return s.Send(message)
}

// Send writes an encoded record, and waits while the client is slow. A failure ends Serve.
func (s *Server) Send(message []byte) error {
	return s.SendInPieces(func(io.Writer) []byte { return message })
}

// SendInPieces is Send for a message that may be too large to hold. Encode may
// write its start, and returns the rest.
func (s *Server) SendInPieces(encode func(start io.Writer) (rest []byte)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	var whole bytes.Buffer
	start := bufio.NewWriterSize(&whole, 1) // it keeps its first error for Flush
	if l, ok := s.Conn.(*lines); ok {
		start.Reset(l.stream)
	}
	message := encode(start)
	err := start.Flush()
	if whole.Len() > 0 {
		message = append(whole.Bytes(), message...)
	}
	if err == nil {
		err = s.Conn.Write(message)
	}
	if err != nil {
		s.fail(err)
	}
	return err
}

// Session returns the connection's session. If it has none yet, it opens a new one.
func (s *Server) Session(ctx context.Context) (_ session.Session, err error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.session == nil {
		s.session, err = s.Open(ctx, Target{})
	}
	return s.session, err
}

// SwapSession replaces the connection's session, and returns the old one for the caller to close.
func (s *Server) SwapSession(to session.Session) (old session.Session) {
	s.opening.Lock()
	defer s.opening.Unlock()
	old, s.session = s.session, to
	return old
}
