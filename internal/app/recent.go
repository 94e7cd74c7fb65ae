package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/session"
)

// The file .recent in a session folder records the order in which its sessions
// were used, so that "the latest" depends on no clock or file time. Each use
// appends a line with the session's file name, unless that is the last line
// already. A line that names no file is ignored.
//
// Sessions that it does not name come after those that it does, by file time.
// That is the order of a folder from before the file existed, and the file starts with it.
//
// A failure to write it is not reported: the session's own write reports a full
// or read-only disk, and an outdated order loses no work.
const recentName = ".recent"

const (
	// recentSyncDelay keeps the file's sync from competing with the sync that a request waits for.
	recentSyncDelay = 100 * time.Millisecond
	// recentCompactBytes is how much the file grows between rewrites that drop its repeated lines.
	recentCompactBytes = 64 << 10
	// recentLockTries is how many milliseconds a writer waits for another, which may be suspended.
	recentLockTries = 1000
)

// sortLatestFirst orders the files of the session folder.
func (e *Env) sortLatestFirst(files []fs.FileInfo) {
	lines, rank := readLines(e.Options.Storage, filepath.Join(e.dir, recentName)), make(map[string]int, len(files))
	for i, name := range lines {
		rank[name] = i + 1
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(rank[b.Name()]-rank[a.Name()], b.ModTime().Compare(a.ModTime()))
	})
}

// lastUsed returns the session file that the record's last line names, or nil.
func (e *Env) lastUsed() fs.FileInfo {
	record := readFile(e.Options.Storage, filepath.Join(e.dir, recentName))
	name := string(record[bytes.LastIndexByte(record, '\n')+1:])
	if filepath.Base(name) != name || !strings.HasSuffix(name, sessionSuffix) {
		return nil
	}
	if file, err := e.Options.Storage.Stat(filepath.Join(e.dir, name)); err == nil && !file.IsDir() {
		return file
	}
	return nil
}

func readLines(fsys journal.FS, path string) []string {
	return strings.FieldsFunc(string(readFile(fsys, path)), func(r rune) bool { return r == '\n' || r == '\r' })
}

// readFile returns as much of a file as can be read.
func readFile(fsys journal.FS, path string) []byte {
	file, err := fsys.Open(path, false)
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := file.Size()
	data := make([]byte, size)
	read, _ := file.ReadAt(data, 0)
	return data[:read]
}

// MarkLatest durably makes the session at path the latest of its folder.
func (e *Env) MarkLatest(path string) {
	if e.appendRecent(path) {
		e.syncRecent(path)
	}
}

// appendRecent records a use of the session at path, and reports whether it wrote anything.
func (e *Env) appendRecent(path string) (wrote bool) {
	fsys, dir := e.Options.Storage, filepath.Dir(path)
	// A session of another project counts there. One in some other folder, such as Downloads, counts nowhere.
	isSessionDir := dir == e.dir || e.Options.SessionDir == "" && filepath.Dir(dir) == filepath.Dir(e.dir)
	if !isSessionDir || e.Replicated { // a fleet's task has one session
		return false
	}
	file, size, err := lockRecent(fsys, filepath.Join(dir, recentName))
	if err != nil {
		return false
	}
	defer file.Close()
	// The line break comes first, so that a torn line cannot corrupt the next.
	line := []byte("\n" + filepath.Base(path))
	last := make([]byte, len(line))
	if n, _ := file.ReadAt(last, max(0, size-int64(len(line)))); bytes.Equal(last[:n], line) {
		return false
	}
	if size == 0 && dir == e.dir {
		line = append(e.linesByFileTime(), line...)
	}
	if _, err := file.WriteAt(line, size); err != nil {
		return false
	}
	if size/recentCompactBytes != (size+int64(len(line)))/recentCompactBytes {
		compactRecent(fsys, filepath.Join(dir, recentName))
	}
	return true
}

// linesByFileTime starts the record of a folder that already has sessions.
func (e *Env) linesByFileTime() (lines []byte) {
	files, _ := e.files() // those that are left out are still listed
	for _, file := range slices.Backward(files) {
		lines = append(lines, "\n"+file.Name()...)
	}
	return lines
}

