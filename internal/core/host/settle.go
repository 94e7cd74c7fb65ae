package host

import (
	"cmp"
	"context"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/session"
)

// Ending describes a run that is about to end.
type Ending struct {
	Outcome session.Outcome
	// Prompt began the run. Its entry, and all the run's others, have no lower Seq.
	Prompt session.WorkID
	// Continuations counts how often plugins have continued the run.
	Continuations int
	// Queue reports whether a prompt is waiting, and whether one will continue this run.
	Queue func() (waiting, joins bool)
}

// Settlement is the plugins' answer when a run is about to end.
type Settlement struct {
	// Entries are appended to history.
	Entries []session.Entry
	// Continue asks for another round, and Failure fails the run. Both count only for one that would be done.
	Continue bool
	Failure  string
	Check    *session.Check
}

// settle asks the plugins whether a run may end, and records their answer.
func (h *Host) settle(ctx context.Context, generation Generation, effect agent.Settle) {
	ending := Ending{Outcome: *effect.Work.Outcome, Prompt: effect.Work.Owner, Continuations: effect.Continuations}
	if answer, err := h.entry(h.current(), ending.Outcome.Answer); ending.Outcome.Answer != 0 && err == nil {
		ending.Outcome.Text = answer.Message.Answer()
	}
	ending.Queue = func() (waiting, joins bool) {
		state := h.current()
		return state.First((*session.Work).IsQueued) != nil,
			state.First(func(w *session.Work) bool { return agent.JoinsRun(w, ending.Outcome) }) != nil
	}
	scope := &scope{host: h, work: effect.Work.ID}
	settlement := generation.Settle(ctx, scope, ending)
	err := agent.CheckEntries(settlement.Entries)
	finished := scope.finish(cmp.Or(ctx.Err(), err))
	if err == nil {
		finished.Entries = settlement.Entries
	}
	finished.Error, finished.Aborted = cmp.Or(finished.Error, settlement.Failure), ctx.Err() != nil
	finished.Continue, finished.Check = settlement.Continue, settlement.Check
	h.report(finished)
}
