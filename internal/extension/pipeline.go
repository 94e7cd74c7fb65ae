package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/host"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// pendingCall is a tool call on its way through the pipeline.
type pendingCall struct {
	plugin.ToolCallEvent
	tool  *tool
	owner *api.Plugin
	// verbatim is the arguments as they came, until a plugin changes them.
	verbatim string
	// questions are the reasons to ask the user before it runs.
	questions []string

	mu sync.Mutex
	// notes are those of the calls that the tool has made.
	notes []plugin.Note
}

// Claim implements [host.Generation].
func (g *generation) Claim(call llm.Block) host.Claim {
	t, _ := lookup[tool](g, toolKind, call.Name)
	if t == nil {
		return host.Claim{}
	}
	claim := host.Claim{Exclusive: t.ExecutionMode == "sequential"}
	if t.Claims == "" {
		return claim
	}
	input, _ := parseArguments(call.Text) // the pipeline will refuse them
	if name, ok := input[t.Claims].(string); ok {
		claim.Resource, _ = g.surroundings.Workspace.Policy.Resolve(name) // the tool will refuse it
	}
	return claim
}

// RunTool implements [host.Generation].
func (g *generation) RunTool(ctx context.Context, scope plugin.Scope, call llm.Block) host.ToolResult {
	g.ready(ctx)
	c := g.enter(ctx, scope, &work{})
	c.Verbatim, c.Callers = call.Text, g.runtime.options.Heritage.callers
	// A model that knows the name of a tool need not search for it.
	result := g.pipeline(c, func() []api.Registered { return g.withOnDemand(scope, []string{call.Name}) }, call)
	out := host.ToolResult{Content: result.Content, Details: result.Details, IsError: result.IsError, Terminate: result.Terminate}
	for _, note := range result.Notes {
		out.Notes = append(out.Notes, noteEntry(note))
	}
	return out
}

// callTool is one plugin's call to a tool, as child work of the caller's.
func callTool(c *api.Call, name string, args any) (result plugin.Result, err error) {
	child, err := descend(c)
	if err != nil {
		return result, err
	}
	child.Verbatim, _ = args.(string)
	text := []byte(child.Verbatim)
	if members, ok := api.AsMap(args); ok || args == nil {
		text, err = api.ToJSON(members)
	} else if child.Verbatim == "" {
		err = fmt.Errorf("args: want a table or JSON text, got %s", api.Kind(args))
	}
	if err != nil {
		return result, err
	}
	err = c.Scope.Child(child.Ctx, name, string(text), func(ctx context.Context, scope plugin.Scope) error {
		child.Ctx, child.Scope = ctx, scope
		result = of(c).pipeline(child, of(c).allowedTools, llm.Block{Name: name, Text: string(text)})
		return nil
	})
	if outer := workOf(c.Ctx).call; outer != nil {
		outer.mu.Lock()
		defer outer.mu.Unlock()
		outer.notes, result.Notes = append(outer.notes, result.Notes...), nil
	}
	return result, err
}

// pipeline takes a call from its arguments to the result that its caller gets.
func (g *generation) pipeline(from *api.Call, tools func() []api.Registered, block llm.Block) plugin.Result {
	if err := g.awaitTool(from, block.Name); err != nil {
		return errorResult(err)
	}
	offered := tools()
	at := slices.IndexFunc(offered, func(item api.Registered) bool { return item.Name == block.Name })
	if at < 0 {
		return errorResult(unknown("tool", block.Name, namesOf(offered)))
	}
	call := &pendingCall{tool: offered[at].Value.(*tool), owner: offered[at].Plugin, verbatim: block.Text}
	call.ToolCallEvent = plugin.ToolCallEvent{ToolName: block.Name, ToolCallID: block.ID, ReadOnly: call.tool.ReadOnly}
	c := g.enter(from.Ctx, from.Scope, &work{call: call, event: workOf(from.Ctx).event})
	c.Budget, c.Callers = from.Budget, from.Callers
	for _, stage := range []func(*api.Call) error{call.read, call.validate, call.consultHandlers, call.permit} {
		if err := cmp.Or(stage(c), c.Ctx.Err()); err != nil {
			return errorResult(err)
		}
	}
	var result plugin.Result
	if from.Verbatim != "" { // the text of a table does not tell an empty list from an empty object
		c.Verbatim = strings.TrimSpace(call.verbatim)
	}
	if err := cmp.Or(call.tool.Execute.Call(c, &result, call.Input), restrainResult(call.owner, &result)); err != nil {
		if !expected(err) {
			g.noteError(c, call.owner, err)
			// An abort comes back from Lua as an error like any other.
			err = cmp.Or(c.Ctx.Err(), err)
		}
		result = errorResult(err)
	}
	call.mu.Lock()
	result.Notes = slices.Concat(call.notes, signed(call.owner, result.Notes...))
	call.mu.Unlock()
	return call.review(c, result)
}

