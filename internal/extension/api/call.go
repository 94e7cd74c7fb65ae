package api

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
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
	// RawArgs is, for a tool's execute, the JSON of its arguments if no plugin
	// has changed them. Unlike a tree, it keeps every digit of a number.
	RawArgs string
	*Work
	*Environment
	Host Host
}

// Environment is what all calls of one generation have in common.
type Environment struct {
	Workspace *workspace.Workspace
	// Config is the configuration that the generation was loaded with.
	Config *config.Config
	// Depth is zero in the user's session, one in its children, and so on.
	Depth int
	// ChildName is what a child session's parent calls it.
	ChildName string
}

// Budget counts the computing time that a call and its child calls have used.
// Engines charge it and enforce the limit; waiting is free.
type Budget struct{ spent atomic.Int64 }

// Spend charges some time, and returns the total so far.
func (b *Budget) Spend(d time.Duration) time.Duration { return time.Duration(b.spent.Add(int64(d))) }

// Host is the registry as a call sees it, under the call's generation.
type Host interface {
	// Invoke is behind [Call.Invoke], and Run behind [Func.Call].
	Invoke(c *Call, entry string, args []any) (any, error)
	Run(c *Call, f Func, result any, args []any) error
}

// Invoke runs the named entry. The error is a [*Failure] if the plugin is to get
// it as a result; any other is to be raised in the plugin.
func (c *Call) Invoke(entry string, args []any) (any, error) { return c.Host.Invoke(c, entry, args) }

// Show sends observers a display with a value, which is text or a plain struct.
func (c *Call) Show(display session.Display, value any) {
	display.Value, _ = json.Marshal(value)
	c.Scope.Show(display)
}

// Notify shows the user a message that no model sees.
func (c *Call) Notify(notice ui.Notice) {
	notice.Text = plain.Text(notice.Text)
	c.Show(session.Display{Slot: ui.NoticeSlot, Once: true}, notice)
}
