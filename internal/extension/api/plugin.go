package api

import (
	"fmt"
	"sync/atomic"
	"time"

	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Tier is how far a plugin's code is trusted.
type Tier int

// The tiers.
const (
	// BuiltIn plugins ship with smith, and have every capability.
	BuiltIn Tier = iota
	// User plugins come from the user or the embedding program.
	User
	// Untrusted plugins are WASM modules from third parties.
	Untrusted
)

// GuardError is the error for a plugin that [Plugin.Guards] and cannot be loaded.
func GuardError(name string, cause error) error {
	return fmt.Errorf("%w\n%s checks tool calls, so smith does not continue without it: fix it, run `smith plugin "+
		"remove %[2]s`, or leave out installed plugins with -ne", cause, name)
}

// Plugin is one plugin as discovery found it, ready to be loaded into one session.
type Plugin struct {
	// Name owns the plugin's state, and is unique among a session's plugins.
	Name string
	// Source is what errors and /plugins show: a path, or "built-in".
	Source string
	// Origin is the git URL of a plugin that a project pins, whose Source changes with each version.
	Origin string
	Tier   Tier
	// Hash changes when the code does, and only then.
	Hash string
	// Grants holds capabilities, each whole or narrowed: "http", "http:example.com".
	Grants []string
	// Required has a failure to load stop smith from starting, not just warn.
	Required bool
	// Guards says that it may check tool calls, so smith must not continue without it.
	Guards bool
	// Resources holds the folders of skills, prompts and themes that came with it.
	Resources plugin.Resources
	// Engine has done no work yet.
	Engine Engine
	// Cache keeps its registrations, so that it need not start until it is first called.
	Cache Cache
	// Epoch is the registry's count of the engine's starts. It is zero while the
	// plugin first loads, because the handles issued then hold for every start.
	Epoch atomic.Uint32
}

// Engine runs one plugin for one session. Code reaches smith only through
// [Call.Invoke], on the call that it is running in.
type Engine interface {
	// Load runs the plugin's entry point. It is called before the first Call,
	// and again, for a new start, after a Call has returned a [Stopped].
	Load(c *Call) error
	// Call runs a function of the plugin, and returns its first result. Calls
	// overlap and nest: one that waits in Invoke must not hold up the others.
	// It returns soon after c.Ctx ends.
	Call(c *Call, function Handle, args []any) (any, error)
	// Release says that smith will not call a function again.
	Release(function Handle)
	// Close frees all that the engine holds, whether or not it was loaded.
	Close()
}

// Stopped is an engine's error when the plugin's memory, and every handle with
// it, is gone: its process was ended or has died.
type Stopped struct{ Reason string }

func (s *Stopped) Error() string { return s.Reason }

// Cache keeps one thing that is derived from one version of one plugin. Get must
// return only the exact bytes that Put was given: code is run unchecked.
type Cache interface {
	Get() (data []byte, found bool)
	Put(data []byte)
}

// NoCache keeps nothing.
type NoCache struct{}

// Get implements [Cache].
func (NoCache) Get() ([]byte, bool) { return nil, false }

// Put implements [Cache].
func (NoCache) Put([]byte) {}

// Limits apply to a plugin that is not built in.
type Limits struct {
	// Compute is the computing time of one call, with its child calls.
	Compute time.Duration
	// Memory is in bytes.
	Memory int64
}

// Provenance identifies the plugin in what it has registered.
func (p *Plugin) Provenance() session.Provenance {
	return session.Provenance{Plugin: p.Name, Source: p.Source}
}
