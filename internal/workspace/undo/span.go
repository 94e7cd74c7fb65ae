package undo

import (
	"context"
	"slices"
	"sort"

	"smith.example/smith/internal/workspace/policy"
)

// Span is a way from one state of the files to another.
type Span struct {
	Revert []string `json:"revert,omitempty" doc:"The operations to take back."`
	Apply  []string `json:"apply,omitempty" doc:"The operations to do again, after that."`
	Path   string   `json:"path,omitempty" doc:"Only this file or folder."`
}

// step is a part of a span's way, for one path.
type step struct {
	from, to version
	// presumed is set if a command was running, which is all that is known of the cause.
	presumed bool
}

// way is the steps of one path. Between two of them, something else has changed it.
type way []step

func (w way) start() version { return w[0].from }

func (w way) end() version { return w[len(w)-1].to }

func (w way) presumed() bool {
	return slices.ContainsFunc(w, func(s step) bool { return s.presumed })
}

// with adds a step. Steps that follow on from each other are one, and one that leads nowhere is none.
func (w way) with(next step) way {
	if len(w) > 0 && w.end() == next.from {
		last := w[len(w)-1]
		w = w[:len(w)-1]
		next = step{last.from, next.to, last.presumed || next.presumed}
	}
	if next.from == next.to && next.to.Gap == 0 {
		return w
	}
	return append(w, next)
}

// ways returns a span's steps, and what is not known of its operations.
func (l *Log) ways(ctx context.Context, span Span) (ways map[string]way, caveats []string, err error) {
	err = l.view(ctx, func() error {
		ways = l.steps(span)
		caveats = l.caveats(slices.Concat(span.Revert, span.Apply))
		return nil
	})
	return ways, caveats, err
}

// steps returns a span's way for each path.
func (l *Log) steps(span Span) map[string]way {
	ways := map[string]way{}
	add := func(c change, ids map[string]bool, from, to version) {
		if !c.madeBy(ids) || span.Path != "" && !policy.Within(l.path(c.Path), span.Path) {
			return
		}
		ways[c.Path] = ways[c.Path].with(step{from, to, l.operations[c.By[0]].isCommand()})
		if len(ways[c.Path]) == 0 {
			delete(ways, c.Path)
		}
	}
	revert, apply := set(span.Revert), set(span.Apply)
	for _, c := range slices.Backward(l.during(span.Revert)) {
		add(c, revert, c.After, c.Before)
	}
	for _, c := range l.during(span.Apply) {
		add(c, apply, c.Before, c.After)
	}
	return ways
}

// during returns a run of changes that holds all those of some operations, so
// that a look at one does not cost the whole history.
func (s *state) during(ids []string) []change {
	first, last := s.seq, uint64(0)
	for _, id := range ids {
		op := s.operations[id]
		if op == nil || op.Owner != "" || s.torn {
			return s.changes
		}
		first, last = min(first, op.Start), max(last, op.Seq)
	}
	run := s.since(min(first, last))
	return run[:len(run)-len(s.since(last))]
}

// since returns the changes that came after the one with a Seq.
func (s *state) since(seq uint64) []change {
	return s.changes[sort.Search(len(s.changes), func(i int) bool { return s.changes[i].Seq > seq }):]
}

func (c change) madeBy(ids map[string]bool) bool {
	return slices.ContainsFunc(c.By, func(id string) bool { return ids[id] })
}

func set(ids []string) map[string]bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return members
}
