package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/toolcall"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// pendingCall is a tool call on its way through the pipeline.
type pendingCall struct {
	plugin.ToolCallEvent
	tool *Tool
	// calledAs is the caller's name for the tool, which may be another agent's.
	calledAs string
	// unused names the arguments that the tool does not declare, which its result mentions.
	unused []string
	// text is the arguments as JSON. It is exact unless it was written from
	// a table, or a plugin has changed them since.
	text  string
	exact bool
	// questions are the reasons to ask the user before it runs.
	questions []string
	// equivalents are the calls that it amounts to, if its tool is a substitute.
	equivalents []*pendingCall
	// wrapper is the running call of the tool that replaces this one, if that is the caller.
	wrapper *api.ToolRun
	// who makes the call, in a question's words, if the agent does not.
	who string
}

func newCall(name, text string) *pendingCall {
	return &pendingCall{ToolCallEvent: plugin.ToolCallEvent{ToolName: name}, calledAs: name, text: text, exact: true}
}

// ParallelGroup implements [host.Generation].
func (g *Generation) ParallelGroup(call llm.Block) string {
	switch t := ToolKind.Find(g.Registry, g.Tools.resolveName(call.Name)); {
	case t == nil || t.ExecutionMode == "sequential": // a tool that its source has yet to register may do anything
		return ""
	case t.ExecutionMode == "parallel":
		return "calls of " + t.Name
	case t.ReadOnly:
		return "reads"
	}
	return ""
}

// RunTool implements [host.Generation].
func (g *Generation) RunTool(ctx context.Context, scope plugin.Scope, block llm.Block) host.ToolResult {
	c := g.hostCall(ctx, scope, &api.Work{})
	g.awaitHandlers(ctx, beforeCall)
	c.Callers = g.Options.ChildLimits.callers
	call := newCall(block.Name, block.Text)
	call.ToolCallID = block.ID
	// A model that knows the name of a tool need not search for it.
	result := call.run(c,
		func() []*Tool { return g.Tools.withSubstitutes(g.Tools.withOnDemand(scope, []string{call.ToolName})) })
	result = maskResult(c, result)
	return host.ToolResult{
		Tool:      call.ToolName,
		Content:   result.Content,
		Details:   result.Details,
		IsError:   result.IsError,
		Terminate: result.Terminate,
		Notes:     api.Collect(result.Notes, api.NoteEntry),
	}
}

// CallTool is one plugin's call to a tool, as child work of the caller's.
func CallTool(c *api.Call, name string, args any) (result plugin.Result, err error) {
	child, err := NestedCall(c)
	if err != nil {
		return result, err
	}
	text, exact, err := argumentsText(args)
	if err != nil {
		return result, err
	}
	call := newCall(name, text)
	call.exact = exact
	tools := Of(c).Tools.Allowed
	if c.Tool != nil && c.Tool.Name == name && c.Tool.Owner == c.Plugin {
		if replaced := ToolKind.Replaced(Of(c).Registry, c.Plugin, name); replaced != nil {
			call.wrapper, tools = c.Tool, func() []*Tool { return []*Tool{replaced} }
		}
	}
	err = c.Scope.Child(child.Ctx, name, text, func(ctx context.Context, scope plugin.Scope) error {
		child.Ctx, child.Scope = ctx, scope
		result = call.run(child, tools)
		return nil
	})
	if c.Tool != nil {
		c.Tool.AddNotes(result.Notes)
		result.Notes = nil
	}
	return result, err
}

// argumentsText is not exact for a table, which does not tell an empty list from an empty object.
func argumentsText(args any) (text string, exact bool, err error) {
	if text, ok := args.(string); ok && text != "" {
		return text, true, nil
	}
	members, ok := api.AsMap(args)
	if !ok && args != nil {
		return "", false, fmt.Errorf("args: want a table or JSON text, got %s", api.Kind(args))
	}
	written, err := api.ToJSON(members)
	return string(written), false, err
}

