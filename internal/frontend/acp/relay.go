package acp

import (
	"cmp"
	"context"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/client"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// relay sends one session's updates to the editor.
type relay struct {
	*client.Follower
	thread *thread
	// begin lets the updates flow, once the editor knows the session.
	begin   func()
	ctx     context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	// The rest belongs to the goroutine that handles updates.
	streamed map[llm.BlockType]*strings.Builder
	// block is the number of the reply's block that had the latest delta.
	block  int
	answer string
	calls  map[string]*call
	asking map[uint64]context.CancelFunc
}

func newRelay(t *thread, f *client.Follower) (*relay, client.Handler) {
	r := &relay{
		Follower: f, thread: t, streamed: map[llm.BlockType]*strings.Builder{llm.Thinking: {}, llm.Text: {}},
		calls: map[string]*call{}, asking: map[uint64]context.CancelFunc{},
	}
	r.ctx, r.end = context.WithCancel(t.life)
	begun := make(chan struct{})
	r.begin = sync.OnceFunc(func() { close(begun) })
	return r, client.Handler{
		Begin: func() {
			select {
			case <-begun:
				r.sendInitial()
			case <-r.ctx.Done():
			}
		},
		Update: r.handle,
		End: func(error) { // a turn that is waiting gets the error
			r.end()
			r.running.Wait()
		},
	}
}

// send fails only when the editor has gone, which ends everything.
func (r *relay) send(update sdk.SessionUpdate) {
	_ = r.thread.editor.SessionUpdate(r.ctx, sdk.SessionNotification{SessionId: r.thread.id, Update: update})
}

// sendLarge is send for results and images, on which the SDK's nested encoders take ten times as long.
func (r *relay) sendLarge(update fields) {
	_ = r.thread.wire.send(
		fields{"method": sdk.ClientMethodSessionUpdate, "params": fields{"sessionId": r.thread.id, "update": update}})
}

// sendNote shows words of smith's own, as a paragraph apart.
func (r *relay) sendNote(text string) { r.send(sdk.UpdateAgentMessageText("\n\n" + text + "\n\n")) }

func (r *relay) sendInitial() {
	r.sendCommands()
	for _, warning := range r.First.Warnings {
		r.sendNote("smith: " + warning)
	}
	if unfinished, err := transcript.FindUnfinished(r.ctx, r, &r.First); err == nil && unfinished.CutOff {
		r.sendNote("smith: " + unfinished.String())
	}
}

func (r *relay) sendCommands() {
	view, err := session.AskPlugins(r.ctx, r, session.PluginQuery{Commands: true})
	if err != nil {
		return // a session that is read-only or closed has none
	}
	available := make([]sdk.AvailableCommand, len(view.Commands))
	for i, command := range view.Commands {
		available[i] = sdk.AvailableCommand{Name: command.Name, Description: command.Description}
		if command.ArgumentHint != "" {
			available[i].Input = &sdk.AvailableCommandInput{
				Unstructured: &sdk.UnstructuredCommandInput{Hint: command.ArgumentHint},
			}
		}
	}
	r.send(
		sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: available}})
}

func (r *relay) replay(ctx context.Context) error {
	entries, err := transcript.ReadBranch(ctx, r, r.First.Leaf)
	for _, entry := range entries {
		if !entry.IsPrompt() {
			r.entry(entry)
			continue
		}
		for _, block := range entry.Message.Content {
			r.sendLarge(fields{"sessionUpdate": "user_message_chunk", "content": contentOf(block)})
		}
	}
	return err
}

func (r *relay) handle(update *session.Update) {
	for _, event := range update.Events {
		r.event(event)
	}
	switch {
	case update.Delta != nil:
		r.delta(update.Delta)
	case update.Progress != nil && r.calls[update.Progress.CallID] != nil:
		r.send(sdk.UpdateToolCall(sdk.ToolCallId(update.Progress.CallID),
			sdk.WithUpdateContent(toolText(update.Progress.Text))))
	case update.Dialog != nil:
		r.dialog(*update.Dialog)
	case update.Display != nil:
		r.display(update.Display)
	}
}

func (r *relay) stream(kind llm.BlockType, text string) {
	if r.streamed[kind] == nil || text == "" {
		return
	}
	r.streamed[kind].WriteString(text)
	if kind == llm.Thinking {
		r.send(sdk.UpdateAgentThoughtText(text))
	} else {
		r.send(sdk.UpdateAgentMessageText(text))
	}
}

