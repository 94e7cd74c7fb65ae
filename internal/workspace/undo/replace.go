package undo

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// Replacement gives a path a new content.
type Replacement struct {
	// Mode and Hash, a SHA-256, are of what the path must hold before.
	Mode uint32
	Hash [32]byte
	New  files.Node
}

// replaceKey tells the operations of [Log.Replace] from restores that take something back.
const replaceKey = "replace"

// Replace changes many of the project's paths as one operation, which merges the tree with that root. If it finds
// beforehand that one cannot be changed, it changes none, and the result has the reasons and no operation.
func (l *Log) Replace(
	ctx context.Context, recorder files.Recorder, tree string, paths map[string]Replacement, permit func(string) error,
) (result Restored, err error) {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if l.config.Hidden(l.path(name)) {
			result.Files = append(result.Files,
				RestoredPath{Path: l.show(name, version{}), Action: "left", Reason: "it is hidden from smith's tools"})
		} else if err := permit(l.path(name)); err != nil {
			return Restored{}, err
		}
	}
	if result.Files != nil {
		return result, nil
	}
	l.tracker.flush()
	release, err := l.excludeRecovery(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	if err := l.update(ctx); err != nil { // it may have waited for another smith
		return result, err
	}
	if err := l.lock(); err != nil {
		return result, err
	}
	defer l.unlock()
	r := &restorer{
		log: l, route: route{ways: map[string]way{}, rebuildable: map[string]bool{}},
		refusals: map[string]error{}, forced: map[string]bool{},
		outcomes: map[string]RestoredPath{}, stamps: map[string]uint64{}, placed: map[hash]string{},
	}
	for name, p := range paths {
		to, err := l.keepNode(name, p.New)
		if err != nil {
			return result, err
		}
		r.ways[name] = way{{from: version{Mode: p.Mode, Hash: p.Hash}, to: to}}
	}
	if err := r.makePlan(ctx); err != nil {
		return result, err
	}
	isLeft := func(f RestoredPath) bool { return f.Reason != "" }
	if len(r.plan) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(r.outcomes)), isLeft) {
		op := newOperation(ctx, Restore, "merge of the tree "+filepath.Base(tree))
		op.Key, op.Tree, op.Plan = replaceKey, tree, l.withParents(r.plan)
		result.Operation = op.ID
		err = r.carryOut(ctx, recorder, op)
	}
	for _, name := range slices.Sorted(maps.Keys(r.outcomes)) {
		result.Files = append(result.Files, r.outcomes[name])
	}
	return result, err
}

// keepNode saves a node's content. The caller has called [Log.lock].
func (l *Log) keepNode(name string, node files.Node) (v version, err error) {
	if v.Mode = node.Mode; node.Mode == 0 || v.kind() == unix.S_IFDIR {
		return v, nil
	}
	var data bytes.Buffer
	if err = node.Content(&data); err == nil {
		v.Hash, err = l.keep(l.own, name, data.Bytes())
	}
	return v, err
}

// Stands reports whether the log has an operation, and no undo or restore has changed a path of the project since.
func (l *Log) Stands(ctx context.Context, id, name string) (stands bool) {
	_ = l.view(ctx, func() error { // a log that cannot be read vouches for nothing
		h := l.history()
		op := h.operations[id]
		stands = op != nil && !slices.ContainsFunc(h.since(op.Start), func(c change) bool {
			return c.Path == name && slices.ContainsFunc(c.By, h.takesBack)
		})
		return nil
	})
	return stands
}

// StandingMerges lists, oldest first, the operations that have brought in a tree's work, of which no undo or restore
// has changed a path since. One that a crash cut off counts if it changed anything. created, in Unix milliseconds,
// tells the tree from an older one of its name.
func (l *Log) StandingMerges(ctx context.Context, tree string, created int64) (ids []string, err error) {
	err = l.view(ctx, func() error {
		h := l.history()
		var merges []*operation
		for _, op := range h.operations {
			if op.Key == replaceKey && op.Tree == tree && op.Time >= created {
				merges = append(merges, op)
			}
		}
		slices.SortFunc(merges, func(a, b *operation) int { return cmp.Compare(a.Start, b.Start) })
		for _, op := range merges {
			paths, takenBack := map[string]bool{}, false
			for _, c := range h.since(op.Start) {
				if slices.Contains(c.By, op.ID) {
					paths[c.Path] = true
				} else if paths[c.Path] && slices.ContainsFunc(c.By, h.takesBack) {
					takenBack = true
				}
			}
			if len(paths) > 0 && !takenBack {
				ids = append(ids, op.ID)
			}
		}
		return nil
	})
	return ids, err
}

// takesBack reports whether an operation is an undo or a restore.
func (h *history) takesBack(id string) bool {
	op := h.operations[id]
	return op != nil && op.Kind == Restore && op.Key != replaceKey
}
