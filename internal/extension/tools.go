package extension

import (
	"slices"
	"sync/atomic"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/schema"
	"smith.example/smith/llm"
)

// ToolSpec describes a tool.
type ToolSpec struct {
	Name             string         `json:"name" doc:"Letters, digits, _ and -, at most 64, starting with a letter or _. A built-in tool's name replaces that tool."`
	Label            string         `json:"label,omitempty" doc:"What people see in place of the name."`
	Description      string         `json:"description" doc:"What the model reads to decide when to call it."`
	Parameters       map[string]any `json:"parameters,omitempty" doc:"The JSON Schema of its arguments, of type object."`
	ParametersJSON   string         `json:"parameters_json,omitempty" doc:"Another program's schema, in place of parameters. The model gets it as it is, and if smith cannot compile it, arguments go unchecked."`
	PromptSnippet    string         `json:"prompt_snippet,omitempty" doc:"A few words for the system prompt's list of tools."`
	PromptGuidelines []string       `json:"prompt_guidelines,omitempty" doc:"Advice that is added to the system prompt while the tool is active."`
	ReadOnly         bool           `json:"read_only,omitzero" doc:"It changes nothing, so its calls may run in parallel with those of other such tools."`
	Inactive         bool           `json:"inactive,omitzero" doc:"The model is not offered it until it is made active."`
	Exposure         string         `json:"exposure,omitempty" type:"\"direct\"|\"deferred\"|\"codemode\"" doc:"Unless it is direct (the default), the model is offered it only once a search has loaded it. Codemode says that it is meant for scripts."`
	Needs            string         `json:"needs,omitempty" type:"\"web_search\"" doc:"It loads on demand only for a model that has this."`
	FindsTools       bool           `json:"finds_tools,omitzero" doc:"It loads tools on demand. It is offered only while there are any, and smith lists them after its description."`
	ExecutionMode    string         `json:"execution_mode,omitempty" type:"\"parallel\"|\"sequential\"" doc:"A sequential call runs alone, after the earlier calls of its reply; that is the default unless the tool is read_only. Adjacent calls of a parallel tool run at the same time."`
	Claims           string         `json:"claims,omitempty" doc:"Not needed, and ignored: calls that may change something run in order."`
	Grammar          string         `json:"grammar,omitempty" doc:"A Lark grammar for its only argument, the string input. A model on OpenAI's Responses then writes that as raw text."`
	Substitute       *Substitute    `json:"substitute,omitempty" doc:"Offers this tool to some models in place of other tools. Register it as inactive."`
	PrepareArguments api.Func       `json:"prepare_arguments,omitzero" type:"fun(args: table, ctx: smith.Context): table?" doc:"Fixes the arguments before they are checked."`
	Execute          api.Func       `json:"execute" type:"fun(args: table, ctx: smith.Context): (string|smith.Result|nil), string?" doc:"Runs the call. Returning nil and a message is an error for the model."`
	Reconcile        api.Func       `json:"reconcile,omitzero" type:"fun(work: smith.Work, ctx: smith.Context): smith.Finding?" doc:"Looks up the outcome of a call that a crash interrupted."`
	RenderCall       api.Func       `json:"render_call,omitzero" type:"fun(args: table, ctx: smith.Context): string|table|nil" doc:"Makes the component that shows a call. The arguments have not been checked."`
	RenderResult     api.Func       `json:"render_result,omitzero" type:"fun(result: smith.ShownResult, options: smith.RenderOptions, ctx: smith.Context): string|table|nil" doc:"Makes the component that shows a result."`
}

// PolicySpec describes a security policy.
type PolicySpec struct {
	Name       string   `json:"name" doc:"The policy's name, as /plugins shows it."`
	Validate   api.Func `json:"validate,omitzero" type:"fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?" doc:"Checks a call before the tool_call handlers, and again if they change it."`
	Permission api.Func `json:"permission,omitzero" type:"fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?" doc:"Checks the final call. This is the place to ask the user."`
	Inspect    api.Func `json:"inspect,omitzero" type:"fun(result: smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?" doc:"Sees the result before the tool_result handlers and the model."`
}

// Tool is a registered tool.
type Tool struct {
	ToolSpec
	Owner  *api.Plugin
	Schema *schema.Schema
}

// Policy is a registered policy.
type Policy struct {
	PolicySpec
	Owner *api.Plugin
}

// Toolset decides which of a generation's tools may be used, and which the model is offered.
type Toolset struct {
	registry *Registry
	config   *config.Config
	options  *Options
	// chosenByPlugin is the runtime's toolsSet.
	chosenByPlugin *atomic.Bool
}

// Add registers a tool. The setting defaultTools may switch a built-in one on or off.
func (s *Toolset) Add(c *api.Call, t *Tool) {
	if s.isBuiltIn(t) {
		t.followSetting(s.config.Settings.DefaultTools)
	}
	ToolKind.Add(c, t.Name, t)
}

// MarkChosen notes that a plugin has chosen the active tools, which overrides the user's choice for this run.
func (s *Toolset) MarkChosen() { s.chosenByPlugin.Store(true) }

// ToolNames lists the names of tools.
func ToolNames(tools []*Tool) []string {
	return api.Collect(tools, func(t *Tool) string { return t.Name })
}

// findTool returns the tool of a name, or nil.
func findTool(tools []*Tool, name string) *Tool {
	if at := slices.IndexFunc(tools, func(t *Tool) bool { return t.Name == name }); at >= 0 {
		return tools[at]
	}
	return nil
}

// definition is a tool as the model gets it.
func (s *Toolset) definition(t *Tool, model llm.Model) llm.Tool {
	definition := llm.Tool{
		Name:        t.Name,
		Description: t.Description,
		Parameters:  t.Schema.JSON,
		Grammar:     api.ValidText(t.Grammar),
	}
	if t.FindsTools {
		definition.Description += s.index(model)
	}
	return definition
}
