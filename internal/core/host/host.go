// Package host runs a session: it feeds inputs to the agent, commits what comes
// out, publishes each commit once it is durable, and starts the effects. It
// alone owns goroutines, the clock and the disk, and it knows no tool and no
// vendor by name.
package host

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Config is what a host runs on. A read-only host has no Plugins or Models.
type Config struct {
	// ShutdownTimeout is how long Close waits for the plugins' handlers.
	ShutdownTimeout time.Duration
	Plugins         Plugins
	Models          llm.Registry
	// Settings override the session's own, and Defaults fill what it lacks.
	Settings, Defaults session.Settings
	// BaseURL returns the address to record with a model, if any.
	BaseURL func(llm.Model) string
	Limits  kernel.Limits
	// NoRetry leaves Limits' retries unused, unless the session turns them on.
	NoRetry bool
	// NoWarm ignores [session.Warm].
	NoWarm bool
	// CostBudget is shared with other prompts or sessions. Without one, each
	// prompt has Limits.MaxCost to itself.
	CostBudget *CostBudget
	// FallbackModels are patterns for the models that take over, in order.
	FallbackModels []string
	Clock          func() time.Time
	// Reconcile looks at the world for what became of an intent after a crash.
	Reconcile func(session.Effect) session.Evidence
	Warnings  func() []string
	// Effect, if set, is called before each intent, and what it returns before the
	// effect's evidence can be committed.
	Effect func(context.Context, session.Effect) (ended func(), err error)
	// IsChild is set for a sub-agent's session.
	IsChild bool
	// NeverAsk is a kind of dialog that is refused as if nobody were there.
	NeverAsk string
	// Fork has write make the new file, and opens it.
	Fork func(ctx context.Context, write func(store.Target) error) (session.Session, error)
	// Spawn opens the child session with an id, or creates it.
	Spawn func(ctx context.Context, child Child) (session.Session, error)
	// ReadChild opens the file of a child session, at any depth, read-only.
	ReadChild func(id string) (*File, error)
	// Elsewhere, if set, reports whether a child in a directory changes other files than this session's.
	Elsewhere func(dir string) bool
	// Release frees what the session was given, at the end of Close. It is told
	// the session's final state.
	Release func(info session.Info) error
}

// Host is an open session.
type Host struct {
	config   Config
	file     *File
	hub      hub
	children runningChildren

	// life ends when Close begins, and executors counts what it must wait for.
	life      context.Context
	endLife   context.CancelFunc
	executors sync.WaitGroup
	closeOnce func() error
	// syncing and admitting are locks that may be held while waiting. They are
	// channels so that a wait for one can be cancelled, and simulated.
	syncing, admitting chan struct{}
	keys               requestKeys // guarded by admitting
	models             models
	// inRequestHook is set while the conversation's request waits for a plugin.
	inRequestHook atomic.Bool

	mu sync.Mutex
	// state is ahead of what observers see by the commits in unsynced.
	state     *kernel.State
	unsynced  []commit
	buffer    bytes.Buffer
	syncDelay *time.Timer
	// overrides is the settings that the next prompt records.
	overrides session.Settings
	// run is the context of the effects that the next abort stops.
	run     context.Context
	stopRun context.CancelFunc
	pins    map[session.WorkID]*pin
	// commands holds what stops each command that is running.
	commands map[session.WorkID]context.CancelFunc
	// background holds what stops each piece of background work.
	background map[session.WorkID]context.CancelFunc
	// shells holds what stops each of the user's own commands.
	shells map[*scope]context.CancelFunc
	// budget is what requests draw on now.
	budget *CostBudget
	waking waking
	// broken is why nothing more can be committed.
	broken error
}

// New binds an open file to what it runs on. If the file has work that was cut
// off, it records what is known of it. It runs nothing.
func New(file *File, config Config) (*Host, error) {
	h := &Host{
		config: config, file: file, state: file.State, overrides: config.Settings, broken: file.readOnlyErr,
		syncing: make(chan struct{}, 1), admitting: make(chan struct{}, 1),
		pins: map[session.WorkID]*pin{}, background: map[session.WorkID]context.CancelFunc{},
		commands: map[session.WorkID]context.CancelFunc{}, shells: map[*scope]context.CancelFunc{},
		budget: config.CostBudget,
	}
	if h.budget == nil && config.Limits.MaxCost > 0 { // for plugins that ask a model before any prompt
		h.budget = h.promptBudget()
	}
	h.life, h.endLife = context.WithCancel(context.Background())
	h.run, h.stopRun = context.WithCancel(h.life)
	h.closeOnce = sync.OnceValue(h.close)
	h.hub.start(file.Header.ID, file.State, file.last())
	if !file.ReadOnly() && file.needsRecovery(h.state) {
		if _, err := h.commitSynced(h.recovery()); err != nil {
			return nil, errors.Join(err, h.file.Close())
		}
	}
	if config.Plugins != nil {
		config.Plugins.Bind(pluginSession{h})
	}
	return h, nil
}

func (h *Host) now() int64 { return h.config.Clock().UnixMilli() }

// current returns the latest state, which may not be durable yet.
func (h *Host) current() *kernel.State {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

// acquire takes one of the locks that may be held while waiting.
func acquire(ctx context.Context, lock chan struct{}) (release func(), err error) {
	select {
	case lock <- struct{}{}:
		return func() { <-lock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
