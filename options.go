package smith

import (
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/store"
	"smith.example/smith/internal/fleet"
	"smith.example/smith/llm"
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
	// Continue opens the directory's latest session, if it has one.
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
	// MaxTurns and MaxCost (in US dollars) fail a prompt that has used that
	// much and would make another request. Zero means no bound.
	MaxTurns int
	MaxCost  float64

	// Settings are laid over the settings files, and have the same shape.
	Settings map[string]any
	// Trust overrides the saved decision on the project's own configuration.
	Trust *bool

	// Models says where models and their keys come from.
	Models ModelOptions
	// Workspace says what commands, file tools and plugins may touch.
	Workspace WorkspaceOptions
	// Plugins say which plugins, tools and prompts the session has.
	Plugins PluginOptions
	// MCP says which MCP servers it has.
	MCP MCPOptions

	// Storage holds the session files, in place of the machine's file system.
	Storage Storage
	// Clock tells the time that commits record.
	Clock func() time.Time

	child childOptions
	// pool is set for a session that is one of a [Pool]'s.
	pool *Pool
	// family is set once the session has joined one.
	family  *family
	isChild bool
	// builtIn shares the built-in plugins' code among many sessions.
	builtIn *store.Shared
	// stay is set on a fleet's node, and replicated for a reader of a fleet too.
	stay       *fleet.Assignment
	replicated bool
}

func (o *Options) loadConfig() (*config.Config, error) {
	return config.Load(o.Dir, o.Env, o.Settings, o.Trust)
}

// SwitchedTo returns the options with which a frontend opens the next session,
// such as a [session.Successor]. An empty path means a new one. Only the first
// session is chosen by o, and a later one has recorded its own model.
func (o Options) SwitchedTo(path string) Options {
	o.Session, o.SessionID, o.Continue = path, "", false
	if path != "" {
		o.Model, o.Thinking = "", ""
	}
	return o
}
