package extension

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/schema"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// ToolSpec describes a tool.
type ToolSpec struct {
	Name             string         `json:"name" doc:"Letters, digits, _ and -, at most 64, starting with a letter or _. A built-in tool's name replaces that tool."`
	Label            string         `json:"label,omitempty" doc:"What people see in place of the name."`
	Description      string         `json:"description" doc:"What the model reads to decide when to call it."`
	Parameters       map[string]any `json:"parameters,omitempty" doc:"The JSON Schema of its arguments, of type object."`
	ParametersJSON   string         `json:"parameters_json,omitempty" doc:"Another program's schema, in place of parameters. The model gets it as it is, and if smith cannot compile it, arguments go unchecked."`
	PromptSnippet    string         `json:"prompt_snippet,omitempty" doc:"A few words for the system prompt's list of tools."`
	PromptGuidelines []string       `json:"prompt_guidelines,omitempty" doc:"Advice that joins the system prompt while the tool is active."`
	ReadOnly         bool           `json:"read_only,omitzero" doc:"It changes nothing, so its calls may run beside those of other such tools."`
	Inactive         bool           `json:"inactive,omitzero" doc:"The model is not offered it until it is made active."`
	Exposure         string         `json:"exposure,omitempty" type:"\"direct\"|\"deferred\"|\"codemode\"" doc:"Unless it is direct (the default), the model is offered it only once a search has loaded it. Codemode says that it is meant for scripts."`
	FindsTools       bool           `json:"finds_tools,omitzero" doc:"It loads tools on demand. It is offered only while there are any, and smith lists them after its description."`
	ExecutionMode    string         `json:"execution_mode,omitempty" type:"\"parallel\"|\"sequential\"" doc:"A sequential call runs alone, after the earlier calls of its reply; that is the default unless the tool is read_only. Parallel calls run beside their neighbours of the same tool."`
	Claims           string         `json:"claims,omitempty" doc:"Not needed, and ignored: calls that may change something run in order."`
	Grammar          string         `json:"grammar,omitempty" doc:"A Lark grammar for its only argument, the string input. A model on OpenAI's Responses then writes that as raw text."`
	Substitute       *Substitute    `json:"substitute,omitempty" doc:"Has some models offered this tool in place of others. Register it as inactive."`
	PrepareArguments api.Func       `json:"prepare_arguments,omitzero" type:"fun(args: table, ctx: smith.Context): table?" doc:"Fixes the arguments before they are checked."`
	Execute          api.Func       `json:"execute" type:"fun(args: table, ctx: smith.Context): (string|smith.Result|nil), string?" doc:"Runs the call. Returning nil and a message is an error for the model."`
	Reconcile        api.Func       `json:"reconcile,omitzero" type:"fun(work: smith.Work, ctx: smith.Context): smith.Finding?" doc:"Looks up what became of a call that a crash cut off."`
	RenderCall       api.Func       `json:"render_call,omitzero" type:"fun(args: table, ctx: smith.Context): string|table|nil" doc:"Makes the component that shows a call. The arguments have not been checked."`
	RenderResult     api.Func       `json:"render_result,omitzero" type:"fun(result: smith.ShownResult, options: smith.RenderOptions, ctx: smith.Context): string|table|nil" doc:"Makes the component that shows a result."`
}

// PolicySpec describes a security policy.
type PolicySpec struct {
	Name       string   `json:"name" doc:"What a refusal names."`
	Validate   api.Func `json:"validate,omitzero" type:"fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?" doc:"Judges a call before the tool_call handlers, and again if they change it."`
	Permission api.Func `json:"permission,omitzero" type:"fun(call: smith.ToolCallEvent, ctx: smith.Context): smith.Verdict?" doc:"Judges the final call. This is the place to ask the user."`
	Inspect    api.Func `json:"inspect,omitzero" type:"fun(result: smith.ToolResultEvent, ctx: smith.Context): smith.ToolResultAnswer?" doc:"Sees the result before the tool_result handlers and the model."`
}

// ToolInfo describes a registered tool.
type ToolInfo struct {
	Name             string         `json:"name"`
	Label            string         `json:"label,omitempty"`
	Description      string         `json:"description"`
	Parameters       map[string]any `json:"parameters"`
	PromptSnippet    string         `json:"prompt_snippet,omitempty"`
	PromptGuidelines []string       `json:"prompt_guidelines,omitempty"`
	ReadOnly         bool           `json:"read_only"`
	Active           bool           `json:"active" doc:"The model is offered it."`
	Exposure         string         `json:"exposure" type:"\"direct\"|\"deferred\"|\"codemode\""`
	ToolSource       string         `json:"tool_source,omitempty" doc:"The prefix of the source that it comes from."`
	RendersCall      bool           `json:"renders_call"`
	RendersResult    bool           `json:"renders_result"`
	Provenance
}

// Provenance says which plugin something comes from.
type Provenance struct {
	Plugin string `json:"plugin" doc:"The plugin's name."`
	Source string `json:"source" doc:"The plugin's path, or built-in."`
}

func provenance(p *api.Plugin) Provenance { return Provenance{p.Name, p.Source} }

type tool struct {
	ToolSpec
	owner  *api.Plugin
	schema *schema.Schema
}

func namesOf(tools []*tool) []string { return collect(tools, func(t *tool) string { return t.Name }) }

