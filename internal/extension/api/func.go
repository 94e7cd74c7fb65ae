package api

import (
	"runtime"
	"sync"
)

// Func is a function that a plugin has passed to an entry. The zero Func is one
// that was not given.
type Func struct {
	Plugin *Plugin
	Handle Handle
	Epoch  uint32 // the plugin's, when the handle was issued

	// anchor, if set, has the function released once no copy of the Func is left.
	anchor *Func
}

// Given reports whether there is a function to call.
func (f Func) Given() bool { return f.Handle != 0 }

// Call runs the function as its own plugin, within c's work, with args and then
// its [Context]. It decodes the value into result, unless that is nil. If the
// function fails or its value cannot be used, the state that it wrote is rolled back.
func (f Func) Call(c *Call, result any, args ...any) error {
	defer runtime.KeepAlive(f.anchor)
	trees := make([]any, len(args), len(args)+1)
	for i, arg := range args {
		trees[i] = Encode(arg)
	}
	return c.Host.Run(c, f, result, trees)
}

// Release lets the plugin's engine forget the function.
func (f Func) Release() {
	if f.Epoch == f.Plugin.Epoch.Load() {
		f.Plugin.Engine.Release(f.Handle)
	}
}

// releaseWhenUnused is for a registered function. Work that has looked it up may
// still call it after it is replaced, so only the collector knows its last use.
func (f *Func) releaseWhenUnused() {
	unanchored := *f
	f.anchor = new(unanchored)
	runtime.AddCleanup(f.anchor, Func.Release, unanchored)
}

// Handles is an engine's table of the functions that smith may call. It has a lock
// of its own, so that releasing one does not wait for a call that is computing.
type Handles[F any] struct {
	mu        sync.Mutex
	last      Handle
	functions map[Handle]F
}

// Issue gives a function the next handle.
func (h *Handles[F]) Issue(function F) Handle {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.functions == nil {
		h.functions = map[Handle]F{}
	}
	h.last++
	h.functions[h.last] = function
	return h.last
}

// Get returns a handle's function, or the zero F if it has been released.
func (h *Handles[F]) Get(handle Handle) F {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.functions[handle]
}

// Release forgets a handle's function.
func (h *Handles[F]) Release(handle Handle) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.functions, handle)
}
