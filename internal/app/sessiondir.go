package app

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

const sessionSuffix = ".smith"

func idOfFile(path string) string { return strings.TrimSuffix(filepath.Base(path), sessionSuffix) }

func newID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// NewTarget returns the place of a new session.
func (e *Env) NewTarget() store.Target { return e.target(newID()) }

func (e *Env) target(id string) store.Target {
	return store.Target{
		FS: e.Options.Storage, Path: filepath.Join(e.dir, id+sessionSuffix),
		Header: kernel.Header{ID: id, Dir: e.Config.Dir, Created: e.Options.Clock().UnixMilli()},
	}
}

func (e *Env) ack() session.Ack {
	switch {
	case e.Replicated:
		return session.Replicated
	case e.Options.NoSession:
		return session.Volatile
	}
	return session.Synced
}

// openFile opens the file that the options name, or prepares a new one.
func (e *Env) openFile() (*host.File, error) {
	o := &e.Options
	if o.SessionID != "" {
		return e.openOrCreate(o.SessionID)
	}
	if mustExist := o.Session != "" || o.ReadOnly; mustExist || o.Continue {
		path, err := e.Locate()
		if err == nil {
			return host.OpenFile(o.Storage, path, e.ack(), !o.ReadOnly)
		}
		if mustExist || !errors.Is(err, session.ErrNoSession) {
			return nil, err
		}
	}
	return host.NewFile(e.NewTarget(), e.ack()), nil
}

const maxIDBytes = 128

func (e *Env) openOrCreate(id string) (*host.File, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if id == "" || strings.Trim(id, allowed) != "" || id[0] == '.' || len(id) > maxIDBytes {
		return nil, session.Errorf(session.ErrInvalid,
			"%q cannot be a session's id; use up to %d letters, digits, dots, dashes and underscores", id, maxIDBytes)
	}
	target := e.target(id)
	file, err := host.OpenFile(target.FS, target.Path, e.ack(), !e.Options.ReadOnly)
	if neverSaved(err) && !e.Options.ReadOnly {
		return host.NewFile(target, e.ack()), nil
	}
	return file, err
}

// neverSaved reports whether opening a session failed because it has no commit on disk.
func neverSaved(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, journal.ErrEmpty)
}

// IsOpenElsewhere reports whether opening a session failed because it has a writer.
func IsOpenElsewhere(err error) bool { return errors.As(err, new(*journal.LockedError)) }

// LoadSession is [Load] and then [Env.Locate].
func LoadSession(o Options) (e *Env, path string, err error) {
	if e, err = Load(o); err == nil {
		path, err = e.Locate()
	}
	return e, path, err
}

// Locate is [LoadSession] for a caller that needs only the path.
func Locate(o Options) (string, error) {
	_, path, err := LoadSession(o)
	return path, err
}

// Locate returns the path of the session that the options name, or else of the latest.
func (e *Env) Locate() (string, error) {
	name := cmp.Or(e.Options.SessionID, e.Options.Session)
	if name == "" {
		path, err := e.latest()
		if errors.Is(err, session.ErrNoSession) {
			if moved := e.latestBeforeMove(); moved != "" {
				return moved, nil
			}
		}
		return path, err
	}
	if strings.ContainsRune(name, filepath.Separator) || strings.HasSuffix(name, sessionSuffix) {
		path := e.Config.Path(name)
		if _, err := e.Options.Storage.Stat(path); err != nil {
			return "", session.Errorf(session.ErrNoSession,
				"there is no session file %s; `smith sessions` lists this directory's", path)
		}
		return path, nil
	}
	matches := e.matching(e.dir, name)
	if len(matches) == 0 {
		matches = e.matching(e.children().dir, name)
	}
	if len(matches) == 0 && e.Options.SessionDir == "" {
		others, _ := e.Options.Storage.ReadDir(filepath.Dir(e.dir)) // with no folder there is no match
		for _, other := range others {
			matches = append(matches, e.matching(filepath.Join(filepath.Dir(e.dir), other.Name()), name)...)
		}
	}
	if len(matches) == 0 {
		return "", session.Errorf(session.ErrNoSession,
			"no session has the id %q; `smith sessions` lists this directory's", name)
	}
	return onlyMatch(matches, name)
}

// onlyMatch refuses the start of an id that several sessions share.
func onlyMatch(matches []string, start string) (string, error) {
	if len(matches) > 1 {
		return "", session.Errorf(session.ErrInvalid, "%d sessions have ids that start with %q; give more of the id",
			len(matches), start)
	}
	return matches[0], nil
}

// matching returns the session in dir with an id, or else those whose ids start with it.
func (e *Env) matching(dir, id string) (paths []string) {
	entries, _ := e.Options.Storage.ReadDir(dir)
	for _, entry := range entries {
		stem, isSession := strings.CutSuffix(entry.Name(), sessionSuffix)
		if isSession && stem == id {
			return []string{filepath.Join(dir, entry.Name())}
		}
		if isSession && strings.HasPrefix(strings.ToLower(stem), strings.ToLower(id)) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// files lists the session files, the latest first.
func (e *Env) files() ([]fs.FileInfo, error) {
	entries, err := e.Options.Storage.ReadDir(e.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), sessionSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			files = append(files, info)
		}
	}
	e.sortLatestFirst(files)
	return files, nil
}

// smallFile is more than the size of any session with no entry, yet cheap to read.
const smallFile = 4 << 10

func (e *Env) latest() (string, error) {
	// This is nearly always it, and then the time taken does not grow with the folder.
	if file := e.lastUsed(); file != nil && e.worthContinuing(file) {
		return filepath.Join(e.dir, file.Name()), nil
	}
	files, err := e.files()
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(files, e.worthContinuing); at >= 0 {
		return filepath.Join(e.dir, files[at].Name()), nil
	}
	return "", session.Errorf(session.ErrNoSession,
		"%s has no session yet; start one with `smith` or `smith -p PROMPT`", e.Config.Dir)
}

func (e *Env) worthContinuing(file fs.FileInfo) bool {
	path := filepath.Join(e.dir, file.Name())
	// A folder of the user's choosing may hold other directories' sessions too.
	knownUsed := e.Options.SessionDir == "" && file.Size() > smallFile && e.wasSaved(path)
	return knownUsed || e.worthListing(e.describe(path))
}

// wasSaved is false for a file whose first commit was torn by a power cut.
func (e *Env) wasSaved(path string) bool {
	log, err := store.Open(e.Options.Storage, path)
	if err != nil {
		return false
	}
	defer log.Close()
	return log.Last().Offset > smallFile
}
