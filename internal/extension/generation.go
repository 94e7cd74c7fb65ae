package extension

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

// Generation is one fixed set of loaded plugins. It implements [host.Generation]
// for the host, and [api.Host] for the plugins.
type Generation struct {
	Options  *Options
	Plugins  []*Loaded
	Registry *Registry
	Tools    *Toolset
	Prompt   SystemPrompt
	// Lifetime ends when the generation is replaced or closed.
	Lifetime context.Context

	runtime     *Runtime
	environment api.Environment
	id          string
	endLifetime context.CancelFunc
	// added is what the runtime had when this was made.
	added []func() *api.Plugin
	// reason is what session_start says. That is sent when the generation is first used,
	// and started is closed when its handlers have run.
	reason  string
	used    atomic.Bool
	started chan struct{}
	// holders counts the runtime, while this is its generation, and all its work.
	holders atomic.Int64
	closed  atomic.Bool

	contexts contexts
	// kept holds each [api.Func] that outlives the call that passed it.
	kept sync.Map
	// values backs [PerGeneration].
	values sync.Map
}

// Of returns the generation that a call runs under.
func Of(c *api.Call) *Generation { return c.Host.(*Generation) }

func (r *Runtime) newGeneration(c *config.Config, reason string) (*Generation, error) {
	g := &Generation{
		Options: &r.options, runtime: r, reason: reason, started: make(chan struct{}), added: r.added,
		environment: api.Environment{
			Config: c, Workspace: r.options.Workspace,
			Depth: r.options.ChildLimits.depth, ChildName: r.options.ChildLimits.name,
		},
		contexts: contexts{calls: map[api.Context]*api.Call{}},
	}
	g.Tools = &Toolset{config: c, options: &r.options, chosenByPlugin: &r.toolsSet}
	if err := g.Prompt.choose(c, &r.options); err != nil {
		return nil, err
	}
	plugins, err := r.options.Discover(c)
	if err != nil {
		return nil, err
	}
	for _, read := range r.added {
		p := read()
		plugins = append(slices.DeleteFunc(plugins, func(old *api.Plugin) bool { return old.Source == p.Source }), p)
	}
	g.Registry = newRegistry(plugins)
	g.Tools.registry = g.Registry
	g.Plugins = api.Collect(plugins, func(p *api.Plugin) *Loaded { return &Loaded{Plugin: p} })
	g.Lifetime, g.endLifetime = context.WithCancel(r.ctx)
	g.holders.Store(1)
	if err := g.loadAll(); err != nil {
		g.release()
		return nil, err
	}
	r.options.API.Check(g)
	return g, nil
}

// ID implements [host.Generation].
func (g *Generation) ID() string { return g.id }

// Hold keeps the generation's plugins loaded until release is called.
func (g *Generation) Hold() (release func()) {
	g.holders.Add(1)
	return sync.OnceFunc(g.release)
}

func (g *Generation) release() {
	if g.holders.Add(-1) == 0 && g.closed.CompareAndSwap(false, true) {
		g.endLifetime()
		for _, l := range g.Plugins {
			l.Engine.Close()
		}
	}
}

// ready waits for the session_start handlers. They run at the generation's first use, when a frontend is there to
// answer dialogs. Work that a handler started does not wait, or it would deadlock.
func (g *Generation) ready(ctx context.Context) {
	if originOf(ctx).inEvent {
		return
	}
	if g.used.CompareAndSwap(false, true) {
		release := g.Hold()
		begin := func() {
			defer release()
			defer close(g.started)
			g.notifyStart(g.runtime.ctx)
		}
		mayWait := hasHandlers(g, plugin.PluginLoad) || hasHandlers(g, plugin.PluginError) ||
			hasHandlers(g, plugin.SessionStart)
		if !mayWait || !g.runtime.spawn(begin) {
			begin()
		}
	}
	select {
	case <-g.started:
	case <-ctx.Done():
	}
}

func (g *Generation) notifyStart(ctx context.Context) {
	for _, l := range g.Plugins {
		event := plugin.PluginLoad
		if l.Failed {
			event = plugin.PluginError
		}
		notify(ctx, g, event, l.lifeEvent())
	}
	notify(ctx, g, plugin.SessionStart, plugin.SessionEvent{Reason: g.reason})
}

// end sends the shutdown events, and ends the generation's Lifetime.
func (g *Generation) end(ctx context.Context, reason string) {
	g.runtime.catchUpBriefly(ctx, g)
	if !g.used.Load() {
		return
	}
	g.ready(ctx)
	notify(ctx, g, plugin.SessionShutdown, plugin.SessionEvent{Reason: reason})
	for _, l := range g.Plugins {
		if !l.Failed {
			notify(ctx, g, plugin.PluginUnload, plugin.LifeEvent{Plugin: l.Name, Source: l.Source})
		}
	}
	g.endLifetime()
}

// Go runs fn on a goroutine, with a context that ends when the session closes. It
// reports false, and runs nothing, if the session is closing already.
func (g *Generation) Go(fn func(context.Context)) bool {
	return g.runtime.spawn(func() { fn(g.runtime.ctx) })
}

// PerGeneration returns the one T of a call's generation, which starts as the zero value.
func PerGeneration[T any](c *api.Call) *T { return valueIn[T](&Of(c).values) }

// PerSession is [PerGeneration] for a value that outlives a reload.
func PerSession[T any](c *api.Call) *T { return valueIn[T](&Of(c).runtime.values) }

func valueIn[T any](values *sync.Map) *T {
	value, _ := values.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// Config returns the configuration that the generation was loaded with.
func (g *Generation) Config() *config.Config { return g.environment.Config }
