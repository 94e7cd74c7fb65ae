package undo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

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
	// presumed is set if a command was running, which is all that is known of the cause, and doubtful if the user may
	// well have had a part in it.
	presumed, doubtful bool
	// repeats is set if it does again what a command did.
	repeats bool
	// byRestore is set if an undo or a redo made the change.
	byRestore bool
	// shared is [change.Shared].
	shared uint64
}

// way is the steps of one path. Between two of them, something else has changed it.
type way []step

func (w way) start() version { return w[0].from }

func (w way) end() version { return w[len(w)-1].to }

func (w way) presumed() bool { return slices.ContainsFunc(w, func(s step) bool { return s.presumed }) }

func (w way) doubtful() bool { return slices.ContainsFunc(w, func(s step) bool { return s.doubtful }) }

func (w way) repeats() bool { return slices.ContainsFunc(w, func(s step) bool { return s.repeats }) }

// passes reports whether any version on the way passes a test.
func (w way) passes(test func(version) bool) bool {
	return slices.ContainsFunc(w, func(s step) bool { return test(s.from) || test(s.to) })
}

// with adds a step. Steps that follow on from each other are one, and one that leads nowhere is none.
func (w way) with(next step) way {
	if len(w) > 0 && w.end() == next.from {
		last := w[len(w)-1]
		w = w[:len(w)-1]
		next.from, next.shared = last.from, max(last.shared, next.shared)
		next.byRestore = last.byRestore && next.byRestore
		next.presumed, next.doubtful = last.presumed || next.presumed, last.doubtful || next.doubtful
	}
	if next.from == next.to && next.to.missing() == 0 {
		return w
	}
	return append(w, next)
}

// route is all that a span does.
type route struct {
	ways map[string]way
	// rebuildable has the folders that changed and are left as they are.
	rebuildable map[string]bool
	// began is when its first operation did, in Unix milliseconds.
	began int64
	// caveats say what is not known of its operations.
	caveats []string
}

func (l *Log) route(ctx context.Context, span Span) (r route, err error) {
	err = l.view(ctx, func() error {
		r = l.follow(span)
		return nil
	})
	return r, err
}

// follow is called with l.mu held.
func (l *Log) follow(span Span) route {
	h := l.history()
	revert, apply := h.expand(span.Revert), h.expand(span.Apply)
	r := route{ways: map[string]way{}, rebuildable: map[string]bool{}, began: h.began(revert)}
	r.caveats = slices.Concat(l.caveats(revert), l.caveats(apply))
	add := func(c change, from, to version, forward bool) {
		if span.Path != "" && !policy.Within(l.path(c.Path), span.Path) {
			return
		}
		if from.Gap == rebuildable || to.Gap == rebuildable {
			r.rebuildable[c.Path] = true
			return
		}
		if to.kind() == unix.S_IFSOCK { // only its server can make it again
			to = version{}
		}
		op := h.operations[c.By[0]]
		byCommand := op.isCommand()
		r.ways[c.Path] = r.ways[c.Path].with(step{
			from: l.resolve(from), to: l.resolve(to), shared: c.Shared, byRestore: op != nil && op.Kind == Restore,
			presumed: byCommand && !c.Monitored, doubtful: c.Doubtful && !forward, repeats: byCommand && forward,
		})
		if len(r.ways[c.Path]) == 0 {
			delete(r.ways, c.Path)
		}
	}
	for _, c := range slices.Backward(h.during(revert)) {
		if c.madeBy(revert) {
			add(c, c.After, c.Before, false)
		}
	}
	for _, c := range h.during(apply) {
		if c.madeBy(apply) {
			add(c, c.Before, c.After, true)
		}
	}
	r.leaveRebuildable()
	r.leaveSharedMemory()
	l.leaveGitData(&r)
	return r
}

func (h *history) began(ids map[string]bool) (first int64) {
	for id := range ids {
		if op := h.operations[id]; op != nil && (first == 0 || op.Time < first) {
			first = op.Time
		}
	}
	return first
}

// leaveSharedMemory drops the -shm file of an SQLite database that someone else had open. Even a reader writes to it,
// and it holds no data.
func (r *route) leaveSharedMemory() {
	maps.DeleteFunc(r.ways, func(name string, w way) bool {
		return strings.HasSuffix(name, "-shm") && w.doubtful() && !w.presumed() &&
			w.start().exists() && w.end().exists()
	})
}

// leaveRebuildable drops what was made in a folder before its marker was, so that the folder stays whole.
func (r *route) leaveRebuildable() {
	if len(r.rebuildable) == 0 {
		return
	}
	for name, w := range r.ways {
		if w.end().exists() && !w.end().isDir() {
			continue
		}
		for dir := name; dir != "." && dir != "/"; dir = filepath.Dir(dir) {
			if r.rebuildable[dir] {
				delete(r.ways, name)
			}
		}
	}
}
