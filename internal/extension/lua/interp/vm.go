// Package interp is a Lua interpreter that is safe for plugins. It hides
// gopher-lua's departures from Lua 5.1 as LuaJIT implements it, and knows nothing of
// the plugin API.
//
// Each plugin has a VM with one lock. A call holds the lock while it computes
// and releases it whenever it calls the API, so a handler that waits blocks
// only its own goroutine.
//
// The files named lib_* are the standard library, and rewrite_* fix what
// gopher-lua miscompiles.
package interp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	glua "github.com/yuin/gopher-lua"
)

// VM is the Lua state of one plugin.
type VM struct {
	lib     *Library
	globals *glua.LTable
	code    *Code
	// modules holds the files that have been required, and packages is the global "package".
	modules  map[string]*module
	packages packageTables

	mu sync.Mutex
	// task is the call that holds mu.
	task *Task
	// fibers are the coroutines that have started and not ended.
	fibers  map[*fiber]struct{}
	dropped droppedFibers
	// lastSize is where [size] last found the end of a long list.
	lastSize int
}

// NewVM returns a VM with globals of its own, in which no code has run yet.
func NewVM(lib *Library, code *Code) *VM {
	v := &VM{lib: lib, code: code, modules: map[string]*module{}}
	v.globals = lib.root.CreateTable(0, len(lib.globals)+4)
	for _, g := range lib.globals {
		v.globals.RawSetString(g.name, g.value)
	}
	v.globals.RawSetString("_G", v.globals)
	v.openPackage()
	return v
}

// Close ends the coroutines that are still suspended.
func (v *VM) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for f := range v.fibers {
		v.discard(f)
	}
}

// Budget counts the computing time of a call and its child calls.
type Budget interface {
	// Spend charges some time, and returns the total so far.
	Spend(time.Duration) time.Duration
}

// Task is one call from smith into Lua.
type Task struct {
	Ctx context.Context
	// Limit is the most computing time that Budget may count. Zero is no limit.
	Limit  time.Duration
	Budget Budget
	// Traceback adds the calls that led to an error.
	Traceback bool
	// Caller is for the Go functions that the task calls.
	Caller any

	// since is when the task last took the lock, and aborted is what it had
	// computed when it saw its context end.
	since    time.Time
	computed time.Duration
	aborted  time.Duration
	steps    uint8
}

// halt unwinds a task past any pcall.
type halt struct{ err error }

func (t *Task) charge(d time.Duration) {
	t.computed += d
	if t.Limit > 0 {
		t.Budget.Spend(d)
	}
}

// Task returns the call that the thread is running.
func (th *Thread) Task() *Task { return th.vm.task }

// Halt ends the thread's task with err. No pcall can catch that.
func (th *Thread) Halt(err error) { panic(halt{err}) }

// abortGrace is how much longer a call may compute once it is aborted: enough to report what it had done, and
// short enough to feel immediate.
const abortGrace = 250 * time.Millisecond

// Check halts the thread's task if it has no time left.
func (th *Thread) Check() {
	t := th.vm.task
	running := time.Since(t.since)
	if t.Limit > 0 && t.Budget.Spend(0)+running > t.Limit {
		panic(halt{fmt.Errorf("%sstopped after computing for %v; look for an endless loop", th.Place(), t.Limit)})
	}
	if t.Ctx.Err() == nil {
		return
	}
	if t.aborted == 0 {
		t.aborted = t.computed + running
	} else if t.computed+running-t.aborted > abortGrace {
		panic(halt{t.Ctx.Err()})
	}
}

// Place is the line of Lua that is running, as the start of a message.
func (th *Thread) Place() string {
	level := 0
	for th.Where(level) == goFunction {
		level++
	}
	if where := th.Where(level); where != "" {
		return where + " "
	}
	return ""
}

// goFunction is what Where says of a function that is not written in Lua.
const goFunction = "[G]:"

