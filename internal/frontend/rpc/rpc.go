// Package rpc is JSON mode and RPC mode: Pi's events and commands, mapped onto
// a session. The operations that smith adds are package protocol's.
package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"smith.example/smith/client"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

// object is a record, or a part of one.
type object = jsonenc.Object

// null is a value that is written, where nil would leave its field out.
func null() any { return json.RawMessage("null") }

// Options say what a connection is served from.
type Options struct {
	Open func(context.Context, app.Target) (session.Session, error)
	List func(context.Context) ([]session.Info, error)
	// Models are the patterns of the models to cycle through; none means all.
	Models []string
	// NoCompaction says that the settings turn automatic compaction off.
	NoCompaction bool
}

// connection is the server's end of one client's connection.
type connection struct {
	Options
	server *protocol.Server
	// exit is what a plugin's request to exit does. It is nil on a server.
	exit func()
	// interrupted is set when the commands that are still queued must be refused.
	interrupted atomic.Bool

	// starting guards client, which is nil until the first of Pi's commands.
	starting sync.Mutex
	client   *client.Client
	stream   atomic.Pointer[stream]
	// widgets holds the slot of each widget that is shown. Only the stream uses it.
	widgets map[string]string

	mu sync.Mutex
	// dialogs are the open ones by their request's id. Once the input has ended, none is kept open.
	dialogs    map[string]openDialog
	inputEnded bool
	// bashes are the running commands by their call id.
	bashes map[string]*bash
}

func newConnection(conn protocol.Conn, o Options) *connection {
	c := &connection{
		Options: o,
		widgets: map[string]string{},
		dialogs: map[string]openDialog{},
		bashes:  map[string]*bash{},
	}
	c.server = &protocol.Server{Conn: conn, Open: o.Open, List: o.List, Other: c.handle, Urgent: dialogAnswer}
	return c
}

// Serve answers a client of sessions that outlive it. Pi's events begin with
// the first of Pi's commands.
func Serve(ctx context.Context, conn protocol.Conn, o Options) error {
	c := newConnection(conn, o)
	defer c.unfollow()
	return c.server.Serve(ctx, func(context.Context) { c.server.Answered() })
}

// Run is RPC mode, on a session of its own. When input or ctx ends, it answers
// what it has read, stops the work, and returns the failure of the last run.
func Run(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	// A read of standard input cannot be interrupted, but one of this pipe can.
	commands, input := io.Pipe()
	go func() {
		_, err := io.Copy(input, in)
		input.CloseWithError(err)
	}()
	c := newConnection(protocol.Lines(struct {
		io.ReadCloser
		io.Writer
	}{commands, out}, limits.RPCCommandBytes), o)
	c.exit = func() { _ = input.Close() }
	lifetime := context.WithoutCancel(ctx)
	if _, err := c.current(ctx); err != nil {
		return err
	}
	defer c.unfollow()
	defer context.AfterFunc(ctx, func() {
		c.interrupted.Store(true)
		c.exit()
		c.stopBash()
		_ = c.stopWork(lifetime) // and again below, where a failure is reported
	})()
	var failure error
	err := c.server.Serve(lifetime, func(ctx context.Context) {
		c.cancelDialogs(ctx)
		c.server.Answered()
		if failure = c.stopWork(ctx); failure == nil {
			failure = c.stream.Load().failure()
		}
	})
	return cmp.Or(ctx.Err(), err, failure)
}

// stopWork aborts, and returns once the last events have been sent.
func (c *connection) stopWork(ctx context.Context) error {
	st, err := c.current(ctx)
	if err != nil {
		return err
	}
	err = st.Abort(ctx)
	_, sendErr := st.CatchUp(ctx)
	return cmp.Or(err, sendErr)
}

// current returns the stream of the connection's session, after any switch that is due.
func (c *connection) current(ctx context.Context) (*stream, error) {
	if err := c.start(ctx); err != nil {
		return nil, err
	}
	_, err := c.client.Current(ctx)
	return c.stream.Load(), err
}

// start follows the connection's session, unless that has been done.
func (c *connection) start(ctx context.Context) error {
	c.starting.Lock()
	defer c.starting.Unlock()
	if c.client != nil {
		return nil
	}
	s, err := c.server.Session(ctx)
	if err != nil {
		return err
	}
	lifetime := context.WithoutCancel(ctx)
	c.client, err = client.New(lifetime, s, client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			return c.Open(ctx, app.Target{Session: path})
		},
		Watch:  session.Watch{Answers: true, TextOnly: true, Wakes: true},
		Follow: func(f *client.Follower) client.Handler { return c.follow(lifetime, f) },
		Exit:   c.exit, Shared: c.exit == nil, Warm: true,
	})
	return err
}

func (c *connection) follow(ctx context.Context, f *client.Follower) client.Handler {
	st := newStream(ctx, f, c.send)
	c.stream.Store(st)
	c.server.SwapSession(f.Session) // the client closes the old one
	c.sendCurrentState(st)
	return client.Handler{Update: func(update *session.Update) { c.show(st, update) }, End: st.end}
}

// unfollow ends the stream. The server closes the session.
func (c *connection) unfollow() {
	if st := c.stream.Load(); st != nil {
		st.Stop()
	}
}

func (c *connection) send(record object) {
	_ = c.server.SendInPieces(func(start io.Writer) []byte { // a failure ends the connection
		line, err := jsonenc.Line(record, start)
		if err != nil { // a plugin's value that is not JSON, which no message has
			line, _ = object{"type", "extension_error", "error", err.Error()}.MarshalJSON()
		}
		return line
	})
}
