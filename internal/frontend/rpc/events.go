package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// events tells of a session's updates as Pi's events. It knows only as much of
// the run as it takes to open and close them in pairs.
type events struct {
	send    func(object)
	itemize func(*pijson.Message)
	inspect func(session.Query) (session.View, error)
	// instructed is set once the system message has been sent. Until then, held
	// are the events of the prompt that it goes before.
	instructed bool
	held       []object

	cursor session.Cursor // of the commit that is being told; zero between commits
	model  llm.Model
	// work is the prompts, calls, commands and compactions that are open.
	work []session.Work

	// What has had its start event, and not yet its end.
	inRun, inTurn, inReply bool
	blocksBegun            int

	// What those end events will carry.
	messages []*pijson.Message // of the run
	reply    *pijson.Message   // of the turn
	results  []*pijson.Message // of the turn
	summary  *session.Entry    // of the compaction

	summaryRetried bool
	retries        int
	// waitsToRetry holds from a failed request until the next one is made.
	waitsToRetry bool
	// last is how the latest prompt ended.
	last session.Outcome
}

func newEvents(ctx context.Context, s session.Session, snapshot *session.Snapshot, send func(object)) *events {
	e := &events{send: send, itemize: itemizer(ctx, s, snapshot.Model), model: snapshot.Model, work: slices.Clone(snapshot.Work)}
	e.inspect = func(q session.Query) (session.View, error) { return s.Inspect(ctx, q) }
	if e.working() {
		e.beginTurn()
		for i, block := range snapshot.Partial {
			e.delta(&llm.Delta{Block: i, Type: block.Type, Text: block.Text, ID: block.ID, Name: block.Name})
		}
	}
	return e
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
	return append(append(object{"type", kind}, fields...), "seq", unlessZero(e.cursor.Seq))
}

func (e *events) working() bool { return slices.ContainsFunc(e.work, isRunningPrompt) }

func isRunningPrompt(w session.Work) bool {
	return w.Kind == session.PromptWork && w.Status == session.Running
}

func (e *events) find(match func(session.Work) bool) session.Work {
	if i := slices.IndexFunc(e.work, match); i >= 0 {
		return e.work[i]
	}
	return session.Work{}
}

func (e *events) call(id string) session.Work {
	return e.find(func(w session.Work) bool { return w.Kind == session.CallWork && w.CallID == id })
}

// progress tells of progress, and reports false if it may be that of a client's own command.
func (e *events) progress(p *session.Progress) bool {
	if call := e.call(p.CallID); call.ID != 0 {
		content := pijson.FromBlocks([]llm.Block{{Type: llm.Text, Text: p.Text}})
		e.emit("tool_execution_update", append(callFields(call), "partialResult", result{content, p.Details})...)
	}
	work := e.find(func(w session.Work) bool { return w.ID == p.Work })
	if work.Kind == session.CompactionWork {
		e.compactionProgress(work.Name, p)
	}
	// A client's command runs as a task, which is not opened until it has an effect.
	mayBeBash := p.CallID == "" && (work.ID == 0 || work.Kind == session.TaskWork)
	return !mayBeBash
}

// compactionProgress tells of the retries of a summary's request. An empty progress ends the wait for one.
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
		"attempt", retry.Attempt, "maxAttempts", retry.MaxAttempts, "delayMs", retry.DelayMillis, "errorMessage", retry.Error,
		"fallbackModel", unlessZero(retry.Model),
	}
}

type result struct {
	Content pijson.Content  `json:"content"`
	Details json.RawMessage `json:"details,omitzero"`
}

func callFields(call session.Work) object {
	return object{"toolCallId", call.CallID, "toolName", call.Name, "args", pijson.Arguments(call.Args)}
}

func (e *events) commit(update *session.Update) {
	e.cursor = update.Cursor
	for i, event := range update.Events {
		switch event.Type {
		case session.WorkOpened, session.WorkChanged:
			e.advanced(*event.Work)
		case session.WorkClosed:
			e.closed(event.Work, update.Events[i:])
		case session.EntryAdded:
			e.entry(event.Entry)
		case session.Named:
			e.emit("session_info_changed", "name", unlessZero(event.Text))
		case session.Configured:
			e.configured(event.Settings)
		case session.Retrying:
			e.endRun(true)
			e.retries, e.waitsToRetry = event.Retry.Attempt, true
			e.emit("auto_retry_start", retryFields(event.Retry)...)
		}
	}
	if !e.working() {
		e.settle()
	}
	e.cursor = session.Cursor{}
}

