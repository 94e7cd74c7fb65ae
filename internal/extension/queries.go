package extension

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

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
	Provenance
}

// queryEntries answer what frontends ask, in order to draw and drive what plugins add.
func queryEntries() []api.Entry {
	params := []string{"params"}
	return []api.Entry{
		{Name: "commands", Func: allCommands},
		{Name: "tools", Func: allTools},
		{Name: "plugins", Func: allPlugins},
		{Name: "resources", Func: resources},
		{Name: "renderers", Func: func(c *api.Call) []string { return rendererKind.names(of(c)) }},
		{Name: "shortcuts", Func: allShortcuts},
		{Name: "shortcut", Params: params, Func: pressShortcut},
		{Name: "complete", Params: params, Func: completeArgument},
		{Name: "render_call", Params: params, Func: renderCall},
		{Name: "render_result", Params: params, Func: renderResult},
		{Name: "render_message", Params: params, Func: renderMessage},
		{Name: "user_bash", Params: params, Func: userBash},
		{Name: ui.Describe, Func: describeUI},
		{Name: ui.Complete, Params: params, Func: completeWord},
		{Name: ui.Input, Params: params, Func: offerKey},
		{Name: ui.Preview, Params: params, Func: previewOption},
		{Name: ui.Component, Params: params, Func: nextFrame},
	}
}

// Query implements [host.Plugins].
func (r *Runtime) Query(ctx context.Context, q session.PluginQuery) (answer json.RawMessage, err error) {
	entry := queriesByName()[q.Method]
	if entry == nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", unknown("plugin query", q.Method, slices.Sorted(maps.Keys(queriesByName()))))
	}
	params, err := parseArguments(string(q.Params))
	if err != nil && string(q.Params) != "null" {
		return nil, session.Errorf(session.ErrInvalid, "the params of %s: %v", q.Method, err)
	}
	g, release := r.acquire()
	defer release()
	g.ready(ctx)
	err = g.aside(ctx, q.Method, &work{}, func(c *api.Call) error {
		value, err := entry.Apply(c, []any{params})
		if err == nil {
			answer, err = api.ToJSON(value)
		}
		return err
	})
	return answer, err
}

func allShortcuts(c *api.Call) []shortcutInfo {
	return collect(shortcutKind.all(of(c)), func(spec *ShortcutSpec) shortcutInfo {
		return shortcutInfo{spec.Key, spec.Description, provenance(spec.Handler.Plugin)}
	})
}

func pressShortcut(c *api.Call, r request) error {
	spec := shortcutKind.find(of(c), r.Key)
	if spec == nil {
		return shortcutKind.unknown(of(c), r.Key)
	}
	return spec.Handler.Call(c, nil)
}

func completeArgument(c *api.Call, r request) (completions []plugin.Completion, err error) {
	if spec := commandKind.find(of(c), r.Command); spec != nil && spec.Complete.Given() {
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
			noteError(c, renderer.Plugin, err)
		}
	}
	return component, err
}

func renderCall(c *api.Call, r request) (any, error) {
	if t := toolKind.find(of(c), r.Name); t != nil {
		if text, err := api.ToJSON(r.Args); err == nil {
			_, fitted := of(c).readCall(r.Name, string(text))
			if args, err := parseArguments(fitted); err == nil {
				r.Args = args
			}
		}
		return render(c, t.RenderCall, r.Args)
	}
	return nil, nil
}

func renderResult(c *api.Call, r request) (any, error) {
	if t := toolKind.find(of(c), r.Name); t != nil {
		return render(c, t.RenderResult, r.Result, r.Options)
	}
	return nil, nil
}

func renderMessage(c *api.Call, r request) (any, error) {
	entryType, _ := r.Entry["type"].(string)
	return render(c, rendererKind.find(of(c), entryType), r.Entry, r.Options)
}
