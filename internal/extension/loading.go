package extension

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
)

// Loaded is a plugin in a generation.
type Loaded struct {
	*api.Plugin
	// Failed is set if it did not load. It then has no registrations.
	Failed    bool
	lastError atomic.Pointer[string]
	// registrations are the calls that its first load made.
	registrations []api.Registration

	starting sync.Mutex
	running  bool
	// startTried is set once [Generation.startHandlers] has tried to start it.
	startTried atomic.Bool
}

func sameRegistration(a, b api.Registration) bool {
	return a.Entry == b.Entry && slices.EqualFunc(a.Args, b.Args, reflect.DeepEqual)
}

func (g *Generation) loaded(p *api.Plugin) *Loaded { return g.Plugins[g.Registry.rank[p]] }

// LastError returns the text of the plugin's latest failure, if it has had one.
func (l *Loaded) LastError() string {
	if text := l.lastError.Load(); text != nil {
		return *text
	}
	return ""
}

func (l *Loaded) lifeEvent() plugin.LifeEvent {
	return plugin.LifeEvent{Plugin: l.Name, Source: l.Source, Error: l.LastError()}
}

// loadAll loads each plugin, and names the generation after those that loaded.
func (g *Generation) loadAll() error {
	identity, builtInErrors := sha256.New(), g.loadBuiltIn()
	for i, l := range g.Plugins {
		err := builtInErrors[i]
		if l.Tier != api.BuiltIn {
			err = g.load(l)
		}
		err = api.Blame(l.Plugin, err)
		switch {
		case err == nil:
			fmt.Fprintf(identity, "%q %d %q %q\n", l.Name, l.Tier, l.Hash, slices.Sorted(slices.Values(l.Grants)))
		case l.Required:
			return err
		case l.Guards:
			return api.GuardError(l.Name, err)
		default:
			g.Registry.forget(l.Plugin)
			l.Failed = true
			l.lastError.Store(new(err.Error()))
			g.Config().Warn("%v; smith continues without it", err)
		}
	}
	g.id = fmt.Sprintf("%x", identity.Sum(nil)[:16])
	return nil
}

// maxLoaders is how many goroutines load the built-in plugins. More would cost memory, and save next to nothing.
const maxLoaders = 4

// loadBuiltIn loads the built-in plugins side by side, and returns an error or nil for each of g.Plugins. None
// depends on another while it loads, and the registry sorts by load order.
func (g *Generation) loadBuiltIn() []error {
	errs := make([]error, len(g.Plugins))
	var left atomic.Int64
	left.Store(int64(len(g.Plugins)))
	work := func() {
		for i := left.Add(-1); i >= 0; i = left.Add(-1) {
			if l := g.Plugins[i]; l.Tier == api.BuiltIn {
				errs[i] = g.load(l)
			}
		}
	}
	var loading sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxLoaders) - 1 {
		loading.Go(work)
	}
	work()
	loading.Wait()
	return errs
}

// load collects what a plugin registers, from its cache if it can.
func (g *Generation) load(l *Loaded) error {
	defer l.Epoch.Store(1)
	first := g.Plugins[slices.IndexFunc(g.Plugins, func(other *Loaded) bool { return other.Name == l.Name })]
	if first != l {
		return fmt.Errorf("the name is taken by the plugin from %s; rename one", first.Source)
	}
	if g.loadFromCache(l) {
		return nil
	}
	log := &api.Loading{}
	if err := l.Engine.Load(g.loadCall(l, log)); err != nil {
		return err
	}
	l.registrations = log.Calls
	l.running = true
	cacheRegistrations(l.Cache, log)
	return nil
}

// loadFromCache makes a plugin's registrations without starting it, and reports whether it could.
func (g *Generation) loadFromCache(l *Loaded) bool {
	data, found := l.Cache.Get()
	if !found || api.Unmarshal(data, &l.registrations) != nil {
		return false
	}
	c := g.loadCall(l, &api.Loading{Cached: true})
	for _, cached := range l.registrations {
		if _, err := c.Invoke(cached.Entry, cached.Args); err != nil {
			g.Registry.forget(l.Plugin)
			return false
		}
	}
	return true
}

