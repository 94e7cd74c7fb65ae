// Package extension loads plugins into generations, keeps what they register, and
// answers the host's requests from that: it routes input, plans rounds and runs tools.
//
// A [Runtime] belongs to one session, and holds its current [Generation]. Every
// call from a plugin comes in by [Generation.Invoke], and every call to a plugin
// goes out by [Generation.Run]. The API itself is declared in package entries.
package extension

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/llm"
	"smith.example/smith/options"
	"smith.example/smith/session"
)

// API is what plugins and frontends can call. Package entries provides it.
type API struct {
	// Entries holds the plugin API by name.
	Entries map[string]*api.Entry
	// Query answers a frontend's question about the plugins.
	Query func(*api.Call, session.PluginQuery) (session.PluginView, error)
	// Check warns of registrations that do not fit together, once all plugins have loaded.
	Check func(*Generation)
}

// Options are what a [Runtime] is made from.
type Options struct {
	API       API
	Config    *config.Config
	Workspace *workspace.Workspace
	Models    llm.Registry
	// Discover finds the plugins, built-in ones first, at the start and at each reload.
	Discover func(*config.Config) ([]*api.Plugin, error)
	// Read reads one more plugin. Each call of its result makes that plugin as it was read, for one generation.
	Read func(c *config.Config, path string) (func() *api.Plugin, error)
	// Open opens another session by its id or path, or for "" a new one, with the
	// model and thinking level of like.
	Open func(ctx context.Context, target string, like session.Settings) (session.Session, error)
	// Sessions lists the working directory's sessions, the latest first.
	Sessions func() ([]session.Info, error)
	Clock    func() time.Time
	// Confine returns an engine that runs the Lua of a plugin in a process of its own.
	Confine     func(c *config.Config, source string) api.Engine
	ChildLimits ChildLimits

	// User is the user's choice of tools, prompts and flags. A tool that it rules out
	// cannot be made active, or be called by a plugin.
	User options.Plugins
	// Role ends the system prompt, and tells a child session what it is for.
	Role string
}

// Runtime is the plugins of one session. It implements [host.Plugins].
type Runtime struct {
	options        Options
	session        host.Binding
	watcher        watcher
	watchesDialogs atomic.Bool
	closing        closing
	// values backs [PerSession].
	values sync.Map
	// toolsSet is set once a plugin has chosen the active tools. Until then the
	// user's choice for this run overrides the one that the session recorded.
	toolsSet atomic.Bool

	// ctx ends at Close, which then waits for the goroutines.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	// added holds the plugins that the user has approved for this session. It needs reloading.
	added     []func() *api.Plugin
	reloading sync.Mutex
	mu        sync.Mutex
	current   *Generation
	closed    bool
}

// New loads the first generation. It starts only the plugins whose registrations
// are not cached.
func New(o Options) (*Runtime, error) {
	r := &Runtime{options: o, added: o.ChildLimits.added}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	g, err := r.newGeneration(o.Config, "open")
	if err != nil {
		r.cancel()
		return nil, err
	}
	r.current = g
	if err := g.checkOptions(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Bind implements [host.Plugins].
func (r *Runtime) Bind(binding host.Binding) {
	r.session = binding
	r.watch(r.current)
	r.spawn(func() {
		g, release := r.acquire()
		defer release()
		g.startEarly()
	})
}

// Current implements [host.Plugins].
func (r *Runtime) Current() (host.Generation, func()) { return r.acquire() }

func (r *Runtime) acquire() (*Generation, func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current, r.current.Hold()
}

// spawn runs fn on a goroutine that Close waits for, unless that has begun.
func (r *Runtime) spawn(fn func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.goroutines.Go(fn)
	}
	return !r.closed
}

// Close frees the plugins without telling them. It is for a runtime that never
// got a session, and does nothing after Shutdown.
func (r *Runtime) Close() {
	r.mu.Lock()
	g, already := r.current, r.closed
	r.closed = true
	r.mu.Unlock()
	if !already {
		r.cancel()
		r.goroutines.Wait()
		g.release()
	}
}

// Query implements [host.Plugins].
func (r *Runtime) Query(ctx context.Context, q session.PluginQuery) (answer session.PluginView, err error) {
	g, release := r.acquire()
	defer release()
	g.ready(ctx)
	err = g.RunDetached(ctx, "query", &api.Work{Client: q.Client}, func(c *api.Call) (err error) {
		answer, err = r.options.API.Query(c, q)
		return err
	})
	return answer, err
}

// Exit asks the frontend to exit: when the command ends if c is one, and else at once.
func Exit(c *api.Call) {
	if command, ok := c.Command.(*runningCommand); ok {
		command.record(func(result *host.CommandResult) { result.Exit = true })
		return
	}
	_ = Of(c).runtime.session.Exit(c.Ctx) // it fails only once the session is closed or cannot be saved
}

// Fail has the command that c is end as a failure, once its handler has returned.
func Fail(c *api.Call, message string) error {
	command, ok := c.Command.(*runningCommand)
	if !ok || message == "" {
		return errors.New("ctx.fail is for a command's handler, and takes a message")
	}
	command.record(func(result *host.CommandResult) { result.Failure = api.LimitText(message) })
	return nil
}

// ReadScreen returns what the terminal UI shows. With no such UI, ok is false.
func ReadScreen(c *api.Call) (screen session.Screen, ok bool) {
	return Of(c).runtime.session.ReadScreen(c.Ctx)
}
