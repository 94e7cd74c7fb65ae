package transcript

import (
	"cmp"
	"maps"
	"slices"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Tracker turns a session's updates into events. It is not safe for concurrent use.
type Tracker struct {
	handle func(Event)
	// cursor is the commit that is being handled, and seq the latest one.
	cursor   session.Cursor
	seq      uint64
	settings session.Settings
	// work is all that is open, as it was opened but with its present status.
	work []session.Work
	// early holds, by call id, progress that came before the commit that starts its call.
	early map[string]*session.Progress

	round   Round
	summary *session.Entry // of the running compaction
	// What has started and not yet ended.
	inAttempt, inTurn, inReply bool
	// settling is set from a RunEnd until the plugins have continued the run or let it end.
	settling bool

	retries      int
	waitsToRetry bool
	outcome      session.Outcome
}

// NewTracker returns a tracker for the updates that follow a snapshot.
func NewTracker(from *session.Snapshot, handle func(Event)) *Tracker {
	return &Tracker{
		handle: handle, seq: from.Cursor.Seq, settings: from.Settings,
		work: slices.Clone(from.Work), early: map[string]*session.Progress{},
	}
}

// Join starts the turn that the snapshot was taken in, if any, with its reply so far.
func (t *Tracker) Join(partial []llm.Block) {
	if !t.running() {
		return
	}
	t.startTurn()
	for i, block := range partial {
		t.delta(&llm.Delta{Block: i, Type: block.Type, Text: block.Text, ID: block.ID, Name: block.Name})
	}
}

// Update hands on the events of one update.
func (t *Tracker) Update(update *session.Update) {
	switch {
	case update.Delta != nil:
		t.delta(update.Delta)
	case update.Progress != nil:
		t.progress(update.Progress)
	case update.Cursor.Seq != 0:
		t.commit(update)
	}
}

// Interrupt ends the running turn, if any, when no more updates will come.
func (t *Tracker) Interrupt(cause error) {
	if t.running() {
		t.outcome = session.Outcome{Result: session.Interrupted, Error: cause.Error()}
		t.settle()
	}
}

// WaitsToRetry reports whether a request has failed and the next is yet to be made.
func (t *Tracker) WaitsToRetry() bool { return t.waitsToRetry }

// Outcome returns how the latest run ended.
func (t *Tracker) Outcome() session.Outcome { return t.outcome }

// workByID returns open work, or the zero value.
func (t *Tracker) workByID(id session.WorkID) session.Work {
	return t.find(func(w session.Work) bool { return w.ID == id })
}

func (t *Tracker) call(id string) session.Work {
	return t.find(func(w session.Work) bool { return w.Kind == session.CallWork && w.CallID == id })
}

func (t *Tracker) find(match func(session.Work) bool) session.Work {
	if i := slices.IndexFunc(t.work, match); i >= 0 {
		return t.work[i]
	}
	return session.Work{}
}

// IsRunningPrompt reports whether work is a prompt that the agent is answering.
func IsRunningPrompt(w session.Work) bool {
	return w.Kind == session.PromptWork && w.Status == session.Running
}

func (t *Tracker) running() bool { return slices.ContainsFunc(t.work, IsRunningPrompt) }

func (t *Tracker) emit(event Event) {
	event.Cursor = t.cursor
	t.handle(event)
}

func (t *Tracker) delta(delta *llm.Delta) {
	t.startReply()
	t.handle(Event{Type: ReplyDelta, Delta: delta})
}

func (t *Tracker) progress(progress *session.Progress) {
	if progress.CallID == "" {
		if work := t.workByID(progress.Work); work.Kind == session.CompactionWork {
			t.handle(Event{Type: CompactionProgress, Work: work, Progress: progress})
		}
		return
	}
	if call := t.call(progress.CallID); call.Status == session.Running {
		t.handle(Event{Type: CallProgress, Work: call, Progress: progress})
	} else if !t.isStale(progress.CallID, progress) {
		t.early[progress.CallID] = progress
	}
}

// isStale reports whether no call will start for some progress: its call has
// ended, or it is from a user's own command.
func (t *Tracker) isStale(callID string, progress *session.Progress) bool {
	return progress.Work.Seq() <= t.seq && t.call(callID).ID == 0
}

func (t *Tracker) commit(update *session.Update) {
	t.cursor, t.seq = update.Cursor, update.Cursor.Seq
	for i, event := range update.Events {
		switch event.Type {
		case session.WorkOpened, session.WorkChanged:
			t.workChanged(*event.Work, event.Type == session.WorkOpened)
		case session.WorkClosed:
			t.workClosed(event.Work, update.Events[i:])
		case session.EntryAdded:
			t.entryAdded(event.Entry)
		case session.Retrying:
			t.endAttempt(true)
			t.retries, t.waitsToRetry = event.Retry.Attempt, true
			t.emit(Event{Type: RetryStart, Retry: event.Retry})
		case session.Configured:
			t.configured(event.Settings)
		case session.Moved:
			t.emit(Event{Type: Moved, Leaf: event.Target})
		case session.Named:
			t.emit(Event{Type: Named, Name: event.Text})
		}
	}
	if !t.running() {
		t.settle()
	}
	maps.DeleteFunc(t.early, t.isStale)
	t.cursor = session.Cursor{}
}

func (t *Tracker) workChanged(work session.Work, opened bool) {
	wasRunning := t.running()
	var before session.Status
	if i := slices.IndexFunc(t.work, func(w session.Work) bool { return w.ID == work.ID }); i >= 0 {
		before, t.work[i].Status = t.work[i].Status, work.Status
		work = t.work[i]
	} else {
		t.work = append(t.work, work)
	}
	if opened && work.Kind == session.RoundWork {
		if t.settling {
			t.settling = false
			t.emit(Event{Type: RunStart})
		}
		t.round = Round{Number: t.round.Number + 1}
		t.emit(Event{Type: RoundStart, Round: t.round})
	}
	if work.Kind == session.PromptWork && (before == session.Pending || work.Status == session.Pending) {
		t.queueChanged()
	}
	if work.Status != session.Running || before == session.Running {
		return
	}
	switch work.Kind {
	case session.PromptWork:
		if !wasRunning {
			t.round = Round{}
		}
		if !wasRunning || t.settling {
			t.settling = false
			t.emit(Event{Type: RunStart})
		}
		t.startTurn()
	case session.SettleWork:
		t.settling = true
		t.emit(Event{Type: RunEnd, Outcome: *work.Outcome})
	case session.RoundWork:
		t.waitsToRetry = false
		t.startTurn()
		t.emit(Event{Type: RequestStart})
	case session.CallWork:
		t.emit(Event{Type: CallStart, Work: work})
		if progress := t.early[work.CallID]; progress != nil {
			delete(t.early, work.CallID)
			t.progress(progress)
		}
	case session.CompactionWork:
		t.summary = nil
		t.emit(Event{Type: CompactionStart, Work: work})
	}
}

func (t *Tracker) queueChanged() {
	queue := slices.DeleteFunc(slices.Clone(t.work), func(w session.Work) bool { return !w.IsQueued() })
	t.emit(Event{Type: QueueChanged, Queue: queue})
}

// workClosed handles work that has ended. rest is its event and the commit's later ones.
func (t *Tracker) workClosed(closed *session.Work, rest []session.Event) {
	work, outcome := t.workByID(closed.ID), *closed.Outcome
	t.work = slices.DeleteFunc(t.work, func(w session.Work) bool { return w.ID == closed.ID })
	switch {
	case closed.Kind == session.RoundWork:
		t.emit(Event{Type: RoundEnd, Round: t.round})
		if t.round.Reply == nil && outcome.Result != session.Failed && outcome.Result != session.Aborted {
			return // the turn continues with the next round
		}
		for _, event := range rest { // the error may be recorded with the prompt
			if event.Work != nil && event.Work.Outcome != nil {
				outcome.Error = cmp.Or(outcome.Error, event.Work.Outcome.Error)
			}
		}
		t.endTurn(outcome)
	case work.IsQueued():
		t.queueChanged()
	case IsRunningPrompt(work):
		t.outcome = outcome
		if !t.running() && !t.settling {
			t.emit(Event{Type: RunEnd, Outcome: outcome})
		}
		t.settling = t.settling && t.running()
	case work.Kind == session.CompactionWork && work.Status == session.Running:
		t.emit(Event{Type: CompactionEnd, Work: work, Outcome: outcome, Entry: t.summary})
	case work.Kind == session.CommandWork && work.Name != "":
		t.emit(Event{Type: CommandEnd, Work: work, Outcome: outcome})
	}
}

func (t *Tracker) entryAdded(entry *session.Entry) {
	var role llm.Role
	if entry.Kind == session.MessageEntry && entry.Message != nil {
		role = entry.Message.Role
	}
	switch {
	case role == llm.Assistant && t.running():
		t.endReply(entry)
		return
	case role == llm.ToolResult:
		t.round.Results = append(t.round.Results, entry)
		t.emit(Event{Type: CallEnd, Work: t.call(entry.Message.CallID), Entry: entry})
	case entry.Kind == session.CompactionEntry:
		t.summary = entry
	}
	t.emit(Event{Type: EntryAdded, Entry: entry})
}

func (t *Tracker) configured(change *session.Settings) {
	if previous := t.settings; change.Model != "" {
		t.settings.Model = change.Model
		t.emit(Event{Type: ModelSet, Settings: t.settings, Previous: previous})
	}
	if previous := t.settings; change.Thinking != "" {
		t.settings.Thinking = change.Thinking
		t.emit(Event{Type: ThinkingSet, Settings: t.settings, Previous: previous})
	}
}

func (t *Tracker) startTurn() {
	if !t.inAttempt {
		t.inAttempt = true
		t.emit(Event{Type: AttemptStart})
	}
	if !t.inTurn {
		t.inTurn = true
		t.emit(Event{Type: TurnStart})
	}
}

func (t *Tracker) startReply() {
	t.startTurn()
	if !t.inReply {
		t.inReply = true
		t.emit(Event{Type: ReplyStart})
	}
}

func (t *Tracker) endReply(entry *session.Entry) {
	t.startReply()
	t.round.Reply, t.inReply = entry, false
	t.emit(Event{Type: ReplyEnd, Entry: entry})
	if t.retries > 0 && !entry.Message.Stop.BrokeOff() {
		t.emit(Event{Type: RetryEnd, Attempts: t.retries})
		t.retries = 0
	}
}

func (t *Tracker) endTurn(outcome session.Outcome) {
	if t.inTurn {
		t.emit(Event{Type: TurnEnd, Round: t.round, Outcome: outcome, Streaming: t.inReply})
	}
	t.round, t.inTurn, t.inReply = Round{Number: t.round.Number}, false, false
}

func (t *Tracker) endAttempt(willRetry bool) {
	t.endTurn(t.outcome)
	if t.inAttempt {
		t.inAttempt = false
		t.emit(Event{Type: AttemptEnd, WillRetry: willRetry})
	}
}

// settle ends all that has started, once no prompt is running.
func (t *Tracker) settle() {
	if !t.inAttempt && !t.waitsToRetry {
		return
	}
	t.endAttempt(false)
	if t.retries > 0 {
		t.emit(Event{Type: RetryEnd, Attempts: t.retries, Outcome: t.outcome})
	}
	t.retries, t.waitsToRetry = 0, false
	t.emit(Event{Type: Settled, Outcome: t.outcome})
}
