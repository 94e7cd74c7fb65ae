// Package options declares every option that a session can be opened with.
//
// Package smith has a name for each of these types, such as smith.Options and
// smith.ModelOptions, so a program need not import this one.
package options

import (
	"sync/atomic"
	"time"

	"smith.example/smith/llm"
	"smith.example/smith/session"
	"smith.example/smith/storage"
)

// Options say which session to open and what it runs on. The zero value opens
// a new session in the working directory, set up as the smith command would.
type Options struct {
	// Dir is the working directory, and Env the environment as "KEY=value"
	// pairs. Both default to the process's.
	Dir string
	Env []string

	// Session opens an existing session by its path, id or the start of its id.
	Session string
	// SessionID opens the session with exactly this id, or creates it.
	SessionID string
	// Continue opens the directory's latest session, if it has one. That is the
	// one that was last opened for writing or sent something.
	Continue bool
	// NoSession keeps the session in memory.
	NoSession bool
	// SessionDir holds the session files, in place of the data directory.
	SessionDir string
	// ReadOnly opens the session to inspect and observe, beside its writer if
	// it has one. No plugin or model is loaded.
	ReadOnly bool

	// Model is a pattern such as "anthropic/claude-sonnet-4-5" or "sonnet". It
	// and Thinking default to the session's, and then to the settings'.
	Model    string
	Thinking llm.ThinkingLevel
	// FallbackModels take over in order, for the rest of a prompt, when the model
	// is overloaded or its quota is spent. Nil means the fallbackModels setting.
	FallbackModels []string
	// MaxTurns and MaxCost (in US dollars) fail a prompt that has used that
	// much and would make another request. Zero means no limit. The cost includes
	// sub-agents, compaction and plugins; see also [Options.ShareMaxCost].
	MaxTurns int
	MaxCost  float64
	// Check is a command that must pass before a run is done, as with --until. The
	// session records it, and [session.NoCheck] removes it.
	Check string

	// Settings override the settings files, and have the same shape.
	Settings map[string]any
	// Trust overrides the saved decision on the project's own configuration.
	Trust *bool

	// Models says where models and their keys come from.
	Models Models
	// Workspace says what commands, file tools and plugins may touch.
	Workspace Workspace
	// Plugins say which plugins, tools and prompts the session has.
	Plugins Plugins
	// MCP says which MCP servers it has.
	MCP MCP

	// Storage holds the session files, in place of the machine's file system.
	Storage storage.FS
	// Clock tells the time that commits record.
	Clock func() time.Time

	sharedCost
}

// sharedCost is embedded so that smith's own packages can reach a field that is no part of the API.
type sharedCost struct {
	// CostBudget holds the budget that copies of the options share, from when the first session opens.
	CostBudget *atomic.Value
}

// ShareMaxCost makes MaxCost one limit for all the prompts of all the sessions
// that are opened with these options, or with later copies of them.
func (o *Options) ShareMaxCost() {
	if o.MaxCost > 0 {
		o.CostBudget = new(atomic.Value)
	}
}

// SwitchedTo returns the options for the next session, after a command such as
// /new or /resume. An empty path means a new session. An existing one keeps the
// model that it has recorded.
func (o Options) SwitchedTo(path string) Options {
	o.Session, o.SessionID, o.Continue = path, "", false
	if path != "" {
		o.Model, o.Thinking = "", ""
	}
	return o
}

// Target says which session of a server or a pool is meant. The zero value is a new one.
type Target struct {
	// Session, SessionID and Continue choose the session, as in [Options].
	Session   string `json:"session,omitzero"`
	SessionID string `json:"sessionId,omitzero"`
	Continue  bool   `json:"continue,omitzero"`
	// Worktree has a new session work in the separate tree of that name, which is made if need be.
	Worktree string `json:"worktree,omitzero"`
	// Model and Thinking, if set, change its settings for all its clients.
	Model    string            `json:"model,omitzero"`
	Thinking llm.ThinkingLevel `json:"thinking,omitzero"`
}

// Branch names a path through a session's history.
type Branch struct {
	// Session is a path or an id; empty means the directory's latest.
	Session string
	// Entry is where the branch ends; zero means the leaf.
	Entry session.EntryID
}
