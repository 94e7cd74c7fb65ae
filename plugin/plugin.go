// Package plugin declares what a plugin written in Go implements. Package
// smithapi below it has the functions that a plugin calls.
//
// A plugin implements [Plugin], and any of the optional interfaces beside it.
// It is given to smith.Open, runs in the program's own process, and has every
// capability. Its functions may be called from several goroutines at once.
package plugin

import (
	"context"
	"encoding/json"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Plugin is what every Go plugin implements.
type Plugin interface {
	Info() Info
}

// Info identifies a plugin.
type Info struct {
	// Name owns the plugin's state, and is unique among a session's plugins.
	Name string
	// Version should change with the plugin's behaviour. Unfinished work continues under another version only once the
	// user agrees.
	Version string
}

// The optional interfaces. Their methods are called each time the plugins load.
type (
	// ToolProvider adds tools, or replaces those of the same names.
	ToolProvider interface{ Tools() []Tool }
	// ToolSourceProvider adds tools that come and go.
	ToolSourceProvider interface{ ToolSources() []ToolSource }
	// CommandProvider adds slash commands.
	CommandProvider interface{ Commands() []Command }
	// HookProvider handles events.
	HookProvider interface{ Hooks() []Hook }
	// WidgetProvider shows widgets beside the editor.
	WidgetProvider interface{ Widgets() []Widget }
	// PolicyProvider checks tool calls.
	PolicyProvider interface{ Policies() []Policy }
	// InterfacePublisher declares interfaces for other plugins to implement.
	InterfacePublisher interface{ Interfaces() []Interface }
	// InterfaceImplementer implements interfaces that plugins publish.
	InterfaceImplementer interface{ Implementations() []Implementation }
)

// Call is smith as one run of a plugin's function sees it. It stops working once that function has returned.
type Call interface {
	Scope
	// Invoke runs any function of the plugin API by its name in the reference,
	// such as "fs.read" or "ctx.compact". Arguments and result are matched to
	// its tables by their json tags. The result is a pointer, or nil.
	// Package smithapi has a typed method for each function.
	Invoke(entry string, result any, args ...any) error
}

// Tool is a tool that the model can call.
type Tool struct {
	Name, Label, Description string
	// Parameters is a JSON Schema, which arguments have passed before Execute.
	Parameters json.RawMessage
	// PromptSnippet and PromptGuidelines are added to the system prompt.
	PromptSnippet    string
	PromptGuidelines []string
	// ReadOnly promises that the tool changes nothing. Any other tool runs only
	// once its intent is durable, and is never run again after a crash.
	ReadOnly bool
	// OwnIntents says that Execute calls Intend itself, for finer evidence.
	OwnIntents bool
	// Foreign says that Parameters come from a program that checks arguments
	// itself. The model gets them as they are, whatever their dialect.
	Foreign bool
	// Exposure is "deferred" or "codemode" for a tool that loads on demand.
	Exposure string
	// Sequential has a call run alone, after the earlier calls of its reply.
	Sequential bool
	// Execute's error is shown to the model.
	Execute func(ctx context.Context, call Call, args json.RawMessage) (Result, error)
	// Reconcile, if set, looks up the outcome of a call that a crash interrupted.
	Reconcile func(ctx context.Context, call Call, work session.Work) (Finding, error)
}

// ToolSource stands for tools that are not known when the plugin loads.
type ToolSource struct {
	// Prefix begins the names of its tools. Summary tells the model what it can
	// find there, and is empty if nothing loads on demand.
	Prefix, Summary string
	// Refresh passes each new [Tool] to smithapi.For(call).RegisterTool.
	// It runs before each request, and may take time only if wait is set.
	Refresh func(ctx context.Context, call Call, wait bool) error
}

// Result is the end of a tool call.
type Result struct {
	Content   []llm.Block     `json:"content,omitempty" shorthand:"true" type:"string|smith.Block[]" doc:"What the model is told: text and images."`
	Details   json.RawMessage `json:"details,omitempty" doc:"Data for renderers and plugins. No model sees it."`
	IsError   bool            `json:"is_error,omitzero" doc:"The call failed."`
	Terminate bool            `json:"terminate,omitzero" doc:"End the run after this batch, if every call in it says so."`
	Notes     []Note          `json:"notes,omitempty" doc:"Messages to add to history after the result."`
}

// Text returns a result of one block of text.
func Text(text string) Result { return Result{Content: []llm.Block{{Type: llm.Text, Text: text}}} }

// Note is a message to the model from a plugin.
type Note struct {
	Content []llm.Block     `json:"content" shorthand:"true" type:"string|smith.Block[]" doc:"What the model is told."`
	Type    string          `json:"type,omitempty" doc:"Chooses the renderer. The default is the plugin's name."`
	Data    json.RawMessage `json:"data,omitempty" doc:"Data for the renderer. No model sees it."`
	Hidden  bool            `json:"hidden,omitzero" doc:"Keep it out of the transcript that people read."`
	Pinned  bool            `json:"pinned,omitzero" doc:"Keep it in the context through compaction."`
	// Operations become the entry's.
	Operations []string `json:"operations,omitempty" doc:"Operations in the undo log that it describes, which are then undone with its prompt."`
}

// Finding is what a tool has found out about a call whose outcome was unknown.
type Finding struct {
	Evidence session.Evidence `json:"evidence,omitempty" type:"\"applied\"|\"not-applied\"" doc:"Whether the effect happened. Absent if the tool cannot tell."`
	Receipt  string           `json:"receipt,omitempty" doc:"The outside record that shows it."`
}

// Command is a slash command.
type Command struct {
	Name, Description, ArgumentHint string
	// Run returns the command's output.
	Run func(ctx context.Context, call Call, args string) (string, error)
	// Complete, if set, suggests arguments that begin with prefix.
	Complete func(ctx context.Context, call Call, prefix string) ([]Completion, error)
	// Pick, if set, asks for the arguments when none are typed in the terminal UI. Nil cancels the command.
	Pick func(ctx context.Context, call Call) (args *string, err error)
}

// Completion is one suggestion for a command's argument.
type Completion struct {
	Value       string `json:"value" shorthand:"true" doc:"The text that replaces the argument."`
	Label       string `json:"label,omitempty" doc:"What the list shows in place of the value."`
	Description string `json:"description,omitempty" doc:"A few words beside it."`
}

// Widget is a piece of the screen that is drawn at the start of the session and
// after each turn.
type Widget struct {
	Key string
	// Render returns a string or a component tree, or nil to show nothing.
	Render func(ctx context.Context, call Call) (any, error)
}

// Policy checks tool calls. Each function is optional, and one that fails
// blocks the call.
type Policy struct {
	Name string
	// Validate sees a call before the tool_call handlers, and again if they
	// change it. Permission sees it last, just before it runs.
	Validate, Permission func(ctx context.Context, call Call, event ToolCallEvent) (*Verdict, error)
	// Inspect sees the result before the tool_result handlers and the model.
	Inspect func(ctx context.Context, call Call, event ToolResultEvent) (*ToolResultAnswer, error)
}

// Verdict is a policy's objection to a call.
type Verdict struct {
	Block  bool   `json:"block,omitzero" doc:"Refuse the call."`
	Ask    bool   `json:"ask,omitzero" doc:"Run the call only if the user agrees. With nobody to ask, it is refused."`
	Reason string `json:"reason,omitempty" doc:"Why, for the model and the user."`
}

// Interface is a contract that one plugin publishes and others implement.
type Interface struct {
	Name        string            `json:"name" doc:"The name that implementations give."`
	Version     int               `json:"version" doc:"Only implementations of this version are used."`
	Description string            `json:"description,omitempty" doc:"What it is for."`
	Methods     map[string]Method `json:"methods" doc:"The methods by name."`
}

// Method gives the JSON Schemas of one method. An absent schema allows anything.
type Method struct {
	Params json.RawMessage `json:"params,omitempty" doc:"The JSON Schema of its argument."`
	Result json.RawMessage `json:"result,omitempty" doc:"The JSON Schema of its result."`
}

// Implementation implements one version of an [Interface], under its own Name.
type Implementation struct {
	Interface string
	Version   int
	Name      string
	Methods   map[string]func(ctx context.Context, call Call, params json.RawMessage) (any, error)
}

// Resources are folders and files for the plugins that offer skills, prompt
// templates and themes.
type Resources struct {
	SkillPaths  []string `json:"skill_paths,omitempty" doc:"Where skills are."`
	PromptPaths []string `json:"prompt_paths,omitempty" doc:"Where prompt templates are."`
	ThemePaths  []string `json:"theme_paths,omitempty" doc:"Where themes are."`
}
