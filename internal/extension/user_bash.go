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

// BashOutput is the result of a command that the user typed.
type BashOutput struct {
	Output  string          `json:"output"`
	IsError bool            `json:"is_error"`
	Details json.RawMessage `json:"details,omitempty"`
}

// userBashType is the type of the entry that a user's own command leaves.
const userBashType = "user_bash"

// UserBash runs a command that the user typed, and adds it to history.
func UserBash(c *api.Call, event plugin.UserBashEvent) (BashOutput, error) {
	out := runUserBash(c, &event)
	data, err := api.ToJSON(map[string]any{"command": event.Command, "output": out.Output, "is_error": out.IsError, "details": out.Details})
	if err != nil {
		return out, err
	}
	entry := session.Entry{Kind: session.CustomEntry, Type: userBashType, Data: data}
	if !event.ExcludeFromContext {
		entry.Kind = session.NoteEntry
		entry.Message = llm.TextMessage(llm.User, api.ValidText(fmt.Sprintf("The user ran a command.\n$ %s\n%s", event.Command, out.Output)))
	}
	// An aborted command has run all the same, so history must have it.
	_, err = session.Act(context.WithoutCancel(c.Ctx), c.Scope.Session(), session.Action{Kind: session.Append, Entries: []session.Entry{entry}})
	return out, err
}

func runUserBash(c *api.Call, event *plugin.UserBashEvent) BashOutput {
	for _, answer := range Answers(c, plugin.UserBash, event) {
		if answer.Output != nil {
			return BashOutput{Output: api.LimitText(*answer.Output), IsError: answer.IsError}
		}
		event.Command = cmp.Or(answer.Command, event.Command)
	}
	args, _ := api.ToJSON(map[string]any{"command": event.Command}) // a string always encodes
	result := newCall("bash", string(args)).run(c, func() []*Tool { return ToolKind.All(Of(c).Registry) })
	return BashOutput{(&llm.Message{Content: result.Content}).Text(), result.IsError, result.Details}
}
