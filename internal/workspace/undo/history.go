package undo

import (
	"cmp"
	"slices"
	"sort"
)

// history is the operations and changes of one segment, or of all.
type history struct {
	changes    []change // by Seq
	operations map[string]*operation
	// evidence has, by path, the changes that bear on whether a folder can be made again. A segment alone has it.
	evidence map[string][]change
	// last is the highest Seq.
	last uint64
	// torn is set once a record could not be read, and intact counts those that could since.
	torn   bool
	intact int
}

func (h *history) add(c change) {
	h.changes = append(h.changes, c)
	h.last = max(h.last, c.Seq)
	if c.isEvidence() {
		if h.evidence == nil {
			h.evidence = map[string][]change{}
		}
		h.evidence[c.Path] = append(h.evidence[c.Path], c)
	}
	for _, id := range c.By {
		if op := h.operations[id]; op != nil && op.Monitored {
			op.Seq = max(op.Seq, c.Seq)
		}
	}
}

// history returns that of all segments. The caller holds l.mu for writing, and changes nothing in it.
func (l *Log) history() *history {
	if len(l.segments) == 1 {
		return &l.segments[0].history
	}
	if l.merged != nil {
		return l.merged
	}
	h := &history{operations: map[string]*operation{}}
	for _, s := range l.segments {
		h.changes = append(h.changes, s.changes...)
		for id, op := range s.operations {
			if known := h.operations[id]; known != nil && known.Owner != "" {
				h.operations[id] = op.updatedBy(*known)
			} else {
				h.operations[id] = known.updatedBy(*op)
			}
		}
	}
	slices.SortStableFunc(h.changes, func(a, b change) int { return cmp.Compare(a.Seq, b.Seq) })
	l.merged = h
	return h
}

// since returns the changes that came after the one with a Seq.
func (h *history) since(seq uint64) []change {
	return h.changes[sort.Search(len(h.changes), func(i int) bool { return h.changes[i].Seq > seq }):]
}

// during returns a run of changes that holds all those of some operations, so that a look at recent ones does not
// cost the whole history.
func (h *history) during(ids map[string]bool) []change {
	if len(ids) == 0 {
		return nil
	}
	first := ^uint64(0)
	for id := range ids {
		op := h.operations[id]
		if op == nil || op.Caveat == damaged {
			return h.changes
		}
		first = min(first, op.Start)
	}
	return h.since(first)
}

// expand returns a set of operations, in which a job's id gives way to the ids of all that the job has done.
func (h *history) expand(ids []string) map[string]bool {
	members := set(ids)
	if !slices.ContainsFunc(ids, func(id string) bool { return h.operations[id] == nil }) {
		return members
	}
	given := set(ids)
	for _, op := range h.operations {
		if op.Job != "" && given[op.Job] {
			members[op.ID] = true
			delete(members, op.Job)
		}
	}
	return members
}

func (h *history) sortedOperations() []*operation {
	ops := make([]*operation, 0, len(h.operations))
	for _, op := range h.operations {
		ops = append(ops, op)
	}
	slices.SortFunc(ops, func(a, b *operation) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID))
	})
	return ops
}

func (c *change) madeBy(ids map[string]bool) bool {
	return slices.ContainsFunc(c.By, func(id string) bool { return ids[id] })
}

func set(ids []string) map[string]bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}
