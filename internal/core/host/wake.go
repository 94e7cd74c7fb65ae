package host

import (
	"slices"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// wakePrompt follows the note of background work that has ended while the model was idle.
const wakePrompt = "A background job has ended. Continue if that leaves anything to do."

// waking decides whether the end of background work starts a run. Background work ends with its process, so none of
// this is recorded. The host's mutex guards it.
type waking struct {
	// allowed is set from a run's successful end until the user aborts or undoes something.
	allowed bool
	// rounds and budget are what that run had used, and drew on. The next continues with them.
	rounds int
	budget *CostBudget
	// unread is set while background work has a note that no request has carried.
	unread bool
}

// note updates w after a commit. before is the state that the commit follows.
func (w *waking) note(before *kernel.State, result agent.Result, budget *CostBudget) {
	input := result.Commit.Input()
	for closed := range kernel.Each[*kernel.Closed](result.Commit) {
		if closed.Kind == session.PromptWork && closed.Outcome.Result != session.Withdrawn {
			w.allowed, w.rounds, w.budget = closed.Outcome.Result == session.Done, before.Run.Rounds, budget
			if _, replied := input.(*kernel.Replied); replied {
				w.rounds++
			}
		}
	}
	for range kernel.Each[*kernel.Requested](result.Commit) {
		w.unread = false
	}
	switch input := input.(type) {
	case *kernel.AbortAsked, *kernel.Moved:
		w.allowed = false
	case *kernel.Intended:
		w.allowed = w.allowed && input.Effect.Kind != "restore"
	case *kernel.Finished:
		w.allowed = w.allowed && input.Next == nil && !input.Exit
		if work := before.Find(input.Work); work != nil && work.Kind == session.BackgroundWork {
			w.unread = w.unread || !input.Aborted && len(input.Entries) > 0
		}
	}
}

// wakeIfDue starts a run for an unread note, once nothing else is under way. The caller holds h.mu.
func (h *Host) wakeIfDue() {
	w := &h.waking
	if !w.unread || (&session.Snapshot{Work: h.state.All(func(*session.Work) bool { return true })}).Busy() {
		return
	}
	w.unread = false
	maxTurns := h.config.Limits.MaxTurns
	if !w.allowed || h.life.Err() != nil || !h.hub.wakes() || h.state.First(kernel.Is(session.PromptWork)) != nil ||
		maxTurns > 0 && w.rounds >= maxTurns || w.budget.check() != nil {
		return
	}
	prompt := &kernel.Submitted{
		Message: llm.TextMessage(llm.User, wakePrompt), Source: session.FromPlugin, Rounds: w.rounds,
	}
	if _, err := h.commitLocked(prompt); err == nil { // otherwise the next prompt carries the note
		h.budget = w.budget
	}
}

// Wakes reports whether the end of background work would start a run.
func (s *scope) Wakes() bool { return s.host.hub.wakes() }

func (b *hub) wakes() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.observers, func(o *observer) bool { return o.watch.Wakes })
}
