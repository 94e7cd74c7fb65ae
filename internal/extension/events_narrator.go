package extension

import (
	"context"
	"slices"

	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// narrator turns a session's updates into events.
type narrator struct {
	ctx context.Context
	g   *generation

	settings  session.Settings
	prompts   []session.WorkID // that are running
	turn      plugin.TurnEvent
	streaming bool
	waiting   map[session.WorkID]*session.Work // calls that have not begun
	calls     map[string]plugin.ToolCallEvent
	// early holds progress that has come before the commit that began its call.
	early map[string]*session.Progress
}

func newNarrator(ctx context.Context, start *session.Snapshot) *narrator {
	n := &narrator{
		ctx: ctx, settings: start.Settings,
		waiting: map[session.WorkID]*session.Work{}, calls: map[string]plugin.ToolCallEvent{}, early: map[string]*session.Progress{},
	}
	for i := range start.Work {
		switch work := &start.Work[i]; {
		case work.Kind == session.PromptWork && work.Status == session.Running:
			n.prompts = append(n.prompts, work.ID)
		case work.Kind == session.CallWork:
			n.waiting[work.ID] = work
		}
	}
	return n
}

func (n *narrator) tell(update *session.Update) {
	if update.Delta != nil {
		n.startMessage(llm.Assistant)
		inform(n.ctx, n.g, plugin.MessageUpdate, plugin.DeltaEvent{Delta: *update.Delta})
	}
	n.progress(update.Progress)
	for i := range update.Events {
		switch event := &update.Events[i]; event.Type {
		case session.WorkOpened, session.WorkChanged:
			n.workChanged(event.Work, event.Type == session.WorkOpened)
		case session.WorkClosed:
			n.workClosed(event.Work)
		case session.EntryAdded:
			n.entryAdded(event.Entry)
		case session.Moved:
			inform(n.ctx, n.g, plugin.SessionTree, plugin.MoveEvent{Leaf: event.Target})
		case session.Configured:
			n.configured(event.Settings)
		default:
		}
	}
}

func (n *narrator) progress(progress *session.Progress) {
	if progress == nil || progress.CallID == "" {
		return
	}
	call, begun := n.calls[progress.CallID]
	if !begun {
		n.early[progress.CallID] = progress
		return
	}
	delete(n.early, progress.CallID)
	inform(n.ctx, n.g, plugin.ToolExecutionUpdate, plugin.ProgressEvent{
		ToolName: call.ToolName, ToolCallID: call.ToolCallID, Text: progress.Text, Details: progress.Details,
	})
}

func (n *narrator) workChanged(work *session.Work, opened bool) {
	if opened && work.Kind == session.RoundWork {
		n.turn = plugin.TurnEvent{Round: n.turn.Round + 1}
		n.streaming = false
		inform(n.ctx, n.g, plugin.TurnStart, n.turn)
	}
	if opened && work.Kind == session.CallWork {
		n.waiting[work.ID] = work
	}
	if work.Status != session.Running {
		return
	}
	if call := n.waiting[work.ID]; call != nil {
		n.callBegan(call)
	}
	if work.Kind == session.PromptWork && !slices.Contains(n.prompts, work.ID) {
		n.prompts = append(n.prompts, work.ID)
		if len(n.prompts) == 1 {
			n.turn = plugin.TurnEvent{}
			inform(n.ctx, n.g, plugin.AgentStart, plugin.None{})
		}
	}
}

// callBegan takes the work as it was opened, since a change to it has no arguments.
func (n *narrator) callBegan(work *session.Work) {
	delete(n.waiting, work.ID)
	call := plugin.ToolCallEvent{ToolName: n.g.toolName(work.Name), ToolCallID: work.CallID}
	if handled(n.g, plugin.ToolExecutionStart) || handled(n.g, plugin.ToolExecutionEnd) {
		_, arguments := n.g.readCall(work.Name, work.Args)
		call.Input, _ = parseArguments(arguments) // the result will say if they are malformed
	}
	n.calls[work.CallID] = call
	inform(n.ctx, n.g, plugin.ToolExecutionStart, call)
	n.progress(n.early[work.CallID])
}

func (n *narrator) workClosed(work *session.Work) {
	delete(n.waiting, work.ID)
	if work.Kind == session.RoundWork {
		inform(n.ctx, n.g, plugin.TurnEnd, n.turn)
	}
	if at := slices.Index(n.prompts, work.ID); at >= 0 {
		n.prompts = slices.Delete(n.prompts, at, at+1)
		if len(n.prompts) == 0 {
			inform(n.ctx, n.g, plugin.AgentEnd, plugin.OutcomeEvent{Outcome: *work.Outcome})
		}
	}
}

func (n *narrator) startMessage(role llm.Role) {
	if role != llm.Assistant || !n.streaming {
		inform(n.ctx, n.g, plugin.MessageStart, plugin.RoleEvent{Role: role})
	}
	n.streaming = n.streaming || role == llm.Assistant
}

func (n *narrator) entryAdded(entry *session.Entry) {
	message := entry.Message
	if entry.Kind == session.CompactionEntry {
		inform(n.ctx, n.g, plugin.SessionCompact, plugin.EntryEvent{Entry: entry})
	}
	if message == nil || entry.Kind != session.MessageEntry && entry.Kind != session.NoteEntry {
		return
	}
	if message.Role == llm.ToolResult {
		n.turn.ToolResults = append(n.turn.ToolResults, message)
		call := plugin.ToolCallEvent{ToolName: message.ToolName, ToolCallID: message.CallID, Input: n.calls[message.CallID].Input}
		delete(n.calls, message.CallID)
		inform(n.ctx, n.g, plugin.ToolExecutionEnd, plugin.ToolResultEvent{
			ToolCallEvent: call, Content: message.Content, Details: message.Details, IsError: message.IsError,
		})
	}
	n.startMessage(message.Role)
	if message.Role == llm.Assistant {
		n.turn.Message, n.streaming = message, false
	}
	inform(n.ctx, n.g, plugin.MessageEnd, plugin.EntryEvent{Entry: entry})
}

func (n *narrator) configured(changed *session.Settings) {
	now := &n.settings
	if previous := now.Model; changed.Model != "" && changed.Model != previous {
		now.Model = changed.Model
		inform(n.ctx, n.g, plugin.ModelSelect, plugin.ChoiceEvent{Model: now.Model, Thinking: now.Thinking, Previous: previous})
	}
	if previous := now.Thinking; changed.Thinking != "" && changed.Thinking != previous {
		now.Thinking = changed.Thinking
		inform(n.ctx, n.g, plugin.ThinkingLevelSelect, plugin.ChoiceEvent{Model: now.Model, Thinking: now.Thinking, Previous: string(previous)})
	}
}
