// Package app wires a session to its file, models, workspace and plugins. The
// SDK, the command and the frontends all open sessions through it.
package app

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/internal/provider/login"
	"smith.example/smith/internal/workspace/gitproxy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/llm"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

// RunHelper returns at once, unless smith started this process as one of its
// helpers. Then it does that work and exits.
func RunHelper() {
	gitproxy.RunStub()
	sandbox.RunHelper()
	isolate.RunHelper(entries.Table)
	wasm.RunHelper()
	login.RunHelper()
}

// Open is [Load] and then [Env.Open].
func Open(ctx context.Context, o Options) (session.Session, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return e.Open(ctx)
}

// Open opens or creates the session that the options name.
func (e *Env) Open(ctx context.Context) (session.Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !e.Options.ReadOnly {
		var preloading sync.WaitGroup
		defer preloading.Wait()
		preloading.Go(func() { e.BuiltIn.Preload(e.Config, plugins.FS) })
	}
	file, err := e.openFile()
	if err != nil {
		return nil, err
	}
	inside := e
	if !file.ReadOnly() {
		if inside, err = e.whereBegun(file.Header.Dir); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	opened, err := inside.host(file)
	if err != nil {
		return nil, err
	} else if file.ReadOnly() {
		return opened, nil
	}
	return e.trackUse(opened, file.Path), nil
}

// openWith opens another session in the same pool or node.
func (e *Env) openWith(ctx context.Context, o Options) (session.Session, error) {
	next, err := e.Reload(o)
	if err != nil {
		return nil, err
	}
	return next.Open(ctx)
}

// host wires a file to all that it runs on. It closes the file if it cannot.
func (e *Env) host(file *host.File) (session.Session, error) {
	wiring := host.Config{
		Clock: e.Options.Clock, Reconcile: e.reconcile, ReadChild: e.readChild, Warnings: e.Config.Warnings,
		Fork: func(ctx context.Context, write func(store.Target) error) (session.Session, error) {
			return e.fork(ctx, file.Header.ID, write)
		},
		Release: func(session.Info) error { return nil }, Elsewhere: e.isOtherTree,
		ShutdownTimeout: time.Duration(e.Config.Settings.PluginLimits.ShutdownSeconds * float64(time.Second)),
	}
	if e.Task != nil {
		// Only a node's operator may widen its sandbox, and not whoever attaches.
		wiring.Effect, wiring.NeverAsk = e.Task.Effect, "permission"
	}
	if !file.ReadOnly() {
		if err := e.loadDependencies(&wiring, file.Settings); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	opened, err := host.New(file, wiring)
	if err != nil {
		return nil, errors.Join(err, wiring.Release(session.Info{}))
	}
	return opened, nil
}

func (e *Env) fork(ctx context.Context, parent string, write func(store.Target) error) (session.Session, error) {
	target := e.NewTarget()
	target.Header.ForkOf = parent
	if err := write(target); err != nil {
		return nil, err
	}
	e.MarkLatest(target.Path)
	return e.openWith(ctx, e.Options.SwitchedTo(target.Path))
}

// loadDependencies gives a writable session its models, workspace and plugins.
func (e *Env) loadDependencies(wiring *host.Config, recorded session.Settings) (err error) {
	if wiring.Limits, err = e.promptLimits(); err != nil {
		return err
	}
	if wiring.Settings, wiring.Defaults, err = e.settings(); err != nil {
		return err
	}
	wiring.NoRetry, wiring.FallbackModels = !e.Config.Settings.Retry.Enabled, e.fallbackModels()
	wiring.NoWarm = e.Options.Models.NoWarm
	baseURL := cmp.Or(e.Options.Models.BaseURL, recorded.BaseURL)
	wiring.BaseURL = func(model llm.Model) string { return recordableURL(model, baseURL) }
	shared, release, err := e.acquireResources(recorded.BaseURL)
	if err != nil {
		return err
	}
	runtime, err := e.openPlugins(shared)
	if err != nil {
		return errors.Join(err, release())
	}
	shared.servers.Start()
	if shared != e.parent { // not before, since loading the plugins can use every processor
		shared.workspace.StopSearch = shared.workspace.Policy.SearchEarly()
	}
	wiring.IsChild = e.child.role != ""
	wiring.Plugins, wiring.CostBudget = runtime, e.budget
	wiring.Models = e.modelsUnderCostLimit(runtime.Models(), shared.models)
	wiring.Spawn = func(ctx context.Context, child host.Child) (session.Session, error) {
		return e.spawn(shared, child, runtime.LimitsForChild(ctx, child))
	}
	wiring.Release = func(info session.Info) error {
		e.addToIndex(info)
		return release()
	}
	return nil
}

// recordableURL returns the address that lets `smith -c` find a local server
// again. Recording another provider's would let a session file say where a key is sent.
func recordableURL(model llm.Model, base string) string {
	address, err := url.Parse(base)
	if err != nil || model.Provider != "local" || address.User != nil || address.RawQuery != "" {
		return ""
	}
	return base
}

func (e *Env) promptLimits() (kernel.Limits, error) {
	o, retry := &e.Options, e.Config.Settings.Retry
	if o.MaxTurns < 0 || !(o.MaxCost >= 0) {
		return kernel.Limits{}, session.Errorf(session.ErrInvalid, "the limits on turns and cost cannot be negative")
	}
	return kernel.Limits{
		MaxTurns:   o.MaxTurns,
		MaxCost:    o.MaxCost,
		MaxRetries: retry.MaxRetries,
		RetryDelay: time.Duration(retry.BaseDelayMs) * time.Millisecond,
	}, nil
}

// settings returns what overrides a session's own settings, and what fills in for those it lacks.
func (e *Env) settings() (overrides, defaults session.Settings, err error) {
	o, c := &e.Options, e.Config
	overrides = session.Settings{Model: o.Model, Thinking: o.Thinking, Tools: e.child.tools, Check: o.Check}
	defaults.Thinking = c.Settings.DefaultThinkingLevel
	// A session records what it is given. One that has no mode can still get one from a later setting.
	if mode := c.Settings.SteeringMode; mode != session.OneAtATime {
		defaults.SteeringMode = mode
	}
	if mode := c.Settings.FollowUpMode; mode != session.OneAtATime {
		defaults.FollowUpMode = mode
	}
	return overrides, defaults, agent.CheckSettings(overrides)
}

func (e *Env) fallbackModels() []string {
	patterns := e.Options.FallbackModels
	if patterns == nil {
		patterns = e.Config.Settings.FallbackModels
	}
	// An empty pattern would pick a default model.
	return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return strings.TrimSpace(p) == "" })
}