// advanced tells of work that has been opened, or has a new status.
func (e *events) advanced(work session.Work) {
	if work.Kind == session.RoundWork {
		if work.Status == session.Running {
			e.waitsToRetry = false
			e.beginTurn()
			e.systemMessage()
		}
		return
	}
	var before session.Status
	if i := slices.IndexFunc(e.work, func(w session.Work) bool { return w.ID == work.ID }); i >= 0 {
		before = e.work[i].Status
		e.work[i].Status = work.Status
		work = e.work[i]
	} else {
		e.work = append(e.work, work)
	}
	if work.Kind == session.PromptWork && (before == session.Pending || work.Status == session.Pending) {
		e.emit("queue_update", queueOf(e.work)...)
	}
	if work.Status != session.Running || before == session.Running {
		return
	}
	switch work.Kind {
	case session.PromptWork:
		e.beginTurn()
	case session.CallWork:
		e.emit("tool_execution_start", callFields(work)...)
	case session.CompactionWork:
		e.emit("compaction_start", "reason", work.Name)
	}
}

// queueOf lists the prompts that wait.
func queueOf(work []session.Work) object {
	steering, followUp := []string{}, []string{}
	for _, w := range work {
		switch {
		case !w.IsQueued() || w.Message == nil:
		case w.Delivery == session.Steer:
			steering = append(steering, w.Message.Text())
		default:
			followUp = append(followUp, w.Message.Text())
		}
	}
	return object{"steering", steering, "followUp", followUp}
}

// closed tells of work that has ended. rest is its event and the commit's later ones.
func (e *events) closed(ended *session.Work, rest []session.Event) {
	outcome := *ended.Outcome
	work := e.find(func(w session.Work) bool { return w.ID == ended.ID })
	e.work = slices.DeleteFunc(e.work, func(w session.Work) bool { return w.ID == ended.ID })
	switch {
	case ended.Kind == session.RoundWork && (e.reply != nil || outcome.Result == session.Failed || outcome.Result == session.Aborted):
		for _, event := range rest { // the reason may be with the prompt
			if event.Type == session.WorkClosed {
				outcome.Error = cmp.Or(outcome.Error, event.Work.Outcome.Error)
			}
		}
		e.endTurn(outcome)
	case work.IsQueued():
		e.emit("queue_update", queueOf(e.work)...)
	case isRunningPrompt(work):
		e.last = outcome
	case ended.Kind == session.CompactionWork && work.Status == session.Running:
		e.endCompaction(work.Name, outcome)
	case ended.Kind == session.CommandWork && work.Name != "":
		e.emit("command_end", "name", work.Name, "result", outcome.Result, "text", outcome.Text, "error", unlessZero(outcome.Error))
	}
}

func (e *events) endCompaction(reason string, outcome session.Outcome) {
	if e.summaryRetried {
		e.summaryRetried = false
		e.emit("summarization_retry_finished")
	}
	var made, failure any
	aborted := outcome.Result == session.Aborted
	if outcome.Result == session.Done && e.summary != nil {
		view, _ := e.inspect(session.Query{Snapshot: true}) // a failure leaves out the estimate
		made = compactionResult(e.summary, view.Snapshot)
	} else if !aborted {
		failure = unlessZero(outcome.Error)
	}
	e.emit("compaction_end", "reason", reason, "result", made, "aborted", aborted, "willRetry", made != nil && reason == "overflow", "errorMessage", failure)
}

func compactionResult(summary *session.Entry, after *session.Snapshot) object {
	entry := pijson.FromEntry(summary)
	result := object{"summary", entry.Summary, "firstKeptEntryId", entry.FirstKeptEntryID, "tokensBefore", summary.TokensBefore}
	if after != nil {
		result = append(result, "estimatedTokensAfter", after.ContextTokens)
	}
	if summary.Data != nil {
		result = append(result, "details", summary.Data)
	}
	return result
}

func (e *events) configured(change *session.Settings) {
	if change.Model != "" && change.Model != e.model.Ref() {
		provider, id, _ := strings.Cut(change.Model, "/")
		e.model = llm.Model{Provider: provider, ID: id}
	}
	if change.Thinking != "" {
		e.emit("thinking_level_changed", "level", change.Thinking)
	}
}
