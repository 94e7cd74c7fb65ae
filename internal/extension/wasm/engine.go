// Package wasm runs an untrusted plugin, a WebAssembly module, with wazero.
//
// The module implements wit/smith-plugin.wit, and has no other way out: the WASI that
// it sees is a stub. It is rewritten to count its own fuel. Once it has loaded, an
// image is taken of its memory and globals, and every call starts from that image
// on an instance of its own. So a call depends on nothing but its arguments and
// the API's answers, calls can overlap, and a trap leaves nothing behind.
package wasm

import (
	"errors"
	"sync"

	"smith.example/smith/internal/extension/api"
)

// New returns an engine that has done no work yet.
func New(source *Source, limits api.Limits) api.Engine {
	return &engine{source: source, limits: limits}
}

type engine struct {
	source *Source
	limits api.Limits

	mu      sync.Mutex
	program *program
	image   *image
	idle    []*instance
	// running counts the calls in progress. The last to end finishes a Close.
	running int
	closed  bool
}

func (e *engine) Load(c *api.Call) error {
	e.Close()
	p, err := acquire(c.Ctx, e.source, e.limits)
	if err != nil {
		return err
	}
	in, loaded, err := e.loadFirst(c, p)
	if err != nil {
		p.release()
		return err
	}
	e.mu.Lock()
	e.program, e.image = p, loaded
	e.closed = false
	e.running++
	e.mu.Unlock()
	e.leave(in)
	return nil
}

// loadFirst runs the plugin's entry point on a first instance, and takes its image.
func (e *engine) loadFirst(c *api.Call, p *program) (in *instance, loaded *image, err error) {
	if in, err = p.instantiate(c.Ctx); err != nil {
		return nil, nil, err
	}
	r := newRun(c, in, e.limits, loadScope, fakeSystem{})
	if _, err = r.finish(r.load); err == nil {
		loaded, err = in.capture(r.system)
	}
	if err != nil {
		in.close()
	}
	return in, loaded, err
}

func (e *engine) Call(c *api.Call, function api.Handle, args []any) (any, error) {
	in, err := e.enter(c)
	if err != nil {
		return nil, err
	}
	defer e.leave(in)
	r := newRun(c, in, e.limits, callScope, e.image.system)
	return r.finish(func() (any, error) { return r.call(function, args) })
}

// enter returns an instance in the state that loading left.
func (e *engine) enter(c *api.Call) (in *instance, err error) {
	e.mu.Lock()
	if e.closed || e.image == nil {
		e.mu.Unlock()
		return nil, errors.New("it is not running")
	}
	e.running++
	if last := len(e.idle) - 1; last >= 0 {
		in, e.idle = e.idle[last], e.idle[:last]
	}
	e.mu.Unlock()
	if in == nil {
		if in, err = e.program.instantiate(c.Ctx); err == nil {
			err = in.restore(e.image)
		}
	}
	if err != nil {
		e.leave(in)
		return nil, err
	}
	return in, nil
}

// maxIdleInstances is how many instances of a WASM plugin are kept for later calls. Calls that overlap need one
// each.
const maxIdleInstances = 4

// leave resets an instance at once, so that an idle one holds little memory.
func (e *engine) leave(in *instance) {
	reusable := in != nil && in.restore(e.image) == nil
	e.mu.Lock()
	defer e.mu.Unlock()
	if reusable && len(e.idle) < maxIdleInstances {
		e.idle = append(e.idle, in)
	} else if in != nil {
		in.close()
	}
	e.running--
	e.freeIfUnused()
}

// Release has nothing to do: a function is part of the image.
func (e *engine) Release(api.Handle) {}

func (e *engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	e.freeIfUnused()
}

func (e *engine) freeIfUnused() {
	if !e.closed || e.running > 0 || e.image == nil {
		return
	}
	for _, in := range e.idle {
		in.close()
	}
	e.image.close()
	e.program.release()
	e.program, e.image, e.idle = nil, nil, nil
}
