package undo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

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
func Measure(store string) ([]Usage, error) {
	entries, err := os.ReadDir(store)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	usages := []Usage{}
	for _, e := range entries {
		if e.IsDir() || strings.HasSuffix(e.Name(), firstFormatSuffix) {
			usages = append(usages, measure(filepath.Join(store, e.Name())))
		}
	}
	slices.SortFunc(usages, func(a, b Usage) int { return b.Used.Compare(a.Used) })
	return usages, err
}

func measure(project string) Usage {
	u := Usage{Path: project}
	_ = filepath.WalkDir(project, func(path string, _ fs.DirEntry, _ error) error {
		if f := statPath("", path); f.isFile() {
			u.Bytes += f.Size
			written := time.Unix(0, f.Mtim.Nano())
			if isSegment := path == project || filepath.Dir(path) == project; isSegment && written.After(u.Used) {
				u.Used = written
			}
		}
		return nil
	})
	return u
}

// segmentPaths takes a project's folder, or its one file of the first format.
func segmentPaths(project string) (paths []string) {
	entries, err := os.ReadDir(project)
	if err != nil && strings.HasSuffix(project, firstFormatSuffix) {
		return []string{project}
	}
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), segmentSuffix) {
			paths = append(paths, filepath.Join(project, e.Name()))
		}
	}
	return paths
}

// Collect drops from a store all that is older than age, that nothing refers to, or that is past its limits. It
// passes over what other smiths are writing, and removes files before it writes any, in case the disk is full.
func Collect(ctx context.Context, store string, age time.Duration) ([]Usage, error) {
	cutoff := time.Now().Add(-age)
	usages, err := sweep(store, cutoff, "")
	for i := range usages {
		if u := &usages[i]; u.Bytes > 0 {
			err = cmp.Or(err, trimProject(ctx, u.Path, cutoff, limits.UndoProjectBytes, true))
			u.update()
		}
	}
	return usages, err
}

func (u *Usage) update() {
	now := measure(u.Path).Bytes
	u.Bytes, u.Freed = now, u.Freed+max(0, u.Bytes-now)
}

// sweep removes the logs, but for spare, that were last used before the cutoff or have no room in the store, and
// what crashes have left.
func sweep(store string, cutoff time.Time, spare string) ([]Usage, error) {
	usages, err := Measure(store)
	var total int64
	for i := range usages {
		u := &usages[i]
		crowdedOut := total+u.Bytes > limits.UndoStoreBytes && time.Since(u.Used) > limits.UndoLargeFileAge
		if u.Path != spare && (!u.Used.After(cutoff) || crowdedOut) {
			removeProject(u.Path)
			u.update()
		}
		total += u.Bytes
		removeLeftovers(u.Path)
	}
	removeLeftovers(store)
	return usages, err
}

// removeProject leaves the segments that are in use.
func removeProject(project string) {
	inUse := false
	for _, path := range segmentPaths(project) {
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		if locked, err := lock.TryLock(); !locked && err == nil {
			inUse = true
			continue
		}
		_ = os.RemoveAll(strings.TrimSuffix(path, segmentSuffix) + heldSuffix)
		_ = os.Truncate(path, 0) // or an idle smith that has it open would keep its space
		_ = os.Remove(path)
		_ = lock.Unlock()
	}
	if !inUse {
		_ = os.RemoveAll(filepath.Join(project, objectsDir))
		removeLeftovers(project)
		_ = os.Remove(project)
	}
}

func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		info, err := os.Stat(path)
		switch filepath.Ext(path) {
		case identitySuffix:
			if files.IsAbsent(err) {
				_ = os.Remove(path)
			}
		case trimSuffix, ".lease": // the first format had a lock file for each process
			if err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(path)
			}
		}
	}
}

// trimObjects removes the large files that were kept before the cutoff, and the oldest of those past a size.
func trimObjects(project string, cutoff time.Time, maxBytes int64) {
	entries, _ := os.ReadDir(filepath.Join(project, objectsDir))
	var objects []*statResult
	for _, e := range entries {
		objects = append(objects, statPath("", filepath.Join(project, objectsDir, e.Name())))
	}
	// Linking a file sets its change time.
	slices.SortFunc(objects, func(a, b *statResult) int { return cmp.Compare(b.Ctim.Nano(), a.Ctim.Nano()) })
	for _, f := range objects {
		kept := time.Unix(0, f.Ctim.Nano())
		if kept.Before(cutoff) || f.Size > maxBytes && time.Since(kept) > limits.UndoLargeFileAge {
			_ = os.Remove(f.base)
		} else {
			maxBytes -= f.Size
		}
	}
}
