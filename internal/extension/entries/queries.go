package entries

import (
	"encoding/json"
	"maps"
	"slices"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// ShownResult is a tool's result as its renderer gets it.
type ShownResult struct {
	Content string          `json:"content" doc:"Its text."`
	Details json.RawMessage `json:"details,omitempty"`
	IsError bool            `json:"is_error"`
}

// RenderOptions is what else a renderer is told.
type RenderOptions struct {
	Args map[string]any `json:"args,omitempty" doc:"For a result, the call's arguments."`
}

// request is the params of the queries, each of which uses a few of them. What
// is to be rendered passes through as the frontend wrote it.
type request struct {
	Command string `json:"command,omitempty"`
	Prefix  string `json:"prefix,omitempty"`
	Key     string `json:"key,omitempty"`
	Name    string `json:"name,omitempty"`
	Args    any    `json:"args,omitempty"`
	Result  any    `json:"result,omitempty"`
	Options any    `json:"options,omitempty"`

	Entry map[string]any `json:"entry,omitempty"`
}

type shortcutInfo struct {
	Key         string `json:"key"`
	Description string `json:"description,omitempty"`
	api.Provenance
}

// queryEntries answer what frontends ask, in order to draw and drive what plugins add.
func queryEntries() []api.Entry {
	params := []string{"params"}
	return []api.Entry{
		{Name: "commands", Func: allCommands},
		{Name: "tools", Func: allTools},
		{Name: "plugins", Func: allPlugins},
		{Name: "resources", Func: resources},
		{Name: "renderers", Func: func(c *api.Call) []string { return rendererKind.Names(registryOf(c)) }},
		{Name: "shortcuts", Func: allShortcuts},
		{Name: "shortcut", Params: params, Func: pressShortcut},
		{Name: "complete", Params: params, Func: completeArgument},
		{Name: "render_call", Params: params, Func: renderCall},
		{Name: "render_result", Params: params, Func: renderResult},
		{Name: "render_message", Params: params, Func: renderMessage},
		{Name: "user_bash", Params: params, Func: extension.UserBash},
		{Name: ui.Describe, Func: describeUI},
		{Name: ui.Complete, Params: params, Func: completeWord},
		{Name: ui.Input, Params: params, Func: offerKey},
		{Name: ui.Preview, Params: params, Func: previewOption},
		{Name: ui.Component, Params: params, Func: nextFrame},
	}
}

func allShortcuts(c *api.Call) []shortcutInfo {
	return api.Collect(shortcutKind.All(registryOf(c)), func(spec *ShortcutSpec) shortcutInfo {
		return shortcutInfo{spec.Key, spec.Description, spec.Handler.Plugin.Provenance()}
	})
}

func pressShortcut(c *api.Call, r request) error {
	spec := shortcutKind.Find(registryOf(c), r.Key)
	if spec == nil {
		return shortcutKind.Unknown(registryOf(c), r.Key)
	}
	return spec.Handler.Call(c, nil)
}

func completeArgument(c *api.Call, r request) (completions []plugin.Completion, err error) {
	if spec := extension.CommandKind.Find(registryOf(c), r.Command); spec != nil && spec.Complete.Given() {
		err = spec.Complete.Call(c, &completions, r.Prefix)
	}
	return completions, err
}

// render returns a renderer's component, or nil for the frontend's own. A table
// stands in for an absent argument.
func render(c *api.Call, renderer api.Func, args ...any) (component any, err error) {
	for i := range args {
		if args[i] == nil {
			args[i] = map[string]any{}
		}
	}
	if renderer.Given() {
		if err = renderer.Call(c, &component, args...); err != nil {
			extension.RecordError(c, renderer.Plugin, err)
		}
	}
	return component, err
}

func renderCall(c *api.Call, r request) (any, error) {
	if t := extension.ToolKind.Find(registryOf(c), r.Name); t != nil {
		if text, err := api.ToJSON(r.Args); err == nil {
			_, fitted := extension.Of(c).Tools.ReadCall(r.Name, string(text))
			if args, err := api.ParseObject(fitted); err == nil {
				r.Args = args
			}
		}
		return render(c, t.RenderCall, r.Args)
	}
	return nil, nil
}

func renderResult(c *api.Call, r request) (any, error) {
	if t := extension.ToolKind.Find(registryOf(c), r.Name); t != nil {
		return render(c, t.RenderResult, r.Result, r.Options)
	}
	return nil, nil
}

func renderMessage(c *api.Call, r request) (any, error) {
	entryType, _ := r.Entry["type"].(string)
	return render(c, rendererKind.Find(registryOf(c), entryType), r.Entry, r.Options)
}

// answerQuery runs the query that a frontend names.
func answerQuery(c *api.Call, q session.PluginQuery) (json.RawMessage, error) {
	entry := queriesByName()[q.Method]
	if entry == nil {
		known := slices.Sorted(maps.Keys(queriesByName()))
		return nil, session.Errorf(session.ErrInvalid, "%v", api.Unknown("plugin query", q.Method, known))
	}
	params, err := api.ParseObject(string(q.Params))
	if err != nil && string(q.Params) != "null" {
		return nil, session.Errorf(session.ErrInvalid, "the params of %s: %v", q.Method, err)
	}
	value, err := entry.Apply(c, []any{params})
	if err != nil {
		return nil, err
	}
	return api.ToJSON(value)
}
