// Package app wires a session to its file, models, workspace and plugins. The
// SDK, the command and the frontends all open sessions through it.
package app

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// RunHelper returns at once, unless smith started this process as one of its
// helpers. Then it does that work and exits.
func RunHelper() {
	runWorkspaceHelper()
	runPluginHelper()
}

// Open opens or creates a session, and runs nothing: work that was cut off
// waits for a prompt or a [session.Resume]. A new session gets its file at its
// first commit. A session has one writer at a time; a damaged one opens
// read-only, and says so in its snapshot.
func Open(ctx context.Context, o Options) (session.Session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	shelf, err := newShelf(&o)
	if err != nil {
		return nil, err
	}
	file, err := shelf.open()
	if err != nil {
		return nil, err
	}
	return shelf.host(file)
}

// host wires a file to all that it runs on. It closes the file if it cannot.
func (s *shelf) host(file *host.File) (session.Session, error) {
	wiring := host.Config{
		Clock: s.options.Clock, Reconcile: s.reconcile, ReadChild: s.readChild, Warnings: s.config.Warnings,
		Fork: func(ctx context.Context, write func(store.Target) error) (session.Session, error) {
			return s.fork(ctx, file.Header.ID, write)
		},
		Release: func(session.Info, []session.Display) error { return nil },
	}
	if stay := s.options.stay; stay != nil {
		// Only a node's operator may widen its sandbox, and not whoever attaches.
		wiring.Effect, wiring.NeverAsk = stay.Effect, "permission"
	}
	if !file.ReadOnly() {
		if err := s.equip(&wiring, file.Settings); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	opened, err := host.New(file, wiring)
	if err != nil {
		return nil, errors.Join(err, wiring.Release(session.Info{}, nil))
	}
	return opened, nil
}

func (s *shelf) fork(ctx context.Context, parent string, write func(store.Target) error) (session.Session, error) {
	target := s.target(newID())
	target.Header.ForkOf = parent
	if err := write(target); err != nil {
		return nil, err
	}
	return Open(ctx, s.options.SwitchedTo(target.Path))
}

// equip gives a session that can be written its models, workspace and plugins.
func (s *shelf) equip(wiring *host.Config, recorded session.Settings) (err error) {
	o, c := *s.options, s.config
	if wiring.Bounds, wiring.NoRetry, err = bounds(&o, c); err != nil {
		return err
	}
	if wiring.Settings, wiring.Defaults, err = settings(&o, c); err != nil {
		return err
	}
	wiring.FallbackModels = o.fallbackModels(c)
	o.Models.localURL = recorded.BaseURL
	wiring.BaseURL = func(model llm.Model) string { return recordable(model, cmp.Or(o.Models.BaseURL, recorded.BaseURL)) }
	family, leave, err := s.join(&o)
	if err != nil {
		return err
	}
	o.family, o.isChild = family, s.family != nil
	plugins, err := openPlugins(&o, c, family.workspace, family.models)
	if err != nil {
		return errors.Join(err, leave())
	}
	family.servers.Start()
	wiring.IsChild = o.child.role != ""
	wiring.Plugins, wiring.Models, wiring.CostBudget = plugins, withBoundOnCost(&o, plugins.Models(), family.models), o.costBudget
	wiring.Spawn = func(ctx context.Context, child host.Child) (session.Session, error) {
		return s.spawn(family, child, plugins.LimitsForChild(ctx, child))
	}
	wiring.Release = func(info session.Info, displays []session.Display) error {
		s.noteInIndex(info)
		markSuccessor(displays)
		return leave()
	}
	return nil
}

// markSuccessor makes the session that a command switched to the latest, though
// the one that it left was written after it.
func markSuccessor(displays []session.Display) {
	if next := session.SuccessorIn(displays...); next != nil && next.Path != "" {
		_ = os.Chtimes(next.Path, time.Time{}, time.Now()) // at worst -c finds the other one
	}
}

// recordable returns the address that lets `smith -c` find a local server
// again. Any other provider's would let a session file say where a key is sent.
func recordable(model llm.Model, base string) string {
	if address, err := url.Parse(base); err != nil || model.Provider != "local" || address.User != nil || address.RawQuery != "" {
		return ""
	}
	return base
}

func bounds(o *Options, c *config.Config) (_ kernel.Bounds, noRetry bool, _ error) {
	retry := c.Settings.Retry
	if o.MaxTurns < 0 || !(o.MaxCost >= 0) {
		return kernel.Bounds{}, false, session.Errorf(session.ErrInvalid, "the bounds on turns and cost cannot be negative")
	}
	return kernel.Bounds{
		MaxTurns: o.MaxTurns, MaxCost: o.MaxCost, MaxRetries: retry.MaxRetries, RetryDelay: time.Duration(retry.BaseDelayMs) * time.Millisecond,
	}, !retry.Enabled, nil
}

// settings returns what overrides a session's own settings, and what fills in for those it lacks.
func settings(o *Options, c *config.Config) (overrides, defaults session.Settings, err error) {
	overrides = session.Settings{Model: o.Model, Thinking: o.Thinking, Tools: o.child.tools}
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
