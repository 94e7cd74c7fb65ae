package kernel

import (
	"slices"

	"smith.example/smith/session"
)

// TornEffect is the kind of the effect that stands for whatever intents a torn
// tail may have held.
const TornEffect = "torn"

// settle gives evidence to a work item's open intents. Any left over are unknown.
func (s *State) settle(id session.WorkID, evidence []session.Evidence) {
	work := s.Find(id)
	if work == nil {
		return
	}
	work.Effects = slices.Clone(work.Effects)
	for i := range work.Effects {
		effect := &work.Effects[i]
		switch {
		case effect.Evidence != "":
		case len(evidence) == 0:
			effect.Evidence = session.Unknown
		default:
			effect.Evidence = evidence[0]
			evidence = evidence[1:]
		}
	}
}

// close retires a work item. Its owner inherits a task's effects, or else a
// call whose children had changed things would look as if it had never started.
func (s *State) close(id session.WorkID) {
	work := s.Find(id)
	if work == nil {
		return
	}
	switch work.Kind {
	case session.TaskWork, session.ChildWork:
		if owner := s.Find(work.Owner); owner != nil {
			owner.Effects = append(slices.Clip(owner.Effects), work.Effects...)
		}
	case session.CallWork:
		// A call that runs again finds its children again, and counts them then.
		if work.Tally != nil && IsWaiting(work) {
			s.spend(&work.Tally.Usage)
		}
	case session.RoundWork:
		s.Pieces = nil
	case session.PromptWork, session.CommandWork:
		s.Values.clear(func(w Write) bool { return w.Slot.Work == id })
	}
	s.Work = slices.DeleteFunc(s.Work, func(w session.Work) bool { return w.ID == id })
}

// startedChildren is what a call that continues keeps of its effects. If it is cut
// off again before it has come back to a child, that child must still count.
func startedChildren(work *session.Work) (kept []session.Effect) {
	for _, effect := range work.Effects {
		child := session.Effect{Kind: session.ChildEffect, Target: effect.Target, Evidence: session.Applied}
		started := effect.Evidence != session.NotApplied || effect.Decided
		if work.Kind == session.CallWork && effect.Kind == child.Kind && started && !slices.Contains(kept, child) {
			kept = append(kept, child)
		}
	}
	return kept
}

func (s *State) recover(r *Recovered) {
	for _, finding := range r.Findings {
		if work := s.Find(finding.Work); work != nil && finding.Tally != nil {
			work.Tally = finding.Tally
		} else {
			s.settle(finding.Work, finding.Evidence)
		}
	}
	for _, work := range s.Work {
		s.settle(work.ID, nil)
	}
	if r.Torn {
		s.markTornTailUnknown()
	}
}

// markTornTailUnknown gives open work an unknown effect, since the lost bytes could hold
// the intent of any open call, or else whole rounds.
func (s *State) markTornTailUnknown() {
	doubted := s.All(Is(session.CallWork))
	if len(doubted) == 0 {
		doubted = s.All(Is(session.PromptWork, session.Running, session.Waiting))
		doubted = doubted[:min(len(doubted), 1)]
	}
	for _, doubt := range doubted {
		if work := s.Find(doubt.ID); work.Evidence() != session.Unknown {
			work.Effects = append(work.Effects, session.Effect{Kind: TornEffect, Evidence: session.Unknown})
		}
	}
}

// Settles reports whether the decision is about one effect of some work. Naming
// the work lets a user correct an earlier decision.
func (r *Decided) Settles(work *session.Work, effect session.Effect) bool {
	if r.Work == 0 {
		return IsWaiting(work) && effect.Evidence == session.Unknown
	}
	return IsWaiting(work) && r.Work == work.ID && (effect.Evidence == session.Unknown || effect.Decided)
}

func (s *State) decide(r *Decided) {
	for i := range s.Work {
		work := &s.Work[i]
		work.Effects = slices.Clone(work.Effects)
		for j := range work.Effects {
			if effect := &work.Effects[j]; r.Settles(work, *effect) {
				effect.Evidence, effect.Decided, effect.Receipt = r.Evidence, true, r.Receipt
			}
		}
	}
}
