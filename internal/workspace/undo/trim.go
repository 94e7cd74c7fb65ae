package undo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"smith.example/smith/internal/limits"
)

const trimSuffix = ".trim"

// keepWithinCap trims a log that has outgrown its bounds. A failure leaves it as it was.
func (l *Log) keepWithinCap(ctx context.Context) {
	if l.pack.end > l.config.MaxBytes || len(l.changes)+len(l.operations) > limits.UndoChanges {
		_ = l.trim(ctx, time.Now().Add(-limits.UndoAge))
	}
}

// tidy applies the bound on age to this log, at most daily, and both bounds to the others.
func (l *Log) tidy(ctx context.Context) {
	const day = 24 * time.Hour
	cutoff := time.Now().Add(-limits.UndoAge)
	_ = l.locked(ctx, func() error {
		if l.oldest() < cutoff.UnixMilli() {
			return l.trim(ctx, cutoff.Add(day))
		}
		l.keepWithinCap(ctx)
		return nil
	})
	_, _ = sweep(ctx, filepath.Dir(l.config.Path), cutoff, l.config.Path)
}

func (s *state) oldest() int64 {
	oldest := time.Now().UnixMilli()
	if len(s.changes) > 0 {
		oldest = s.changes[0].Time
	}
	for _, op := range s.operations {
		oldest = min(oldest, op.Time)
	}
	return oldest
}

// survivors returns what a trim keeps: the tree, and the newest operations that
// fit in three quarters of the bounds. An operation stays or goes whole, and the
// last that changed anything is never dropped for its size.
func (l *Log) survivors(cutoff int64) (kept record, contents map[hash]bool) {
	contents = map[hash]bool{}
	var size int64
	keep := func(versions ...version) {
		const outlineBytes = 100
		for _, v := range versions {
			size += outlineBytes
			if v.hasContent() && !contents[v.Hash] {
				contents[v.Hash] = true
				size += headerBytes + l.pack.contents[v.Hash].length
			}
		}
	}
	for _, e := range l.tree {
		keep(e.Version)
		kept.Tree = append(kept.Tree, e)
	}
	for _, op := range l.running {
		for _, c := range op.Plan {
			keep(c.Before, c.After)
		}
	}
	// Once the room is used up, dropped holds the operations that would lose a change.
	dropped, first := map[string]bool{}, len(l.changes)
	for i, c := range slices.Backward(l.changes) {
		newest := len(c.By) > 0 && slices.Equal(c.By, l.changes[len(l.changes)-1].By)
		fits := size+l.pack.contents[c.Before.Hash].length <= l.config.MaxBytes/4*3 && len(l.changes)-i <= limits.UndoChanges/2
		if first == i+1 && c.Time >= cutoff && (fits || newest) {
			keep(c.Before, c.After)
			first = i
		} else {
			maps.Copy(dropped, set(c.By))
		}
	}
	kept.Changes = slices.Clone(l.changes[first:])
	ops := l.sortedOperations()
	for i, op := range ops {
		if op.Owner != "" || !dropped[op.ID] && op.Time >= cutoff && len(ops)-i <= limits.UndoChanges/4 {
			kept.Operations = append(kept.Operations, op)
		} else {
			dropped[op.ID] = true
		}
	}
	for i := range kept.Changes {
		kept.Changes[i].By = slices.DeleteFunc(slices.Clone(kept.Changes[i].By), func(id string) bool { return dropped[id] })
	}
	return kept, contents
}

// trim writes what survives into a new file, which takes the log's place. Every
// process, this one too, reads that file afresh when it next takes the lock.
func (l *Log) trim(ctx context.Context, cutoff time.Time) error {
	kept, contents := l.survivors(cutoff.UnixMilli())
	next := pack{path: l.config.Path + trimSuffix}
	_ = os.Remove(next.path)
	if err := next.open(); err != nil {
		return err
	}
	defer os.Remove(next.path)
	defer next.close()
	for sum := range contents {
		at := l.pack.contents[sum]
		err := next.save(sum, at.length, io.NewSectionReader(l.pack.file, at.offset, at.length))
		if errors.Is(err, errMutated) { // damaged, so have the next scan save it again
			kept.Tree = slices.DeleteFunc(kept.Tree, func(e *entry) bool { return e.Version.Hash == sum && l.running == nil })
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if err := next.write(kept, func(record) {}); err != nil {
		return err
	}
	if err := next.file.Sync(); err != nil {
		return err
	}
	// A trim is not a use.
	if info, err := l.pack.file.Stat(); err == nil {
		_ = os.Chtimes(next.path, time.Time{}, info.ModTime())
	}
	return os.Rename(next.path, l.config.Path)
}