// run takes a call from its arguments to the result that its caller gets. It
// asks for the caller's tools only once their sources have registered them.
func (call *pendingCall) run(from *api.Call, tools func() []*Tool) plugin.Result {
	g := Of(from)
	if err := g.Tools.awaitTool(from, toolcall.BareName(call.calledAs)); err != nil {
		return errorResult(err)
	}
	call.ToolName = g.Tools.resolveName(call.calledAs)
	offered := tools()
	call.tool = findTool(offered, call.ToolName)
	if call.tool == nil {
		return errorResult(api.Unknown("tool", call.ToolName, ToolNames(offered)))
	}
	call.ReadOnly = call.tool.ReadOnly
	c := g.NewCall(from.Ctx, from.Scope, &api.Work{Tool: &api.ToolRun{ID: call.ToolCallID}, Event: from.Event})
	c.Budget, c.Callers = from.Budget, from.Callers
	c.Ctx = policy.WithSubject(c.Ctx, func() policy.Subject { return call.subject(c) })
	for i, stage := range []func(*api.Call) error{call.read, call.validate, call.runHandlers, call.checkPermission,
		call.checkEquivalents} {
		if i == 1 && call.wrapper != nil && reflect.DeepEqual(call.Input, call.wrapper.Input) {
			break // the wrapper's own call has passed these, and the user is not to be asked twice
		}
		if err := stage(c); err != nil {
			refusal := errorResult(err)
			refusal.Notes = c.Tool.Notes()
			return refusal
		}
		if err := c.Ctx.Err(); err != nil {
			return errorResult(err)
		}
	}
	result := call.inspectEquivalents(c, call.inspectResult(c, call.execute(c)))
	if len(call.unused) > 0 {
		note := fmt.Sprintf("[%s ran, but %s.]", call.ToolName, call.tool.describeUnknown(call.unused))
		result.Content = append(result.Content, llm.Block{Type: llm.Text, Text: api.ValidText(note)})
	}
	return result
}

func (call *pendingCall) execute(c *api.Call) (result plugin.Result) {
	c.Tool.Name, c.Tool.Owner, c.Tool.Input = call.ToolName, call.tool.Owner, call.Input
	if call.exact {
		c.RawArgs = strings.TrimSpace(call.text)
	}
	if err := call.tool.Execute.Call(c, &result, call.Input); api.IsFailure(err) {
		result = errorResult(err)
	} else if err != nil {
		RecordError(c, call.tool.Owner, err)
		result = errorResult(cmp.Or(c.Ctx.Err(), err)) // an abort comes back from Lua as an error like any other
	}
	result.Notes = slices.Concat(c.Tool.Notes(), api.WithDefaultType(call.tool.Owner, result.Notes...))
	return result
}

func errorResult(err error) plugin.Result {
	text := err.Error()
	if errors.Is(err, context.Canceled) {
		text = "The call was aborted."
	}
	return plugin.Result{Content: []llm.Block{{Type: llm.Text, Text: api.LimitText(text)}}, IsError: true}
}

func (call *pendingCall) validate(c *api.Call) error {
	return call.runPolicies(c, "validate", func(policy *Policy) api.Func { return policy.Validate })
}

