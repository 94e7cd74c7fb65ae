package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// dialog puts a question with choices to the editor as a request for
// permission. Any other is cancelled.
func (r *relay) dialog(d session.Dialog) {
	withdraw, asked := r.asking[d.ID]
	if asked && d.Closed {
		withdraw()
		delete(r.asking, d.ID)
	}
	if asked || d.Closed {
		return
	}
	request := sdk.RequestPermissionRequest{SessionId: r.thread.id, Options: choices(&d)}
	if len(request.Options) == 0 {
		r.sendNote(fmt.Sprintf("smith: skipped the question %q, which needs the terminal UI.", d.Title))
		_ = r.Reply(r.ctx, session.Answer{Dialog: d.ID, Cancelled: true}) // it may have ended by itself
		return
	}
	// A question that belongs to no tool call is shown as a call of its own.
	id := sdk.ToolCallId(fmt.Sprintf("question-%s-%d", r.First.Cursor.Hash, d.ID))
	title := d.Title
	own := r.calls[d.CallID] == nil
	if own {
		r.send(sdk.StartToolCall(id, title))
	} else {
		id, title = sdk.ToolCallId(d.CallID), r.calls[d.CallID].title
	}
	var data ui.DialogData
	_ = json.Unmarshal(d.Data, &data) // all of it is optional
	text := data.Headline(&d) + "\n" + d.Message
	if data.Wants != "" && data.Body != nil {
		text += "\n" + plain.Fenced(data.Body.Source(), cmp.Or(data.Body.Language, "diff"))
	}
	request.ToolCall = sdk.ToolCallUpdate{
		ToolCallId: id,
		Title:      sdk.PatchSet(title),
		Content:    sdk.PatchSet(toolText(text)),
	}
	ctx, withdraw := context.WithCancel(r.ctx)
	r.asking[d.ID] = withdraw
	r.running.Go(func() {
		answer := session.Answer{Dialog: d.ID, Cancelled: true}
		response, err := r.thread.editor.RequestPermission(ctx, request)
		if chosen := response.Outcome.Selected; err == nil && chosen != nil {
			answer.Value = string(chosen.OptionId)
			answer.Cancelled = !slices.ContainsFunc(request.Options,
				func(o sdk.PermissionOption) bool { return o.OptionId == chosen.OptionId })
		}
		if own {
			r.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
		}
		_ = r.Reply(r.ctx, answer) // it may have been withdrawn
	})
}

func choices(d *session.Dialog) (options []sdk.PermissionOption) {
	if d.Kind == "confirm" {
		return []sdk.PermissionOption{
			{
				OptionId: "yes",
				Name:     "Yes",
				Kind:     sdk.PermissionOptionKindAllowOnce,
			},
			{OptionId: "no", Name: "No", Kind: sdk.PermissionOptionKindRejectOnce},
		}
	}
	for _, option := range d.Options {
		kind := sdk.PermissionOptionKindAllowOnce
		switch {
		case option == ui.RefuseWithReason: // an editor cannot be asked for text
			continue
		case option == policy.AllowSession, option == policy.AllowProject, option == policy.AllowEverywhere,
			option == policy.AllowFolder:
			kind = sdk.PermissionOptionKindAllowAlways
		case option == policy.Refuse, strings.EqualFold(option, "no"):
			kind = sdk.PermissionOptionKindRejectOnce
		}
		options = append(options,
			sdk.PermissionOption{OptionId: sdk.PermissionOptionId(option), Name: option, Kind: kind})
	}
	return options
}
