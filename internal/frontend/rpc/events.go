package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// events writes the events of a run in Pi's form.
type events struct {
	*transcript.Tracker
	send    func(object)
	itemize func(*pijson.Message)
	inspect func(session.Query) (session.View, error)

	cursor session.Cursor // of the event that is being written
	model  llm.Model
	// sentSystem is set once the system message has been sent. Until then, held
	// are the events of the prompt that it must come before.
	sentSystem bool
	held       []object
	// messages are those since agent_start, for agent_end. Outside those two it is nil.
	messages jsonenc.List
	// blocks counts the reply's blocks that have had their start event.
	blocks         int
	summaryRetried bool
	// checks is what the latest run has checked, if anything.
	checks *[]session.Check
}

func newEvents(ctx context.Context, s session.Session, snapshot *session.Snapshot, send func(object)) *events {
	e := &events{send: send, itemize: itemizer(ctx, s, snapshot.Model), model: snapshot.Model}
	e.inspect = func(q session.Query) (session.View, error) { return s.Inspect(ctx, q) }
	e.Tracker = transcript.NewTracker(snapshot, e.write)
	e.Join(snapshot.Partial)
	return e
}

func (e *events) write(event transcript.Event) {
	e.cursor = event.Cursor
	e.writeRun(event)
	e.writeWork(event)
	e.cursor = session.Cursor{}
}

// writeRun writes the events of attempts, turns and messages.
func (e *events) writeRun(event transcript.Event) {
	switch event.Type {
	case transcript.AttemptStart:
		e.messages = jsonenc.List{}
		e.emit("agent_start")
	case transcript.AttemptEnd:
		e.emit("agent_end", "messages", e.messages, "willRetry", event.WillRetry)
		e.messages = nil
	case transcript.Settled:
		e.emit("agent_settled", append(settled(event.Outcome),
			"checks", jsonenc.NonZero(e.checks), "cursor", jsonenc.NonZero(e.cursor))...)
	case transcript.RunStart:
		e.checks = nil
	case transcript.TurnStart:
		e.emit("turn_start")
	case transcript.TurnEnd:
		e.endTurn(event)
	case transcript.RequestStart:
		e.systemMessage()
	case transcript.ReplyStart:
		e.startReply()
	case transcript.ReplyDelta:
		e.delta(event.Delta)
	case transcript.ReplyEnd:
		e.endReply(event.Entry)
	case transcript.EntryAdded:
		if checks := event.Entry.Checks(); checks != nil {
			e.checks = &checks
		}
		e.entry(event.Entry)
	case transcript.RetryStart:
		e.emit("auto_retry_start", retryFields(event.Retry)...)
	case transcript.RetryEnd:
		failure := cmp.Or(event.Outcome.Error, string(event.Outcome.Result))
		e.emit("auto_retry_end",
			"success", failure == "", "attempt", event.Attempts, "finalError", jsonenc.NonZero(failure))
	}
}

// writeWork writes the events of calls, compactions, commands and the session itself.
func (e *events) writeWork(event transcript.Event) {
	work, outcome := &event.Work, event.Outcome
	switch event.Type {
	case transcript.CallStart:
		e.emit("tool_execution_start", callFields(work)...)
	case transcript.CallProgress:
		content := pijson.FromBlocks([]llm.Block{{Type: llm.Text, Text: event.Progress.Text}})
		partial := result{content, event.Progress.Details}
		e.emit("tool_execution_update", append(callFields(work), "partialResult", partial)...)
	case transcript.CallEnd:
		e.endCall(work, event.Entry)
	case transcript.CompactionStart:
		e.emit("compaction_start", "reason", work.Name)
	case transcript.CompactionProgress:
		e.compactionProgress(work.Name, event.Progress)
	case transcript.CompactionEnd:
		e.endCompaction(work.Name, outcome, event.Entry)
	case transcript.CommandEnd:
		e.emit("command_end",
			"name", work.Name, "result", outcome.Result, "text", outcome.Text, "error", jsonenc.NonZero(outcome.Error))
	case transcript.QueueChanged:
		e.emit("queue_update", queueOf(event.Queue)...)
	case transcript.Named:
		e.emit("session_info_changed", "name", jsonenc.NonZero(event.Name))
	case transcript.ThinkingSet:
		e.emit("thinking_level_changed", "level", event.Settings.Thinking)
	case transcript.ModelSet:
		if ref := event.Settings.Model; ref != e.model.Ref() {
			provider, id, _ := strings.Cut(ref, "/")
			e.model = llm.Model{Provider: provider, ID: id}
		}
	}
}

