package extension

import (
	"context"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
)

// generation is one fixed set of loaded plugins. It implements [host.Generation]
// for the host, and [api.Host] for the plugins.
type generation struct {
	runtime      *Runtime
	surroundings api.Surroundings
	id           string
	plugins      []*loaded
	registry     *registry
	// reason is what session_start says. It is sent once the generation is used,
	// and begun is closed when its handlers have run.
	reason string
	used   atomic.Bool
	begun  chan struct{}
	// holders counts the runtime, while this is its generation, and all its work.
	holders atomic.Int64
	closed  atomic.Bool

	contexts contexts
	// kept holds each [api.Func] that outlives the call that passed it.
	kept   sync.Map
	timers timers
	prompt assembledPrompt
	// resources is the answer to resources_discover, once it has been asked.
	resources atomic.Pointer[plugin.Resources]
}

// of returns the generation that a call runs under.
func of(c *api.Call) *generation { return c.Host.(*generation) }

func (r *Runtime) newGeneration(c *config.Config, reason string) (*generation, error) {
	g := &generation{
		runtime: r, reason: reason, begun: make(chan struct{}),
		surroundings: api.Surroundings{Config: c, Workspace: r.options.Workspace, Depth: r.options.Heritage.depth},
		contexts:     contexts{calls: map[api.Context]*api.Call{}},
		timers:       timers{set: map[int]timer{}},
	}
	if err := g.prompt.choose(c, r.options.Prompt); err != nil {
		return nil, err
	}
	plugins, err := r.options.Discover(c)
	if err != nil {
		return nil, err
	}
	g.registry = newRegistry(plugins)
	g.plugins = collect(plugins, func(p *api.Plugin) *loaded { return &loaded{Plugin: p} })
	g.timers.ctx, g.timers.stop = context.WithCancel(r.ctx)
	g.holders.Store(1)
	if err := g.loadAll(); err != nil {
		g.release()
		return nil, err
	}
	g.checkImplementations()
	return g, nil
}

// ID implements [host.Generation].
func (g *generation) ID() string { return g.id }

func (g *generation) hold() (release func()) {
	g.holders.Add(1)
	return sync.OnceFunc(g.release)
}

func (g *generation) release() {
	if g.holders.Add(-1) == 0 && g.closed.CompareAndSwap(false, true) {
		g.timers.stop()
		for _, l := range g.plugins {
			l.Engine.Close()
		}
	}
}

// ready waits for the session_start handlers, except in what they began. They
// run at the generation's first use, by when a frontend is there to be asked.
func (g *generation) ready(ctx context.Context) {
	if workOf(ctx).event != "" {
		return
	}
	if g.used.CompareAndSwap(false, true) {
		release := g.hold()
		begin := func() {
			defer release()
			defer close(g.begun)
			g.announce(g.runtime.ctx)
		}
		mayWait := handled(g, plugin.PluginLoad) || handled(g, plugin.PluginError) || handled(g, plugin.SessionStart)
		if !mayWait || !g.runtime.spawn(begin) {
			begin()
		}
	}
	select {
	case <-g.begun:
	case <-ctx.Done():
	}
}

func (g *generation) announce(ctx context.Context) {
	for _, l := range g.plugins {
		event := plugin.PluginLoad
		if l.failed {
			event = plugin.PluginError
		}
		inform(ctx, g, event, l.news())
	}
	inform(ctx, g, plugin.SessionStart, plugin.SessionEvent{Reason: g.reason})
}

// end tells a generation that its time is over, and stops its timers.
func (g *generation) end(ctx context.Context, reason string) {
	g.runtime.drain(ctx)
	if !g.used.Load() {
		return
	}
	g.ready(ctx)
	inform(ctx, g, plugin.SessionShutdown, plugin.SessionEvent{Reason: reason})
	for _, l := range g.plugins {
		if !l.failed {
			inform(ctx, g, plugin.PluginUnload, plugin.LifeEvent{Plugin: l.Name, Source: l.Source})
		}
	}
	g.timers.stop()
}
