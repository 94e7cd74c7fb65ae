package host

import (
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// spending describes a session, and then each of its children with theirs. A
// child that cannot be read is left out, and counts only in its parent's total.
func (h *Host) spending(file *File, state *kernel.State, name string, depth int) ([]session.Spending, error) {
	own := session.Spending{ID: file.Header.ID, Name: name, Depth: depth, Usage: state.Usage}
	var children []*session.Work
	var err error
	if state.Seq > 0 {
		err = file.withLog(func(log store.Log) (err error) {
			own.Requests, children, err = log.Requests(state.Seq)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	all := []session.Spending{own}
	if h.config.ReadChild == nil || depth == limits.ChildDepth {
		return all, nil
	}
	for _, work := range children {
		if child, err := h.config.ReadChild(work.Args); err == nil {
			below, _ := h.spending(child, child.State, work.Name, depth+1)
			all = append(all, below...)
			_ = child.Close() // it was only read
		}
	}
	return all, nil
}
