package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Summarize implements [host.Generation].
func (g *Generation) Summarize(ctx context.Context, scope plugin.Scope, req host.SummaryRequest) (host.Summary, error) {
	c := g.hostCall(ctx, scope, &api.Work{ToSummarize: append([]*session.Entry{}, req.Entries...)})
	if req.Reason != "branch" {
		return summarize(c, plugin.SessionBeforeCompact,
			&plugin.CompactEvent{Reason: req.Reason, Instructions: req.Instructions, ContextTokens: req.ContextTokens})
	}
	event := &plugin.TreeEvent{Summarize: true, Instructions: req.Instructions}
	if len(req.Entries) > 0 {
		event.From = req.Entries[len(req.Entries)-1].ID
	}
	return summarize(c, plugin.SessionBeforeTree, event)
}

// summarize takes the first answer. If a user's handler fails, the next one is tried. If a built-in one fails, so does
// the summary.
func summarize[P any](c *api.Call, event plugin.Event[P, plugin.SummaryAnswer], payload *P) (host.Summary, error) {
	users, builtIn := splitHandlers(Of(c).Registry, event)
	for _, handler := range slices.Concat(users, builtIn) {
		answer, err := runHandler[plugin.SummaryAnswer](c, string(event), handler, payload)
		if answer.FirstKept != 0 &&
			!slices.ContainsFunc(c.ToSummarize, func(e *session.Entry) bool { return e.ID == answer.FirstKept }) {
			err = api.Blame(handler.Plugin,
				fmt.Errorf("first_kept is %s, which is not in the context", answer.FirstKept))
		}
		failure, stated := errors.AsType[*api.Failure](err)
		switch {
		case c.Ctx.Err() != nil:
			return host.Summary{}, c.Ctx.Err()
		case err != nil && handler.Plugin.Tier != api.BuiltIn:
			Report(c, handler.Plugin, err)
		case stated:
			return host.Summary{}, failure
		case err != nil:
			return host.Summary{}, err
		case answer.Cancel:
			return host.Summary{}, cancelError(handler.Plugin, answer.CancelAnswer)
		case answer.Summary != "":
			return host.Summary{
				Text:      api.LimitText(answer.Summary),
				FirstKept: answer.FirstKept,
				Data:      answer.Data,
			}, nil
		}
	}
	return host.Summary{}, errors.New("no plugin gave a summary")
}

func cancelError(from *api.Plugin, answer plugin.CancelAnswer) error {
	reason := api.LimitText(cmp.Or(answer.Reason, "no reason was given"))
	if from.Tier == api.BuiltIn {
		return errors.New(reason)
	}
	return fmt.Errorf("plugin %s cancelled it: %s", from.Name, reason)
}

// Permit implements [host.Generation].
func (g *Generation) Permit(ctx context.Context, scope plugin.Scope, change host.TreeChange) error {
	c := g.hostCall(ctx, scope, &api.Work{})
	if change.Fork {
		return CheckVeto(c, plugin.SessionBeforeFork, &plugin.ForkEvent{Entry: change.To})
	}
	for from, answer := range Answers(c, plugin.SessionBeforeTree,
		&plugin.TreeEvent{From: change.From, To: change.To}) {
		if answer.Cancel {
			return cancelError(from, answer.CancelAnswer)
		}
	}
	return ctx.Err()
}

// CheckVeto returns the first refusal of a change, as a [context.Canceled].
func CheckVeto[P any](c *api.Call, event plugin.Event[P, plugin.CancelAnswer], payload *P) error {
	for from, answer := range Answers(c, event, payload) {
		if answer.Cancel {
			return session.Errorf(context.Canceled, "%w", cancelError(from, answer))
		}
	}
	return c.Ctx.Err()
}
