package api

import (
	"slices"
	"sync"
	"sync/atomic"

	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Work says what a call is part of. A callback shares the Work of the call that runs it.
type Work struct {
	// Nesting counts the calls between plugins that led here.
	Nesting int
	// Event is the event or policy stage that is being handled, if any.
	Event string
	// Slept is the time spent in time.sleep and jobs.wait, in nanoseconds.
	Slept atomic.Int64

	// Each of the rest is set only for the work that it describes.

	// Client is the one whose query is being answered.
	Client  string
	Loading *Loading
	Command Command
	Tool    *ToolRun
	// ToSummarize holds the entries of a compaction or a branch summary.
	ToSummarize []*session.Entry
	// Messages returns the messages of the request that is being planned.
	Messages func() []*llm.Message
	// Emit takes the pieces of a provider's reply.
	Emit func(llm.Delta)
}

// Loading records one run of a plugin's entry point.
type Loading struct {
	Calls       []Registration
	Uncacheable bool
	// Cached is set if the calls come from the cache, and so have passed their checks before.
	Cached bool
	// Repeated is set if the plugin restarts, and its calls have been applied already.
	Repeated bool
}

// Registration is one call to a [Registers] entry, as it is cached.
type Registration struct {
	Entry string
	Args  []any
}

// Command is a slash command that is running.
type Command interface {
	// Send submits a prompt to c's session.
	Send(c *Call, prompt session.Submission) error
	// Switch opens the session that replaces c's when the command ends, and returns its context.
	Switch(c *Call, editorText string, open func() (session.Session, error)) (Context, error)
	// HasLeft reports whether the command has switched away from a scope's session.
	HasLeft(scope plugin.Scope) bool
}

// ToolRun is a tool call that is running.
type ToolRun struct {
	// ID is the model's id for the call, and is empty if a plugin or the user made it.
	ID string
	// These are set once the tool runs. Input has passed every check.
	Name  string
	Owner *Plugin
	Input map[string]any

	mu    sync.Mutex
	notes []plugin.Note
}

// AddNotes has notes follow the call's result.
func (t *ToolRun) AddNotes(notes []plugin.Note) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notes = append(t.notes, notes...)
}

// Notes returns the notes so far.
func (t *ToolRun) Notes() []plugin.Note {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.notes)
}