// emit sends an event, after any that were held back.
func (e *events) emit(kind string, fields ...any) {
	e.release()
	e.send(e.event(kind, fields...))
}

func (e *events) release() {
	for _, event := range e.held {
		e.send(event)
	}
	e.held = nil
}

func (e *events) event(kind string, fields ...any) object {
	return append(append(object{"type", kind}, fields...), "seq", jsonenc.NonZero(e.cursor.Seq))
}

func settled(outcome session.Outcome) object {
	return object{
		"aborted", outcome.Result == session.Aborted,
		"result", outcome.Result,
		"error", jsonenc.NonZero(outcome.Error),
		"check", jsonenc.NonZero(outcome.Check),
	}
}

// compactionProgress reports the retries of a summary's request. An empty progress ends the wait for one.
func (e *events) compactionProgress(reason string, p *session.Progress) {
	var retry session.Retry
	if json.Unmarshal(p.Details, &retry) == nil && retry.Attempt > 0 {
		e.summaryRetried = true
		e.emit("summarization_retry_scheduled", retryFields(&retry)...)
	} else if e.summaryRetried && p.Text == "" {
		e.emit("summarization_retry_attempt_start", "source", "compaction", "reason", reason)
	}
}

func retryFields(retry *session.Retry) object {
	return object{
		"attempt", retry.Attempt,
		"maxAttempts", retry.MaxAttempts,
		"delayMs", retry.DelayMillis,
		"errorMessage", retry.Error,
		"fallbackModel", jsonenc.NonZero(retry.Model),
	}
}

type result struct {
	Content pijson.Content  `json:"content"`
	Details json.RawMessage `json:"details,omitzero"`
}

func callFields(call *session.Work) object {
	return object{"toolCallId", call.CallID, "toolName", call.Name, "args", pijson.Arguments(call.Args)}
}

func (e *events) endCall(call *session.Work, entry *session.Entry) {
	m := pijson.MessageOf(entry)
	if call.Status != session.Running { // Pi's clients expect a start before every end
		e.emit("tool_execution_start", callFields(&session.Work{CallID: m.ToolCallID, Name: m.ToolName})...)
	}
	e.emit("tool_execution_end",
		"toolCallId", m.ToolCallID, "toolName", m.ToolName, "result", result{m.Content, m.Details},
		"isError", m.IsError, "durationMs", entry.Millis, "evidence", jsonenc.NonZero(entry.Evidence))
}

// queueOf sorts queued prompts by how they will be delivered.
func queueOf(queue []session.Work) object {
	steering, followUp := []string{}, []string{}
	for _, w := range queue {
		switch {
		case w.Message == nil:
		case w.Delivery == session.Steer:
			steering = append(steering, w.Message.Text())
		default:
			followUp = append(followUp, w.Message.Text())
		}
	}
	return object{"steering", steering, "followUp", followUp}
}

func (e *events) endCompaction(reason string, outcome session.Outcome, summary *session.Entry) {
	if e.summaryRetried {
		e.summaryRetried = false
		e.emit("summarization_retry_finished")
	}
	var made, failure any
	aborted := outcome.Result == session.Aborted
	if outcome.Result == session.Done && summary != nil {
		view, _ := e.inspect(session.Query{Snapshot: true}) // a failure leaves out the estimate
		made = compactionResult(summary, view.Snapshot)
	} else if !aborted {
		failure = jsonenc.NonZero(outcome.Error)
	}
	e.emit("compaction_end", "reason", reason, "result", made, "aborted", aborted,
		"willRetry", made != nil && reason == "overflow", "errorMessage", failure)
}

func compactionResult(summary *session.Entry, after *session.Snapshot) object {
	entry := pijson.FromEntry(summary)
	result := object{
		"summary", entry.Summary,
		"firstKeptEntryId", entry.FirstKeptEntryID,
		"tokensBefore", summary.TokensBefore,
	}
	if after != nil {
		result = append(result, "estimatedTokensAfter", after.ContextTokens)
	}
	if summary.Data != nil {
		result = append(result, "details", summary.Data)
	}
	return result
}
