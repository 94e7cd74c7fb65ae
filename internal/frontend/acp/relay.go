package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// relay tells the editor what happens in one session.
type relay struct {
	thread  *thread
	session session.Session
	start   session.Snapshot
	// begin starts the telling, once.
	begin func()
	ctx   context.Context
	end   context.CancelFunc

	// seq is the last commit that has been told. Moved has a token after one,
	// and done is closed when no more will be.
	seq         atomic.Uint64
	moved, done chan struct{}
	dialogs     sync.WaitGroup

	// The rest belongs to the goroutine that tells.
	streamed map[llm.BlockType]*strings.Builder
	answer   string
	calls    map[string]*call
	asking   map[uint64]context.CancelFunc
}

func newRelay(t *thread, s session.Session) (*relay, error) {
	r := &relay{
		thread: t, session: s, moved: make(chan struct{}, 1), done: make(chan struct{}),
		streamed: map[llm.BlockType]*strings.Builder{llm.Thinking: {}, llm.Text: {}}, calls: map[string]*call{}, asking: map[uint64]context.CancelFunc{},
	}
	r.ctx, r.end = context.WithCancel(context.Background())
	start, updates, err := s.Observe(r.ctx, session.Watch{Answers: true})
	if err != nil {
		return nil, err
	}
	if r.start = start; t.id == "" {
		t.id = sdk.SessionId(start.Info.ID)
	}
	r.seq.Store(start.Cursor.Seq)
	r.begin = sync.OnceFunc(func() {
		r.greet()
		go r.run(updates)
	})
	return r, nil
}

func (r *relay) close() error {
	err := r.session.Close()
	r.end()
	r.begin()
	<-r.done
	return err
}

// send fails only when the editor has gone, which ends everything.
func (r *relay) send(update sdk.SessionUpdate) {
	_ = r.thread.editor.SessionUpdate(r.ctx, sdk.SessionNotification{SessionId: r.thread.id, Update: update})
}

// remark shows words of smith's own, as a paragraph apart.
func (r *relay) remark(text string) { r.send(sdk.UpdateAgentMessageText("\n\n" + text + "\n\n")) }

func (r *relay) greet() {
	r.sendCommands()
	for _, warning := range r.start.Warnings {
		r.remark("smith: " + warning)
	}
	if unfinished, err := print.FindUnfinished(r.ctx, r.session, &r.start); err == nil && unfinished.CutOff {
		r.remark("smith: " + unfinished.String())
	}
}

func (r *relay) sendCommands() {
	var commands []struct {
		Name, Description string
		Hint              string `json:"argument_hint"`
	}
	view, err := r.session.Inspect(r.ctx, session.Query{Plugins: &session.PluginQuery{Method: "commands"}})
	if err != nil || json.Unmarshal(view.Plugins, &commands) != nil {
		return // a session that is read-only or closed has none
	}
	available := make([]sdk.AvailableCommand, len(commands))
	for i, command := range commands {
		available[i] = sdk.AvailableCommand{Name: command.Name, Description: command.Description}
		if command.Hint != "" {
			available[i].Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: command.Hint}}
		}
	}
	r.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: available}})
}

func (r *relay) replay(ctx context.Context) error {
	entries, err := print.Branch(ctx, r.session, r.start.Leaf)
	for _, entry := range entries {
		if !entry.IsPrompt() {
			r.entry(entry)
			continue
		}
		for _, block := range contentOf(entry.Message) {
			r.send(sdk.UpdateUserMessage(block))
		}
	}
	return err
}

func (r *relay) run(updates iter.Seq2[session.Update, error]) {
	defer close(r.done)
	defer r.dialogs.Wait()
	for update, err := range updates {
		if err != nil {
			return
		}
		for _, event := range update.Events {
			r.event(event)
		}
		switch {
		case update.Delta != nil:
			r.stream(update.Delta.Type, update.Delta.Text)
		case update.Progress != nil && r.calls[update.Progress.CallID] != nil:
			r.send(sdk.UpdateToolCall(sdk.ToolCallId(update.Progress.CallID), sdk.WithUpdateContent(toolText(update.Progress.Text))))
		case update.Dialog != nil:
			r.dialog(*update.Dialog)
		case update.Display != nil:
			r.display(update.Display)
		case update.Cursor.Seq != 0:
			r.seq.Store(update.Cursor.Seq)
			select {
			case r.moved <- struct{}{}:
			default:
			}
		}
	}
}

func (r *relay) stream(kind llm.BlockType, text string) {
	if r.streamed[kind] == nil || text == "" {
		return
	}
	if r.streamed[kind].WriteString(text); kind == llm.Thinking {
		r.send(sdk.UpdateAgentThoughtText(text))
	} else {
		r.send(sdk.UpdateAgentMessageText(text))
	}
}

func (r *relay) display(display *session.Display) {
	var notice ui.Notice
	if display.Slot == "reloaded" {
		r.sendCommands()
	} else if display.Slot == ui.NoticeSlot && json.Unmarshal(display.Value, &notice) == nil {
		r.remark(notice.Text)
	}
}

func (r *relay) event(event session.Event) {
	switch work := event.Work; {
	case event.Type == session.EntryAdded:
		r.entry(event.Entry)
	case event.Type == session.Retrying:
		r.streamed[llm.Text].Reset()
		r.streamed[llm.Thinking].Reset()
		r.remark("smith: trying again after: " + event.Retry.Error)
	case event.Type == session.Named:
		r.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(event.Text)}})
	case event.Type == session.Configured:
		if choices, err := configOptions(r.ctx, r.session); err == nil {
			r.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: choices}})
		}
	case event.Type == session.WorkOpened && work.Kind == session.CallWork:
		r.send(sdk.UpdateToolCall(sdk.ToolCallId(work.CallID), sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
	case event.Type == session.WorkOpened && work.Kind == session.CommandWork:
		r.answer = ""
	case event.Type == session.WorkClosed && work.Kind == session.CommandWork:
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
		r.remark("smith: the context was compacted.")
	case entry.Kind != session.MessageEntry:
		r.remark(m.Text())
	case m.Role == llm.ToolResult:
		r.send(cmp.Or(r.calls[m.CallID], &call{}).finished(m))
		delete(r.calls, m.CallID)
	default:
		r.reply(m)
	}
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
		if sent := r.streamed[kind].String(); !strings.HasPrefix(sent, whole.String()) {
			r.stream(kind, strings.TrimPrefix(whole.String(), sent))
		}
		r.streamed[kind].Reset()
	}
	if r.answer = m.Text(); m.Stop == llm.StopError || m.Stop == llm.StopAborted {
		return // its calls will never run
	}
	for _, block := range m.Calls() {
		r.calls[block.ID] = describeCall(block, r.thread.options.Dir)
		r.send(r.calls[block.ID].started(block))
	}
}

// settle waits until nothing runs, and all that has happened has been told.
func (r *relay) settle(ctx context.Context) (*session.Snapshot, error) {
	for {
		view, err := r.session.Inspect(ctx, session.Query{Snapshot: true})
		if err != nil {
			return nil, err
		}
		if now := view.Snapshot; !now.Busy() && r.seq.Load() >= now.Cursor.Seq {
			r.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
				Used: int64(now.ContextTokens), Size: int64(now.Model.ContextWindow), Cost: &sdk.Cost{Amount: now.Usage.Cost, Currency: "USD"},
			}})
			return now, nil
		}
		select {
		case <-r.moved:
		case <-r.done:
			return nil, session.ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *relay) abort(ctx context.Context) error {
	err := r.session.Abort(ctx)
	if err == nil {
		_, err = r.settle(ctx)
	}
	return err
}
