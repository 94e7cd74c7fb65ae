package agent

import (
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// NeedsRecovery reports whether the state has work that only a live process
// could continue, so that opening it must begin with [kernel.Recovered].
func NeedsRecovery(s *kernel.State) bool {
	return s.First(kernel.IsActive) != nil || s.First(kernel.Is(session.RoundWork, session.Pending)) != nil
}

// recovered pauses the run and ends the work that cannot resume. It starts nothing.
func (s *step) recovered() {
	interrupted := session.Outcome{Result: session.Interrupted}
	for _, old := range slices.Backward(slices.Clone(s.Work)) {
		// Closing a task has changed its owner, so look again.
		switch work := *s.Find(old.ID); {
		case work.Kind == session.BackgroundWork:
			s.note("background",
				fmt.Sprintf("Background work %s ended when smith stopped.%s", work.ID, describeEffects(work)))
			s.close(work, interrupted)
		case work.Kind == session.TaskWork || work.Kind == session.ChildWork || work.Kind == session.CommandWork:
			if work.Kind == session.CommandWork || work.Owner == 0 {
				s.noteEffects(work)
			}
			s.close(work, interrupted)
		case work.Kind == session.RoundWork && s.First(kernel.Is(session.CallWork)) == nil:
			if partial := s.Partial(); len(partial) > 0 {
				s.append(session.Entry{
					Message: &llm.Message{
						Role:    llm.Assistant,
						Content: partial,
						Stop:    llm.StopAborted,
						Error:   "smith stopped during this reply",
					},
				})
			}
			s.noteEffects(work)
			s.close(work, interrupted)
		case work.Kind == session.CompactionWork || work.Kind == session.SettleWork:
			s.noteEffects(work)
			s.close(work, interrupted)
		case kernel.IsActive(&work):
			s.setStatus(work, session.Waiting)
		}
	}
	s.Run.Paused = true
	if s.Run.Aborting {
		s.endWaiting(session.Aborted)
		s.Run = kernel.Run{Paused: true}
	}
}

// noteEffects tells the model of unknown effects that no tool result will mention.
func (s *step) noteEffects(work session.Work) {
	wasUnknown := func(e session.Effect) bool { return e.Evidence == session.Unknown || e.Decided }
	if !slices.ContainsFunc(work.Effects, wasUnknown) {
		return
	}
	during := strings.TrimSpace(string(work.Kind) + " " + work.Name)
	if work.Kind == session.SettleWork {
		during = "checks at the end of the run"
	}
	s.note("interrupted", "smith stopped during the "+during+"."+describeEffects(work))
}

// endWaiting ends all waiting work, and tells the model what became of each call.
func (s *step) endWaiting(result session.Result) {
	if s.First(kernel.IsWaiting) == nil {
		return
	}
	for _, call := range s.All(kernel.Is(session.CallWork, session.Waiting)) {
		s.answerInterruptedCall(call, result)
	}
	for _, prompt := range s.All(kernel.Is(session.PromptWork, session.Waiting)) {
		s.noteEffects(prompt)
	}
	s.closeAll(kernel.IsWaiting, session.Outcome{Result: result})
	s.Run = kernel.Run{Paused: s.Run.Paused}
}

func (s *step) answerInterruptedCall(call session.Work, result session.Result) {
	text := "smith stopped before this call could change anything: it never started. " +
		"Call it again if it is still needed."
	if len(call.Effects) > 0 {
		text = "smith stopped during this call, and its output is lost." + describeEffects(call)
	}
	message := kernel.ErrorResult(call.CallID, call.Name, text)
	message.IsError = call.Evidence() != session.Applied || slices.ContainsFunc(call.Effects, isChild)
	s.append(session.Entry{Message: message, Evidence: call.Evidence(), Operations: operations(call)})
	s.close(call, session.Outcome{Result: result})
}

// describedEffects keeps the account of a call with very many effects short.
const describedEffects = 20

func describeEffects(work session.Work) string {
	var text strings.Builder
	for _, effect := range work.Effects[max(len(work.Effects)-describedEffects, 0):] {
		fmt.Fprintf(&text, "\n- %s: ", describeEffect(effect))
		switch {
		case effect.Evidence == session.Applied && isChild(effect):
			text.WriteString("that sub-agent had started, and may have done part of its task")
		case effect.Evidence == session.Applied:
			text.WriteString("it took effect")
		case effect.Evidence == session.NotApplied:
			text.WriteString("it did not take effect")
		default:
			text.WriteString("its outcome is unknown. It may have run wholly, partly or not at all, so check " +
				"before you repeat it")
		}
		switch {
		case effect.Receipt != "":
			fmt.Fprintf(&text, " (receipt: %s)", effect.Receipt)
		case effect.Decided && effect.Evidence != session.Unknown:
			text.WriteString(", says the user")
		}
		text.WriteString(".")
	}
	return text.String()
}

func describeEffect(effect session.Effect) string {
	if effect.Kind == kernel.TornEffect {
		return "a possible effect, whose record was lost with the end of the session file"
	}
	return strings.TrimSpace(effect.Kind + " " + kernel.Preview(llm.TextMessage(llm.User, effect.Target)))
}

func isChild(effect session.Effect) bool { return effect.Kind == session.ChildEffect }

// resumable returns the waiting calls that can be run again. One that only has
// child sessions finds them again. One that never started can run unless
// another was cut off in mid-effect: it may have counted on that effect, and
// only the model can say whether it still makes sense.
func resumable(s *kernel.State) []session.Work {
	calls := s.All(kernel.Is(session.CallWork, session.Waiting))
	changing := func(call session.Work) bool {
		return slices.ContainsFunc(call.Effects, func(e session.Effect) bool { return !isChild(e) })
	}
	someChanging := slices.ContainsFunc(calls, changing)
	return slices.DeleteFunc(calls, func(call session.Work) bool {
		neverStarted := len(call.Effects) == 0
		return changing(call) || neverStarted && someChanging
	})
}

// Blocked says why waiting work cannot continue under a generation without a new
// prompt, or returns "". An empty generation is not checked.
func Blocked(s *kernel.State, generation string) string {
	if work := s.First((*session.Work).NeedsDecision); work != nil {
		isUndecided := func(e session.Effect) bool { return e.Evidence == session.Unknown && !e.Decided }
		undecided := work.Effects[slices.IndexFunc(work.Effects, isUndecided)]
		return fmt.Sprintf("the outcome of %s %s is unknown (%s); record what happened with `smith reconcile`, or "+
			"continue with a new prompt",
			work.Kind, work.ID, describeEffect(undecided))
	}
	if len(resumable(s)) > 0 && generation != "" && generation != s.RoundConfig.Generation {
		return "unfinished calls were made under plugins that have changed since; " +
			"run `smith reconcile --rebind` to continue under the present ones, or `smith reconcile --abandon`"
	}
	return ""
}

func (s *step) resumed() {
	s.Run.Paused = false
	for _, prompt := range s.All(kernel.Is(session.PromptWork, session.Waiting)) {
		s.noteEffects(prompt)
		s.setStatus(prompt, session.Running)
	}
	if waiting := s.First(kernel.Is(session.RoundWork, session.Waiting)); waiting != nil {
		s.resumeRound(*waiting)
	}
	s.advance()
	if prompt := s.First(inRun); prompt != nil {
		s.result.Work = prompt.ID
	}
}

func (s *step) resumeRound(round session.Work) {
	again := resumable(s.State)
	for _, call := range again {
		s.setStatus(call, session.Running)
	}
	for _, call := range s.All(kernel.Is(session.CallWork, session.Waiting)) {
		s.answerInterruptedCall(call, session.Interrupted)
		s.Run.Continues = true
	}
	if len(again) == 0 {
		s.endRound(round)
		return
	}
	s.setStatus(round, session.Completing)
	s.start(RunCalls{Round: round.ID, Calls: again})
}

func (s *step) lost(in *kernel.Lost) {
	if in.Commits > 0 {
		s.note("lost",
			fmt.Sprintf("Part of this conversation was lost here to damage in the session file (commits lost: %d). "+
				"Whatever was done in that part has an unknown outcome.", in.Commits))
	}
}
