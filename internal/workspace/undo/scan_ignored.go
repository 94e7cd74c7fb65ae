package undo

import (
	"context"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

// visitSkipped follows, as far as that is cheap, what is ignored or is a repository's own.
func (s *scan) visitSkipped(ctx context.Context, path string) error {
	l := s.log
	top := statPath(l.name(path), path)
	if !top.exists() || l.config.Hidden(path) || s.coverUncopied(top) {
		return nil
	}
	found, smallBytes := []*statResult{top}, int64(0)
	tracked := l.folders.isTracked(l.config.Root, path)
	var err error
	if top.isDir() {
		listing, stop := context.WithCancel(ctx)
		defer stop()
		err = l.eachEntry(listing, path, func(f *statResult) (enter bool) {
			if l.config.Hidden(f.base) || s.coverUncopied(f) {
				return false
			}
			if f.Size <= limits.UndoIgnoredFileBytes && gitPathOf(f.name).dir == "" {
				smallBytes += f.Size
			}
			if found = append(found, f); len(found) > limits.UndoIgnoredFiles && !tracked {
				stop()
			}
			return true
		})
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		s.cover(top, ignored, stamp(&top.Stat_t))
		return nil
	}
	for _, f := range found {
		small := f.Size <= limits.UndoIgnoredFileBytes && smallBytes <= limits.UndoIgnoredFolderBytes
		if small || !f.isFile() || gitPathOf(f.name).dir != "" ||
			tracked && l.folders.isTracked(l.config.Root, f.base) {
			s.visit(search.Entry{Path: f.base, Name: f.base, Dir: unix.AT_FDCWD})
		} else {
			s.addLarge(f, ignored)
		}
	}
	return err
}

// coverUncopied notes a folder that a scan never enters, and reports whether it is one.
func (s *scan) coverUncopied(f *statResult) bool {
	l, base := s.log, filepath.Base(f.base)
	switch {
	case base == ".jj":
		s.cover(f, repository, stampAt(f.base+"/repo/op_heads/heads"))
	case base == ".git" && f.isFile():
		own, _ := git.Dirs(f.base)
		if policy.Within(own, l.config.Root) {
			return false
		}
		s.cover(f, repository, stampAt(own+"/logs/HEAD")) // which changes with a commit, a checkout or a reset
	case !f.isDir():
		return false
	case gitPathOf(f.name).isObject():
		s.cover(f, repository, 1)
	case l.isRebuildable(f.base, nil):
		s.cover(f, rebuildable, stamp(&f.Stat_t))
	default:
		return false
	}
	return true
}

func stampAt(path string) uint64 { return stamp(&statPath("", path).Stat_t) }

// Uncovered returns something at or under a path that the walk could not bring back, or nothing. What is ignored,
// and a repository's history, count only if all is set. That of the project itself counts only when it is asked for.
func (l *Log) Uncovered(ctx context.Context, path string, all bool) (string, error) {
	root := l.config.Root
	if policy.Within(root, path) {
		path = root
	}
	if !policy.Within(path, root) || isAbsent(path) {
		return "", nil
	}
	err := l.update(ctx)
	if err == nil {
		err = l.lock()
	}
	if err != nil {
		return l.show(l.name(path), version{}), ctx.Err()
	}
	l.mu.Unlock()
	err = l.walker.before(ctx, nil)
	l.mu.Lock()
	defer l.unlock()
	if err != nil || !policy.Within(path, l.walker.scopes[min(int(l.walker.scope.Load()), len(l.walker.scopes)-1)]) {
		return l.show(l.name(path), version{}), ctx.Err()
	}
	counts := func(why gap) bool {
		return why == oversized || why == unreadable || all && (why == ignored || why == repository)
	}
	if name := l.name(path); counts(l.own.known(name).Gap) {
		return l.show(name, version{}), nil
	}
	first := ""
	for name, e := range l.own.tree {
		ownHistory := policy.Within(name, ".git") && !policy.Within(path, root+"/.git")
		if counts(e.Version.Gap) && !ownHistory && policy.Within(l.path(name), path) && (first == "" || name < first) {
			first = name
		}
	}
	if first == "" {
		return "", nil
	}
	return l.show(first, l.own.tree[first].Version), nil
}
