package protocol

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// errLost marks a call whose connection ended before its answer came.
var errLost = errors.New("the connection to the server was lost")

type received = record[json.RawMessage]

// link is one connection of a client. It hands each record to the call that
// the record is for, and never waits for a call to take it.
type link struct {
	conn    Conn
	writing chan struct{} // holds a token while a command is written
	done    chan struct{} // is closed when the link has ended

	mu    sync.Mutex
	last  uint64
	calls map[string]*exchange
	err   error
}

func newLink(conn Conn) *link {
	l := &link{conn: conn, writing: make(chan struct{}, 1), done: make(chan struct{}), calls: map[string]*exchange{}}
	go func() {
		defer close(l.done)
		err := l.read()
		_ = conn.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.err = fmt.Errorf("%w: %v",
			errLost, err) //nolint:errorlint // the transport's error must not pass for a session's
		for _, x := range l.calls {
			x.closeInbox()
		}
		clear(l.calls)
	}()
	return l
}

func (l *link) read() error {
	for {
		message, err := l.conn.Read()
		if err != nil {
			return err
		}
		r := new(received)
		if err := decode(message, r); err != nil {
			return err
		}
		if r.Type == responseRecord && r.ID == nil && r.err() != nil {
			return r.err() // the server refuses the connection itself
		}
		l.deliver(r)
	}
}

// deliver hands a record to its call, or ends a call that has no room for it.
func (l *link) deliver(r *received) {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := l.calls[string(r.ID)]
	if x == nil {
		return
	}
	if !x.closed {
		select {
		case x.inbox <- r:
			return
		default:
			x.closeInbox()
		}
	}
	if u := r.Update; u != nil && u.Display != nil && ui.NoticeIn(u.Display).IsProblem() {
		x.problems = append(x.problems[max(len(x.problems)+1-limits.Displays, 0):], *u)
	}
}

// failure returns why the link has ended, or nil if it has not.
func (l *link) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (l *link) close() {
	_ = l.conn.Close()
	<-l.done
}

// exchange is a command that has been sent. Its inbox is closed if the link
// ends, or if more records wait than it has room for.
type exchange struct {
	link  *link
	id    json.RawMessage
	inbox chan *received

	// link.mu guards the rest.
	closed bool
	// problems are the warnings and errors that came after the inbox had filled.
	problems []session.Update
}

// closeInbox is called with link.mu held.
func (x *exchange) closeInbox() {
	if !x.closed {
		x.closed = true
		close(x.inbox)
	}
}

// takeProblems returns the notices that a new observation could not recover.
func (x *exchange) takeProblems() (problems []session.Update) {
	x.link.mu.Lock()
	defer x.link.mu.Unlock()
	problems, x.problems = x.problems, nil
	return problems
}

func (l *link) newExchange(room int) *exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	x := &exchange{link: l, id: strconv.AppendUint(nil, l.last, 10), inbox: make(chan *received, room)}
	l.calls[string(x.id)] = x
	if l.err != nil {
		x.closeInbox()
	}
	return x
}

// call sends a command and decodes its response. The exchange of an observation
// stays open for its updates, and the caller ends it.
func (l *link) call(ctx context.Context, c command, into any) (*exchange, error) {
	observes := c.Type == observeCommand
	room := 1
	if observes {
		room += limits.ClientBacklog
	}
	x := l.newExchange(room)
	c.ID = x.id
	if err := l.send(ctx, c); err != nil {
		x.forget()
		return nil, err
	}
	response, err := x.next(ctx)
	if err != nil {
		x.end()
		return nil, err
	}
	if err = response.err(); err == nil && into != nil {
		err = decode(response.Data, into)
	}
	if err != nil || !observes {
		x.forget()
	}
	return x, err
}

// readAfterWriteFailure is how long a link that cannot be written is still read: a server
// that refuses a client says why.
const readAfterWriteFailure = time.Second

// send writes a command. If ctx ends first, the write continues until the link ends.
func (l *link) send(ctx context.Context, c command) error {
	message, err := jsonenc.Line(c, nil)
	if err != nil {
		return err
	} else if len(message) > limits.RPCCommandBytes {
		return errTooLarge()
	}
	select {
	case l.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	go func() {
		if l.conn.Write(message) != nil {
			select {
			case <-l.done:
			case <-time.After(readAfterWriteFailure):
				_ = l.conn.Close()
			}
		}
		<-l.writing
	}()
	return nil
}

func (x *exchange) next(ctx context.Context) (*received, error) {
	select {
	case r, ok := <-x.inbox:
		if !ok {
			return nil, cmp.Or(x.link.failure(), errBehind)
		}
		return r, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (x *exchange) forget() {
	x.link.mu.Lock()
	defer x.link.mu.Unlock()
	delete(x.link.calls, string(x.id))
}

// end tells the server that nobody waits for the command any more.
func (x *exchange) end() {
	x.forget()
	if x.link.failure() == nil {
		go func() {
			_ = x.link.send(context.Background(), command{ID: json.RawMessage("0"), Type: cancelCommand, Request: x.id})
		}()
	}
}
