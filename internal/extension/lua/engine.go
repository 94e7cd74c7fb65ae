// Package lua binds the plugin API to Lua. Package interp below it is the
// interpreter, and isolate runs an [Engine] in a process of its own.
package lua

import (
	"errors"
	"sync/atomic"
	"time"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
)

// InHost returns an engine that runs trusted code in this process, with no budget. Engines may share a binding
// and code, which they ask for when they start.
func InHost(binding func() *Binding, code func() *interp.Code) *Engine {
	return &Engine{binding: binding, code: code}
}

// Untrusted returns an engine whose calls may compute for limit. It has a standard
// library of its own, since a plugin may change its string table.
func Untrusted(entries []api.Entry, code *interp.Code, limit time.Duration) *Engine {
	return &Engine{
		binding: func() *Binding { return Bind(entries) },
		code:    func() *interp.Code { return code },
		limit:   limit,
	}
}

// Engine runs a plugin in this process, which is smith's or the plugin's own.
type Engine struct {
	binding func() *Binding
	code    func() *interp.Code
	limit   time.Duration
	loaded  atomic.Pointer[instance]
}

// instance is a loaded plugin: its VM, and the functions that it has handed to smith.
type instance struct {
	*Binding
	vm      *interp.VM
	handles api.Handles[*glua.LFunction]
}

// call is one call into a plugin, as the API's functions see it.
type call struct {
	*instance
	task interp.Task
	api  *api.Call
	// output counts the bytes handed to smith.
	output int
	// forJSON is set while the arguments of json.encode are taken.
	forJSON bool
	// returning is set while the function's result is taken.
	returning bool
}

// thread is a Lua stack with the call that it is running.
type thread struct {
	*interp.Thread
	call *call
}

func attach(th *interp.Thread) thread { return thread{th, th.Task().Caller.(*call)} }

func threadOf(l *glua.LState) thread { return attach(interp.ThreadOf(l)) }

func (e *Engine) run(in *instance, from *api.Call, fn func(thread) error) error {
	c := &call{instance: in, api: from}
	c.task = interp.Task{Ctx: from.Ctx, Limit: e.limit, Budget: from.Budget, Traceback: e.limit > 0, Caller: c}
	return in.vm.Run(&c.task, func(th *interp.Thread) error { return fn(thread{th, c}) })
}

// Load implements [api.Engine].
func (e *Engine) Load(c *api.Call) error {
	in := &instance{Binding: e.binding()}
	in.vm = interp.NewVM(in.library, e.code())
	e.loaded.Store(in)
	return e.run(in, c, func(th thread) error { return th.RunMain(in.smith) })
}

// ErrNoFunction means that a function was released, or its plugin closed, before the call.
var ErrNoFunction = errors.New("the function is no longer there to call")

// Call implements [api.Engine].
func (e *Engine) Call(c *api.Call, function api.Handle, args []any) (result any, err error) {
	in := e.loaded.Load()
	if in == nil {
		return nil, ErrNoFunction
	}
	fn := in.handles.Get(function)
	if fn == nil {
		return nil, ErrNoFunction
	}
	err = e.run(in, c, func(th thread) error {
		th.Push(fn)
		for _, arg := range args {
			th.Push(th.toLua(arg))
		}
		th.Call(len(args), 2)
		if message, ok := th.Get(2).(glua.LString); ok && glua.LVIsFalse(th.Get(1)) {
			th.emit(len(message))
			return &api.Failure{Message: string(message)}
		}
		th.call.returning = true
		result = th.toTree(th.Get(1), 0)
		return nil
	})
	return result, err
}

// Release implements [api.Engine].
func (e *Engine) Release(function api.Handle) {
	if in := e.loaded.Load(); in != nil {
		in.handles.Release(function)
	}
}

// Close implements [api.Engine].
func (e *Engine) Close() {
	if in := e.loaded.Swap(nil); in != nil {
		in.vm.Close()
	}
}