// start runs the entry point of a plugin that was cached or has been stopped.
func (g *Generation) start(l *Loaded) (epoch uint32, err error) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if g.closed.Load() {
		return 0, errors.New("it has been unloaded")
	}
	if !l.running {
		log := &api.Loading{Repeated: true}
		if err := l.Engine.Load(g.loadCall(l, log)); err != nil {
			return 0, err
		}
		if !slices.EqualFunc(log.Calls, l.registrations, sameRegistration) {
			cacheRegistrations(l.Cache, log)
			return 0, errors.New("it now registers something other than it did; run /reload")
		}
		l.running = true
	}
	return l.Epoch.Load(), nil
}

// startEarly starts the built-in plugins that the first request needs. It takes each event's from the last one back,
// while the session calls them from the first.
func (g *Generation) startEarly() {
	sections := api.Collect(SectionKind.All(g.Registry), func(s *SectionSpec) api.Func { return s.Build })
	for _, functions := range [][]api.Func{
		Handlers(plugin.SessionStart).All(g.Registry), Handlers(plugin.PrepareNextTurn).All(g.Registry), sections,
	} {
		for _, f := range slices.Backward(functions) {
			if f.Given() && f.Plugin.Tier == api.BuiltIn && g.Lifetime.Err() == nil {
				_, _ = g.start(g.loaded(f.Plugin)) // one that fails does so again when it is called
			}
		}
	}
}

// startHandlers returns an event's handlers. The first time, it starts their plugins'
// processes in parallel, since the handlers would start them one by one.
func (g *Generation) startHandlers(event string) []api.Func {
	handlers := Handlers(event).All(g.Registry)
	var unstarted []*Loaded
	for _, handler := range handlers {
		if l := g.loaded(handler.Plugin); l.Tier != api.BuiltIn && !l.startTried.Swap(true) {
			unstarted = append(unstarted, l)
		}
	}
	if len(unstarted) > 1 {
		var starting errgroup.Group
		starting.SetLimit(2 * runtime.GOMAXPROCS(0)) // each waits for about half of its start
		for _, l := range unstarted {
			starting.Go(func() error { _, err := g.start(l); return err })
		}
		_ = starting.Wait() // one that fails does so again for its handler, which reports it
	}
	return handlers
}

// stopped notes that the plugin's engine has stopped, unless it has restarted since that epoch.
func (l *Loaded) stopped(epoch uint32) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.Epoch.CompareAndSwap(epoch, epoch+1) {
		l.running = false
	}
}

func (g *Generation) loadCall(l *Loaded, log *api.Loading) *api.Call {
	c := g.NewCall(g.runtime.ctx, nil, &api.Work{Loading: log})
	c.Plugin, c.Budget = l.Plugin, &api.Budget{}
	return c
}

// invokeWhileLoading is [Generation.Invoke] for a plugin that is loading.
func invokeWhileLoading(c *api.Call, entry *api.Entry, args []any) (any, error) {
	log := c.Loading
	if err := entry.CheckCapability(c); err != nil {
		log.Uncacheable = true
		return nil, err
	}
	switch entry.Phase {
	case api.InSession:
		return nil, fmt.Errorf(
			"%s needs a session, and the plugin is still loading; call it from a session_start handler", entry.Title())
	case api.Registers:
		if err := recordRegistration(c, entry, args); err != nil {
			return nil, err
		}
		return entry.Subscription(args), nil
	case api.Reads:
		log.Uncacheable = true
	case api.Pure:
	}
	return entry.Apply(c, args)
}

func recordRegistration(c *api.Call, entry *api.Entry, args []any) error {
	log := c.Loading
	if err := checkRegistrationLimit(len(log.Calls)); err != nil {
		return err
	}
	if !log.Repeated {
		if _, err := entry.Apply(c, args); err != nil {
			log.Uncacheable = true
			return err
		}
	}
	log.Calls = append(log.Calls, api.Registration{Entry: entry.Name, Args: args})
	return nil
}

func checkRegistrationLimit(registrations int) error {
	if registrations >= limits.PluginRegistrations {
		return fmt.Errorf("a plugin can hold at most %d registrations", limits.PluginRegistrations)
	}
	return nil
}

func cacheRegistrations(cache api.Cache, log *api.Loading) {
	if log.Uncacheable || cache == (api.NoCache{}) {
		return
	}
	if data, err := api.Marshal(log.Calls); err == nil {
		cache.Put(data)
	}
}