// Run gives fn a thread and the lock, as a new task.
func (v *VM) Run(t *Task, fn func(*Thread) error) (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.task, t.since = t, time.Now()
	th := v.newThread(0, nil)
	defer func() {
		t.charge(time.Since(t.since))
		v.task = nil
		switch r := recover().(type) {
		case nil:
		case halt:
			err = r.err
		default:
			message := describe(thrown(r))
			if t.Traceback {
				message += th.traceback(message)
			}
			err = errors.New(message)
		}
	}()
	err = fn(th)
	th.release()
	return err
}

// maxHostCallCharge is the most computing time that one call of the API is charged, however long it waits.
// Without a charge, a loop that only calls the API would never run out of time.
const maxHostCallCharge = 500 * time.Microsecond

// Wait runs fn without the lock, so that other calls can run meanwhile.
func (th *Thread) Wait(fn func()) {
	v := th.vm
	t, start := v.task, time.Now()
	t.charge(start.Sub(t.since))
	v.mu.Unlock()
	defer func() {
		v.mu.Lock()
		v.task, t.since = t, time.Now()
		t.charge(min(t.since.Sub(start), maxHostCallCharge))
	}()
	fn()
}

// Thread is a Lua stack. gopher-lua detaches every open upvalue of a stack on
// which an error is raised, so whatever catches errors runs its function on a
// thread of its own, and a thread that has failed is never used again.
type Thread struct {
	*glua.LState
	vm    *VM
	depth int
	// fiber is the coroutine that the thread runs in, if any.
	fiber *fiber
}

func (v *VM) newThread(depth int, f *fiber) *Thread {
	th, ok := v.lib.idle.Get().(*Thread)
	if !ok {
		state, _ := v.lib.root.NewThread()
		th = &Thread{LState: state}
		state.Panic = func(l *glua.LState) { panic(&glua.ApiError{Object: explain(l, l.Get(-1))}) }
		state.SetContext(meter{context.Background(), th})
	}
	th.vm, th.depth, th.fiber = v, depth, f
	return th
}

func (th *Thread) release() {
	lib := th.vm.lib
	th.SetTop(0)
	th.vm, th.fiber = nil, nil
	lib.idle.Put(th)
}

// maxNestedThreads is how deep pcall and coroutines may nest, as in Lua itself.
const maxNestedThreads = 200

// nested returns a thread for a pcall or a coroutine that th starts.
func (th *Thread) nested(f *fiber) *Thread {
	if th.depth >= maxNestedThreads {
		th.RaiseError("stack overflow")
	}
	return th.vm.newThread(th.depth+1, f)
}

// protect calls the function at the bottom of the stack with the values above
// it. It leaves the results there, or returns what was thrown.
func (th *Thread) protect() (failure glua.LValue) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case halt:
			panic(r)
		default:
			failure = thrown(r)
		}
	}()
	th.Call(th.GetTop()-1, glua.MultRet)
	return nil
}

// thrown is the Lua value of a recovered panic.
func thrown(r any) glua.LValue {
	if err, ok := r.(*glua.ApiError); ok {
		return err.Object
	}
	if r == "lua callstack overflow" {
		return glua.LString("stack overflow")
	}
	return glua.LString(fmt.Sprint(r))
}

// maxErrorBytes is how much of an error that a plugin raises is kept. The rest would be a value that was quoted
// by mistake.
const maxErrorBytes = 16 << 10

// describe formats a thrown value for a user, without running any Lua.
func describe(failure glua.LValue) string {
	if t, ok := failure.(*glua.LTable); ok {
		failure = t.RawGetString("message")
	}
	if text, ok := AsString(failure); ok {
		return strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "")
	}
	return "raised an error that is not a string"
}

// meter is the context of a thread. gopher-lua asks it for Done before each
// instruction, which is the only hook that it has, so that is where the time limit is checked.
type meter struct {
	context.Context
	thread *Thread
}

func (m meter) Done() <-chan struct{} {
	t := m.thread.vm.task
	t.steps++
	if t.steps == 0 {
		m.thread.Check()
	}
	return nil
}

// ThreadOf returns the thread that a library function was called on.
func ThreadOf(l *glua.LState) *Thread { return l.Context().(meter).thread }
