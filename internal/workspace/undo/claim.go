package undo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// firstFormatSuffix ends the name of the one file that a project's log used to be.
const firstFormatSuffix = ".undo"

// update brings the log up to date with other processes, and ends what dead ones have left unfinished.
func (l *Log) update(ctx context.Context) error {
	l.mu.Lock()
	err := l.refresh()
	var unfinished []string
	for _, s := range l.segments {
		if s.unfinished() && !l.writes(s) {
			unfinished = append(unfinished, s.path)
		}
	}
	l.mu.Unlock()
	if err != nil || unfinished == nil {
		return err
	}
	// A segment that another goroutine is recovering would look alive, and that recovery would then remove what the
	// caller stages.
	select {
	case l.recovering <- struct{}{}:
		defer func() { <-l.recovering }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// If the lock is taken, another smith is recovering them or is restoring files.
	lock := l.folderLock()
	if free, err := lock.TryLock(); free || err != nil {
		for _, path := range unfinished {
			l.recoverSegment(ctx, path)
		}
		_ = lock.Unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(ctx.Err(), l.refresh())
}

func (l *Log) folderLock() *flock.Flock { return flock.New(l.folder(), flock.SetFlag(os.O_RDONLY)) }

// excludeRecovery finishes any recovery, or waits for the smith that does, and lets none begin until release is
// called. A recovery would take a restore's changes for the dead writer's, and remove what it stages.
func (l *Log) excludeRecovery(ctx context.Context) (release func(), err error) {
	if err := l.update(ctx); err != nil {
		return nil, err
	}
	const retry = 10 * time.Millisecond
	waiting, cancel := context.WithTimeout(ctx, limits.UndoRecoveryWait)
	defer cancel()
	lock := l.folderLock()
	// Any other failure means that there is no folder yet, or that the file system has no locks.
	if locked, _ := lock.TryRLockContext(waiting, retry); !locked && waiting.Err() != nil {
		return nil, cmp.Or(ctx.Err(),
			errors.New("another smith is still recovering this project's undo log; resume or end it, and try again"))
	}
	return func() { _ = lock.Unlock() }, nil
}

func (l *Log) writes(s *segment) bool { return s == l.own && (l.users > 0 || s.temporary) }

// refresh reads what other processes have written. The caller holds l.mu.
func (l *Log) refresh() error {
	paths, held, err := l.listSegments()
	if err != nil {
		return err
	}
	l.segments = slices.DeleteFunc(l.segments, func(s *segment) bool {
		_, current := s.currentSize()
		if !current && !l.writes(s) {
			s.close()
			l.merged = nil
		}
		return !current && !l.writes(s)
	})
	for _, path := range paths {
		if slices.ContainsFunc(l.segments, func(s *segment) bool { return s.path == path }) {
			continue
		}
		if s, err := openSegment(path, l.config.Reserve); err == nil {
			l.segments, l.merged = append(l.segments, s), nil
		} else if !files.IsAbsent(err) {
			return err
		}
	}
	for _, s := range l.segments {
		if size, ok := s.currentSize(); ok && size > s.size() && !l.writes(s) {
			err, l.merged = cmp.Or(err, s.load(size)), nil
		}
		s.hasHeld = held[s.heldDir()]
		l.seq = max(l.seq, s.last)
	}
	return err
}

func (l *Log) listSegments() (paths []string, held map[string]bool, err error) {
	if l.only != "" {
		return nil, nil, nil
	}
	folder := l.folder()
	if old := filepath.Join(l.config.Store, l.config.Key+firstFormatSuffix); !isAbsent(old) {
		if l.makeFolder() != nil || os.Rename(old, filepath.Join(folder, newID()+segmentSuffix)) != nil {
			paths = append(paths, old)
		}
	}
	entries, err := os.ReadDir(folder)
	held = map[string]bool{}
	for _, e := range entries {
		if path := filepath.Join(folder, e.Name()); strings.HasSuffix(path, segmentSuffix) {
			paths = append(paths, path)
		} else {
			held[path] = true
		}
	}
	if files.IsAbsent(err) {
		err = nil
	}
	return paths, held, err
}

func (l *Log) makeFolder() error {
	err := os.MkdirAll(l.folder(), 0o700)
	if link := l.identityLink(); err == nil && link != "" {
		_ = os.Remove(link)
		_ = os.Symlink(filepath.Base(l.folder()), link) // without it, only a moved project loses its log
	}
	return err
}

// acquire returns a segment that this process may write until it calls release. The caller holds l.mu.
func (l *Log) acquire() (*segment, error) {
	if l.users == 0 {
		s, err := l.claim()
		if err != nil {
			return nil, err
		}
		l.own, l.seq, l.merged = s, max(l.seq, s.last), nil
	}
	l.users++
	return l.own, nil
}

// release is called with l.mu held.
func (l *Log) release() {
	if l.users == 0 {
		return // the log has been closed
	}
	if l.users--; l.users == 0 {
		l.own.unlock()
	}
}

// claim locks a free segment. The largest is likeliest to have contents and a tree that can be used again.
func (l *Log) claim() (*segment, error) {
	slices.SortStableFunc(l.segments, func(a, b *segment) int { return cmp.Compare(b.size(), a.size()) })
	for _, s := range l.segments {
		if s.tryLock() {
			if !s.unfinished() || s.temporary {
				return s, nil
			}
			s.unlock()
		}
	}
	const attempts = 3 // another process may take the new one first
	for range attempts {
		s, err := l.createSegment()
		if err != nil {
			return nil, err
		}
		if l.segments = append(l.segments, s); s.tryLock() {
			return s, nil
		}
	}
	return nil, errors.New("no part of " + l.folder() + " could be locked")
}

func (l *Log) createSegment() (*segment, error) {
	var file *os.File
	err := l.makeFolder()
	if err == nil {
		path := filepath.Join(l.folder(), newID()+segmentSuffix)
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	temporary := cannotWrite(err)
	if temporary {
		if file, err = os.CreateTemp("", "smith-undo-"); err == nil {
			err = os.Remove(file.Name())
			l.notify(l.config.Store + " cannot be written, so changes can be undone only until smith ends")
		}
	}
	if err != nil {
		return nil, err
	}
	s, err := newSegment(file, l.config.Reserve)
	s.temporary = temporary
	return s, err
}

// lock takes the log's mutex and a segment, which is l.own until unlock.
func (l *Log) lock() error {
	l.mu.Lock()
	_, err := l.acquire()
	if err != nil {
		l.mu.Unlock()
	}
	return err
}

func (l *Log) unlock() {
	l.release()
	l.mu.Unlock()
}

func (l *Log) locked(fn func() error) error {
	if err := l.lock(); err != nil {
		return err
	}
	defer l.unlock()
	return fn()
}

// nextSeq is called with l.mu held.
func (l *Log) nextSeq() uint64 {
	l.seq = max(l.seq+1, uint64(time.Now().UnixNano()))
	return l.seq
}

// commit numbers a record's changes and writes it. The caller has locked the log.
func (l *Log) commit(r record) error {
	now := time.Now().UnixMilli()
	for i := range r.Changes {
		r.Changes[i].Seq, r.Changes[i].Time = l.nextSeq(), now
	}
	for i := range r.Touches {
		r.Touches[i].Seq = l.nextSeq()
	}
	for i := range r.Operations {
		r.Operations[i].Seq = l.nextSeq()
	}
	l.merged = nil
	return l.own.write(r, l.own.fold)
}

// begin records an operation as running. The caller keeps the segment until it has ended.
func (l *Log) begin(op *operation) error {
	op.Owner = "smith"
	l.startClock(op)
	return l.commit(record{Operations: []operation{*op}})
}

func (l *Log) startClock(op *operation) {
	if op.Time == 0 {
		op.Time, op.Start = time.Now().UnixMilli(), l.nextSeq()
	}
}

// end records an operation as ended, with the part of its plan that was carried out.
func (l *Log) end(op operation, done []change) error {
	for i := range done {
		done[i].By = []string{op.ID}
	}
	op.Owner, op.Scope, op.Plan = "", "", nil
	return l.commit(record{Changes: done, Tree: l.treeUpdates(done), Operations: []operation{op}})
}
