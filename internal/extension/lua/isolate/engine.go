// Package isolate runs a user's Lua plugin in a confined process of its own,
// where its memory and time can be limited.
package isolate

import (
	"sync/atomic"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
)

// New returns an engine that runs a plugin in a confined child process.
// Engines for the same name, hash and limits share the process, each with a VM
// of its own. The plugin's source is parsed there too, never in smith.
func New(source *interp.Source, hash string, cache api.Cache, limits api.Limits) api.Engine {
	return &engine{source: source, cache: cache, key: processKey{source.Name, hash, limits}}
}

type engine struct {
	source *interp.Source
	cache  api.Cache
	key    processKey
	loaded atomic.Pointer[instance]
}

// instance is one VM in a plugin's process.
type instance struct {
	*process
	id uint64
}

func (e *engine) Load(c *api.Call) error {
	e.Close()
	p, err := acquire(e.key)
	if err != nil {
		return err
	}
	load := &message{Op: opLoad, ID: p.lastID.Add(1), Source: e.source, Limit: e.key.limits.Compute}
	if bundle, found := e.cache.Get(); found {
		compiled := *e.source
		compiled.Files = nil
		load.Bundle, load.Source = bundle, &compiled
	}
	e.loaded.Store(&instance{p, load.ID})
	done, err := p.exchange(c, load)
	if err != nil {
		e.Close()
	} else if done.Bundle != nil {
		e.cache.Put(done.Bundle)
	}
	return err
}

func (e *engine) Call(c *api.Call, function api.Handle, args []any) (any, error) {
	in := e.loaded.Load()
	if in == nil {
		return nil, &api.Stopped{Reason: "it is not running"}
	}
	done, err := in.exchange(c,
		&message{Op: opCall, ID: in.lastID.Add(1), Instance: in.id, Function: function, Args: args})
	if err != nil {
		return nil, err
	}
	return done.Value, nil
}

func (e *engine) Release(function api.Handle) {
	if in := e.loaded.Load(); in != nil {
		in.send(&message{Op: opRelease, Instance: in.id, Function: function})
	}
}

func (e *engine) Close() {
	if in := e.loaded.Swap(nil); in != nil {
		in.send(&message{Op: opClose, Instance: in.id})
		in.release()
	}
}