// recordOrder starts the record without changing the order. A pool needs that,
// since opening a session for a client that only looks changes its file's time.
func (e *Env) recordOrder() {
	if _, err := e.Options.Storage.Stat(filepath.Join(e.dir, recentName)); err == nil {
		return
	}
	if files, _ := e.files(); len(files) > 0 {
		e.MarkLatest(filepath.Join(e.dir, files[0].Name()))
	}
}

// lockRecent opens the file to append to, and returns its size.
func lockRecent(fsys journal.FS, path string) (journal.File, int64, error) {
	for try := 1; ; try++ {
		file, err := openToAppend(fsys, path)
		if err != nil {
			return nil, 0, err
		}
		holder, _ := file.Lock() // a file system with no locks still gets its line
		size, err := file.Size()
		// The last holder may have replaced the file since it was opened.
		named, statErr := fsys.Stat(path)
		if err = cmp.Or(err, statErr); err != nil {
			return nil, 0, errors.Join(err, file.Close())
		} else if holder == 0 && named.Size() == size || try == recentLockTries {
			return file, size, nil
		}
		_ = file.Close() // nothing was written
		time.Sleep(time.Millisecond)
	}
}

// openToAppend opens a file that another process may be creating at the same time.
func openToAppend(fsys journal.FS, path string) (journal.File, error) {
	// A session folder may be inside a repository, which could link this name to any file of the user's.
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	file, err := fsys.Open(path, true)
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = fsys.Create(path); errors.Is(err, fs.ErrExist) {
			return fsys.Open(path, true)
		}
	}
	return file, err
}

// compactRecent keeps only the last line for each session. The caller holds the lock.
func compactRecent(fsys journal.FS, path string) {
	var kept []string
	seen := map[string]bool{}
	for _, name := range slices.Backward(readLines(fsys, path)) {
		if !seen[name] {
			kept, seen[name] = append(kept, name), true
		}
	}
	slices.Reverse(kept)
	_ = journal.Replace(fsys, path, func(partial string) error {
		file, err := fsys.Create(partial)
		if err != nil {
			return err
		}
		_, err = file.WriteAt([]byte("\n"+strings.Join(kept, "\n")), 0)
		return errors.Join(err, file.Sync(), file.Close())
	})
}

func (e *Env) syncRecent(sessionPath string) {
	fsys, dir := e.Options.Storage, filepath.Dir(sessionPath)
	if file, err := fsys.Open(filepath.Join(dir, recentName), true); err == nil {
		_ = errors.Join(file.Sync(), file.Close(), fsys.SyncDir(dir))
	}
	if dir == e.dir {
		e.linkSessionFolder()
	}
}

// trackedSession becomes the latest whenever a client sends it something.
type trackedSession struct {
	session.Session
	env  *Env
	path string

	mu sync.Mutex
	// pendingSync is set while a line awaits its sync, which nothing but Close waits for.
	pendingSync *time.Timer
	closed      bool
}

// trackUse wraps a session that is open for writing. Opening one that exists
// counts as a use, except in a pool, whose clients may only be looking.
func (e *Env) trackUse(s session.Session, path string) session.Session {
	t := &trackedSession{Session: s, env: e, path: path}
	if _, err := e.Options.Storage.Stat(path); err == nil && e.pool == nil {
		t.markLatest()
	}
	return t
}

// Submit records the use first, because a command may make another session the
// latest before Submit returns. An action that records nothing is no use.
func (t *trackedSession) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	unrecorded := []session.ActionKind{session.Reply, session.ReportScreen, session.Warm}
	if s.Action == nil || !slices.Contains(unrecorded, s.Action.Kind) {
		t.markLatest()
	}
	return t.Session.Submit(ctx, s)
}

func (t *trackedSession) markLatest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed && t.env.appendRecent(t.path) && t.pendingSync == nil {
		t.pendingSync = time.AfterFunc(recentSyncDelay, func() { t.flush(false) })
	}
}

func (t *trackedSession) flush(closing bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pendingSync != nil {
		t.pendingSync.Stop()
		t.env.syncRecent(t.path)
	}
	t.pendingSync, t.closed = nil, t.closed || closing
}

// Close overlaps the two files' last syncs.
func (t *trackedSession) Close() error {
	var flushing sync.WaitGroup
	defer flushing.Wait()
	flushing.Go(func() { t.flush(true) })
	return t.Session.Close()
}
