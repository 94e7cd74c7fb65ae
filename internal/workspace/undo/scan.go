package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

var errTooLarge = errors.New("is too large to snapshot")

// finding is a path at which the disk may differ from the tree.
type finding struct {
	// old is the tree's entry before the disk was looked at, if it had one.
	old *entry
	sight
	// cover is what the tree is to hold for a path that is not followed.
	cover *entry
	// forget is set for a path in a directory that is no longer entered.
	forget bool
}

// scan is one comparison of a directory with the tree.
type scan struct {
	log    *Log
	cancel context.CancelCauseFunc
	// entries and bytes measure what is followed; known counts the tree's entries that were met.
	entries, bytes, known atomic.Int64

	mu       sync.Mutex
	findings map[string]*finding
	// closed holds the directories that were not entered.
	closed   map[string]bool
	listings map[string]listing
}

// listing is a directory's entries, which stand for as long as its stamp does.
type listing struct {
	stamp   uint64
	entries []fs.DirEntry
}

func (s *scan) list(dir *os.File, path string) ([]fs.DirEntry, error) {
	now := time.Now().UnixNano()
	var stat unix.Stat_t
	if err := unix.Fstat(int(dir.Fd()), &stat); err != nil {
		return nil, err
	}
	known := s.log.listings[path]
	if known.stamp != stamp(&stat) {
		entries, err := search.List(dir, path)
		if err != nil || racy(stat.Ctim.Nano(), now) {
			return entries, err
		}
		known = listing{stamp(&stat), entries}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listings[path] = known
	return known.entries, nil
}

// find returns what differs, with its content saved. Children come before their directory.
func (l *Log) find(ctx context.Context, dir string) ([]*finding, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := l.lock(ctx); err != nil { // for what other smiths have added
		return nil, err
	}
	l.unlock()
	l.scans++
	s := &scan{log: l, cancel: cancel, findings: map[string]*finding{}, closed: map[string]bool{}, listings: make(map[string]listing, len(l.listings))}
	s.visit(search.Entry{Path: dir, Name: dir, Dir: unix.AT_FDCWD})
	tree := search.Tree{Root: dir, Project: l.config.Root, Excludes: l.config.Excludes(), Skipped: s.skip, Unreadable: s.unreadable, List: s.list}
	if err := search.Walk(ctx, tree, func() search.Visitor { return s.visit }); err != nil && !absent(err) {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	l.listings = s.listings
	s.addUnseen(dir)
	findings := slices.SortedFunc(maps.Values(s.findings), func(a, b *finding) int { return strings.Compare(b.Path, a.Path) })
	looker := l.lookUnlocked(ctx)
	defer looker.close()
	for _, f := range findings {
		// A file that has just become ignored gets one last look.
		if f.cover != nil && (f.old == nil || !f.old.Version.hasContent()) {
			f.entry = *f.cover
			continue
		}
		seen, err := looker.look(f.Path)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		f.sight = seen
		if f.old != nil && f.old.seen != l.scans && f.Version.exists() && !looker.spelled(f.Path) {
			f.sight = sight{entry: entry{Path: f.Path}}
		}
	}
	return findings, nil
}

// meet returns the tree's entry, which has to be read before the disk is.
func (s *scan) meet(name string) *entry {
	s.log.mu.RLock()
	old := s.log.tree[name]
	s.log.mu.RUnlock()
	if old != nil && old.seen != s.log.scans {
		old.seen = s.log.scans
		s.known.Add(1)
	}
	return old
}

func (s *scan) visit(e search.Entry) (enter bool) {
	name := s.log.name(e.Path)
	old := s.meet(name)
	if (old == nil || e.Type.IsDir()) && (files.IsTemporary(e.Name) || s.log.config.Hidden(e.Path)) {
		return false
	}
	var stat unix.Stat_t
	err := unix.Fstatat(e.Dir, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	s.measure(stat.Size)
	if err != nil || !old.describes(&stat) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.findings[name] = &finding{old: old, sight: sight{entry: entry{Path: name}}}
	}
	return true
}

// measure counts an entry, and ends a scan that has outgrown its bounds.
func (s *scan) measure(size int64) {
	if size > limits.WholeFileBytes {
		size = 0 // no copy is kept
	}
	if s.entries.Add(1) > s.log.config.MaxFiles || s.bytes.Add(size) > limits.UndoTreeBytes {
		s.cancel(fmt.Errorf("%w (over %d files or %d MiB)", errTooLarge, s.log.config.MaxFiles, limits.UndoTreeBytes>>20))
	}
}

// describes reports whether metadata alone shows that an entry, which may be nil, still holds.
func (e *entry) describes(stat *unix.Stat_t) bool {
	switch {
	case e == nil || e.Version.Gap == ignored:
		return false
	case e.Version.isDir():
		return e.Version == version{Mode: mode(stat)}
	}
	return e.Stamp == stamp(stat)
}

// skip notes the metadata of what is ignored, so that a change to it can be
// named, and so that it does not pass for new once it is no longer ignored.
func (s *scan) skip(e search.Entry) {
	var stat unix.Stat_t
	if s.log.config.Hidden(e.Path) || unix.Fstatat(e.Dir, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return
	}
	cover := entry{Version: version{Mode: mode(&stat), Gap: ignored}, Stamp: stamp(&stat)}
	if e.Name == ".git" || e.Name == ".jj" {
		cover.Version.Gap, cover.Stamp = repository, historyStamp(e)
	}
	s.cover(e.Path, cover, stat.Ctim.Nano())
}

// historyStamp changes with a commit, a checkout or a reset, and not with a mere look.
func historyStamp(e search.Entry) uint64 {
	path := e.Path + "/repo/op_heads/heads"
	if e.Name == ".git" {
		own, _ := git.Dirs(e.Path)
		path = own + "/logs/HEAD"
	}
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // a repository with no commit has none
	return stamp(&stat)
}

func (s *scan) unreadable(path string, err error) {
	var stat unix.Stat_t
	if !absent(err) && unix.Lstat(path, &stat) == nil {
		s.cover(path, entry{Version: version{Mode: mode(&stat), Gap: unreadable}, Stamp: stamp(&stat)}, stat.Ctim.Nano())
	}
}

func (s *scan) cover(path string, cover entry, changed int64) {
	cover.Path = s.log.name(path)
	old := s.meet(cover.Path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if cover.Version.isDir() {
		s.closed[cover.Path] = true
	}
	delete(s.findings, cover.Path)
	if !same(old, &cover) {
		s.findings[cover.Path] = &finding{old: old, cover: new(cover), sight: sight{entry: cover, changed: changed}}
	}
}

func same(a, b *entry) bool {
	return a == b || a != nil && b != nil && a.Version == b.Version && a.Stamp == b.Stamp
}

// addUnseen finds the entries that the walk did not meet. They may be gone, or
// lie in a directory that is now ignored.
func (s *scan) addUnseen(dir string) {
	l := s.log
	l.mu.RLock()
	defer l.mu.RUnlock()
	if s.known.Load() == int64(len(l.tree)) {
		return
	}
	for name, old := range l.tree {
		if old.seen == l.scans || !policy.Within(l.path(name), dir) {
			continue
		}
		s.findings[name] = &finding{old: old, sight: sight{entry: entry{Path: name}}, forget: s.inClosedDirectory(name)}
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
func (s *state) known(name string) version {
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
		if !same(f.old, l.tree[f.Path]) {
			continue // a write has been recorded since
		}
		if f.Version.hasContent() && !l.pack.has(f.Version.Hash) {
			return errLost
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
