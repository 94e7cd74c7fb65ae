// Package undo is the undo log: what each write and command did to the files, with their contents before and after,
// and the means to take it back.
//
// A command is followed in one of two ways. Under the monitor, the [tracker] hears of each change just before it
// happens, and saves what it would destroy. Otherwise the project is scanned before and after the command, and what
// differs is attributed to it.
//
// A project's store is a folder that all its sessions and processes share:
//
//	NAME.log    a segment: contents and records, appended by whichever process has its lock
//	NAME.held/  hard links to the files that a command has just removed, until that segment has them durably
//	objects/    large files, kept whole by a hard link and named by their identity
//
// A process that finds every segment taken starts another, and reads need no lock. The folder's own lock keeps a
// restore and the recovery from a crash apart, and only a restore waits for it.
package undo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/policy"
)

// Config says where a log is kept, and what it covers.
type Config struct {
	// Store is the folder of all projects' logs, and Key is this project's name in it.
	Store, Key string
	// Root is the project, and Dir the working directory in it.
	Root, Dir string
	// Home is too broad to be scanned, as is whatever holds it.
	Home string
	// Excludes returns the path of the user's own ignore file.
	Excludes func() string
	// Hidden reports the paths that are never copied or restored.
	Hidden func(path string) bool
	// MemoryOnly, if set, reports the paths whose copies stay in memory, and go with this process.
	MemoryOnly func(path string) bool
	// These default to [limits.UndoFiles], [limits.UndoProjectBytes], [limits.UndoReserveBytes],
	// [limits.UndoLargeFileBytes] and [limits.UndoWalkLargeBytes].
	MaxFiles, MaxBytes, Reserve, LargeBytes, WalkLargeBytes int64
}

// Log is one process's view of a project's undo log. It is safe for concurrent use.
//
// Locks are taken in this order: the walker's turn, the tracker's, the log's, a pack's.
type Log struct {
	config Config
	// folder returns the project's folder in the store.
	folder  func() string
	walker  walker
	tracker tracker
	folders rebuildCache
	// memory maps the hashes of memory-only contents to their bytes.
	memory sync.Map
	notice atomic.Pointer[string]
	stop   func()
	// recovering is full while dead writers' segments are being recovered.
	recovering chan struct{}

	mu       sync.RWMutex
	segments []*segment
	// own is the segment that this process writes. It is locked while it has users.
	own   *segment
	users int
	// only, if set, is the path of the one segment that this log is to recover.
	only string
	// diedAt is then the last moment at which that segment's writer can have been alive.
	diedAt int64
	// seq is the highest number of a change so far.
	seq uint64
	// merged is nil if a segment has changed since it was built.
	merged *history
	// trimAbove keeps a log that cannot get any smaller from being trimmed again at once.
	trimAbove usage
}

// New touches nothing.
func New(c Config) *Log {
	c.MaxFiles = cmp.Or(c.MaxFiles, limits.UndoFiles)
	c.MaxBytes = cmp.Or(c.MaxBytes, limits.UndoProjectBytes)
	c.Reserve = cmp.Or(c.Reserve, limits.UndoReserveBytes)
	c.LargeBytes = cmp.Or(c.LargeBytes, limits.UndoLargeFileBytes)
	c.WalkLargeBytes = cmp.Or(c.WalkLargeBytes, limits.UndoWalkLargeBytes)
	l := &Log{config: c, stop: func() {}, recovering: make(chan struct{}, 1)}
	l.folder = sync.OnceValue(l.findFolder)
	l.tracker.log = l
	l.walker.log, l.walker.turn = l, make(chan struct{}, 1)
	l.walker.scopes = slices.DeleteFunc(slices.Compact([]string{c.Root, c.Dir}), func(dir string) bool {
		return policy.Within(c.Home, dir)
	})
	return l
}

// WarmUp reads the log after a delay, so that the first command need not, and then tidies the store.
func (l *Log) WarmUp(delay time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		if l.update(ctx) == nil { // the first command gets any failure again, and reports it
			l.tidy(ctx)
		}
	})
	l.stop = sync.OnceFunc(func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	})
}

// Close releases the log. Nothing may be running.
func (l *Log) Close() {
	l.stop()
	l.tracker.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		s.close()
	}
	l.segments, l.own, l.users, l.merged = nil, nil, 0, nil
}

// Notice returns, once, news of what undo does not cover.
func (l *Log) Notice() string {
	if text := l.notice.Swap(nil); text != nil {
		return *text
	}
	return ""
}

// notify replaces any notice that has not been taken.
func (l *Log) notify(text string) { l.notice.Store(&text) }

// findFolder follows the link that is named after the project's own directory, so that a moved project keeps its log.
func (l *Log) findFolder() string {
	store := realPath(l.config.Store)
	if key, err := os.Readlink(l.identityLink()); err == nil && filepath.Base(key) == key {
		if _, err := os.Stat(filepath.Join(store, key)); err == nil {
			return filepath.Join(store, key)
		}
	}
	return filepath.Join(store, l.config.Key)
}

// realPath resolves the symlinks in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

func (l *Log) memoryOnly(name string) bool {
	return l.config.MemoryOnly != nil && l.config.MemoryOnly(l.path(name))
}

// name is how the log spells an absolute path.
func (l *Log) name(path string) string {
	if path == l.config.Root {
		return "."
	}
	if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(l.config.Root, "/")); ok && strings.HasPrefix(rest, "/") {
		return rest[1:]
	}
	return path
}

// path is the reverse of name.
func (l *Log) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.config.Root, name)
}
