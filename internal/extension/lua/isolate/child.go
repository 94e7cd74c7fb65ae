package isolate

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/subprocess"
)

// helperFlag starts this program as a plugin's process. The plugin's name, for
// whoever lists processes, and its memory limit follow.
const helperFlag = "--smith-plugin"

// RunHelper serves a plugin and exits, if that is what this process was started for.
// It calls table only then.
func RunHelper(table func() []api.Entry) {
	subprocess.Serve(helperFlag, func(args []string) error { return serve(table(), args) })
}

// helper is a plugin's process, seen from inside.
type helper struct {
	entries []api.Entry
	out     *os.File

	mu        sync.Mutex
	instances map[uint64]*lua.Engine
	requests  map[uint64]*request
}

// request is a load or a call that is running. It is the Host of its call.
type request struct {
	api.Host
	helper  *helper
	id      uint64
	account account
	replies chan *message
	abort   context.CancelFunc
}

// serve returns when smith closes the pipe, which its death also does.
func serve(entries []api.Entry, args []string) error {
	if len(args) != 2 {
		return fmt.Errorf("%s is for smith's own use", helperFlag)
	}
	limit, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(limit / 4 * 3) // collect garbage more often before the hard limit
	interp.LimitArrays()
	// With one thread for Go code, a blocking read would hold up the calls.
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return err
	}
	in := bufio.NewReader(os.NewFile(uintptr(syscall.Stdin), "smith"))
	h := &helper{entries: entries, out: os.Stdout, instances: map[uint64]*lua.Engine{}, requests: map[uint64]*request{}}
	if err := confine(uint64(limit)); err != nil {
		return fmt.Errorf("cannot confine the plugin: %w", err)
	}
	for {
		m, err := readMessage(in, math.MaxUint32)
		if err != nil {
			return err
		}
		h.dispatch(m)
	}
}

func (h *helper) dispatch(m *message) {
	h.mu.Lock()
	defer h.mu.Unlock()
	e, r := h.instances[m.Instance], h.requests[m.ID]
	switch {
	case m.Op == opLoad:
		h.start(m, func(c *api.Call, done *message) error {
			bundle := m.Bundle
			if bundle == nil {
				bundle = m.Source.Compile()
				done.Bundle = bundle
			}
			loading := lua.Untrusted(h.entries, interp.OpenBundle(m.Source, bundle), m.Limit)
			if !h.add(m.ID, loading) {
				return lua.ErrNoFunction
			}
			return loading.Load(c)
		})
		h.instances[m.ID] = nil // until its code is compiled
	case m.Op == opCall:
		h.start(m, func(c *api.Call, done *message) (err error) {
			if e == nil {
				return lua.ErrNoFunction
			}
			done.Value, err = e.Call(c, m.Function, m.Args)
			return err
		})
	case m.Op == opReply && r != nil:
		r.replies <- m
	case m.Op == opAbort && r != nil:
		r.abort()
	case m.Op == opRelease && e != nil:
		e.Release(m.Function)
	case m.Op == opClose:
		delete(h.instances, m.Instance)
		if e != nil {
			go e.Close()
		}
	}
}

// add keeps an engine, and reports false if smith has closed it meanwhile.
func (h *helper) add(id uint64, e *lua.Engine) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, open := h.instances[id]
	if open {
		h.instances[id] = e
	}
	return open
}

func (h *helper) start(m *message, run func(c *api.Call, done *message) error) {
	ctx, abort := context.WithCancel(context.Background())
	r := &request{
		helper:  h,
		id:      m.ID,
		account: account{budget: new(api.Budget)},
		replies: make(chan *message, 1),
		abort:   abort,
	}
	r.account.accept(m.Spent)
	h.requests[m.ID] = r
	go func() {
		defer abort()
		done := &message{Op: opDone}
		call := &api.Call{Ctx: ctx, Plugin: &api.Plugin{Tier: api.User}, Budget: r.account.budget, Host: r}
		done.Error = fromError(run(call, done))
		h.mu.Lock()
		delete(h.requests, m.ID)
		h.mu.Unlock()
		r.send(done)
	}()
}

func (r *request) send(m *message) {
	m.ID, m.Spent = r.id, r.account.report()
	frame, err := m.frame()
	if err == nil {
		_, err = r.helper.out.Write(frame)
	}
	if err != nil {
		subprocess.Exit(err)
	}
}

// Invoke runs a pure entry here, within the plugin's limits, and asks smith
// for any other.
func (r *request) Invoke(c *api.Call, name string, args []any) (any, error) {
	entries := r.helper.entries
	runsHere := func(e api.Entry) bool { return e.Phase == api.Pure && e.Needs == "" && e.Name == name }
	if i := slices.IndexFunc(entries, runsHere); i >= 0 {
		return entries[i].Apply(c, args)
	}
	r.send(&message{Op: opInvoke, Entry: name, Args: args})
	reply := <-r.replies
	r.account.accept(reply.Spent)
	return reply.Value, reply.Error.err()
}
