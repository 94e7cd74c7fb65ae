package app

import (
	"slices"
	"strings"
	"time"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/install"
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
	// FallbackModels take over in order, for the rest of a prompt, when the model
	// is overloaded or its quota is spent. Nil means the fallbackModels setting.
	FallbackModels []string
	// MaxTurns and MaxCost (in US dollars) fail a prompt that has used that
	// much and would make another request. Zero means no limit. The cost includes
	// sub-agents, compaction and plugins; see also [Options.ShareMaxCost].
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

	// costBudget is set if MaxCost is shared with other prompts and sessions.
	costBudget *host.CostBudget
	child      childOptions
	// pool is set for a session that is one of a [Pool]'s.
	pool *Pool
	// family is set once the session has joined one.
	family  *family
	isChild bool
	// builtIn shares the built-in plugins' code among many sessions.
	builtIn *install.Shared
	// stay is set on a fleet's node, and replicated for a reader of a fleet too.
	stay       *fleet.Assignment
	replicated bool
}

func (o *Options) loadConfig() (*config.Config, error) {
	return config.Load(o.Dir, o.Env, o.Settings, o.Trust)
}

// ShareMaxCost makes MaxCost one limit for all the prompts of all the sessions
// that are opened with these options, or with later copies of them.
func (o *Options) ShareMaxCost() {
	if o.MaxCost > 0 {
		o.costBudget = host.NewCostBudget(o.MaxCost)
	}
}

func (o *Options) fallbackModels(c *config.Config) []string {
	patterns := o.FallbackModels
	if patterns == nil {
		patterns = c.Settings.FallbackModels
	}
	// An empty pattern would pick a default model.
	return slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return strings.TrimSpace(p) == "" })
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
