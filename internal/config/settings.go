package config

import (
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

//go:generate go run ./gen ../../docs/reference/settings.md

// Settings declares every setting. To add one, add a field and run make generate:
// its checks, its default in Go and Lua, its row in docs/reference/settings.md and its
// import from Pi all follow from the field. A struct is a section of the file.
//
// A field's comment is its text in the manual. These are its tags:
//
//	setting  the name in the file, then any of the options below
//	default  the default: text, a number, true or false
//	choices  the words that it may be, the default first
//	min, max the range of a number; the minimum is 0 unless given
//	label    its name in the TUI's /settings, which lists those that have one
//
// And these the options:
//
//	additive    each file's list adds to the others, instead of replacing them
//	restricts   it only forbids, so it stays in effect when a change ends a project's trust
//	lenient     a wrong value is a warning, not an error
//	smith-only  Pi's setting of this name means something else
type Settings struct {
	// The provider of a new session's [model](../providers.md).
	DefaultProvider string `setting:"defaultProvider"`
	// The model of a new session. If unset, it depends on which keys you have.
	DefaultModel string `setting:"defaultModel" label:"Default model"`
	// The thinking level of a new session. If unset, it is `medium` for models that reason.
	DefaultThinkingLevel llm.ThinkingLevel `setting:"defaultThinkingLevel"`
	// Patterns of the models that the TUI and RPC cycle through.
	EnabledModels []string `setting:"enabledModels,lenient"`
	// Models that [take over](../providers.md#fallback-models) on overload or when a quota is used up.
	FallbackModels []string `setting:"fallbackModels"`
	// How long a reply's stream may be silent; 0 means no limit. Keep-alives with no output extend it to six times
	// as long. Unless you set it, a local server gets an hour.
	HTTPIdleTimeoutMs int64 `setting:"httpIdleTimeoutMs" default:"300000"`

	Retry struct {
		// Whether a failed request is [retried](../sessions.md#retries).
		Enabled bool `setting:"enabled" default:"true"`
		// How many times. Rate limits do not count.
		MaxRetries int `setting:"maxRetries" default:"3" max:"65535"`
		// The wait before the first retry.
		BaseDelayMs int64 `setting:"baseDelayMs" default:"2000" max:"4294967295"`
	} `setting:"retry"`

	// How many [queued](../sessions.md) steering prompts are delivered together.
	SteeringMode session.QueueMode `setting:"steeringMode" choices:"one-at-a-time all" label:"Deliver steering"`
	// How many queued follow-ups are delivered together.
	FollowUpMode session.QueueMode `setting:"followUpMode" choices:"one-at-a-time all" label:"Deliver follow-ups"`

	Compaction struct {
		// Whether a full context is [compacted](../sessions.md#compaction) automatically. `/compact` always works.
		Enabled bool `setting:"enabled" default:"true" label:"Compact automatically"`
		// Room to keep free in the context. If it is unset, or as large as the model's whole context, the room
		// [depends on the model](../sessions.md#compaction).
		ReserveTokens int `setting:"reserveTokens"`
		// Recent messages that stay word for word, up to a third of the context.
		KeepRecentTokens int `setting:"keepRecentTokens" default:"20000"`
	} `setting:"compaction"`

	// Where sessions are kept, instead of the data directory.
	SessionDir string `setting:"sessionDir,smith-only"`
	// What to do with a project that you have not [trusted or refused](../configuration.md#project-trust): `ask` skips
	// its configuration and says so. Only your own file can set this.
	DefaultProjectTrust string `setting:"defaultProjectTrust,smith-only" choices:"ask always never"`

	// The active [tools](../tools.md): names, or `+name` and `-name` to adjust the default.
	DefaultTools []string `setting:"defaultTools"`
	// The shell of the `bash` tool.
	ShellPath string `setting:"shellPath"`
	// A line to run before each command.
	ShellCommandPrefix string `setting:"shellCommandPrefix"`

	Sandbox struct {
		// What the [sandbox](../security.md) also allows.
		Allow []string `setting:"allow,additive"`
		// Paths that the sandbox also hides.
		Hide []string `setting:"hide,additive,restricts"`
		// Secret environment variables that commands may see.
		PassEnv []string `setting:"passEnv,additive"`
	} `setting:"sandbox"`

	// Whether to use the files that set up [Claude Code and Codex](../from-claude.md).
	OtherAgents bool `setting:"otherAgents" default:"true"`

	Permissions struct {
		// [Rules](../security.md) for tool calls that run without asking.
		Allow []string `setting:"allow,additive"`
		// Rules for tool calls that need your approval.
		Ask []string `setting:"ask,additive,restricts"`
		// Rules for tool calls that are refused.
		Deny []string `setting:"deny,additive,restricts"`
	} `setting:"permissions"`

	Undo struct {
		// Whether changes to files are recorded for [undo](../undo.md).
		Enabled bool `setting:"enabled" default:"true"`
	} `setting:"undo"`

	// More files and folders of [sub-agent profiles](../agents.md#profiles).
	Agents []string `setting:"agents,additive"`
	// More files and folders of [skills](../skills.md#where-they-are-found).
	Skills []string `setting:"skills,additive"`
	// More files and folders of prompt templates.
	Prompts []string `setting:"prompts,additive"`

	// Each [plugin's](../plugins.md) own settings, under its name.
	Plugins map[string]any `setting:"plugins"`

	PluginLimits struct {
		// How long one call into a plugin of yours may compute. Time spent waiting does not count.
		ComputeSeconds float64 `setting:"computeSeconds" default:"5" min:"0.01" max:"86400"`
		// The memory that each plugin of yours may use.
		MemoryMiB int64 `setting:"memoryMiB" default:"256" min:"32" max:"65536"`
		// How long a session that is closing waits for its plugins' handlers.
		ShutdownSeconds float64 `setting:"shutdownSeconds" default:"30" min:"0.01" max:"3600"`
	} `setting:"pluginLimits"`

	// The TUI's [theme](../tui.md#themes): `system` (dark or light, to match the terminal's background), `dark`,
	// `light`, a theme's name, or two names as `LIGHT/DARK`.
	Theme string `setting:"theme,lenient" default:"system" label:"Theme"`
	// More theme files and folders.
	Themes []string `setting:"themes,lenient"`
	// Whether the [TUI](../tui.md) uses the terminal's scrollback or the whole screen.
	TUIMode string `setting:"tuiMode,lenient" choices:"regular fullscreen" label:"Screen"`
	// Whether the TUI folds the model's thinking.
	HideThinkingBlock bool `setting:"hideThinkingBlock,lenient" default:"true" label:"Fold thinking"`
	// How the TUI alerts you when it finishes or asks something, unless its terminal has the focus. `desktop` uses
	// OSC 9, for which tmux needs `set -g allow-passthrough on`.
	Notify string `setting:"notify,lenient" choices:"bell desktop off" label:"When smith needs you"`
	// What pressing Esc twice opens.
	DoubleEscapeAction string `setting:"doubleEscapeAction,lenient" choices:"tree fork none" label:"Esc twice opens"`
	// The keys of the TUI's editor: `emacs`, or [`vim`](../vim.md).
	EditorMode string `setting:"editorMode,lenient,smith-only" choices:"emacs vim" label:"Editor keys"`
	// The command that edits a prompt, instead of `$VISUAL` and `$EDITOR`.
	ExternalEditor string `setting:"externalEditor,lenient"`

	// For your editor. smith ignores it.
	Schema string `setting:"$schema,lenient"`
}
