package agent

import (
	"cmp"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

func (s *step) began(in *kernel.Began) {
	work := session.Work{
		Kind:   cmp.Or(in.Kind, session.TaskWork),
		Status: session.Running,
		Owner:  in.Owner,
		Name:   in.Name,
		Args:   in.Args,
	}
	s.result.Work = s.open(work).ID
}

func (s *step) finished(in *kernel.Finished) {
	s.spend(in.Usage)
	switch work := s.Find(in.Work); {
	case work == nil: // a hook that had no effect
	case work.Kind == session.CallWork:
		s.callFinished(*work, in)
	case work.Kind == session.CompactionWork:
		s.compactionFinished(*work, in)
	case work.Kind == session.SettleWork:
		s.settled(*work, in)
	default:
		s.appendAll(in.Entries)
		s.close(*work, outcomeOf(in))
	}
	// A branch's state is found again as of an entry's commit, so a write needs one.
	if s.entries == 0 && slices.ContainsFunc(in.Writes, kernel.OnBranch) {
		s.append(session.Entry{Kind: session.CustomEntry, Type: "state", Hidden: true})
	}
}

func outcomeOf(in *kernel.Finished) session.Outcome {
	outcome := session.Outcome{
		Result: session.Done, Error: in.Error, Text: in.Text, Next: in.Next, Exit: in.Exit, Reloaded: in.Reloaded,
	}
	switch {
	case in.Aborted:
		outcome.Result = session.Aborted
	case in.Error != "":
		outcome.Result = session.Failed
	}
	return outcome
}

func (s *step) callFinished(call session.Work, in *kernel.Finished) {
	result := in.Entries[0]
	result.Millis = s.Time - call.Since
	if len(call.Effects) > 0 || in.Aborted {
		result.Evidence, result.Operations = call.Evidence(), operations(call, in.Operations...)
	}
	s.append(result)
	s.appendAll(in.Entries[1:])
	outcome := outcomeOf(in)
	if result.Message.IsError && !in.Aborted {
		outcome.Result = session.Failed
	}
	s.addToRound(call, result.Message)
	s.Run.Polling = s.Run.Polling || s.isPoll(call)
	s.Run.Continues = s.Run.Continues || !in.Terminate
	s.close(call, outcome)
	if round := s.Find(call.Owner); round != nil && s.First(kernel.Is(session.CallWork)) == nil {
		s.endRound(*round)
		s.advance()
	}
}

// operations lists what a call and its children have done, each once.
func operations(call session.Work, ofChildren ...string) []string {
	var ids []string
	if call.Tally != nil {
		ids = slices.Clone(call.Tally.Operations)
	}
	for _, effect := range call.Effects {
		ids = append(ids, effect.Operation)
	}
	var distinct []string
	seen := map[string]bool{}
	for _, id := range append(ids, ofChildren...) {
		if id != "" && !seen[id] {
			seen[id] = true
			distinct = append(distinct, id)
		}
	}
	return distinct
}
