package extension

import (
	"context"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// deliver hands an event of a run to the handlers of its plugin event, if it has one.
func (g *generation) deliver(ctx context.Context, e transcript.Event) {
	switch e.Type {
	case transcript.RunStart:
		inform(ctx, g, plugin.AgentStart, plugin.None{})
	case transcript.RunEnd:
		inform(ctx, g, plugin.AgentEnd, plugin.OutcomeEvent{Outcome: e.Outcome})
	case transcript.RoundStart:
		inform(ctx, g, plugin.TurnStart, turnEvent(e.Round))
	case transcript.RoundEnd:
		inform(ctx, g, plugin.TurnEnd, turnEvent(e.Round))
	case transcript.ReplyStart:
		inform(ctx, g, plugin.MessageStart, plugin.RoleEvent{Role: llm.Assistant})
	case transcript.ReplyDelta:
		inform(ctx, g, plugin.MessageUpdate, plugin.DeltaEvent{Delta: *e.Delta})
	case transcript.ReplyEnd:
		inform(ctx, g, plugin.MessageEnd, plugin.EntryEvent{Entry: e.Entry})
	case transcript.EntryAdded:
		g.deliverEntry(ctx, e.Entry)
	case transcript.CallStart, transcript.CallProgress, transcript.CallEnd:
		g.deliverCall(ctx, e)
	case transcript.Moved:
		inform(ctx, g, plugin.SessionTree, plugin.MoveEvent{Leaf: e.Leaf})
	case transcript.ModelSet:
		if e.Settings.Model != e.Previous.Model {
			inform(ctx, g, plugin.ModelSelect, choiceEvent(e.Settings, e.Previous.Model))
		}
	case transcript.ThinkingSet:
		if e.Settings.Thinking != e.Previous.Thinking {
			inform(ctx, g, plugin.ThinkingLevelSelect, choiceEvent(e.Settings, string(e.Previous.Thinking)))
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

func (g *generation) deliverEntry(ctx context.Context, entry *session.Entry) {
	switch {
	case entry.Kind == session.CompactionEntry:
		inform(ctx, g, plugin.SessionCompact, plugin.EntryEvent{Entry: entry})
	case entry.Message != nil && (entry.Kind == session.MessageEntry || entry.Kind == session.NoteEntry):
		inform(ctx, g, plugin.MessageStart, plugin.RoleEvent{Role: entry.Message.Role})
		inform(ctx, g, plugin.MessageEnd, plugin.EntryEvent{Entry: entry})
	}
}

func (g *generation) deliverCall(ctx context.Context, e transcript.Event) {
	switch {
	case e.Type == transcript.CallStart && handled(g, plugin.ToolExecutionStart):
		inform(ctx, g, plugin.ToolExecutionStart, plugin.ToolCallEvent{
			ToolName: g.toolName(e.Work.Name), ToolCallID: e.Work.CallID, Input: g.inputOf(e.Work),
		})
	case e.Type == transcript.CallProgress:
		inform(ctx, g, plugin.ToolExecutionUpdate, plugin.ProgressEvent{
			ToolName: g.toolName(e.Work.Name), ToolCallID: e.Work.CallID, Text: e.Progress.Text, Details: e.Progress.Details,
		})
	case e.Type == transcript.CallEnd && handled(g, plugin.ToolExecutionEnd):
		result := e.Entry.Message
		inform(ctx, g, plugin.ToolExecutionEnd, plugin.ToolResultEvent{
			ToolCallEvent: plugin.ToolCallEvent{ToolName: result.ToolName, ToolCallID: result.CallID, Input: g.inputOf(e.Work)},
			Content:       result.Content, Details: result.Details, IsError: result.IsError,
		})
	}
}

// inputOf returns a call's arguments, or nil if it was never opened.
func (g *generation) inputOf(call session.Work) map[string]any {
	if call.ID == 0 {
		return nil
	}
	_, arguments := g.readCall(call.Name, call.Args)
	input, _ := parseArguments(arguments) // the result says if they are malformed
	return input
}
