package app

import (
	"cmp"
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// Env is all that a session is opened with: the options, the configuration that
// they select, and what its pool, its node or its parent adds. Nothing changes
// an Env once it is in use; the next session gets a copy.
type Env struct {
	// Options have their defaults filled in.
	Options Options
	Config  *config.Config
	Hosting

	// dir is the folder of the session files.
	dir string
	// budget is set if one cost limit covers several prompts or sessions.
	budget   *host.CostBudget
	keyOwner *provider.Owner
	child    childOptions
	// inherits, if set, is the policy whose grants a workspace in a separate tree begins with.
	inherits *policy.Policy
	// parent and depth are set for a sub-agent.
	parent *sharedResources
	depth  int
}

// Hosting is what a pool or a fleet adds to a session's options.
type Hosting struct {
	// BuiltIn lets the sessions that come of one [Load] share the code of the built-in plugins.
	BuiltIn *install.Shared
	// ApprovedPlugins are the hashes of WASM plugins that get the capabilities they declare.
	ApprovedPlugins []string
	// Replicated says that the storage is a fleet's.
	Replicated bool
	// Task is set on the node that runs a fleet's task.
	Task *Task

	pool *Pool
}

// Task is what a fleet's node gives the session of a task.
type Task struct {
	// PrivateDir holds what belongs to the task besides its checkout, and is deleted with it.
	PrivateDir string
	// Effect is called before each intent, and what it returns once the effect has ended.
	Effect func(context.Context, session.Effect) (ended func(), err error)
	// Reconcile tells what became of an effect on an earlier node.
	Reconcile func(session.Effect) session.Evidence
	// ErrSwitch is the answer to a command that switches to another session.
	ErrSwitch error
}

// Load reads the configuration, and fills in the options' defaults.
func Load(o Options) (*Env, error) {
	c, err := config.Load(o.Dir, o.Env, o.Settings, o.Trust)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Storage != nil:
	case o.NoSession:
		o.Storage = journal.Memory()
	default:
		o.Storage = journal.OS()
	}
	if o.Clock == nil {
		o.Clock = time.Now
	}
	dir := filepath.Join(c.DataDir, "sessions", c.DirKey())
	if chosen := cmp.Or(o.SessionDir, c.Settings.SessionDir); chosen != "" {
		dir = c.Path(chosen)
		o.SessionDir = dir
	}
	o.Models.Share()
	e := &Env{Options: o, Config: c, dir: dir, keyOwner: firstIn(o.Models.KeyOwner, &provider.Owner{})}
	e.BuiltIn = &install.Shared{}
	if o.CostBudget != nil && o.MaxCost > 0 {
		e.budget = firstIn(o.CostBudget, host.NewCostBudget(o.MaxCost))
	}
	return e, nil
}

// firstIn returns the value in a shared cell, and stores value there if it is empty.
func firstIn[T any](cell *atomic.Value, value *T) *T {
	cell.CompareAndSwap(nil, value)
	return cell.Load().(*T)
}

// Reload returns the environment of another session in the same pool or node,
// under the same limits. It reads the configuration again.
func (e *Env) Reload(o Options) (*Env, error) {
	next, err := Load(o)
	if err != nil {
		return nil, err
	}
	next.Hosting, next.budget, next.child = e.Hosting, e.budget, e.child
	return next, nil
}

// UnshareKey lets each later session have its own owner of the API key and the base URL.
func (e *Env) UnshareKey() { e.Options.Models.KeyOwner, e.keyOwner = nil, nil }
