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

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

const trimSuffix = ".trim"

// usage is what a log takes: bytes on the disk, and operations and changes in memory.
type usage struct{ bytes, items int64 }

func (u usage) exceeds(limit usage) bool { return u.bytes > limit.bytes || u.items > limit.items }

func (s *segment) usage() usage { return usage{s.size(), int64(len(s.changes) + len(s.operations))} }

func (l *Log) usage() (total usage) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, s := range l.segments {
		total = usage{total.bytes + s.usage().bytes, total.items + s.usage().items}
	}
	return total
}

// keepWithinLimits trims a log that has outgrown them. A failure leaves it as it was.
func (l *Log) keepWithinLimits(ctx context.Context) {
	used := l.usage()
	l.mu.RLock()
	due := used.exceeds(usage{l.config.MaxBytes, limits.UndoChanges}) && used.exceeds(l.trimAbove) && l.users == 0
	l.mu.RUnlock()
	if due {
		l.trim(ctx, time.Now().Add(-limits.UndoAge))
	}
}

func (l *Log) trim(ctx context.Context, cutoff time.Time) {
	_ = trimProject(ctx, l.folder(), cutoff, l.config.MaxBytes, false)
	_ = l.update(ctx)
	used := l.usage()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trimAbove = usage{used.bytes / 8 * 9, used.items/8*9 + 8}
}

// tidy applies the limit on age to this log, at most daily, and both limits to the others.
func (l *Log) tidy(ctx context.Context) {
	cutoff := time.Now().Add(-limits.UndoAge)
	l.mu.RLock()
	expired := slices.ContainsFunc(l.segments, func(s *segment) bool { return s.oldest() < cutoff.UnixMilli() })
	l.mu.RUnlock()
	if expired {
		l.trim(ctx, cutoff.Add(24*time.Hour))
	}
	l.keepWithinLimits(ctx)
	trimObjects(l.folder(), cutoff, l.config.MaxBytes)
	_, _ = sweep(l.config.Store, cutoff, l.folder())
}

func (h *history) oldest() int64 {
	oldest := time.Now().UnixMilli()
	if len(h.changes) > 0 {
		oldest = h.changes[0].Time
	}
	for _, op := range h.operations {
		oldest = min(oldest, op.Time)
	}
	return oldest
}

// trimProject trims each segment that is not in use, to its share of the limits. Only if the user has asked does it
// use the last of the disk's space for that.
func trimProject(ctx context.Context, project string, cutoff time.Time, maxBytes int64, asked bool) (err error) {
	trimObjects(project, cutoff, maxBytes)
	paths := segmentPaths(project)
	var total int64
	for _, path := range paths {
		total += statPath("", path).Size
	}
	for _, path := range paths {
		s, openErr := openSegment(path, 0)
		if openErr != nil {
			continue
		}
		if s.tryLock() && !s.unfinished() {
			share := float64(s.size()) / float64(max(total, 1))
			budget := usage{int64(float64(maxBytes) * share), int64(limits.UndoChanges*share) + 1000}
			if total <= maxBytes {
				budget.bytes = maxBytes
			}
			err = cmp.Or(err, s.rewrite(ctx, s.survivors(cutoff.UnixMilli(), budget), asked))
		}
		s.close()
	}
	return err
}

// survivors is what a trim keeps.
type survivors struct {
	record
	contents map[hash]bool
	bytes    int64
}

// frames returns the contents that a version needs and that are not kept yet, and their size.
func (k *survivors) frames(s *segment, v version) (sums []hash, size int64) {
	if v.Gap == byIdentity {
		v.Hash = s.copies[v.Hash]
	}
	if k.contents[v.Hash] {
		return nil, 0
	}
	chunks, _, _ := s.chunks(v.Hash)
	for _, sum := range slices.Compact(append(chunks, v.Hash)) {
		if at, found := s.find(sum); found && !k.contents[sum] {
			sums, size = append(sums, sum), size+headerBytes+int64(at.length)
		}
	}
	return sums, size
}

// keep adds a version's content if it fits in a size, and reports whether it did.
func (k *survivors) keep(s *segment, v version, within int64) bool {
	const outlineBytes = 100
	sums, size := k.frames(s, v)
	if k.bytes+size+outlineBytes > within {
		return false
	}
	for _, sum := range sums {
		k.contents[sum] = true
	}
	k.bytes += size + outlineBytes
	return true
}

const unlimited = 1 << 62

