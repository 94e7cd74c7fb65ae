package host

import (
	"slices"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// findings looks up what can be known of a state's open intents.
func findings(state *kernel.State, torn bool, reconcile func(session.Effect) session.Evidence) *kernel.Recovered {
	recovered := &kernel.Recovered{Torn: torn}
	for _, work := range state.Work {
		finding := kernel.Finding{Work: work.ID}
		for _, effect := range work.Effects {
			if effect.Evidence == "" {
				finding.Evidence = append(finding.Evidence, reconcile(effect))
			}
		}
		if finding.Evidence != nil {
			recovered.Findings = append(recovered.Findings, finding)
		}
	}
	return recovered
}

func (f *File) tornAfter(state *kernel.State) bool { return f.torn && state.Seq == f.Seq }

func (f *File) needsRecovery(state *kernel.State) bool {
	return agent.NeedsRecovery(state) || f.tornAfter(state) && len(state.Work) > 0
}

// afterRecovery shows a session whose writer has died as the next writer will find it.
func (f *File) afterRecovery(state *kernel.State, reconcile func(session.Effect) session.Evidence) *kernel.State {
	if !f.needsRecovery(state) {
		return state
	}
	if writing, _ := read(f, func(log store.Log) (bool, error) { return log.Writing(), nil }); writing {
		return state
	}
	// The real successor of this state is still to come, so share no slice capacity with it.
	private := *state
	private.Context = slices.Clip(state.Context)
	result, err := agent.Step(&private, state.Time, findings(state, f.tornAfter(state), reconcile))
	if err != nil {
		return state
	}
	return result.State
}

// InDoubt reports whether a file that was opened read-only is damaged, or has
// work that cannot continue without a decision.
func (f *File) InDoubt(reconcile func(session.Effect) session.Evidence) bool {
	return f.damage != "" || agent.Blocked(f.afterRecovery(f.State, reconcile), "") != ""
}

// recovery is what the first commit after a crash or a close records.
func (h *Host) recovery() *kernel.Recovered {
	recovered := findings(h.state, h.file.torn, h.config.Reconcile)
	for _, call := range h.state.All(kernel.Is(session.CallWork)) {
		sum := new(session.Tally)
		if children := h.tallyOpen(h.state, call.ID, sum); len(children) > 0 {
			recovered.Findings = append(recovered.Findings, kernel.Finding{Work: call.ID, Tally: sum})
		}
	}
	return recovered
}
