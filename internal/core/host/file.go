package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// File is a session's file, and the state that it held when it was opened.
type File struct {
	store.Target
	store.Folded
	// Ack is what a sync of this file is worth.
	Ack session.Ack

	// readOnlyErr says why the session takes no commit, if it is read-only.
	readOnlyErr error
	// torn is set if commits after the folded state may have been torn off.
	torn     bool
	damage   string
	warnings []string

	// mu keeps the journal open while it is read. The writer is made at the
	// first commit, so that a session in which nothing happened leaves no file.
	mu     sync.RWMutex
	writer *journal.Writer
	log    store.Log
	closed bool
	// source is where log reads from: FS, or the salvage of a damaged file.
	source journal.FS
}

// NewFile returns a file that does not exist yet.
func NewFile(target store.Target, ack session.Ack) *File {
	return &File{Target: target, Folded: store.Folded{State: &kernel.State{}}, Ack: ack, source: target.FS}
}

// OpenFile opens a session's file. One that is damaged, or from a newer smith,
// opens read-only whatever is asked, and says why.
func OpenFile(storage journal.FS, path string, ack session.Ack, write bool) (*File, error) {
	f := &File{Target: store.Target{FS: storage, Path: path}, Ack: ack, source: storage}
	err := f.load(write)
	if damage, ok := errors.AsType[*journal.DamageError](err); ok {
		err = f.salvage(damage)
	}
	if err == nil && !f.ReadOnly() && !f.Writable() {
		if err = f.release(); err == nil {
			err = f.load(false)
		}
		f.setReadOnly(path + " has records from a newer smith, so it is read-only here; upgrade smith to continue it")
	}
	switch locked, isLocked := errors.AsType[*journal.LockedError](err); {
	case isLocked:
		return nil, f.lockedError(locked)
	case errors.Is(err, journal.ErrForeign) && filepath.Ext(path) == ".jsonl":
		return nil, fmt.Errorf("opening %s: %w; if it is Pi's, `smith import` makes one of it", path, err)
	case errors.Is(err, journal.ErrForeign) || errors.Is(err, journal.ErrEmpty):
		return nil, fmt.Errorf("opening %s: %w; name another session (`smith sessions` lists them), or start a new one",
			path, err)
	case err != nil:
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return f, nil
}

func (f *File) lockedError(locked *journal.LockedError) error {
	return session.Errorf(locked, "the session %s is being written by process %d; "+
		"watch it with `smith show --follow`, or branch off with --fork", f.Path, locked.PID)
}

func (f *File) load(write bool) (err error) {
	if write {
		err = f.openWriter()
	} else {
		err = f.openReader()
	}
	if err != nil {
		return err
	}
	if f.Header, err = f.log.Header(); err == nil {
		f.Folded, err = f.log.StateAt(f.log.Last().Seq)
	}
	if err != nil {
		return errors.Join(err, f.release())
	}
	f.torn = f.torn || len(f.Work) > 0 && journal.WasTorn(f.source, f.Path, f.Seq)
	return nil
}

func (f *File) openWriter() (err error) {
	var recovery journal.Recovery
	if f.writer, recovery, err = journal.OpenWriter(f.source, f.Path); err != nil {
		return err
	}
	f.log = store.Log{Reader: f.writer.Reader()}
	f.torn = recovery.EffectMayHaveRun
	if f.torn {
		f.warnings = append(f.warnings, fmt.Sprintf("the session file ended in a torn write; "+
			"its %d bytes are set aside in %s, and an effect that they recorded may have run",
			recovery.TornBytes, recovery.TornPath))
	}
	return nil
}

func (f *File) openReader() (err error) {
	if f.log, err = store.Open(f.source, f.Path); err != nil {
		return err
	}
	f.readOnlyErr = session.Errorf(session.ErrReadOnly, "the session was opened read-only")
	f.torn = f.log.Torn()
	if f.torn {
		f.warnings = append(f.warnings, "the session file ends in a torn write, which is left out; "+
			"an effect that it recorded may have run")
	}
	return nil
}

// salvage shows all that a repair would keep, from a copy in memory.
func (f *File) salvage(damage *journal.DamageError) error {
	f.source = journal.Memory()
	_, err := store.Repair(f.FS, f.Path, func(header kernel.Header) store.Target {
		return store.Target{FS: f.source, Path: f.Path, Header: header}
	})
	if err == nil {
		err = f.load(false)
	}
	f.damage = f.explain(damage).Error()
	f.setReadOnly(f.damage)
	return err
}

func (f *File) setReadOnly(why string) {
	f.readOnlyErr = session.Errorf(session.ErrReadOnly, "%s", why)
	f.warnings = append(f.warnings, why)
}

// explain adds the next step to an error about damage.
func (f *File) explain(err error) error {
	if damage, ok := errors.AsType[*journal.DamageError](err); ok {
		return store.Explain(f.Path, damage)
	}
	return err
}

// Describe reads only as much of a file as its [session.Info] needs.
func Describe(storage journal.FS, path string) (session.Info, error) {
	if log, err := store.Open(storage, path); err == nil {
		defer log.Close()
		header, headerErr := log.Header()
		if state, err := log.Outline(); err == nil && headerErr == nil {
			return (&File{Target: store.Target{Path: path, Header: header}}).Info(state), nil
		}
	}
	// Opening it says what is wrong, and salvages what it can.
	file, err := OpenFile(storage, path, session.Synced, false)
	if err != nil {
		return session.Info{}, err
	}
	defer file.Close()
	return file.Info(file.State), nil
}

// Info describes the session as of one of its states.
func (f *File) Info(state *kernel.State) session.Info {
	info := session.Info{
		ID:         f.Header.ID,
		Dir:        f.Header.Dir,
		ForkOf:     f.Header.ForkOf,
		Created:    f.Header.Created,
		Modified:   max(state.Time, f.Header.Created),
		Name:       state.Name,
		Title:      state.Title,
		Entries:    state.Entries,
		Unfinished: len(state.Work) > 0,
		Damage:     f.damage,
		Cost:       state.Usage.Cost,
	}
	if f.Ack != session.Volatile {
		info.Path = f.Path
	}
	return info
}

// ReadOnly reports whether the file takes no commits.
func (f *File) ReadOnly() bool { return f.readOnlyErr != nil }

func (f *File) cursorOf(c store.Read) session.Cursor {
	return session.Cursor{Session: f.Header.ID, Seq: c.Seq, Hash: c.Frame.Hash.String()}
}

func (f *File) last() journal.Frame {
	if f.log.Reader == nil {
		return journal.Frame{}
	}
	return f.log.Last()
}

// writable returns the writer, creating the file if this is its first commit.
// The host's lock keeps callers apart.
func (f *File) writable() (*journal.Writer, error) {
	if f.writer != nil {
		return f.writer, nil
	}
	writer, err := f.Create(f.Path)
	switch locked, isLocked := errors.AsType[*journal.LockedError](err); {
	case isLocked:
		return nil, f.lockedError(locked)
	case errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("another process has made the session %s meanwhile; open it again", f.Path)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", journal.ErrRejected, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writer, f.log = writer, store.Log{Reader: writer.Reader()}
	return writer, nil
}

// withLog lends out the log. After Close it opens the file again, so that an
// observer that lags still gets every commit.
func (f *File) withLog(use func(store.Log) error) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.log.Reader == nil {
		return session.Errorf(session.ErrInvalid, "the session has no history yet")
	}
	if !f.closed {
		return f.explain(use(f.log))
	}
	log, err := store.Open(f.source, f.Path)
	if err != nil {
		return f.explain(err)
	}
	defer log.Close()
	return f.explain(use(log))
}

// read is withLog for a function that has a result.
func read[T any](f *File, use func(store.Log) (T, error)) (result T, err error) {
	err = f.withLog(func(log store.Log) error {
		result, err = use(log)
		return err
	})
	return result, err
}

// Close releases the file and its lock.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return f.release()
}

func (f *File) release() error {
	if writer := f.writer; writer != nil {
		f.writer = nil
		return writer.Close()
	}
	if f.log.Reader != nil {
		return f.log.Close()
	}
	return nil
}
