package host

import (
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// tally adds a closed child session's cost and changes, with those of its own
// children, however it was left. A child that cannot be read adds nothing.
func (h *Host) tally(id string, sum *session.Tally) {
	file, err := h.config.ReadChild(id)
	if err != nil {
		return
	}
	defer file.Close()
	sum.Usage = sum.Usage.Plus(file.Usage)
	if h.config.Elsewhere != nil && h.config.Elsewhere(file.Header.Dir) {
		defer func(own []string) { sum.Operations = own }(sum.Operations)
	}
	_ = file.withLog(func(log store.Log) error {
		for commit, err := range log.Commits(1, file.Seq) {
			if err != nil {
				return err
			}
			for appended := range kernel.Each[*kernel.Appended](commit.Commit) {
				sum.Operations = append(sum.Operations, appended.Entry.Operations...)
			}
		}
		return nil
	})
	for _, call := range file.All(kernel.Is(session.CallWork)) {
		h.tallyOpen(file.State, call.ID, sum)
	}
}

// tallyOpen adds what a call that has no result has done, by itself and by what it owns.
func (h *Host) tallyOpen(state *kernel.State, call session.WorkID, sum *session.Tally) (children []string) {
	owners := []session.WorkID{call}
	for _, work := range state.Work {
		if work.ID != call && !slices.Contains(owners, work.Owner) {
			continue
		}
		owners = append(owners, work.ID)
		for _, effect := range work.Effects {
			if effect.Operation != "" {
				sum.Operations = append(sum.Operations, effect.Operation)
			} else if effect.Kind == session.ChildEffect && !slices.Contains(children, effect.Target) {
				children = append(children, effect.Target)
				h.tally(effect.Target, sum)
			}
		}
	}
	return children
}
