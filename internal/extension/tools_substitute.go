package extension

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/options"
	"smith.example/smith/plugin"
)

// Substitute makes a tool another form of some of its plugin's tools, as
// apply_patch is of edit and write. The user's choice of those tools decides
// whether it can be used, and their rules and guards apply to its calls.
type Substitute struct {
	Tools  []string `json:"tools" doc:"This plugin's tools that it replaces. While all of them are active, it can be called too."`
	Models []string `json:"models" doc:"Globs for the ids, in lower case and after any slash, of the models that are offered it instead."`
	Calls  api.Func `json:"calls" type:"fun(args: table, ctx: smith.Context): smith.EquivalentCall[]?, string?" doc:"Lists the calls of those tools that a call is equivalent to. Policies and handlers see each, and one refusal refuses the whole call."`
}

// EquivalentCall is part of what a substitute's call does.
type EquivalentCall struct {
	ToolName string         `json:"tool_name"`
	Input    map[string]any `json:"input"`
}

// substitutes reports whether tools has all that t replaces. Once another
// plugin has taken over one of them, t no longer does what they do.
func (s *Toolset) substitutes(t *Tool, tools []*Tool) bool {
	if t.Substitute == nil || slices.Contains(s.config.Settings.DefaultTools, "-"+t.Name) || s.excludes(t.Name) {
		return false
	}
	return !slices.ContainsFunc(t.Substitute.Tools, func(name string) bool {
		replaced := findTool(tools, name)
		return replaced == nil || replaced.Owner != t.Owner
	})
}

// excludes reports whether the user has ruled a tool out by name.
func (s *Toolset) excludes(name string) bool {
	choice := &s.options.User
	allowed, _ := checkTool(&options.Plugins{Select: "*," + choice.Select, Exclude: choice.Exclude}, name, false)
	return !allowed
}

// withSubstitutes adds to tools their substitutes.
func (s *Toolset) withSubstitutes(tools []*Tool) []*Tool {
	for _, t := range ToolKind.All(s.registry) {
		if s.substitutes(t, tools) && findTool(tools, t.Name) == nil {
			tools = append(tools, t)
		}
	}
	return tools
}

// substituted returns the tools as a model is offered them. Those that the user
// asked for by name stay as they are.
func (s *Toolset) substituted(tools []*Tool, model string) []*Tool {
	model = strings.ToLower(path.Base(model))
	fits := func(glob string) bool {
		matched, _ := path.Match(glob, model) // a bad pattern matches nothing
		return matched
	}
	named := func(name string) bool { return slices.Contains(patterns(s.options.User.Select), name) }
	for _, t := range ToolKind.All(s.registry) {
		if !s.substitutes(t, tools) || !slices.ContainsFunc(t.Substitute.Models, fits) ||
			slices.ContainsFunc(t.Substitute.Tools, named) {
			continue
		}
		replaced := func(other *Tool) bool { return other == t || slices.Contains(t.Substitute.Tools, other.Name) }
		if at := slices.IndexFunc(tools, replaced); at >= 0 {
			tools = slices.Insert(slices.DeleteFunc(tools, replaced), at, t)
		}
	}
	return tools
}

// checkEquivalents runs the policies and handlers on the calls that a substitute's call is equivalent to.
func (call *pendingCall) checkEquivalents(c *api.Call) error {
	if call.tool.Substitute == nil {
		return nil
	}
	var calls []EquivalentCall
	if err := call.tool.Substitute.Calls.Call(c, &calls, call.Input); err != nil {
		return err
	}
	for _, equivalent := range calls {
		part := &pendingCall{
			ToolCallEvent: plugin.ToolCallEvent{ToolName: equivalent.ToolName, ToolCallID: call.ToolCallID},
			tool:          ToolKind.Find(Of(c).Registry, equivalent.ToolName),
		}
		if part.tool == nil || !slices.Contains(call.tool.Substitute.Tools, part.ToolName) {
			return fmt.Errorf("%s is no substitute for %q", call.ToolName, part.ToolName)
		}
		if err := part.checkUnchanged(c, equivalent.Input); err != nil {
			return fmt.Errorf("%s was not run, because it counts as a call of %s, and %w",
				call.ToolName, part.ToolName, err)
		}
		call.equivalents = append(call.equivalents, part)
	}
	return nil
}

// inspectEquivalents passes a result through the policies and handlers as that of each equivalent call. If there are
// several, none is shown the details, which describe them all and would be decoded once for each.
func (call *pendingCall) inspectEquivalents(c *api.Call, result plugin.Result) plugin.Result {
	whole := result.Details
	if len(call.equivalents) > 1 {
		result.Details = nil
	}
	for _, part := range call.equivalents {
		result = part.inspectResult(c, result)
	}
	if result.Details == nil && !result.IsError {
		result.Details = whole
	}
	return result
}

// checkUnchanged checks a call that will not run itself, so no handler can change it.
func (call *pendingCall) checkUnchanged(c *api.Call, input map[string]any) error {
	if err := call.accept(input); err != nil {
		return err
	}
	call.ReadOnly, input = call.tool.ReadOnly, call.Input
	if err := call.validate(c); err != nil {
		return err
	}
	if err := call.runHandlers(c); err != nil {
		return err
	}
	if !reflect.DeepEqual(input, call.Input) {
		return fmt.Errorf(
			"a plugin changes the arguments of %s. The user can exclude this tool, to have %[1]s offered instead",
			call.ToolName)
	}
	return call.checkPermission(c)
}
