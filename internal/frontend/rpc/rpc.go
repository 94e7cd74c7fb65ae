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
	// shutdown is what a plugin's request to exit does.
	shutdown func()
	// interrupted has the commands that still wait their turn refused.
	interrupted atomic.Bool

	// switching is held while the session, and so the stream, is replaced.
	switching sync.Mutex
	stream    *stream
	// widgets holds the slot of each widget that is shown. Only the stream uses it.
	widgets map[string]string

	mu sync.Mutex
	// dialogs are the open ones by their request's id. Once deaf, none is kept open.
	dialogs map[string]openDialog
	deaf    bool
	bashes  []*bash
}

func newPeer(conn protocol.Conn, o Options) *peer {
	p := &peer{Options: o, widgets: map[string]string{}, dialogs: map[string]openDialog{}, shutdown: func() {}}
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
	p.shutdown = func() { _ = input.Close() }
	life := context.WithoutCancel(ctx)
	if _, err := p.current(ctx); err != nil {
		return err
	}
	defer p.unfollow()
	defer context.AfterFunc(ctx, func() {
		p.interrupted.Store(true)
		p.shutdown()
		p.stopBash()
		_ = p.stopWork(life) // and again below, where a failure is told
	})()
	var failure error
	err := p.server.Serve(life, func(ctx context.Context) {
		p.deafen(ctx)
		p.server.Answered()
		if failure = p.stopWork(ctx); failure == nil {
			failure = p.stream.failure()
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

// current returns the stream of the connection's session, which it starts if need be.
func (p *peer) current(ctx context.Context) (*stream, error) {
	p.switching.Lock()
	defer p.switching.Unlock()
	if p.stream != nil {
		return p.stream, nil
	}
	s, err := p.server.Session(ctx)
	if err != nil {
		return nil, err
	}
	st, err := newStream(ctx, s, session.Watch{Answers: true, TextOnly: true})
	if err != nil {
		return nil, err
	}
	p.stream = st
	p.greet(st)
	st.start(ctx, p.send, func(update *session.Update) { p.show(st, update) })
	return st, nil
}

func (p *peer) unfollow() {
	p.switching.Lock()
	defer p.switching.Unlock()
	if p.stream != nil {
		p.stream.stop()
	}
}

// turnTo replaces the connection's session.
func (p *peer) turnTo(ctx context.Context, s session.Session) error {
	p.switching.Lock()
	if p.stream != nil {
		p.stream.stop()
	}
	p.stream = nil
	err := p.server.Switch(s)
	p.switching.Unlock()
	if err == nil {
		_, err = p.current(ctx)
	}
	return err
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
