package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"smith.example/smith/internal/extension/api"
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
	result := runUserBash(g.hostCall(ctx, scope, &api.Work{}), &event)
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

func runUserBash(c *api.Call, event *plugin.UserBashEvent) session.ShellResult {
	for _, answer := range Answers(c, plugin.UserBash, event) {
		if answer.Output != nil {
			return session.ShellResult{Output: api.LimitText(Secrets(c).Mask(*answer.Output)), IsError: answer.IsError}
		}
		event.Command = cmp.Or(answer.Command, event.Command)
	}
	args, _ := api.ToJSON(map[string]any{"command": event.Command}) // a string always encodes
	result := newCall("bash", string(args)).run(c, func() []*Tool { return ToolKind.All(Of(c).Registry) })
	result = maskResult(c, result)
	return session.ShellResult{
		Output:  (&llm.Message{Content: result.Content}).Text(),
		IsError: result.IsError,
		Details: result.Details,
	}
}
