package agent

import (
	"cmp"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (s *step) compactAsked(in *kernel.CompactAsked) {
	s.endWaiting(session.Interrupted)
	s.result.Work = s.open(
		session.Work{Kind: session.CompactionWork, Status: session.Pending, Name: "manual", Args: in.Instructions}).ID
	s.advance()
}

func (s *step) compactLater(reason string, owner session.WorkID) {
	s.open(session.Work{Kind: session.CompactionWork, Status: session.Pending, Name: reason, Owner: owner})
}

func (s *step) compactionFinished(work session.Work, in *kernel.Finished) {
	outcome, before := outcomeOf(in), s.compactable()
	if outcome.Result == session.Done {
		summary := in.Entries[0]
		summary.FirstKept, summary.Kept = s.cut(summary.FirstKept, in.Seen)
		summary.Millis = s.Time - work.Since
		outcome.Answer = s.append(summary)
	}
	s.close(work, outcome)
	switch {
	case s.First(inRun) == nil || s.Run.Aborting: // no run continues from it
	case outcome.Result != session.Done && work.Name == "overflow":
		s.endRun(failed("the context is too large for the model, and compaction failed: %s",
			cmp.Or(outcome.Error, string(outcome.Result))))
	case s.compactable() > before*9/10: // it freed less than a tenth
		s.Run.Compacted = true
		s.Run.FailedCompactions++
	default:
		s.Run.Compacted, s.Run.FailedCompactions = true, 0
	}
	s.advance()
}

// compactable is the size of the part of the context that a compaction may take.
func (s *step) compactable() int { return tokensOf(s.Context[:awaitingResults(s.Context)]) }

// tokensOf estimates the size of entries as the model gets them.
func tokensOf(entries []*session.Entry) (tokens int) {
	edits := kernel.Edits{}
	for _, entry := range slices.Backward(entries) {
		tokens += session.EstimateTokens(edits.Apply(entry))
	}
	return tokens
}

// cut settles where the tail begins, and what is kept from before it. requested is
// the plugin's choice, and seen the newest entry that its summary covers.
// Results that the model has not been sent always stay.
func (s *step) cut(requested, seen session.EntryID) (first session.EntryID, kept []session.EntryID) {
	context := s.Context
	if s.Compaction() != 0 {
		context = context[1:]
	}
	// What was appended while the summary was being written is not in it.
	tail := slices.IndexFunc(context, func(e *session.Entry) bool { return e.ID == requested || e.ID > seen })
	if tail < 0 {
		tail = len(context)
	}
	tail = min(beforeItsCall(context, tail), awaitingResults(context))
	if tail < len(context) {
		first = context[tail].ID
	}
	task := s.task(context)
	for _, entry := range context[:tail] {
		if entry.Pinned || slices.Contains(task, entry.ID) ||
			entry.Kind == session.EditEntry && slices.Contains(kept, entry.Target) {
			kept = append(kept, entry.ID)
		}
	}
	return first, kept
}

// beforeItsCall moves a cut back to the reply whose results would follow it.
func beforeItsCall(context []*session.Entry, cut int) int {
	role := func(e *session.Entry) llm.Role {
		if e.Kind != session.MessageEntry || !kernel.Sendable(e.Message) {
			return ""
		}
		return e.Message.Role
	}
	next := slices.IndexFunc(context[cut:],
		func(e *session.Entry) bool { return role(e) == llm.Assistant || role(e) == llm.ToolResult })
	if next < 0 || role(context[cut+next]) == llm.Assistant {
		return cut
	}
	for cut > 0 && role(context[cut]) != llm.Assistant {
		cut--
	}
	return cut
}

// keptPrompts limits how many of a run's steering prompts stay word for word.
const keptPrompts = 8

// task returns the prompts that must survive: those of the run, or else the last.
func (s *step) task(context []*session.Entry) []session.EntryID {
	var prompts []session.EntryID
	for _, entry := range context {
		if entry.IsPrompt() {
			prompts = append(prompts, entry.ID)
		}
	}
	count := max(len(s.All(inRun)), 1)
	prompts = prompts[max(len(prompts)-count, 0):]
	if len(prompts) > keptPrompts { // the first states the task, and the newest steer it
		prompts = slices.Delete(prompts, 1, len(prompts)-keptPrompts+1)
	}
	return prompts
}
