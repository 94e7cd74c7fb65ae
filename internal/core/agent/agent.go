// Package agent decides what a session does next. [Step] takes a state and one
// input, and returns the records to commit and the effects to start. It is
// pure, so folding a file's inputs through it again must give the file's
// records: that is replay.
//
// A run lasts from a prompt to its answer. Each round of a run is planned by
// the plugins, requested from the model, and completed by its tool calls.
package agent

import (
	"fmt"
	"slices"
	"time"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Version changes whenever the same inputs would give other records. Replay is
// promised within a version.
const Version = 2

// Effect is something for the host to start: one of the types below.
type Effect any

// Plan asks the plugins about a round, after Delay. It is answered by [kernel.Planned].
type Plan struct {
	Round      session.WorkID
	Delay      time.Duration
	MayCompact bool
}

// Request asks the model, once its commit is durable. It is answered by [kernel.Replied].
type Request struct {
	Round       session.WorkID
	Model       string
	Thinking    llm.ThinkingLevel
	RoundConfig kernel.RoundConfig
	Prefix      *llm.Prefix
	Messages    []*llm.Message
}

// RunCalls runs a round's tool calls. Each is answered by [kernel.Finished].
type RunCalls struct {
	Round session.WorkID
	Calls []session.Work
}

// RunCommand runs a slash command. It is answered by [kernel.Finished].
type RunCommand struct{ Work session.Work }

// Compact asks for a summary. It is answered by [kernel.Finished].
type Compact struct{ Work session.Work }

// Settle asks the plugins whether a run may end. It is answered by [kernel.Finished].
type Settle struct {
	Work          session.Work
	Continuations int
}

// Stop cancels every effect that is under way. Each is still answered.
type Stop struct{}

// Result is what one input led to.
type Result struct {
	Commit  *kernel.Commit
	State   *kernel.State
	Effects []Effect
	// Work is the submission, compaction or task that the input is about.
	Work session.WorkID
}

// step gathers one commit. Each record is folded as it is made, so later
// decisions see earlier ones.
type step struct {
	*kernel.State
	result Result
	// entries and works count what the commit has made, which gives each its id.
	entries, works int
	// delay holds back the next round, for a retry.
	delay time.Duration
}

// Step folds one input. It leaves state as it was, and an error means that the
// input is refused and nothing is to be committed.
func Step(state *kernel.State, now int64, input kernel.Record) (Result, error) {
	if err := check(state, input); err != nil {
		return Result{}, err
	}
	s := &step{State: state.Next(now)}
	s.result = Result{Commit: &kernel.Commit{Seq: s.Seq, Time: now}, State: s.State}
	s.record(input)
	s.handle(input)
	if s.Run != state.Run {
		s.record(new(s.Run))
	}
	return s.result, nil
}

func (s *step) handle(input kernel.Record) {
	switch in := input.(type) {
	case *kernel.Submitted:
		s.submitted(in)
	case *kernel.Commanded:
		s.commanded(in)
	case *kernel.CompactAsked:
		s.compactAsked(in)
	case *kernel.Configured:
		if in.Settings.Model != "" { // the user's choice ends a fallback
			s.Run.Fallback = ""
		}
	case *kernel.Withdrawn:
		s.withdrawn(in)
	case *kernel.AbortAsked:
		s.abortAsked()
	case *kernel.Planned:
		s.planned(in)
	case *kernel.Replied:
		s.replied(in)
	case *kernel.Began:
		s.began(in)
	case *kernel.Finished:
		s.finished(in)
	case *kernel.Added:
		s.appendAll(in.Entries)
	case *kernel.Imported:
		s.append(in.Entry)
	case *kernel.Moved:
		s.appendAll(in.Notes)
	case *kernel.Recovered:
		s.recovered()
	case *kernel.Resumed:
		s.resumed()
	case *kernel.Abandoned:
		s.endWaiting(session.Interrupted)
	case *kernel.Forked:
		s.closeAll(func(*session.Work) bool { return true }, session.Outcome{Result: session.Interrupted})
		s.Run = kernel.Run{}
	case *kernel.Repaired:
		s.closeAll(func(w *session.Work) bool { return !w.IsQueued() }, session.Outcome{Result: session.Interrupted})
		s.Run = kernel.Run{Paused: true}
	case *kernel.Lost:
		s.lost(in)
	}
}

func (s *step) record(record kernel.Record) {
	s.result.Commit.Records = append(s.result.Commit.Records, record)
	s.Fold(record)
}

func (s *step) start(effect Effect) { s.result.Effects = append(s.result.Effects, effect) }

func (s *step) open(work session.Work) session.Work {
	work.ID, work.Since = session.WorkID(session.NewEntryID(s.Seq, s.works)), s.Time
	s.works++
	s.record(&kernel.Opened{Work: &work})
	return work
}

func (s *step) setStatus(work session.Work, status session.Status) {
	s.record(&kernel.Advanced{ID: work.ID, Kind: work.Kind, Status: status})
}

func (s *step) close(work session.Work, outcome session.Outcome) {
	s.record(&kernel.Closed{ID: work.ID, Kind: work.Kind, Outcome: outcome})
}

// closeAll closes the newest first, so that no work outlives its owner.
func (s *step) closeAll(match func(*session.Work) bool, outcome session.Outcome) {
	for _, work := range slices.Backward(s.All(match)) {
		s.close(work, outcome)
	}
}

func (s *step) append(entry session.Entry) session.EntryID {
	entry.ID, entry.Parent, entry.Time = session.NewEntryID(s.Seq, s.entries), s.Leaf, s.Time
	s.entries++
	s.record(&kernel.Appended{Entry: &entry})
	return entry.ID
}

func (s *step) appendAll(drafts []session.Entry) {
	for _, draft := range drafts {
		s.append(draft)
	}
}

func (s *step) note(kind, text string) {
	s.append(session.Entry{Kind: session.NoteEntry, Type: kind, Message: llm.TextMessage(llm.User, text)})
}

func done() session.Outcome { return session.Outcome{Result: session.Done} }

func failed(format string, args ...any) session.Outcome {
	return session.Outcome{Result: session.Failed, Error: fmt.Sprintf(format, args...)}
}
