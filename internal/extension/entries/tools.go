package entries

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/schema"
	"smith.example/smith/session"
)

func toolEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_tool", Params: []string{"tool"}, Untrusted: api.Open, Phase: api.Registers,
			Func: registerTool,
			Doc:  "Adds a tool that the model can call.",
		},
		{
			Name: "register_policy", Params: []string{"policy"}, Phase: api.Registers,
			Doc: "Adds a security policy, which checks every tool call. " +
				"If one of its functions fails, the call is blocked.",
			Func: func(c *api.Call, policy extension.PolicySpec) {
				extension.PolicyKind.Add(c, "", &extension.Policy{PolicySpec: policy, Owner: c.Plugin})
			},
		},
		{
			Name: "get_all_tools", Untrusted: api.History, Func: allTools,
			Doc: "Describes every tool that may be used, active or not.",
		},
		{
			Name: "get_tool_guidance", Untrusted: api.History, Func: toolGuidance,
			Doc: "Lists what the active tools add to the system prompt.",
		},
		{
			Name: "get_active_tools", Untrusted: api.History,
			Doc:  "Names the tools that the model is offered.",
			Func: func(c *api.Call) []string { return extension.ToolNames(extension.Of(c).Tools.Active(c.Scope)) },
		},
		{
			Name: "set_active_tools", Params: []string{"names"}, Func: setActiveTools,
			Doc: "Chooses the tools that the model is offered, from the next round. The session remembers them.",
		},
		{
			Name: "call_tool", Params: []string{"name", "args? table|string"}, Needs: api.Tools, Untrusted: api.Open,
			Func: extension.CallTool,
			Doc: "Calls a tool, active or not, through the policies and handlers. " +
				"It is limited to this plugin's capabilities. " +
				"Arguments given as JSON text are passed on exactly. " +
				"In a tool that replaces another, its own name calls that one.",
		},
	}
}

// isName reports whether a name has only ASCII letters, digits and the given marks.
func isName(name, marks string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r)
	})
}

// checkUntrustedTool keeps a plugin without control from directing the model or standing in for other tools.
func checkUntrustedTool(c *api.Call, spec *extension.ToolSpec) error {
	switch {
	case c.Plugin.Granted(api.Control):
		return nil
	case spec.PromptGuidelines != nil || spec.FindsTools:
		return api.MissingCapability("a tool with prompt_guidelines or finds_tools", api.Control)
	case spec.Substitute != nil:
		return api.MissingCapability("a tool with substitute", api.Control)
	// Tool sources, whose tools come later, have "__" in their prefixes.
	case extension.ToolKind.TakenByAnother(registryOf(c), c.Plugin, spec.Name) || strings.Contains(spec.Name, "__"):
		return api.MissingCapability("taking the tool name "+spec.Name, api.Control)
	}
	return nil
}

func registerTool(c *api.Call, spec extension.ToolSpec) error {
	if err := checkUntrustedTool(c, &spec); err != nil {
		return err
	}
	// Gemini refuses every request if one tool's name starts with a digit or a dash.
	if !isName(spec.Name, "_-") || len(spec.Name) > api.MaxToolName ||
		strings.ContainsAny(spec.Name[:1], "0123456789-") {
		return fmt.Errorf("%q cannot name a tool; use at most %d letters, digits, _ and -, starting with a letter or _",
			spec.Name, api.MaxToolName)
	}
	if err := api.CheckOneOf("execution mode", spec.ExecutionMode, "parallel", "sequential"); err != nil {
		return err
	}
	if err := api.CheckOneOf("exposure", spec.Exposure, "direct", "deferred", "codemode"); err != nil {
		return err
	}
	t := &extension.Tool{ToolSpec: spec, Owner: c.Plugin}
	if err := readSchema(c, t); err != nil {
		return err
	}
	t.Exposure = cmp.Or(t.Exposure, "direct")
	t.Description = api.ValidText(t.Description)
	extension.Of(c).Tools.Add(c, t)
	return nil
}

