package interp

import (
	"errors"
	"iter"
	"runtime"
	"sync"

	glua "github.com/yuin/gopher-lua"
)

// Coroutines run on Go's own, because gopher-lua's cannot yield across pcall,
// a metamethod or an iterator.

// coroutine is the value that Lua holds. Its fiber does not point back to it,
// so one that is dropped while suspended can be collected.
type coroutine struct{ *fiber }

func (*coroutine) Type() glua.LValueType { return glua.LTThread }
func (c *coroutine) String() string      { return address("thread", c.fiber) }

type fiber struct {
	body   glua.LValue
	status string
	// self is the coroutine, while it runs.
	self *coroutine
	// passed holds what resume, yield or the body's end hands over.
	passed  []glua.LValue
	failure glua.LValue

	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
}

func coroutineFunctions() functions {
	return functions{
		"create": func(l *glua.LState) int { return Push(l, newCoroutine(l)) },
		"resume": coroutineResume,
		"running": func(l *glua.LState) int {
			if f := ThreadOf(l).fiber; f != nil {
				return Push(l, f.self)
			}
			return Push(l, glua.LNil)
		},
		"status": func(l *glua.LState) int { return Push(l, glua.LString(checkCoroutine(l).status)) },
		"wrap":   coroutineWrap,
		"yield":  coroutineYield,
	}
}

func newCoroutine(l *glua.LState) *coroutine {
	return &coroutine{&fiber{body: l.CheckFunction(1), status: "suspended"}}
}

func checkCoroutine(l *glua.LState) *coroutine {
	c, ok := l.Get(1).(*coroutine)
	if !ok {
		l.ArgError(1, "coroutine expected")
	}
	return c
}

func coroutineResume(l *glua.LState) int {
	results, failure := checkCoroutine(l).resume(ThreadOf(l), arguments(l, 2))
	if failure != nil {
		return Push(l, glua.LFalse, failure)
	}
	return Push(l, glua.LTrue) + Push(l, results...)
}

func coroutineWrap(l *glua.LState) int {
	c := newCoroutine(l)
	return Push(l, l.NewFunction(func(l *glua.LState) int {
		results, failure := c.resume(ThreadOf(l), arguments(l, 1))
		if failure != nil {
			l.Error(failure, 0)
		}
		return Push(l, results...)
	}))
}

func coroutineYield(l *glua.LState) int {
	f := ThreadOf(l).fiber
	if f == nil {
		l.RaiseError("attempt to yield from outside a coroutine; to wait, just call the API")
		return 0
	}
	f.passed = arguments(l, 1)
	if !f.yield(struct{}{}) {
		panic(halt{errors.New("the coroutine was discarded")})
	}
	return Push(l, f.passed...)
}

func (c *coroutine) resume(caller *Thread, args []glua.LValue) (results []glua.LValue, failure glua.LValue) {
	if c.status != "suspended" {
		return nil, glua.LString("cannot resume " + c.status + " coroutine")
	}
	if c.next == nil {
		c.start(caller)
	}
	caller.setStatus("normal")
	defer caller.setStatus("running")
	c.status, c.self, c.passed = "running", c, args
	suspended := false
	defer func() {
		c.status, c.self, c.passed = "suspended", nil, nil
		if !suspended {
			c.status = "dead"
			delete(caller.vm.fibers, c.fiber)
		}
	}()
	_, suspended = c.next()
	return c.passed, c.failure
}

// setStatus sets the status of the coroutine that a thread runs in, if any.
func (th *Thread) setStatus(status string) {
	if th.fiber != nil {
		th.fiber.status = status
	}
}

func (c *coroutine) start(caller *Thread) {
	v, f := caller.vm, c.fiber
	th := caller.nested(f)
	f.next, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		f.yield = yield
		Push(th.LState, f.body)
		Push(th.LState, f.passed...)
		f.failure = th.protect()
		if f.failure == nil {
			f.passed = arguments(th.LState, 1)
			th.release()
		}
	})
	if v.fibers == nil {
		v.fibers = map[*fiber]struct{}{}
	}
	v.fibers[f] = struct{}{}
	runtime.AddCleanup(c, v.dropped.add, f)
	for _, old := range v.dropped.take() {
		v.discard(old)
	}
}

// droppedFibers are those whose coroutine has been collected. A cleanup cannot
// wait for the VM's lock, so the next coroutine to start discards them.
type droppedFibers struct {
	mu     sync.Mutex
	fibers []*fiber
}

func (d *droppedFibers) add(f *fiber) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fibers = append(d.fibers, f)
}

func (d *droppedFibers) take() (fibers []*fiber) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fibers, d.fibers = d.fibers, nil
	return fibers
}

// discard ends the goroutine of a suspended coroutine.
func (v *VM) discard(f *fiber) {
	if f.status != "suspended" {
		return
	}
	f.status = "dead"
	delete(v.fibers, f)
	defer func() { _ = recover() }() // the halt that unwinds it
	f.stop()
}
