package extension

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Plan implements [host.Generation].
func (g *Generation) Plan(ctx context.Context, scope plugin.Scope, round host.Round) (host.Plan, error) {
	request := &requestMessages{messages: sync.OnceValue(round.Messages)}
	c := g.hostCall(ctx, scope, &api.Work{Messages: func() []*llm.Message { return request.messages() }})
	g.awaitHandlers(ctx, beforeRequest)
	plan := g.prepareRound(c, round)
	plan.Settles = g.settles(scope)
	if plan.Stop || plan.Compact {
		return plan, ctx.Err()
	}
	g.Tools.refreshForRequest(c)
	tools := g.Tools.substituted(g.Tools.Active(scope), cmp.Or(plan.Model, scope.Model().ID))
	plan.System = g.Prompt.Build(c, tools, round.Prompt)
	plan.Tools = api.Collect(tools, func(t *Tool) llm.Tool { return g.Tools.definition(t, scope.Model()) })
	if hasHandlers(g, plugin.BeforeAgentStart) {
		g.beforeAgentStart(c, round.Prompt, &plan)
	}
	request.patch(c, plugin.Context)
	request.patch(c, plugin.ConvertToLLM)
	plan.Patch = request.splices
	g.hookRequest(c, &plan)
	return plan, ctx.Err()
}

// prepareRound asks whether to stop, to compact, or to use another model.
func (g *Generation) prepareRound(c *api.Call, round host.Round) (plan host.Plan) {
	event := plugin.RoundEvent{
		Round:         round.Number,
		ContextTokens: round.ContextTokens,
		ContextWindow: c.Scope.Model().ContextWindow,
		MayCompact:    round.MayCompact,
	}
	if round.Number > 0 && round.Prompt == nil && !round.Continued {
		for _, answer := range Answers(c, plugin.ShouldStopAfterTurn, &event) {
			if answer.Stop {
				return host.Plan{Stop: true}
			}
		}
	}
	for from, answer := range Answers(c, plugin.PrepareNextTurn, &event) {
		err := api.CheckThinking(answer.Thinking)
		if err == nil && answer.Model != "" {
			_, err = g.Models().Resolve(answer.Model)
		}
		if err != nil {
			Report(c, from, err)
			continue
		}
		plan.Compact = plan.Compact || answer.Compact && round.MayCompact
		plan.Model = api.ValidText(cmp.Or(answer.Model, plan.Model))
		plan.Thinking = cmp.Or(answer.Thinking, plan.Thinking)
	}
	return plan
}

// beforeAgentStart lets handlers add to a new prompt. The system prompt that
// they leave holds until the next one, across a restart too.
func (g *Generation) beforeAgentStart(c *api.Call, prompt *session.Entry, plan *host.Plan) {
	if prompt == nil {
		plan.System = cmp.Or(c.Scope.SystemPrompt(), plan.System)
		return
	}
	event := plugin.PromptEvent{Prompt: prompt.Message.Text(), SystemPrompt: plan.System}
	for from, answer := range Answers(c, plugin.BeforeAgentStart, &event) {
		event.SystemPrompt = cmp.Or(answer.SystemPrompt, event.SystemPrompt)
		if answer.Message != nil {
			plan.Notes = append(plan.Notes, api.NoteEntry(api.WithDefaultType(from, *answer.Message)[0]))
		}
	}
	plan.System = api.ValidText(event.SystemPrompt)
}

// requestMessages is a request's messages as handlers patch them. They are built only if
// there is a handler.
type requestMessages struct {
	messages func() []*llm.Message
	splices  []session.Splice
}

func (d *requestMessages) patch(c *api.Call, event plugin.Event[plugin.ContextEvent, plugin.ContextAnswer]) {
	if !hasHandlers(Of(c), event) {
		return
	}
	outline := func() plugin.ContextEvent {
		if event == plugin.ConvertToLLM {
			return plugin.ContextEvent{Count: len(d.messages()), Notes: origins(d.messages(), c.Scope.Context())}
		}
		return plugin.ContextEvent{Count: len(d.messages())}
	}
	payload := outline()
	for from, answer := range Answers(c, event, &payload) {
		if len(answer.Patch) == 0 {
			continue
		}
		if err := d.apply(answer.Patch); err != nil {
			Report(c, from, fmt.Errorf("its answer to %s was not used: %w", event, err))
		}
		payload = outline()
	}
}

// apply makes all of a patch's changes, or none.
func (d *requestMessages) apply(patch []plugin.Change) error {
	messages, splices := slices.Clone(d.messages()), d.splices
	for _, change := range patch {
		at := change.At - 1
		if at < 0 || change.Delete < 0 || at+change.Delete > len(messages) {
			return fmt.Errorf("a change at %d that deletes %d does not fit %d messages",
				change.At, change.Delete, len(messages))
		}
		if err := api.PrepareMessages(change.Insert); err != nil {
			return err
		}
		messages = slices.Replace(messages, at, at+change.Delete, change.Insert...)
		splices = append(splices, session.Splice{At: at, Delete: change.Delete, Insert: change.Insert})
	}
	if err := api.CheckToolPairs(messages); err != nil {
		return err
	}
	d.messages = func() []*llm.Message { return messages }
	d.splices = splices
	return nil
}

func origins(messages []*llm.Message, entries []*session.Entry) []plugin.Origin {
	sources := map[*llm.Message]*session.Entry{}
	for _, entry := range entries {
		if entry.Kind != session.MessageEntry && entry.Kind != session.EditEntry {
			sources[entry.Message] = entry
		}
	}
	notes := []plugin.Origin{}
	for i, m := range messages {
		if entry := sources[m]; entry != nil {
			notes = append(notes,
				plugin.Origin{At: i + 1, ID: entry.ID, Kind: entry.Kind, Type: entry.Type, Data: entry.Data})
		}
	}
	return notes
}