// survivors keeps the newest operations that fit in three quarters of a budget, and never drops the last for its
// size. Large contents get the room that is left, so that they cannot push out the edits of source files.
func (s *segment) survivors(cutoff int64, budget usage) *survivors {
	k, room := &survivors{contents: map[hash]bool{}}, budget.bytes/4*3
	ops := s.sortedOperations()
	walked := func(op *operation) bool { return op.isCommand() && !op.Monitored && op.Time >= cutoff }
	if slices.ContainsFunc(ops, walked) {
		for _, e := range s.tree {
			k.keep(s, e.Version, unlimited)
			k.Tree = append(k.Tree, e)
		}
	}
	// Once the room is used up, dropped holds the operations that would lose a change.
	dropped, first := map[string]bool{}, len(s.changes)
	for i, c := range slices.Backward(s.changes) {
		newest := len(c.By) > 0 && slices.Equal(c.By, s.changes[len(s.changes)-1].By)
		within := room
		if newest {
			within = unlimited
		}
		fits := func(v version) bool { return s.hasList(v.Hash) || v.Gap != 0 || k.keep(s, v, within) }
		counted := newest || int64(len(s.changes)-i) <= budget.items/2
		if first == i+1 && c.Time >= cutoff && counted && fits(c.Before) && fits(c.After) {
			first = i
		} else {
			maps.Copy(dropped, set(c.By))
		}
	}
	k.Changes = slices.Clone(s.changes[first:])
	for _, c := range slices.Backward(k.Changes) {
		within := room
		if time.Since(time.UnixMilli(c.Time)) < limits.UndoLargeFileAge {
			within = unlimited
		}
		k.keep(s, c.Before, within)
		k.keep(s, c.After, within)
	}
	for id, sum := range s.copies {
		if k.contents[sum] {
			k.Copies = append(k.Copies, copied{Identity: id, Hash: sum})
		}
	}
	for i, op := range ops {
		kept := *op
		if dropped[op.ID] { // another segment may know it too, and must not pass for the whole of it
			kept.Caveat = "it is " + notInLog
		}
		dropped[op.ID] = op.Time < cutoff || int64(len(ops)-i) > budget.items/4 || dropped[op.ID] && !op.Monitored
		if !dropped[op.ID] {
			k.Operations = append(k.Operations, kept)
		}
	}
	for i := range k.Changes {
		k.Changes[i].By = slices.DeleteFunc(slices.Clone(k.Changes[i].By), func(id string) bool { return dropped[id] })
	}
	return k
}

// rewrite writes what survives into a new file, which takes the segment's place. Every process reads that afresh.
func (s *segment) rewrite(ctx context.Context, k *survivors, asked bool) error {
	next := s.path + trimSuffix
	defer os.Remove(next)
	reserve := int64(limits.UndoReserveBytes)
	if asked {
		reserve = 0
	}
	err := s.writeSurvivors(ctx, k, next, reserve)
	if full := errors.Is(err, errNoRoom) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT); full {
		if !asked || k.bytes > s.size()/10*9 {
			return nil
		}
		err = s.rewriteInPlace(ctx, k, next)
	}
	if err != nil {
		return err
	}
	_ = os.Chtimes(next, time.Time{}, s.identity.ModTime()) // a trim is not a use
	return os.Rename(next, s.path)
}

// rewriteInPlace makes room on a full disk, by holding the survivors elsewhere while the old file is emptied.
func (s *segment) rewriteInPlace(ctx context.Context, k *survivors, next string) error {
	_ = os.Remove(next)
	for _, dir := range []string{"/dev/shm", os.TempDir()} {
		spare := filepath.Join(dir, "smith-"+newID()+trimSuffix)
		err := s.writeSurvivors(ctx, k, spare, 0)
		from, openErr := os.Open(spare)
		_ = os.Remove(spare)
		if openErr != nil {
			continue
		} else if err == nil {
			err = cmp.Or(s.file.Truncate(0), writeDurably(next, from))
			return cmp.Or(err, from.Close())
		}
		_ = from.Close()
	}
	return errors.New(`there is no room to trim ` + s.path + `; "smith gc --keep-days 0" needs none`)
}

func writeDurably(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

func (s *segment) writeSurvivors(ctx context.Context, k *survivors, path string, reserve int64) error {
	_ = os.Remove(path)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	var next pack
	if err := next.attach(file, reserve); err != nil {
		return err
	}
	if room, _ := next.room(); k.bytes > room {
		return errNoRoom
	}
	r := k.record
	for sum := range k.contents {
		at, _ := s.find(sum)
		data, err := s.data(at)
		if at.kind != chunkedFrame && err == nil {
			_, err = s.decode(at, sum)
		}
		if err != nil { // damaged, so have the next scan save it again
			r.Tree = slices.DeleteFunc(slices.Clone(r.Tree), func(e *entry) bool { return e.Version.Hash == sum })
		} else if err = cmp.Or(next.append(at.kind, sum, data), ctx.Err()); err != nil {
			return err
		}
	}
	if err := next.write(r, func(record) {}); err != nil {
		return err
	}
	return file.Sync()
}
