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

// peer is the server's end of one connection.
type peer struct {
	Options
	server *protocol.Server
	// exit is what a plugin's request to exit does. It is nil on a server.
	exit func()
	// interrupted has the commands that still wait their turn refused.
	interrupted atomic.Bool

	// starting guards client, which is nil until the first of Pi's commands.
	starting sync.Mutex
	client   *client.Client
	stream   atomic.Pointer[stream]
	// widgets holds the slot of each widget that is shown. Only the stream uses it.
	widgets map[string]string

	mu sync.Mutex
	// dialogs are the open ones by their request's id. Once deaf, none is kept open.
	dialogs map[string]openDialog
	deaf    bool
	// bashes are the running commands by their call id.
	bashes map[string]*bash
}

func newPeer(conn protocol.Conn, o Options) *peer {
	p := &peer{Options: o, widgets: map[string]string{}, dialogs: map[string]openDialog{}, bashes: map[string]*bash{}}
	open := func(ctx context.Context, t protocol.Target) (session.Session, error) {
		return o.Open(ctx, app.Target(t))
	}
	p.server = &protocol.Server{Conn: conn, Open: open, List: o.List, Other: p.handle, Urgent: dialogAnswer}
	return p
}

// Serve answers a client of sessions that outlive it. Pi's events begin with
// the first of Pi's commands.
func Serve(ctx context.Context, conn protocol.Conn, o Options) error {
	p := newPeer(conn, o)
	defer p.unfollow()
	return p.server.Serve(ctx, func(context.Context) { p.server.Answered() })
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
	p := newPeer(protocol.Lines(struct {
		io.ReadCloser
		io.Writer
	}{commands, out}, limits.RPCCommandBytes), o)
	p.exit = func() { _ = input.Close() }
	life := context.WithoutCancel(ctx)
	if _, err := p.current(ctx); err != nil {
		return err
	}
	defer p.unfollow()
	defer context.AfterFunc(ctx, func() {
		p.interrupted.Store(true)
		p.exit()
		p.stopBash()
		_ = p.stopWork(life) // and again below, where a failure is told
	})()
	var failure error
	err := p.server.Serve(life, func(ctx context.Context) {
		p.deafen(ctx)
		p.server.Answered()
		if failure = p.stopWork(ctx); failure == nil {
			failure = p.stream.Load().failure()
		}
	})
	return cmp.Or(ctx.Err(), err, failure)
}

// stopWork aborts, and returns once the client has been told.
func (p *peer) stopWork(ctx context.Context) error {
	st, err := p.current(ctx)
	if err != nil {
		return err
	}
	err = st.Abort(ctx)
	_, untold := st.CatchUp(ctx)
	return cmp.Or(err, untold)
}

// current returns the stream of the connection's session, after any switch that is due.
func (p *peer) current(ctx context.Context) (*stream, error) {
	if err := p.start(ctx); err != nil {
		return nil, err
	}
	_, err := p.client.Current(ctx)
	return p.stream.Load(), err
}

// start follows the connection's session, unless that has been done.
func (p *peer) start(ctx context.Context) error {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.client != nil {
		return nil
	}
	s, err := p.server.Session(ctx)
	if err != nil {
		return err
	}
	life := context.WithoutCancel(ctx)
	p.client, err = client.New(life, s, client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			return p.Open(ctx, app.Target{Session: path})
		},
		Watch:  session.Watch{Answers: true, TextOnly: true},
		Follow: func(f *client.Follower) client.Handler { return p.follow(life, f) },
		Exit:   p.exit, Shared: p.exit == nil,
	})
	return err
}

func (p *peer) follow(ctx context.Context, f *client.Follower) client.Handler {
	st := newStream(ctx, f, p.send)
	p.stream.Store(st)
	p.server.SwapSession(f.Session) // the client closes the old one
	p.greet(st)
	return client.Handler{Update: func(update *session.Update) { p.show(st, update) }, End: st.end}
}

// unfollow ends the stream. The server closes the session.
func (p *peer) unfollow() {
	if st := p.stream.Load(); st != nil {
		st.Stop()
	}
}

func (p *peer) send(record object) {
	_ = p.server.SendInPieces(func(start io.Writer) []byte { // a failure ends the connection
		line, err := jsonenc.Line(record, start)
		if err != nil { // a plugin's value that is not JSON, which no message has
			line, _ = object{"type", "extension_error", "error", err.Error()}.MarshalJSON()
		}
		return line
	})
}
