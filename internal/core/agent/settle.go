package agent

import (
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// A run settles if it has a check, a plan has asked for that, or a plugin has queued
// a prompt: the plugins may continue it, fail it or let it end. Its prompts stay
// open until then, so whoever waits for one waits for all that the plugins add.

// endRun ends the run with an outcome, or has [step.advance] settle it first.
func (s *step) endRun(outcome session.Outcome) {
	continues := s.First(func(w *session.Work) bool { return s.isFromRun(w) && JoinsRun(w, outcome) }) != nil
	if (s.Run.Settles || continues || s.Settings.CheckCommand() != "") && outcome.Result != session.Aborted {
		s.Run.Ending = &outcome
		return
	}
	s.closeRun(outcome)
}

// isFromRun reports whether a plugin has sent a prompt, other than as a step of a command, which waits for each.
func (s *step) isFromRun(w *session.Work) bool {
	return w.Source == session.FromPlugin && s.First(kernel.Is(session.CommandWork)) == nil
}

// closeRun gives its outcome to the prompt that began the run, and to those that joined it.
func (s *step) closeRun(outcome session.Outcome) {
	s.closeAll(inRun, outcome)
	s.Run = kernel.Run{Paused: s.Run.Paused}
}

func (s *step) settle(prompt session.WorkID) {
	work := s.open(
		session.Work{Kind: session.SettleWork, Status: session.Running, Owner: prompt, Outcome: s.Run.Ending})
	s.start(Settle{Work: work, Continuations: s.Run.Continuations})
}

// JoinsRun reports whether queued work continues a run that would end with an outcome.
func JoinsRun(w *session.Work, ending session.Outcome) bool {
	if !w.IsQueued() || ending.Limit == session.TurnLimit || ending.Limit == session.CostLimit {
		return false
	}
	return w.Source == session.FromPlugin || steering(w) && ending.Result == session.Done
}

func (s *step) settled(work session.Work, in *kernel.Finished) {
	hasNote := false
	for i, entry := range in.Entries {
		if i == len(in.Entries)-1 { // so that undo takes back what a check changed
			entry.Operations = operations(work, append(in.Operations, entry.Operations...)...)
		}
		s.append(entry)
		hasNote = hasNote || entry.Message != nil
	}
	s.close(work, session.Outcome{Result: outcomeOf(in).Result})
	ending := *work.Outcome
	ending.Check, s.Run.Ending = in.Check, nil
	joins := func(w *session.Work) bool { return JoinsRun(w, ending) }
	switch {
	case s.Run.Aborting:
	case in.Error != "" && ending.Result == session.Done:
		ending.Result, ending.Error = session.Failed, in.Error
		s.closeRun(ending)
	case s.deliver(joins, s.Settings.FollowUpMode):
		s.continueRun()
	case in.Continue && ending.Result == session.Done:
		if !hasNote {
			s.askToContinue()
		}
		s.continueRun()
	case ending.Result == session.Done && !s.isChecked(ending):
		// The check was set meanwhile, or put off for a prompt that has been withdrawn.
		ending.Result, ending.Error = session.Failed, "the check has not run on the final files; send another prompt"
		s.closeRun(ending)
	default:
		s.closeRun(ending)
	}
	s.advance()
}

func (s *step) isChecked(ending session.Outcome) bool {
	command, check := s.Settings.CheckCommand(), ending.Check
	return command == "" || check != nil && check.Command == command && check.Verdict == session.CheckPassed
}

func (s *step) continueRun() {
	s.Run.Continuations++
	s.Run.Continued, s.Run.LoopWarned = true, false
	s.Run.Retries, s.Run.Waits, s.Run.Overflows = 0, 0, 0
}

// askToContinue follows a reply with a note, since many models refuse a request that ends with their own message.
func (s *step) askToContinue() {
	s.append(session.Entry{
		Kind: session.NoteEntry, Type: "pause", Hidden: true, Message: llm.TextMessage(llm.User, "Continue."),
	})
}