func errorResult(err error) plugin.Result {
	text := err.Error()
	if errors.Is(err, context.Canceled) {
		text = "The call was aborted."
	}
	return plugin.Result{Content: []llm.Block{{Type: llm.Text, Text: boundedText(text)}}, IsError: true}
}

func parseArguments(text string) (map[string]any, error) {
	if strings.TrimSpace(text) == "" {
		return map[string]any{}, nil
	}
	tree, err := api.FromJSON([]byte(text))
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "jsontext: ")
		return nil, fmt.Errorf("not valid JSON (%s)", plain.Excerpt(cause, limits.PluginErrorChars))
	}
	input, ok := tree.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("want a JSON object, got %s", api.Kind(tree))
	}
	return input, nil
}

// read parses, prepares and checks the arguments.
func (call *pendingCall) read(c *api.Call) error {
	input, err := parseArguments(call.verbatim)
	if err == nil && call.tool.PrepareArguments.Given() {
		var prepared map[string]any
		if err = call.tool.PrepareArguments.Call(c, &prepared, input); prepared != nil {
			input, call.verbatim = prepared, ""
		}
	}
	if err == nil {
		err = call.accept(input)
	}
	if err != nil {
		return fmt.Errorf("%s was not run, because of its arguments: %w", call.ToolName, err)
	}
	return nil
}

func (call *pendingCall) accept(input map[string]any) error {
	checked, err := call.tool.schema.check(input)
	if err == nil {
		call.Input = checked.(map[string]any)
	}
	return err
}

func (call *pendingCall) validate(c *api.Call) error {
	return call.judge(c, "validate", func(policy *PolicySpec) api.Func { return policy.Validate })
}

