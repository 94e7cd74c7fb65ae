package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

var errTooLarge = errors.New("is too large to snapshot")

// finding is a path at which the disk may differ from the tree.
type finding struct {
	// old is the tree's entry before the disk was looked at, if it had one.
	old *entry
	entry
	// changed is when it last changed, and born when it was made if that is known.
	changed, born int64
	// cover is what the tree is to hold for a path that is not followed.
	cover *entry
	// forget is set for a path in a directory that is no longer entered.
	forget bool
}

// scan is one comparison of a directory with the tree.
type scan struct {
	*walker
	tree   map[string]*entry // guarded by the log's mutex
	cancel context.CancelCauseFunc
	// entries and bytes measure what is followed; known counts the tree's entries that were found.
	entries, bytes, known atomic.Int64

	mu       sync.Mutex
	findings map[string]*finding
	// closed holds the directories that were not entered.
	closed map[string]bool
	listed map[string]listing
	// skipped holds the paths of what is ignored or is a repository's own.
	skipped []string
	large   []largeFile
}

// listing is a directory's entries, which stand for as long as its stamp does.
type listing struct {
	stamp   uint64
	entries []search.Listed
}

func (s *scan) list(dir int, path string) ([]search.Listed, error) {
	now := time.Now().UnixNano()
	var stat unix.Stat_t
	if err := unix.Fstat(dir, &stat); err != nil {
		return nil, err
	}
	known := s.listings[path]
	if known.stamp != stamp(&stat) {
		entries, err := search.List(dir)
		if err != nil || racy(stat.Ctim.Nano(), now) {
			return entries, err
		}
		known = listing{stamp(&stat), entries}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[path] = known
	return known.entries, nil
}

// find returns what differs, with its content saved. Children come before their directory.
func (w *walker) find(ctx context.Context, dir string) ([]*finding, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l := w.log
	l.tracker.flush()
	l.mu.Lock()
	own, err := l.own, l.refresh()
	l.mu.Unlock()
	if err != nil {
		return nil, err
	}
	w.scans++
	s := &scan{
		walker: w, tree: own.tree, cancel: cancel, findings: map[string]*finding{}, closed: map[string]bool{},
		listed: make(map[string]listing, len(w.listings)),
	}
	s.visit(search.Entry{Path: dir, Name: dir, Dir: unix.AT_FDCWD})
	tree := search.Tree{
		Root: dir, Project: l.config.Root, Excludes: l.config.Excludes(),
		Skipped: s.skip, Unreadable: s.unreadable, List: s.list,
	}
	if err = search.Walk(ctx, tree, func() search.Visitor { return s.visit }); files.IsAbsent(err) {
		err = nil
	}
	for i := 0; err == nil && i < len(s.skipped); i++ {
		err = s.visitSkipped(ctx, s.skipped[i])
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	w.listings = s.listed
	s.visitLarge(own)
	s.addUnseen(dir)
	findings := slices.SortedFunc(maps.Values(s.findings), func(a, b *finding) int {
		return strings.Compare(b.Path, a.Path)
	})
	return findings, s.read(ctx, findings, own)
}

// read fills in the findings, and saves their contents.
func (s *scan) read(ctx context.Context, findings []*finding, into *segment) error {
	reader := s.log.newReader(into)
	defer reader.close()
	for _, f := range findings {
		// A file that is no longer covered gets one last look.
		if f.cover != nil && (f.old == nil || !f.old.Version.isCopied()) {
			continue
		}
		if err := cmp.Or(f.read(reader), ctx.Err()); err != nil {
			return err
		}
		if f.old != nil && f.old.seen != s.scans && f.Version.exists() && !reader.spelled(f.Path) {
			f.entry = entry{Path: f.Path}
		}
	}
	return s.log.locked(func() error { return s.log.commit(record{Copies: reader.takeCopies()}) })
}

// read fails only if the content cannot be saved.
func (f *finding) read(reader *fileReader) (err error) {
	now, found := time.Now().UnixNano(), reader.stat(f.Path)
	f.entry = entry{Path: f.Path, Version: found.outline()}
	if !found.exists() {
		return nil
	}
	f.Inode, f.changed = found.Ino, found.Ctim.Nano()
	if found.isFile() && found.Size > max(limits.WholeFileBytes, reader.log.config.WalkLargeBytes) {
		f.Version.Gap = oversized
	} else if found.hasContent() {
		f.born = found.born()
		if f.Version, err = reader.copy(found); errors.Is(err, errUnreadable) {
			f.Version.Hash, f.Version.Gap, err = hash{}, unreadable, nil
		} else if errors.Is(err, errNoRoom) && f.cover != nil {
			f.Version.Hash, f.Version.Gap, err = hash{}, f.cover.Version.Gap, nil
		}
	}
	// With no stamp, the next scan reads it again, and the next smith takes a copy of its own.
	if !found.isDir() && (f.Version.Gap != 0 || !racy(f.changed, now) && !reader.log.memoryOnly(f.Path)) {
		f.Stamp = stamp(&found.Stat_t)
	}
	return err
}

// markSeen notes that this scan has found a path, and returns the tree's entry for it. That has to be read before
// the disk is.
func (s *scan) markSeen(name string) *entry {
	s.log.mu.RLock()
	old := s.tree[name]
	s.log.mu.RUnlock()
	if old != nil && old.seen != s.scans {
		old.seen = s.scans
		s.known.Add(1)
	}
	return old
}

func (s *scan) visit(e search.Entry) (enter bool) {
	name := s.log.name(e.Path)
	old := s.markSeen(name)
	if (old == nil || e.Type.IsDir()) && (files.IsTemporary(e.Name) || s.log.config.Hidden(e.Path)) {
		return false
	}
	var stat unix.Stat_t
	err := unix.Fstatat(e.Dir, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	s.measure(stat.Size)
	if err == nil && stat.Size > limits.WholeFileBytes && mode(&stat)&unix.S_IFMT == unix.S_IFREG {
		s.addLarge(&statResult{Stat_t: stat, name: name}, oversized)
	} else if err != nil || !old.describes(&stat) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.findings[name] = &finding{old: old, entry: entry{Path: name}}
	}
	return true
}

// measure counts an entry, and ends a scan that has outgrown its limits.
func (s *scan) measure(size int64) {
	if size > limits.WholeFileBytes {
		size = 0 // it has a limit of its own
	}
	if s.entries.Add(1) > s.log.config.MaxFiles || s.bytes.Add(size) > limits.UndoTreeBytes {
		most := s.log.config.MaxFiles
		s.cancel(fmt.Errorf("%w (over %d files or %d MiB)", errTooLarge, most, limits.UndoTreeBytes>>20))
	}
}

// describes reports whether metadata alone shows that an entry, which may be nil, still holds.
func (e *entry) describes(stat *unix.Stat_t) bool {
	switch {
	case e == nil || e.Version.Gap == ignored || e.Version.Gap == oversized || e.Version.Gap == rebuildable:
		return false
	case e.Version.isDir():
		return e.Version == version{Mode: mode(stat)}
	}
	return e.Stamp == stamp(stat)
}

func (s *scan) skip(e search.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped = append(s.skipped, e.Path)
}

func (s *scan) unreadable(path string, err error) {
	var stat unix.Stat_t
	if !files.IsAbsent(err) && unix.Lstat(path, &stat) == nil {
		s.cover(statPath(s.log.name(path), path), unreadable, stamp(&stat))
	}
}

// cover notes the metadata of what is not copied, so that a change to it can be named, and so that it does not pass
// for new once it is.
func (s *scan) cover(f *statResult, why gap, stamp uint64) {
	cover := entry{Path: f.name, Version: version{Mode: f.outline().Mode, Gap: why}, Stamp: stamp}
	changed := f.Ctim.Nano()
	old := s.markSeen(cover.Path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if cover.Version.isDir() {
		s.closed[cover.Path] = true
	}
	delete(s.findings, cover.Path)
	if !same(old, &cover) {
		s.findings[cover.Path] = &finding{old: old, cover: new(cover), entry: cover, changed: changed}
	}
}

func same(a, b *entry) bool {
	return a == b || a != nil && b != nil && a.Version == b.Version && a.Stamp == b.Stamp
}

// addUnseen finds the entries that the walk did not find. They may be gone, or
// lie in a directory that is now ignored.
func (s *scan) addUnseen(dir string) {
	l := s.log
	l.mu.RLock()
	defer l.mu.RUnlock()
	if s.known.Load() == int64(len(s.tree)) {
		return
	}
	for name, old := range s.tree {
		if old.seen == s.scans || !policy.Within(l.path(name), dir) {
			continue
		}
		s.findings[name] = &finding{old: old, entry: entry{Path: name}, forget: s.inClosedDirectory(name)}
	}
}

func (s *scan) inClosedDirectory(name string) bool {
	for name != "." {
		name = filepath.Dir(name)
		if s.closed[name] {
			return true
		}
	}
	return false
}

// known is what the tree says is at a path. Whatever lies in a directory that is
// not entered has that directory's gap.
func (s *segment) known(name string) version {
	if e := s.tree[name]; e != nil {
		return e.Version
	}
	var holder *entry
	for holder == nil && name != "." && name != "/" {
		name = filepath.Dir(name)
		holder = s.tree[name]
	}
	if holder != nil && holder.Version.isDir() {
		return version{Gap: holder.Version.Gap}
	}
	return version{}
}

// absorb commits findings as changes and as the tree's new entries.
func (l *Log) absorb(findings []*finding) error {
	if len(findings) == 0 {
		return nil
	}
	var r record
	b := l.newBlame(findings)
	for _, f := range findings {
		if !same(f.old, l.own.tree[f.Path]) {
			continue // a write has been recorded since
		}
		if c, changed := b.change(f); changed {
			r.Changes = append(r.Changes, c)
		}
		next := cmp.Or(f.cover, &f.entry)
		if f.forget {
			next = &entry{}
		}
		if !same(f.old, next) && (f.old != nil || next.Version.exists()) {
			r.Tree = append(r.Tree, &entry{Path: f.Path, Version: next.Version, Stamp: next.Stamp, Inode: next.Inode})
		}
	}
	return l.commit(r)
}

// treeUpdates keeps the tree, if there is one, in step with changes that no scan has found.
func (l *Log) treeUpdates(changes []change) (entries []*entry) {
	hasTree := len(l.own.tree) > 0 || l.walker.scanBegan.Load() != 0
	for i := 0; hasTree && i < len(changes); i++ {
		if c := &changes[i]; !filepath.IsAbs(c.Path) && c.After.Gap != rebuildable {
			inode := statPath(c.Path, l.path(c.Path)).Ino // which is only a hint
			entries = append(entries, &entry{Path: c.Path, Version: c.After, Inode: inode})
		}
	}
	return entries
}
