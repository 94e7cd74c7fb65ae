package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/search"
)

// ignoredWork lists the ignored files that were written in a tree, and that the project does not have. No merge takes
// them, so they would be lost with the tree. Dependencies and caches do not count.
func (s *Store) ignoredWork(ctx context.Context, t Worktree) (paths []string, err error) {
	if t.Scratch || !files.Exists(t.Root) {
		return nil, nil
	}
	var mu sync.Mutex
	w := walker{store: s, root: t.Root, tracked: readTracked(t.Root), skipGenerated: true}
	w.visit = func(e search.Entry, name string, isSource bool) error {
		var stat unix.Stat_t
		if isSource || !e.Type.IsRegular() || unix.Fstatat(e.Dir, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			return nil
		}
		// A copy keeps its original's time, and a file's time may be a tick behind the clock.
		const tickMilliseconds = 20
		if stat.Mtim.Nano()/1e6 < t.Created-tickMilliseconds {
			return nil
		}
		theirs, err := readContentIn(e.Dir, e.Name)
		ours, _ := readContent(filepath.Join(t.Source, name)) // what cannot be read is no copy
		if err != nil || !ours.exists() || !ours.sameData(theirs) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, s.show(name)+" (ignored, so a merge leaves it out)")
		}
		return nil
	}
	err = w.walk(ctx, true)
	slices.Sort(paths)
	return paths, err
}
