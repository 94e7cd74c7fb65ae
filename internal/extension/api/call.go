package api

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/plugin"
)

// Call is one run of a plugin's code: its loading, or one callback.
type Call struct {
	Ctx    context.Context
	Plugin *Plugin
	// Scope is the work that the call is part of. It is nil during loading.
	Scope plugin.Scope
	// Budget is shared with the calls that this one makes.
	Budget *Budget
	// Callers are the plugins whose child call this is, outermost first.
	Callers []*Plugin
	// Verbatim is, for a tool's execute, the JSON of its arguments if no plugin
	// has changed them. Unlike a tree, it keeps every digit of a number.
	Verbatim string
	*Surroundings
	Host Host
}

// Surroundings is what all calls of one generation have in common.
type Surroundings struct {
	Workspace *workspace.Workspace
	// Config is the configuration that the generation was loaded with.
	Config *config.Config
	// Depth is zero in the user's session, one in its children, and so on.
	Depth int
}

// Budget counts the computing time that a call and its child calls have used.
// Engines charge it and enforce the limit; waiting is free.
type Budget struct{ spent atomic.Int64 }

// Spend charges some time, and returns the total so far.
func (b *Budget) Spend(d time.Duration) time.Duration { return time.Duration(b.spent.Add(int64(d))) }

// Host is the registry as a call sees it, under the call's generation.
type Host interface {
	// Invoke runs an entry for the calling plugin.
	Invoke(c *Call, entry string, args []any) (any, error)
	// Run calls a function as its own plugin, within c's work. If it fails, the
	// state that it wrote is rolled back.
	Run(c *Call, f Func, args []any) (any, error)
	// Keep has a function outlive the Invoke that passed it, until release is
	// called. The arguments of a [Registers] entry are kept without asking.
	Keep(f Func) (release func())
	// Register files a value under a kind, for the calling plugin. It replaces
	// the value of the same kind and name, unless the name is empty.
	Register(c *Call, kind, name string, value any)
	// Unregister removes the calling plugin's value of that kind and name.
	Unregister(c *Call, kind, name string)
	// Registered lists the values of a kind in load order, built-in ones first.
	// The list must not be changed.
	Registered(kind string) []Registered
}

// Registered is a value that a plugin has registered.
type Registered struct {
	Plugin *Plugin
	Name   string
	Value  any
}

// Invoke runs the named entry. The error is a [*Failure] if the plugin is to get
// it as a result; any other is to be raised in the plugin.
func (c *Call) Invoke(entry string, args []any) (any, error) { return c.Host.Invoke(c, entry, args) }

// Granted reports whether the plugin and all its callers have a capability.
func (c *Call) Granted(capability Capability) bool {
	for _, caller := range c.Callers {
		if !caller.Granted(capability) {
			return false
		}
	}
	return capability == "" || c.Plugin.Granted(capability)
}

// Func is a function that a plugin has passed to an entry. The zero Func is one
// that was not given.
type Func struct {
	Plugin *Plugin
	Handle Handle
	Life   uint32 // the plugin's, when the handle was issued
}

// Given reports whether there is a function to call.
func (f Func) Given() bool { return f.Handle != 0 }

// Call runs the function with args and then its [Context], and decodes its value
// into result, unless that is nil.
func (f Func) Call(c *Call, result any, args ...any) error {
	trees := make([]any, len(args), len(args)+1)
	for i, arg := range args {
		trees[i] = Encode(arg)
	}
	value, err := c.Host.Run(c, f, trees)
	if err != nil || result == nil {
		return err
	}
	switch result.(type) {
	case *bool, *any:
	default:
		if value == false { // as from Lua's "return wanted and answer"
			return nil
		}
	}
	if err := Decode(f.Plugin, value, result); err != nil {
		return &WrongValue{f.Plugin, err}
	}
	return nil
}

// WrongValue is the error for a function whose value cannot be used.
type WrongValue struct {
	Plugin *Plugin
	Cause  error
}

func (e *WrongValue) Error() string {
	return fmt.Sprintf("plugin %s (%s) returned a wrong value: %v", e.Plugin.Name, e.Plugin.Source, e.Cause)
}