func (r *relay) display(display *session.Display) {
	if notice := ui.NoticeIn(display); notice.Text != "" {
		r.sendNote(notice.Text)
	}
}

func (r *relay) event(event session.Event) {
	switch work := event.Work; {
	case event.Type == session.EntryAdded:
		r.entry(event.Entry)
	case event.Type == session.Retrying:
		r.streamed[llm.Text].Reset()
		r.streamed[llm.Thinking].Reset()
		if event.Retry.Notice == "" { // or else it is shown as a notice
			r.sendNote("smith: trying again after: " + event.Retry.Error)
		}
	case event.Type == session.Named:
		r.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(event.Text)}})
	case event.Type == session.Configured:
		if choices, err := configOptions(r.ctx, r); err == nil {
			r.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: choices}})
		}
	case event.Type == session.WorkOpened && work.Kind == session.CallWork:
		r.send(sdk.UpdateToolCall(sdk.ToolCallId(work.CallID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	case event.Type == session.WorkOpened && work.Kind == session.CommandWork:
		r.answer = ""
	case event.Type == session.WorkClosed && work.Kind == session.CommandWork:
		if work.Outcome.Reloaded {
			r.sendCommands()
		}
		// A command that waits for its own prompt ends its output with the answer.
		if output := strings.TrimSpace(strings.TrimSuffix(work.Outcome.Text, r.answer)); output != "" {
			r.send(sdk.UpdateAgentMessageText(preformatted(output)))
		}
	}
}

func (r *relay) entry(entry *session.Entry) {
	switch m := entry.Message; {
	case m == nil || entry.Hidden || entry.IsPrompt() || entry.Kind == session.EditEntry:
	case entry.Kind == session.CompactionEntry:
		r.sendNote("smith: the context was compacted.")
	case entry.Kind != session.MessageEntry:
		r.sendNote(m.Text())
	case m.Role == llm.ToolResult:
		r.sendLarge(cmp.Or(r.calls[m.CallID], &call{}).finished(m))
		delete(r.calls, m.CallID)
	default:
		r.reply(m)
	}
}

// delta starts a paragraph for each block of text, since a client joins all that it gets.
func (r *relay) delta(delta *llm.Delta) {
	if delta.Type == llm.Text && delta.Block != r.block && r.streamed[llm.Text].Len() > 0 {
		r.send(sdk.UpdateAgentMessageText("\n\n"))
	}
	r.block = delta.Block
	r.stream(delta.Type, delta.Text)
}

// reply sends what of a reply has not been streamed, and its calls.
func (r *relay) reply(m *llm.Message) {
	for _, kind := range []llm.BlockType{llm.Thinking, llm.Text} {
		var whole strings.Builder
		for _, block := range m.Content {
			if block.Type == kind {
				whole.WriteString(block.Text)
			}
		}
		if sent := r.streamed[kind].String(); sent == "" && kind == llm.Text {
			if commentary := m.Commentary(); commentary != "" {
				r.stream(kind, commentary+"\n\n")
			}
			r.stream(kind, m.Answer())
		} else if !strings.HasPrefix(sent, whole.String()) {
			r.stream(kind, strings.TrimPrefix(whole.String(), sent))
		}
		r.streamed[kind].Reset()
	}
	r.answer = m.Answer()
	if m.Stop.BrokeOff() {
		return // its calls will never run
	}
	for _, block := range m.Calls() {
		r.calls[block.ID] = describeCall(block, r.thread.options.Dir)
		r.send(r.calls[block.ID].started(block))
	}
}

// finishTurn waits until nothing runs and the editor has every update, and then sends the usage.
func (r *relay) finishTurn(ctx context.Context) error {
	now, err := r.WaitIdle(ctx)
	if err == nil {
		r.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: int64(now.ContextTokens),
			Size: int64(now.Model.ContextWindow),
			Cost: &sdk.Cost{Amount: now.Usage.Cost, Currency: "USD"},
		}})
	}
	return err
}

func (r *relay) abort(ctx context.Context) error {
	if err := r.Abort(ctx); err != nil {
		return err
	}
	return r.finishTurn(ctx)
}