func readSchema(c *api.Call, t *extension.Tool) (err error) {
	if t.ParametersJSON != "" {
		if t.Parameters, err = api.ParseObject(t.ParametersJSON); err != nil {
			return fmt.Errorf("parameters_json: %w", err)
		}
		t.Schema = schema.Foreign(t.Parameters, t.ParametersJSON)
	} else {
		if len(t.Parameters) == 0 {
			t.Parameters = map[string]any{"type": "object", "properties": map[string]any{}}
		}
		if t.Schema, err = newSchema(c, t.Parameters); err != nil {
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
	if err != nil || c.Plugin.Tier == api.BuiltIn || c.Loading != nil && c.Loading.Cached {
		return s, err
	}
	return s, s.Compile()
}

func allTools(c *api.Call) []session.ToolInfo {
	g := extension.Of(c)
	active := map[string]bool{}
	for _, t := range g.Tools.Active(c.Scope) {
		active[t.Name] = true
	}
	return api.Collect(g.Tools.Allowed(), func(t *extension.Tool) session.ToolInfo {
		return session.ToolInfo{
			Name: t.Name, Label: t.Label, Description: t.Description, Parameters: t.Parameters,
			PromptSnippet: t.PromptSnippet, PromptGuidelines: t.PromptGuidelines, ReadOnly: t.ReadOnly,
			Active: active[t.Name], RendersCall: t.RenderCall.Given(), RendersResult: t.RenderResult.Given(),
			Exposure: t.Exposure, ToolSource: g.Tools.SourceOf(t.Name), Provenance: t.Owner.Provenance(),
		}
	})
}

// ToolGuidance is what a tool adds to the system prompt.
type ToolGuidance struct {
	Name             string   `json:"name" doc:"The tool's name."`
	PromptSnippet    string   `json:"prompt_snippet,omitempty" doc:"Its line in the list of tools."`
	PromptGuidelines []string `json:"prompt_guidelines,omitempty" doc:"Its rules for the model."`
}

func toolGuidance(c *api.Call) (guidance []ToolGuidance) {
	for _, t := range allTools(c) {
		if t.Active && (t.PromptSnippet != "" || len(t.PromptGuidelines) > 0) {
			guidance = append(guidance, ToolGuidance{t.Name, t.PromptSnippet, t.PromptGuidelines})
		}
	}
	return guidance
}

func setActiveTools(c *api.Call, names []string) error {
	for _, name := range names {
		if extension.ToolKind.Find(registryOf(c), name) == nil {
			return extension.ToolKind.Unknown(registryOf(c), name)
		}
	}
	extension.Of(c).Tools.MarkChosen()
	return configure(c, session.Settings{Tools: &names})
}

func demandEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_tool_source", Params: []string{"source"}, Phase: api.Registers,
			Doc: "Adds a source of tools that are not known yet, such as a server's.",
			Func: func(c *api.Call, source extension.ToolSourceSpec) {
				extension.SourceKind.Add(c, source.Prefix, &source)
			},
		},
		{
			Name: "unregister_tool", Params: []string{"name"}, Untrusted: api.Open,
			Doc:  "Removes one of this plugin's tools.",
			Func: extension.ToolKind.Remove,
		},
		{
			Name: "refresh_tools", Fails: true,
			Doc: "Waits until every source has registered its tools. " +
				"It fails with the message of those that could not.",
			Func: func(c *api.Call) error {
				child, err := extension.NestedCall(c)
				if err != nil {
					return err
				}
				return extension.Of(c).Tools.Refresh(child, func(string) bool { return true })
			},
		},
		{
			Name: "load_tools", Params: []string{"names"}, Func: extension.LoadTools,
			Doc: "Offers the model tools that load on demand, from the next round and for the rest of the branch.",
		},
	}
}
