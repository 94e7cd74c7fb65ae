package native

import (
	"context"
	"encoding/json"
	"errors"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

type table = map[string]any

// Load registers all that the plugin's optional interfaces offer.
func (e *engine) Load(load *api.Call) error {
	var errs []error
	add := func(entry string, args ...any) {
		_, err := load.Invoke(entry, api.Collect(args, e.toTree))
		errs = append(errs, err)
	}
	for _, tool := range offered(e.plugin, plugin.ToolProvider.Tools) {
		add("register_tool", tool)
	}
	for _, source := range offered(e.plugin, plugin.ToolSourceProvider.ToolSources) {
		add("register_tool_source",
			table{"prefix": source.Prefix, "summary": source.Summary, "refresh": source.Refresh})
	}
	for _, command := range offered(e.plugin, plugin.CommandProvider.Commands) {
		add("register_command", table{
			"name": command.Name, "description": command.Description, "argument_hint": command.ArgumentHint,
			"handler": command.Run, "complete": command.Complete, "pick": command.Pick,
		})
	}
	for _, hook := range offered(e.plugin, plugin.HookProvider.Hooks) {
		add("on", hook.Event, hook)
	}
	for _, widget := range offered(e.plugin, plugin.WidgetProvider.Widgets) {
		draw := e.functions.Issue(func(ctx context.Context, c *call, _ []any) (any, error) {
			component, err := widget.Render(ctx, c)
			if err != nil {
				return nil, err
			}
			return nil, c.Invoke("ui.set_widget", nil, widget.Key, component)
		})
		add("on", string(plugin.SessionStart), draw)
		add("on", string(plugin.TurnEnd), draw)
	}
	for _, policy := range offered(e.plugin, plugin.PolicyProvider.Policies) {
		add("register_policy", table{
			"name":       policy.Name,
			"validate":   policy.Validate,
			"permission": policy.Permission,
			"inspect":    policy.Inspect,
		})
	}
	for _, contract := range offered(e.plugin, plugin.InterfacePublisher.Interfaces) {
		add("interfaces.publish", contract)
	}
	for _, implementation := range offered(e.plugin, plugin.InterfaceImplementer.Implementations) {
		add("interfaces.implement", table{
			"interface": implementation.Interface, "version": implementation.Version,
			"name": implementation.Name, "methods": implementation.Methods,
		})
	}
	return errors.Join(errs...)
}

// offered calls a method of an optional interface, if p has it.
func offered[I, T any](p plugin.Plugin, method func(I) []T) []T {
	if provider, ok := p.(I); ok {
		return method(provider)
	}
	return nil
}

func (e *engine) hook(hook plugin.Hook) api.Handle {
	return e.functions.Issue(func(ctx context.Context, c *call, args []any) (any, error) {
		return hook.Handle(ctx, c, func(payload any) error { return api.DecodeLeniently(args[0], payload) })
	})
}

func (e *engine) tool(tool plugin.Tool) table {
	spec := table{
		"name":              tool.Name,
		"label":             tool.Label,
		"description":       tool.Description,
		"read_only":         tool.ReadOnly,
		"exposure":          tool.Exposure,
		"prompt_snippet":    tool.PromptSnippet,
		"prompt_guidelines": api.Encode(tool.PromptGuidelines),
		"reconcile":         e.toTree(tool.Reconcile),
	}
	if tree := api.Encode(tool.Parameters); tree != nil && !tool.Foreign {
		spec["parameters"] = tree
	} else { // what is not JSON is refused here
		spec["parameters_json"] = string(tool.Parameters)
	}
	if tool.Sequential {
		spec["execution_mode"] = "sequential"
	}
	if tool.Execute != nil {
		spec["execute"] = e.functions.Issue(func(ctx context.Context, c *call, args []any) (any, error) {
			text := json.RawMessage(c.call.RawArgs)
			if len(text) == 0 {
				text, _ = api.ToJSON(args[0]) // they have passed the schema
			}
			return execute(ctx, c, &tool, text)
		})
	}
	return spec
}

// execute records the intent of a tool that may change something. If the tool
// panics or is cut short, its outcome stays unknown.
func execute(ctx context.Context, c *call, tool *plugin.Tool, args json.RawMessage) (plugin.Result, error) {
	if tool.ReadOnly || tool.OwnIntents {
		return tool.Execute(ctx, c, args)
	}
	settle, err := c.Intend(ctx, session.Effect{Kind: "tool", Target: tool.Name})
	if err != nil {
		return plugin.Result{}, err
	}
	result, err := tool.Execute(ctx, c, args)
	if err == nil || ctx.Err() == nil {
		settle(session.Applied)
	}
	return result, err
}
