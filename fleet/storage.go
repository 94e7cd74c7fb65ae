package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/session"
)

// sessionSuffix ends the name of a session's file. Anything else in its folder is a cache.
const sessionSuffix = ".smith"

// storage holds a home's session files. What is written is kept in memory, and a
// sync publishes it before it is appended to the local file. The local file
// needs no sync, since the next home begins from the log.
type storage struct {
	journal.FS
	dir, task string
	// publish is given all the frames that were written before it was called.
	publish func([]frames) error

	flushing sync.Mutex
	failure  error

	mu   sync.Mutex
	open []*bufferedFile
}

// ErrOneSession refuses a fork or a new session, which would have no checkout of its own.
var ErrOneSession = session.Errorf(session.ErrInvalid,
	"a task has one session; submit another task, or fork the copy that `smith fleet fetch` makes")

func (s *storage) Create(path string) (journal.File, error) {
	if filepath.Ext(path) != sessionSuffix ||
		filepath.Dir(path) == s.dir && filepath.Base(path) != s.task+sessionSuffix {
		return nil, ErrOneSession
	}
	return s.buffer(path)(s.FS.Create(path))
}

func (s *storage) Open(path string, write bool) (journal.File, error) {
	if !write {
		return s.FS.Open(path, false)
	}
	return s.buffer(path)(s.FS.Open(path, true))
}

func (s *storage) SyncDir(string) error { return nil }

func (s *storage) buffer(path string) func(journal.File, error) (journal.File, error) {
	return func(file journal.File, err error) (journal.File, error) {
		if err != nil {
			return nil, err
		}
		f := &bufferedFile{File: file, storage: s}
		if f.name, err = filepath.Rel(s.dir, path); err == nil {
			f.stored, err = file.Size()
		}
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = append(s.open, f)
		return f, nil
	}
}

// flushThen flushes, and runs then before any other flush.
func (s *storage) flushThen(then func() error) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if err := s.flush(); err != nil {
		return err
	}
	return then()
}

// flush replicates what every file holds, so a session and its sub-agents share a publish.
func (s *storage) flush() error {
	s.mu.Lock()
	files := slices.Clone(s.open)
	s.mu.Unlock()
	var all []frames
	files = slices.DeleteFunc(files, func(f *bufferedFile) bool {
		f.mu.RLock()
		defer f.mu.RUnlock()
		if len(f.held) > 0 {
			all = append(all, frames{f.name, f.held})
		}
		return len(f.held) == 0
	})
	if s.failure == nil {
		s.failure = s.publish(all)
	}
	for i := 0; i < len(files) && s.failure == nil; i++ {
		s.failure = files[i].store(len(all[i].Data))
	}
	return s.failure
}

// failed returns why a flush has failed, if one has.
func (s *storage) failed() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	return s.failure
}

// bufferedFile is a local file, and after its end the bytes that are not replicated yet.
type bufferedFile struct {
	journal.File
	storage *storage
	name    string

	mu     sync.RWMutex
	stored int64
	held   []byte
}

func (f *bufferedFile) store(n int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.File.WriteAt(f.held[:n], f.stored); err != nil {
		return err
	}
	f.stored, f.held = f.stored+int64(n), slices.Clone(f.held[n:])
	return nil
}

func (f *bufferedFile) Size() (int64, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.stored + int64(len(f.held)), nil
}

func (f *bufferedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if offset < f.stored {
		n, err = f.File.ReadAt(p[:min(int64(len(p)), f.stored-offset)], offset)
	}
	if at := offset + int64(n) - f.stored; err == nil && at >= 0 && at < int64(len(f.held)) {
		n += copy(p[n:], f.held[at:])
	}
	if n < len(p) {
		err = cmp.Or(err, io.EOF)
	}
	return n, err
}

var errAppendOnly = errors.New("a replicated session can only be appended to")

func (f *bufferedFile) WriteAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case offset == f.stored+int64(len(f.held)):
		f.held = append(f.held, p...)
	case offset+int64(len(p)) > f.stored:
		return 0, errAppendOnly
	}
	// What is left is a writer that opens, and writes the unmarked bytes again as they are.
	return len(p), nil
}

func (f *bufferedFile) Truncate(int64) error { return errAppendOnly }
func (f *bufferedFile) Sync() error          { return f.storage.flushThen(func() error { return nil }) }

func (f *bufferedFile) Close() error {
	s := f.storage
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, func(other *bufferedFile) bool { return other == f })
	return f.File.Close()
}

// appendFrames appends frames from a log to the session files under dir.
func appendFrames(storage journal.FS, dir string, all []frames) error {
	for _, f := range all {
		if !filepath.IsLocal(f.File) || filepath.Ext(f.File) != sessionSuffix {
			return fmt.Errorf("the task's log names the file %q, which is not a session's", f.File)
		}
		path := filepath.Join(dir, f.File)
		file, err := storage.Open(path, true)
		if errors.Is(err, fs.ErrNotExist) {
			file, err = storage.Create(path)
		}
		if err != nil {
			return err
		}
		size, err := file.Size()
		if err == nil {
			_, err = file.WriteAt(f.Data, size)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