// runPolicies runs one stage of every policy on the call.
func (call *pendingCall) runPolicies(c *api.Call, stage string, pick func(*Policy) api.Func) error {
	for _, policy := range PolicyKind.All(Of(c).Registry) {
		if f := pick(policy); f.Given() {
			verdict, err := runHandler[plugin.Verdict](c, stage, f, &call.ToolCallEvent)
			if err := call.applyVerdict(c, f.Plugin, verdict, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// applyVerdict turns a verdict, or the failure to give one, into a refusal.
func (call *pendingCall) applyVerdict(c *api.Call, from *api.Plugin, verdict plugin.Verdict, err error) error {
	switch {
	case err != nil:
		Report(c, from, err)
		return fmt.Errorf("%s was not run, because a check on it failed: %w", call.ToolName, err)
	case verdict.Block:
		return fmt.Errorf("%s was blocked by plugin %s: %s",
			call.ToolName, from.Name, cmp.Or(verdict.Reason, "no reason was given"))
	case verdict.Ask:
		call.questions = append(call.questions, cmp.Or(verdict.Reason, "plugin "+from.Name+" wants the user's consent"))
	}
	return nil
}

// runHandlers runs the tool_call handlers. What they change is checked again.
func (call *pendingCall) runHandlers(c *api.Call) error {
	changed := false
	for _, handler := range Of(c).startHandlers(string(plugin.ToolCall)) {
		answer, err := runHandler[plugin.ToolCallAnswer](c, string(plugin.ToolCall), handler, &call.ToolCallEvent)
		c.Tool.AddNotes(api.WithDefaultType(handler.Plugin, answer.Notes...))
		if answer.Input != nil && !answer.Block {
			changed = true
			call.exact = false
			if err = call.accept(answer.Input); err != nil {
				err = api.Blame(handler.Plugin, fmt.Errorf("it gave wrong arguments: %w", err))
			}
		}
		if err := call.applyVerdict(c, handler.Plugin, answer.Verdict, err); err != nil {
			return err
		}
	}
	if changed {
		return call.validate(c)
	}
	return nil
}

// checkPermission runs the policies on the final call, and asks the user if one of them says to.
func (call *pendingCall) checkPermission(c *api.Call) error {
	err := call.runPolicies(c, "permission", func(policy *Policy) api.Func { return policy.Permission })
	if err != nil || len(call.questions) == 0 {
		return err
	}
	why := strings.Join(slices.Compact(slices.Sorted(slices.Values(call.questions))), "; ")
	input, _ := api.ToJSON(call.Input) // it has passed the schema
	dialog := session.Dialog{
		Kind: "confirm", Title: "Allow " + call.ToolName + "?", Message: why + "\n" + string(input),
	}
	if subject := call.subject(c); subject.Preview != nil && subject.Preview.Type == ui.Diff {
		dialog.Message = why
		dialog.Data, _ = json.Marshal(ui.DialogData{Wants: subject.Wants, Body: subject.Preview}) // plain data
	}
	answer, asked := c.Scope.Ask(c.Ctx, dialog)
	switch {
	case c.Ctx.Err() != nil:
		return c.Ctx.Err()
	case !asked:
		err := fmt.Errorf("%s was not run: it needs the user's consent, and nobody is there to give it (%s)",
			call.ToolName, why)
		c.Notify(ui.Notice{Text: err.Error(), Level: "warning"})
		return err
	case answer.Cancelled || answer.Value != "yes":
		return fmt.Errorf("%s was not run: the user refused it (%s)", call.ToolName, why)
	}
	return nil
}

// inspectResult passes a result through the policies and the tool_result handlers. A
// result that a policy could not inspect is withheld.
func (call *pendingCall) inspectResult(c *api.Call, result plugin.Result) plugin.Result {
	if users, _ := splitHandlers(Of(c).Registry, plugin.ToolResult); len(users) > 0 && result.IsError &&
		c.Ctx.Err() != nil {
		result = errorResult(c.Ctx.Err()) // after an abort, a handler that would redact the output so far cannot run
	}
	event := call.resultEvent(&result)
	for _, policy := range PolicyKind.All(Of(c).Registry) {
		if inspect := policy.Inspect; inspect.Given() {
			answer, err := runHandler[plugin.ToolResultAnswer](c, "inspect", inspect, &event)
			if err != nil {
				Report(c, inspect.Plugin, err)
				return errorResult(
					fmt.Errorf("%s has run, but its result is withheld, because a check on it failed: %w",
						call.ToolName, err),
				)
			}
			applyAnswer(&result, inspect.Plugin, answer)
			event = call.resultEvent(&result)
		}
	}
	if call.wrapper == nil { // the handlers get the wrapper's result
		for from, answer := range Answers(c, plugin.ToolResult, &event) {
			applyAnswer(&result, from, answer)
			event = call.resultEvent(&result)
		}
	}
	result.Content = api.SanitizeContent(result.Content)
	if len(result.Details) > limits.PluginDetailsBytes {
		result.Details = nil
	}
	return result
}

func (call *pendingCall) resultEvent(result *plugin.Result) plugin.ToolResultEvent {
	return plugin.ToolResultEvent{
		ToolCallEvent: call.ToolCallEvent,
		Content:       result.Content,
		Details:       result.Details,
		IsError:       result.IsError,
	}
}

// applyAnswer replaces the fields of a result that an answer sets.
func applyAnswer(result *plugin.Result, from *api.Plugin, answer plugin.ToolResultAnswer) {
	if answer.Content != nil {
		result.Content = answer.Content
	}
	if answer.Details != nil {
		result.Details = answer.Details
	}
	if answer.IsError != nil {
		result.IsError = *answer.IsError
	}
	if answer.Terminate != nil {
		result.Terminate = *answer.Terminate
	}
	result.Notes = append(result.Notes, api.WithDefaultType(from, answer.Notes...)...)
}

// LookUp implements [host.Generation].
func (g *Generation) LookUp(ctx context.Context, scope plugin.Scope, call session.Work) (session.Evidence, string) {
	c := g.hostCall(ctx, scope, &api.Work{})
	call.Name, call.Args = g.Tools.ReadCall(call.Name, call.Args)
	t := ToolKind.Find(g.Registry, call.Name)
	if t == nil || !t.Reconcile.Given() {
		return "", ""
	}
	var finding plugin.Finding
	if err := t.Reconcile.Call(c, &finding, &call); err != nil {
		Report(c, t.Owner, err)
		return "", ""
	}
	if finding.Evidence != session.Applied && finding.Evidence != session.NotApplied {
		return "", ""
	}
	return finding.Evidence, api.LimitText(Secrets(c).Mask(finding.Receipt))
}
