package extension

import (
	"context"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// deliver hands an event of a run to the handlers of its plugin event, if it has one.
func (g *Generation) deliver(ctx context.Context, e transcript.Event) {
	switch e.Type {
	case transcript.RunStart:
		g.runtime.watcher.toldSettled.Store(false)
		notify(ctx, g, plugin.AgentStart, plugin.None{})
	case transcript.RunEnd:
		notify(ctx, g, plugin.AgentEnd, plugin.OutcomeEvent{Outcome: e.Outcome})
	case transcript.Settled: // an aborted run ends without settling
		if !g.runtime.watcher.toldSettled.Swap(false) {
			notify(ctx, g, plugin.AgentSettled, plugin.OutcomeEvent{Outcome: e.Outcome})
		}
	case transcript.RoundStart:
		notify(ctx, g, plugin.TurnStart, turnEvent(e.Round))
	case transcript.RoundEnd:
		notify(ctx, g, plugin.TurnEnd, turnEvent(e.Round))
	case transcript.ReplyStart:
		notify(ctx, g, plugin.MessageStart, plugin.RoleEvent{Role: llm.Assistant})
	case transcript.ReplyDelta:
		notify(ctx, g, plugin.MessageUpdate, plugin.DeltaEvent{Delta: *e.Delta})
	case transcript.ReplyEnd:
		notify(ctx, g, plugin.MessageEnd, plugin.EntryEvent{Entry: e.Entry})
	case transcript.EntryAdded:
		g.deliverEntry(ctx, e.Entry)
	case transcript.CallStart, transcript.CallProgress, transcript.CallEnd:
		g.deliverCall(ctx, e)
	case transcript.CompactionEnd:
		if e.Entry == nil && e.Outcome.Result != session.Done {
			notify(ctx, g, plugin.SessionCompactFailed,
				plugin.CompactFailedEvent{Error: e.Outcome.Error, Aborted: e.Outcome.Result == session.Aborted})
		}
	case transcript.Named:
		notify(ctx, g, plugin.SessionInfoChanged, plugin.NameEvent{Name: e.Name})
	case transcript.Moved:
		notify(ctx, g, plugin.SessionTree, plugin.MoveEvent{Leaf: e.Leaf})
	case transcript.ModelSet:
		if e.Settings.Model != e.Previous.Model {
			notify(ctx, g, plugin.ModelSelect, choiceEvent(e.Settings, e.Previous.Model))
		}
	case transcript.ThinkingSet:
		if e.Settings.Thinking != e.Previous.Thinking {
			notify(ctx, g, plugin.ThinkingLevelSelect, choiceEvent(e.Settings, string(e.Previous.Thinking)))
		}
	}
}

func turnEvent(round transcript.Round) plugin.TurnEvent {
	event := plugin.TurnEvent{Round: round.Number}
	if round.Reply != nil {
		event.Message = round.Reply.Message
	}
	for _, result := range round.Results {
		event.ToolResults = append(event.ToolResults, result.Message)
	}
	return event
}

func choiceEvent(now session.Settings, previous string) plugin.ChoiceEvent {
	return plugin.ChoiceEvent{Model: now.Model, Thinking: now.Thinking, Previous: previous}
}

func (g *Generation) deliverEntry(ctx context.Context, entry *session.Entry) {
	switch {
	case entry.Kind == session.CompactionEntry:
		notify(ctx, g, plugin.SessionCompact, plugin.EntryEvent{Entry: entry})
	case entry.Message != nil && (entry.Kind == session.MessageEntry || entry.Kind == session.NoteEntry):
		notify(ctx, g, plugin.MessageStart, plugin.RoleEvent{Role: entry.Message.Role})
		notify(ctx, g, plugin.MessageEnd, plugin.EntryEvent{Entry: entry})
	}
}

func (g *Generation) deliverCall(ctx context.Context, e transcript.Event) {
	switch {
	case e.Type == transcript.CallStart && hasHandlers(g, plugin.ToolExecutionStart):
		notify(ctx, g, plugin.ToolExecutionStart, plugin.ToolCallEvent{
			ToolName: g.Tools.resolveName(e.Work.Name), ToolCallID: e.Work.CallID, Input: g.inputOf(e.Work),
		})
	case e.Type == transcript.CallProgress:
		notify(ctx, g, plugin.ToolExecutionUpdate, plugin.ProgressEvent{
			ToolName:   g.Tools.resolveName(e.Work.Name),
			ToolCallID: e.Work.CallID,
			Text:       e.Progress.Text,
			Details:    e.Progress.Details,
		})
	case e.Type == transcript.CallEnd && hasHandlers(g, plugin.ToolExecutionEnd):
		result := e.Entry.Message
		notify(ctx, g, plugin.ToolExecutionEnd, plugin.ToolResultEvent{
			ToolCallEvent: plugin.ToolCallEvent{
				ToolName:   result.ToolName,
				ToolCallID: result.CallID,
				Input:      g.inputOf(e.Work),
			},
			Content: result.Content,
			Details: result.Details,
			IsError: result.IsError,
		})
	}
}

// inputOf returns a call's arguments, or nil if it was never opened.
func (g *Generation) inputOf(call session.Work) map[string]any {
	if call.ID == 0 {
		return nil
	}
	_, arguments := g.Tools.ReadCall(call.Name, call.Args)
	input, _ := api.ParseObject(arguments) // the result says if they are malformed
	return input
}