// judge puts the call to one function of every policy.
func (call *pendingCall) judge(c *api.Call, stage string, pick func(*PolicySpec) api.Func) error {
	for _, item := range c.Host.Registered(policyKind) {
		if f := pick(item.Value.(*PolicySpec)); f.Given() {
			verdict, err := consult[plugin.Verdict](c, stage, f, &call.ToolCallEvent)
			if err := call.heed(c, item.Plugin, verdict, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// heed turns a verdict, or the failure to give one, into a refusal.
func (call *pendingCall) heed(c *api.Call, judge *api.Plugin, verdict *plugin.Verdict, err error) error {
	switch {
	case err != nil:
		of(c).report(c, judge, err)
		return fmt.Errorf("%s was not run, because a check on it failed: %w", call.ToolName, err)
	case verdict == nil:
	case verdict.Block:
		return fmt.Errorf("%s was blocked by plugin %s: %s", call.ToolName, judge.Name, cmp.Or(verdict.Reason, "no reason was given"))
	case verdict.Ask:
		call.questions = append(call.questions, cmp.Or(verdict.Reason, "plugin "+judge.Name+" wants the user's consent"))
	}
	return nil
}

// consultHandlers runs the tool_call handlers. What they change is checked again.
func (call *pendingCall) consultHandlers(c *api.Call) error {
	changed := false
	for _, handler := range c.Host.Registered(string(plugin.ToolCall)) {
		answer, err := consult[plugin.ToolCallAnswer](c, string(plugin.ToolCall), handler.Value.(api.Func), &call.ToolCallEvent)
		if answer == nil {
			answer = &plugin.ToolCallAnswer{}
		}
		if answer.Input != nil && !answer.Block {
			changed, call.verbatim = true, ""
			if err = call.accept(answer.Input); err != nil {
				err = blame(handler.Plugin, fmt.Errorf("it gave wrong arguments: %w", err))
			}
		}
		if err := call.heed(c, handler.Plugin, &answer.Verdict, err); err != nil {
			return err
		}
	}
	if changed {
		return call.validate(c)
	}
	return nil
}

// permit gives the policies the last word, and then the user if one of them asks.
func (call *pendingCall) permit(c *api.Call) error {
	if err := call.judge(c, "permission", func(policy *PolicySpec) api.Func { return policy.Permission }); err != nil || len(call.questions) == 0 {
		return err
	}
	why := strings.Join(slices.Compact(slices.Sorted(slices.Values(call.questions))), "; ")
	input, _ := api.ToJSON(call.Input) // it has passed the schema
	answer, asked := c.Scope.Ask(c.Ctx, session.Dialog{Kind: "confirm", Title: "Allow " + call.ToolName + "?", Message: why + "\n" + string(input)})
	switch {
	case c.Ctx.Err() != nil:
		return c.Ctx.Err()
	case !asked:
		err := fmt.Errorf("%s was not run: it needs the user's consent, and nobody is there to give it (%s)", call.ToolName, why)
		notify(c.Scope, "warning", err.Error())
		return err
	case answer.Cancelled || answer.Value != "yes":
		return fmt.Errorf("%s was not run: the user refused it (%s)", call.ToolName, why)
	}
	return nil
}

// review passes a result through the policies and the tool_result handlers. A
// result that a policy could not inspect is withheld.
func (call *pendingCall) review(c *api.Call, result plugin.Result) plugin.Result {
	event := plugin.ToolResultEvent{ToolCallEvent: call.ToolCallEvent}
	amend := func(from *api.Plugin, answer *plugin.ToolResultAnswer) {
		if answer != nil {
			if answer.Content != nil {
				result.Content = answer.Content
			}
			if answer.Details != nil {
				result.Details = answer.Details
			}
			result.Notes = append(result.Notes, signed(from, answer.Notes...)...)
			result.IsError = *cmp.Or(answer.IsError, &result.IsError)
			result.Terminate = *cmp.Or(answer.Terminate, &result.Terminate)
		}
		event.Content, event.Details, event.IsError = result.Content, result.Details, result.IsError
	}
	amend(nil, nil)
	for _, item := range c.Host.Registered(policyKind) {
		if inspect := item.Value.(*PolicySpec).Inspect; inspect.Given() {
			answer, err := consult[plugin.ToolResultAnswer](c, "inspect", inspect, &event)
			if err != nil {
				of(c).report(c, item.Plugin, err)
				return errorResult(fmt.Errorf("%s has run, but its result is withheld, because a check on it failed: %w", call.ToolName, err))
			}
			amend(item.Plugin, answer)
		}
	}
	for from, answer := range answers(c, plugin.ToolResult, &event) {
		amend(from, answer)
	}
	result.Content = sendable(result.Content)
	if len(result.Details) > limits.PluginDetailsBytes {
		result.Details = nil
	}
	return result
}

// LookUp implements [host.Generation].
func (g *generation) LookUp(ctx context.Context, scope plugin.Scope, call session.Work) (session.Evidence, string) {
	g.ready(ctx)
	t, owner := lookup[tool](g, toolKind, call.Name)
	if t == nil || !t.Reconcile.Given() {
		return "", ""
	}
	c := g.enter(ctx, scope, &work{})
	var finding plugin.Finding
	if err := t.Reconcile.Call(c, &finding, &call); err != nil {
		g.report(c, owner, err)
		return "", ""
	}
	if finding.Evidence != session.Applied && finding.Evidence != session.NotApplied {
		return "", ""
	}
	return finding.Evidence, boundedText(finding.Receipt)
}
