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

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// Suffix ends the name of each project's log.
const Suffix = ".undo"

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

// sweep removes the logs, but for spare, that were last used before the cutoff or
// have no room in the store, and what crashes have left.
func sweep(ctx context.Context, dir string, cutoff time.Time, spare string) ([]Usage, error) {
	usages, err := Measure(dir)
	var total int64
	for i := range usages {
		u := &usages[i]
		total += u.Bytes
		if u.Path == spare || u.Used.After(cutoff) && total <= limits.UndoStoreBytes {
			continue
		}
		log := New(Config{Path: u.Path})
		err = cmp.Or(err, log.locked(ctx, func() error {
			if slices.ContainsFunc(log.running, func(op *operation) bool { return log.diedAt(op) == 0 }) {
				return nil
			}
			total -= u.Bytes
			u.Freed, u.Bytes = u.Bytes, 0
			return os.Remove(u.Path)
		}))
		log.Close()
	}
	removeLeftovers(dir)
	return usages, err
}

func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		// A dead smith's lease tells when it died, for as long as its operations are kept.
		age := map[string]time.Duration{leaseSuffix: limits.UndoAge, trimSuffix: time.Hour}[filepath.Ext(e.Name())]
		if info, err := e.Info(); err == nil && age != 0 && time.Since(info.ModTime()) > age {
			removeUnlocked(filepath.Join(dir, e.Name()))
		}
	}
}

func removeUnlocked(path string) {
	if file, err := os.Open(path); err == nil {
		if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = os.Remove(path)
		}
		_ = file.Close()
	}
}
