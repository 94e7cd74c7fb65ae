package extension

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
)

// origin is the only part of a call's state that travels in its context. A plugin's call to its
// session comes back through the host, which passes on nothing else.
type origin struct {
	nesting int
	inEvent bool
}

type originKey struct{}

func originOf(ctx context.Context) origin {
	from, _ := ctx.Value(originKey{}).(origin)
	return from
}

// hostCall is NewCall for a request from the host, which waits until the generation is ready.
func (g *Generation) hostCall(ctx context.Context, scope plugin.Scope, w *api.Work) *api.Call {
	g.ready(ctx)
	return g.NewCall(ctx, scope, w)
}

// NewCall returns a call that belongs to no plugin, from which plugins' functions are run.
func (g *Generation) NewCall(ctx context.Context, scope plugin.Scope, w *api.Work) *api.Call {
	from := originOf(ctx)
	w.Nesting += from.nesting
	if now := (origin{w.Nesting, w.Event != ""}); now != from {
		ctx = context.WithValue(ctx, originKey{}, now)
	}
	return &api.Call{Ctx: ctx, Scope: scope, Work: w, Environment: &g.environment, Host: g}
}

// NestedCall returns the call from which c's plugin calls into another. They share
// a budget and a generation, and the callee gets no grant that a caller lacks.
func NestedCall(c *api.Call) (*api.Call, error) {
	if c.Nesting >= limits.PluginCallDepth {
		return nil, fmt.Errorf("calls between plugins are nested more than %d deep", limits.PluginCallDepth)
	}
	child := Of(c).NewCall(c.Ctx, c.Scope, &api.Work{Nesting: 1, Event: c.Event, Client: c.Client})
	child.Budget = c.Budget
	child.Callers = append([]*api.Plugin{c.Plugin}, c.Callers...)
	return child, nil
}

// RunDetached runs fn in a scope of its own, outside any other work.
func (g *Generation) RunDetached(ctx context.Context, name string, w *api.Work, fn func(c *api.Call) error) error {
	defer g.Hold()()
	return g.runtime.session.Run(ctx, name, func(ctx context.Context, scope plugin.Scope) error {
		return fn(g.NewCall(ctx, scope, w))
	})
}

// contexts maps each ctx that a plugin holds to its running call.
type contexts struct {
	mu    sync.Mutex
	last  api.Context
	calls map[api.Context]*api.Call
}

func (l *contexts) open(c *api.Call) api.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	l.calls[l.last] = c
	return l.last
}

func (l *contexts) close(id api.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.calls, id)
}

// resolve finds the call that a ctx method was invoked on.
func (l *contexts) resolve(c *api.Call, entry string, args []any) (*api.Call, error) {
	var id api.Context
	if len(args) > 0 {
		id, _ = args[0].(api.Context)
	}
	l.mu.Lock()
	target := l.calls[id]
	l.mu.Unlock()
	if target == nil || target.Plugin != c.Plugin {
		return nil, fmt.Errorf(
			"%s: this ctx is stale, because the call that it came with has returned; use the ctx of the running call",
			entry)
	}
	if target.Command != nil && target.Command.HasLeft(target.Scope) {
		return nil, fmt.Errorf("%s: this ctx is stale, because the session has been replaced; use the ctx that the "+
			"replacing call returned", entry)
	}
	return target, nil
}

// Invoke implements [api.Host].
func (g *Generation) Invoke(c *api.Call, name string, args []any) (any, error) {
	entry := g.Options.API.Entries[name]
	if entry == nil {
		return nil, fmt.Errorf("the plugin API has no %q", name)
	}
	if c.Loading != nil {
		return invokeWhileLoading(c, entry, args)
	}
	epoch := c.Plugin.Epoch.Load()
	value, err := g.apply(c, entry, args)
	if entry.Phase != api.Registers || err != nil {
		g.releaseArguments(c.Plugin, epoch, args)
	}
	return value, err
}

func (g *Generation) apply(c *api.Call, entry *api.Entry, args []any) (any, error) {
	if err := entry.CheckCapability(c); err != nil {
		return nil, err
	}
	switch {
	case entry.Phase == api.Registers:
		if err := checkRegistrationLimit(g.Registry.count(c.Plugin)); err != nil && entry.Name != "off" {
			return nil, err
		}
		defer g.runtime.watch(g) // it may add the first handler of an event
	case strings.HasPrefix(entry.Name, "ctx."):
		target, err := g.contexts.resolve(c, entry.Name, args)
		if err != nil {
			return nil, err
		}
		return entry.Apply(target, args[1:])
	}
	return entry.Apply(c, args)
}

func (g *Generation) releaseArguments(p *api.Plugin, epoch uint32, args []any) {
	api.Leaves(args, func(leaf any) {
		if handle, ok := leaf.(api.Handle); ok {
			f := api.Func{Plugin: p, Handle: handle, Epoch: epoch}
			if _, kept := g.kept.Load(f); !kept {
				f.Release()
			}
		}
	})
}

// Keep lets a function outlive the Invoke that passed it, until release is called.
func (g *Generation) Keep(f api.Func) (release func()) {
	g.kept.Store(f, true)
	return func() {
		g.kept.Delete(f)
		f.Release()
	}
}

// Run implements [api.Host].
func (g *Generation) Run(from *api.Call, f api.Func, result any, args []any) error {
	if from.Scope == nil {
		return errors.New("no callback can run while the plugin loads")
	}
	rollback := from.Scope.Savepoint()
	value, err := g.callEngine(from, f, args)
	if err == nil && result != nil {
		err = decodeAnswer(from, f.Plugin, value, result)
	}
	if err == nil {
		return nil
	}
	rollback()
	if api.IsFailure(err) {
		return err
	}
	return api.Blame(f.Plugin, err)
}

func (g *Generation) callEngine(from *api.Call, f api.Func, args []any) (any, error) {
	l := g.loaded(f.Plugin)
	epoch, err := g.start(l)
	if err != nil {
		return nil, api.Blame(f.Plugin, err)
	}
	if f.Epoch != 0 && f.Epoch != epoch {
		return nil, errors.New("it has been stopped since it set this up; run /reload")
	}
	c := *from
	c.Plugin = f.Plugin
	if c.Budget == nil {
		c.Budget = &api.Budget{}
	}
	if _, lazy := l.Engine.(api.LazyReader); !lazy && c.Event == string(plugin.BeforeProviderRequest) {
		args = api.Collect(args, api.ReadAll)
	}
	id := g.contexts.open(&c)
	defer g.contexts.close(id)
	value, err := l.Engine.Call(&c, f.Handle, append(args, id))
	if _, gone := errors.AsType[*api.Stopped](err); gone {
		l.stopped(epoch)
	}
	return value, err
}
