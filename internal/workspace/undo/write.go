package undo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// Change is [files.Change] as an operation: the old content is durable in the log
// before it is replaced. A nil log only makes the change.
func (l *Log) Change(
	ctx context.Context, recorder files.Recorder, path string, decide func(files.Content) (files.Content, error),
) (files.Changed, error) {
	if l == nil {
		return files.Change(ctx, recorder, path, decide)
	}
	w := &write{log: l, recorder: recorder}
	changed, err := files.Change(ctx, w, path, func(before files.Content) (after files.Content, err error) {
		after, err = decide(before)
		w.before, w.after = before, after
		return after, err
	})
	if w.failure != nil {
		const advice = `make room with "smith gc", or set undo.enabled to false`
		err = fmt.Errorf("cannot be saved for undo (%s); %s", w.failure.Error(), advice)
	}
	l.keepWithinLimits(ctx)
	return changed, err
}

// write stands between a file's change and the record of its intent.
type write struct {
	log           *Log
	recorder      files.Recorder
	before, after files.Content
	failure       error
}

// Intend holds the log's lock until the write is settled, so that no scan takes it for a command's.
func (w *write) Intend(ctx context.Context, intent session.Effect) (func(session.Evidence), error) {
	l := w.log
	op := newOperation(ctx, Write, l.name(intent.Target))
	w.failure = w.lockAndPlan(ctx, op, intent.Target)
	if w.failure != nil {
		return nil, w.failure
	}
	intent.Operation = op.ID
	synced := make(chan error, 1)
	go func() { synced <- l.own.sync() }() // while the intent is synced
	settle, err := w.recorder.Intend(ctx, intent)
	w.failure = <-synced
	if err == nil && w.failure != nil {
		settle(session.NotApplied)
		err = w.failure
	}
	if err != nil {
		w.endAndUnlock(op, nil)
		return nil, err
	}
	return func(evidence session.Evidence) {
		settle(evidence)
		var done []change
		if evidence != session.NotApplied {
			done = slices.Clone(op.Plan)
		}
		w.endAndUnlock(op, done)
	}, nil
}

// lockAndPlan keeps the lock only if it succeeds.
func (w *write) lockAndPlan(ctx context.Context, op *operation, path string) error {
	if err := w.log.update(ctx); err != nil {
		return err
	}
	w.log.tracker.flush(w.log.name(path))
	if err := w.log.lock(); err != nil {
		return err
	}
	err := w.plan(op, path)
	if err != nil {
		w.log.unlock()
	}
	return err
}

func (w *write) endAndUnlock(op *operation, done []change) {
	l := w.log
	defer l.unlock()
	for i, c := range done { // the permissions of what is new were a guess
		var stat unix.Stat_t
		if c.After.exists() && unix.Lstat(l.path(c.Path), &stat) == nil {
			done[i].After.Mode = c.After.Mode&unix.S_IFMT | mode(&stat)&^unix.S_IFMT
		}
	}
	_ = l.end(*op, done) // the plan is durable, and stands in for this if need be
}

// plan saves both contents, and begins the operation.
func (w *write) plan(op *operation, path string) error {
	l := w.log
	name := l.name(path)
	old, fileMode := statPath(name, path), uint32(unix.S_IFREG|0o644)
	if old.exists() {
		fileMode = mode(&old.Stat_t)
	}
	var versions [2]version
	for i, content := range []files.Content{w.before, w.after} {
		if content.Exists() {
			sum, err := l.keep(l.own, name, content.Data)
			if err != nil {
				return err
			}
			versions[i] = version{Mode: fileMode, Hash: sum}
		}
	}
	if old.exists() && l.knowsInode(old.Ino) {
		copies := []copied{{Identity: old.byIdentity().Hash, Hash: versions[0].Hash}}
		if err := l.commit(record{Copies: copies}); err != nil {
			return err
		}
	}
	op.Plan = l.withParents([]change{{Path: name, Before: versions[0], After: versions[1]}})
	return l.beginPlanned(op)
}

// withParents adds to a plan the directories that it lacks, and puts it in the order of paths.
func (l *Log) withParents(plan []change) []change {
	planned := map[string]bool{}
	for _, c := range plan {
		planned[l.path(c.Path)] = true
	}
	for _, c := range slices.Clip(plan) {
		if c.Before.exists() {
			continue
		}
		for dir := filepath.Dir(l.path(c.Path)); !planned[dir]; dir = filepath.Dir(dir) {
			planned[dir] = true
			if !isAbsent(dir) {
				break
			}
			plan = append(plan, change{Path: l.name(dir), After: version{Mode: unix.S_IFDIR | 0o755}})
		}
	}
	slices.SortFunc(plan, func(a, b change) int { return cmp.Compare(a.Path, b.Path) })
	return plan
}

// beginPlanned begins a write or a restore. If there is a tree, it first records how the files of its plan came to
// differ from that, as a scan would.
func (l *Log) beginPlanned(op *operation) error {
	var findings []*finding
	for i := 0; len(l.own.tree) > 0 && i < len(op.Plan); i++ {
		c := &op.Plan[i]
		if known := l.own.known(c.Path); !filepath.IsAbs(c.Path) && known.Gap == 0 && known != c.Before {
			now := entry{Path: c.Path, Version: c.Before}
			findings = append(findings, &finding{old: l.own.tree[c.Path], entry: now})
		}
	}
	if err := l.absorb(findings); err != nil {
		return err
	}
	return l.begin(op)
}