// findTool returns the tool of a name, or nil.
func findTool(tools []*tool, name string) *tool {
	if at := slices.IndexFunc(tools, func(t *tool) bool { return t.Name == name }); at >= 0 {
		return tools[at]
	}
	return nil
}

func toolEntries() []api.Entry {
	return []api.Entry{
		{Name: "register_tool", Doc: "Adds a tool that the model can call.", Params: []string{"tool"}, Phase: api.Registers, Func: registerTool},
		{
			Name: "register_policy", Params: []string{"policy"}, Phase: api.Registers,
			Doc:  "Adds a security policy, which judges every tool call. A function of it that fails blocks the call.",
			Func: func(c *api.Call, policy PolicySpec) { policyKind.add(c, "", &policy) },
		},
		{Name: "get_all_tools", Doc: "Describes every tool that may be used, active or not.", Func: allTools},
		{Name: "get_active_tools", Doc: "Names the tools that the model is offered.", Func: func(c *api.Call) []string { return namesOf(of(c).activeTools(c.Scope)) }},
		{Name: "set_active_tools", Doc: "Chooses the tools that the model is offered, from the next round. The session remembers them.", Params: []string{"names"}, Func: setActiveTools},
		{
			Name: "call_tool", Params: []string{"name", "args? table|string"}, Needs: api.Tools, Func: callTool,
			Doc: "Calls a tool, active or not, through the policies and handlers. It can do nothing that this plugin was not granted. " +
				"Arguments given as JSON text are passed on exactly.",
		},
	}
}

// maxToolName is the longest name that every provider takes.
const maxToolName = 64

// wordLike reports whether a name has only ASCII letters, digits and the given marks.
func wordLike(name, marks string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}

func registerTool(c *api.Call, spec ToolSpec) error {
	// Gemini refuses every request if one tool's name starts with a digit or a dash.
	if !wordLike(spec.Name, "_-") || len(spec.Name) > maxToolName || strings.ContainsAny(spec.Name[:1], "0123456789-") {
		return fmt.Errorf("%q cannot name a tool; use at most %d letters, digits, _ and -, starting with a letter or _", spec.Name, maxToolName)
	}
	if err := checkOneOf("execution mode", spec.ExecutionMode, "parallel", "sequential"); err != nil {
		return err
	}
	if err := checkOneOf("exposure", spec.Exposure, "direct", "deferred", "codemode"); err != nil {
		return err
	}
	t := &tool{ToolSpec: spec, owner: c.Plugin}
	if err := t.readSchema(c); err != nil {
		return err
	}
	t.Exposure = cmp.Or(t.Exposure, "direct")
	t.Description = api.ValidText(t.Description)
	if g := of(c); g.isBuiltIn(t) {
		t.followSetting(g.surroundings.Config.Settings.DefaultTools)
	}
	toolKind.add(c, t.Name, t)
	return nil
}

func (t *tool) readSchema(c *api.Call) (err error) {
	if t.ParametersJSON != "" {
		if t.Parameters, err = parseArguments(t.ParametersJSON); err != nil {
			return fmt.Errorf("parameters_json: %w", err)
		}
		t.schema = schema.Foreign(t.Parameters, t.ParametersJSON)
	} else {
		if len(t.Parameters) == 0 {
			t.Parameters = map[string]any{"type": "object", "properties": map[string]any{}}
		}
		if t.schema, err = newSchema(c, t.Parameters); err != nil {
			return fmt.Errorf("parameters: %w", err)
		}
	}
	if t.Parameters["type"] != "object" {
		return errors.New(`parameters must be a JSON Schema with type = "object"`)
	}
	return nil
}

// newSchema compiles a user's schema at once, the first time that it is
// registered, so that a fault shows where it was made.
func newSchema(c *api.Call, tree map[string]any) (*schema.Schema, error) {
	s, err := schema.New(tree)
	if err != nil || c.Plugin.Tier == api.BuiltIn || fromCache(c) {
		return s, err
	}
	return s, s.Compile()
}

// definition is a tool as the model gets it.
func (g *generation) definition(t *tool) llm.Tool {
	definition := llm.Tool{Name: t.Name, Description: t.Description, Parameters: t.schema.JSON, Grammar: api.ValidText(t.Grammar)}
	if t.FindsTools {
		definition.Description += g.toolIndex()
	}
	return definition
}

func allTools(c *api.Call) []ToolInfo {
	g := of(c)
	active := map[string]bool{}
	for _, t := range g.activeTools(c.Scope) {
		active[t.Name] = true
	}
	return collect(g.allowedTools(), func(t *tool) ToolInfo {
		return ToolInfo{
			Name: t.Name, Label: t.Label, Description: t.Description, Parameters: t.Parameters,
			PromptSnippet: t.PromptSnippet, PromptGuidelines: t.PromptGuidelines, ReadOnly: t.ReadOnly,
			Active: active[t.Name], RendersCall: t.RenderCall.Given(), RendersResult: t.RenderResult.Given(),
			Exposure: t.Exposure, ToolSource: g.sourceOf(t.Name), Provenance: provenance(t.owner),
		}
	})
}

func setActiveTools(c *api.Call, names []string) error {
	for _, name := range names {
		if toolKind.find(of(c), name) == nil {
			return toolKind.unknown(of(c), name)
		}
	}
	of(c).runtime.toolsSet.Store(true)
	return configure(c, session.Settings{Tools: &names})
}
