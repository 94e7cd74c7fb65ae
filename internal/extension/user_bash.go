package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// RunShell implements [host.Generation].
func (g *Generation) RunShell(
	ctx context.Context, scope plugin.Scope, command session.ShellCommand,
) (session.ShellResult, session.Entry) {
	event := plugin.UserBashEvent{
		Command:            api.ValidText(command.Command),
		ExcludeFromContext: command.ExcludeFromContext,
	}
	ctx, own := ui.TakeShell(ctx)
	result := runUserBash(g.hostCall(ctx, scope, &api.Work{}), &event, own)
	entry := session.Entry{Kind: session.CustomEntry, Type: session.ShellType}
	entry.Data, _ = json.Marshal(struct { // strings, and details that are JSON already
		Command string `json:"command"`
		session.ShellResult
	}{event.Command, result})
	if !event.ExcludeFromContext {
		text := fmt.Sprintf("The user ran a command.\n$ %s\n%s", event.Command, result.Output)
		entry.Kind, entry.Message = session.NoteEntry, llm.TextMessage(llm.User, api.ValidText(text))
	}
	return result, entry
}

func runUserBash(c *api.Call, event *plugin.UserBashEvent, own ui.Shell) session.ShellResult {
	typed := event.Command
	for _, answer := range Answers(c, plugin.UserBash, event) {
		if answer.Output != nil {
			return session.ShellResult{Output: api.LimitText(Secrets(c).Mask(*answer.Output)), IsError: answer.IsError}
		}
		event.Command = cmp.Or(answer.Command, event.Command)
	}
	if own != nil && event.Command == typed { // what a plugin has rewritten is no longer the user's
		result := own()
		result.Output = api.LimitText(Secrets(c).Mask(api.ValidText(result.Output)))
		return result
	}
	result, needs, reasons := runInSandbox(c, event.Command)
	if !result.IsError || len(needs) == 0 || !c.Scope.CanAsk() {
		return result
	}
	asking := policy.WithSubject(c.Ctx, func() policy.Subject { return policy.Subject{Who: usersCommand} })
	why := "The sandbox stopped it: " + strings.Join(reasons, "; ") + "\nTo run again, from its start: " + event.Command
	if c.Workspace.Policy.Request(asking, c.Scope, why, needs...) == nil {
		result, _, _ = runInSandbox(c, event.Command)
	}
	return result
}

// usersCommand is who asks, in a question about a command of the user's own.
const usersCommand = "Your command"

// runInSandbox runs a user's command with the bash tool. It returns the paths that the sandbox
// refused, as rules, with the reasons. Hosts and ports have been asked for while it ran.
func runInSandbox(c *api.Call, command string) (ran session.ShellResult, needs []policy.Rule, reasons []string) {
	args, _ := api.ToJSON(map[string]any{"command": command}) // a string always encodes
	call := newCall("bash", string(args))
	call.who = usersCommand
	result := maskResult(c, call.run(c, func() []*Tool { return ToolKind.All(Of(c).Registry) }))
	output := (&llm.Message{Content: result.Content}).Text()
	var details struct {
		Denials []struct{ Reason, Rule string }
	}
	_ = json.Unmarshal(result.Details, &details) // a refused call has none
	for _, denial := range details.Denials {
		rule, err := c.Workspace.Policy.Parse(denial.Rule)
		if err != nil {
			continue
		}
		// The tool's advice is for a model.
		if before, rest, ok := strings.Cut(output, "[Sandbox: "+denial.Reason+". "); ok {
			advice, _, _ := strings.Cut(rest, "\n")
			after := rest[len(advice):]
			output = fmt.Sprintf("%s[Sandbox: %s. It needs the rule %s]%s", before, denial.Reason, rule, after)
		}
		kind, path := rule.Split()
		access := policy.Access(kind)
		onPath := access == policy.Read || access == policy.Write
		if onPath && c.Workspace.Policy.Check(access, path).Verdict == policy.Ask { // a credential store is not offered
			needs, reasons = append(needs, rule), append(reasons, denial.Reason)
		}
	}
	return session.ShellResult{Output: output, IsError: result.IsError, Details: result.Details}, needs, reasons
}
