package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// Suffix ends the name of each project's log.
const Suffix = ".undo"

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
			if size += outlineBytes; v.hasContent() && !contents[v.Hash] {
				contents[v.Hash], size = true, size+headerBytes+l.pack.contents[v.Hash].length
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

// Usage is the room that one project's log takes.
type Usage struct {
	Path string `json:"path"`
	// Bytes is its size now, and Freed how much smaller it has become.
	Bytes int64 `json:"bytes"`
	Freed int64 `json:"freed"`
	// Used is when it was last written.
	Used time.Time `json:"used"`
}

// Measure lists the logs in a store, the most recently used first.
func Measure(dir string) ([]Usage, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	usages := []Usage{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), Suffix) {
			usages = append(usages, Usage{Path: filepath.Join(dir, e.Name()), Bytes: info.Size(), Used: info.ModTime()})
		}
	}
	slices.SortFunc(usages, func(a, b Usage) int { return b.Used.Compare(a.Used) })
	return usages, err
}

// sweep removes the logs, but for spare, that were last used before the cutoff or
// have no room in the store, and what crashes have left.
func sweep(ctx context.Context, dir string, cutoff time.Time, spare string) ([]Usage, error) {
	usages, err := Measure(dir)
	var total int64
	for i := range usages {
		u := &usages[i]
		if total += u.Bytes; u.Path == spare || u.Used.After(cutoff) && total <= limits.UndoStoreBytes {
			continue
		}
		log := New(Config{Path: u.Path})
		err = cmp.Or(err, log.locked(ctx, func() error {
			if slices.ContainsFunc(log.running, func(op *operation) bool { return log.diedAt(op) == 0 }) {
				return nil
			}
			total, u.Freed, u.Bytes = total-u.Bytes, u.Bytes, 0
			return os.Remove(u.Path)
		}))
		log.Close()
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		// A dead smith's lease tells when it died, for as long as its operations are kept.
		age := map[string]time.Duration{leaseSuffix: limits.UndoAge, trimSuffix: time.Hour}[filepath.Ext(e.Name())]
		if info, err := e.Info(); err == nil && age != 0 && time.Since(info.ModTime()) > age {
			removeUnlocked(filepath.Join(dir, e.Name()))
		}
	}
	return usages, err
}

func removeUnlocked(path string) {
	if file, err := os.Open(path); err == nil {
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = os.Remove(path)
		}
		_ = file.Close()
	}
}

// Collect drops from a store all that is older than age, that nothing refers
// to, or that is past its bounds. Other smiths may be using it.
func Collect(ctx context.Context, dir string, age time.Duration) ([]Usage, error) {
	cutoff := time.Now().Add(-age)
	usages, err := sweep(ctx, dir, cutoff, "")
	for i := range usages {
		if u := &usages[i]; u.Bytes > 0 {
			log := New(Config{Path: u.Path})
			err = cmp.Or(err, log.locked(ctx, func() error { return log.trim(ctx, cutoff) }))
			log.Close()
			if info, err := os.Stat(u.Path); err == nil {
				u.Bytes, u.Freed = info.Size(), max(0, u.Bytes-info.Size())
			}
		}
	}
	return usages, err
}
