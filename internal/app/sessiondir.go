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
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// Storage is a file system for session files.
type Storage = journal.FS

// StorageFile is a file in a [Storage].
type StorageFile = journal.File

// MemoryStorage returns an empty [Storage] that lasts as long as the process.
func MemoryStorage() Storage { return journal.Memory() }

const sessionSuffix = ".smith"

func idOfFile(path string) string { return strings.TrimSuffix(filepath.Base(path), sessionSuffix) }

// shelf is where one working directory's sessions are kept.
type shelf struct {
	options *Options
	config  *config.Config
	dir     string
	// family and depth are set for a child session.
	family *family
	depth  int
}

// newShelf loads the configuration, and fills in the options' defaults.
func newShelf(o *Options) (*shelf, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	switch {
	case o.Storage != nil:
	case o.NoSession:
		o.Storage = journal.Memory()
	default:
		o.Storage = journal.OS()
	}
	o.Models.Share()
	if o.Clock == nil {
		o.Clock = time.Now
	}
	o.SessionDir = cmp.Or(o.SessionDir, c.Settings.SessionDir)
	s := &shelf{options: o, config: c, dir: filepath.Join(c.DataDir, "sessions", c.DirKey())}
	if o.SessionDir != "" {
		o.SessionDir = c.Path(o.SessionDir)
		s.dir = o.SessionDir
	}
	return s, nil
}

func newID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

func (s *shelf) target(id string) store.Target {
	return store.Target{
		FS: s.options.Storage, Path: filepath.Join(s.dir, id+sessionSuffix),
		Header: kernel.Header{ID: id, Dir: s.config.Dir, Created: s.options.Clock().UnixMilli()},
	}
}

func (s *shelf) ack() session.Ack {
	switch {
	case s.options.replicated:
		return session.Replicated
	case s.options.NoSession:
		return session.Volatile
	}
	return session.Synced
}

// open opens the file that the options name, or readies a new one.
func (s *shelf) open() (*host.File, error) {
	o := s.options
	if o.SessionID != "" {
		return s.openOrCreate(o.SessionID)
	}
	if mustExist := o.Session != "" || o.ReadOnly; mustExist || o.Continue {
		path, err := s.locate()
		if err == nil {
			return host.OpenFile(o.Storage, path, s.ack(), !o.ReadOnly)
		}
		if mustExist || !errors.Is(err, session.ErrNoSession) {
			return nil, err
		}
	}
	return host.NewFile(s.target(newID()), s.ack()), nil
}

const maxIDBytes = 128

func (s *shelf) openOrCreate(id string) (*host.File, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if id == "" || strings.Trim(id, allowed) != "" || id[0] == '.' || len(id) > maxIDBytes {
		return nil, session.Errorf(session.ErrInvalid, "%q cannot be a session's id; use up to %d letters, digits, dots, dashes and underscores", id, maxIDBytes)
	}
	target := s.target(id)
	file, err := host.OpenFile(target.FS, target.Path, s.ack(), !s.options.ReadOnly)
	if neverSaved(err) && !s.options.ReadOnly {
		return host.NewFile(target, s.ack()), nil
	}
	return file, err
}

// neverSaved reports whether opening a session failed because it has no commit on disk.
func neverSaved(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, journal.ErrEmpty)
}

// Locate returns the path of the session that o.Session or o.SessionID names,
// or else of the directory's latest.
func Locate(o Options) (string, error) {
	s, err := newShelf(&o)
	if err != nil {
		return "", err
	}
	return s.locate()
}

func (s *shelf) locate() (string, error) {
	name := cmp.Or(s.options.SessionID, s.options.Session)
	if name == "" {
		return s.latest()
	}
	if strings.ContainsRune(name, filepath.Separator) || strings.HasSuffix(name, sessionSuffix) {
		path := s.config.Path(name)
		if _, err := s.options.Storage.Stat(path); err != nil {
			return "", session.Errorf(session.ErrNoSession, "there is no session file %s; `smith sessions` lists this directory's", path)
		}
		return path, nil
	}
	matches := s.matching(s.dir, name)
	if len(matches) == 0 {
		matches = s.matching(s.children().dir, name)
	}
	if len(matches) == 0 && s.options.SessionDir == "" {
		others, _ := s.options.Storage.ReadDir(filepath.Dir(s.dir)) // with no folder there is no match
		for _, other := range others {
			matches = append(matches, s.matching(filepath.Join(filepath.Dir(s.dir), other.Name()), name)...)
		}
	}
	if len(matches) == 0 {
		return "", session.Errorf(session.ErrNoSession, "no session has the id %q; `smith sessions` lists this directory's", name)
	}
	return onlyMatch(matches, name)
}

// onlyMatch refuses the start of an id that several sessions share.
func onlyMatch(matches []string, start string) (string, error) {
	if len(matches) > 1 {
		return "", session.Errorf(session.ErrInvalid, "%d sessions have ids that start with %q; give more of the id", len(matches), start)
	}
	return matches[0], nil
}

// matching returns the session in dir with an id, or else those whose ids start with it.
func (s *shelf) matching(dir, id string) (paths []string) {
	entries, _ := s.options.Storage.ReadDir(dir)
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

// files lists the session files, newest first.
func (s *shelf) files() ([]fs.FileInfo, error) {
	entries, err := s.options.Storage.ReadDir(s.dir)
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
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, nil
}

// smallFile is a size that a session with no entry never reaches, and that costs nothing to read.
const smallFile = 4 << 10

func (s *shelf) latest() (string, error) {
	files, err := s.files()
	if err != nil {
		return "", err
	}
	for _, file := range files {
		path := filepath.Join(s.dir, file.Name())
		// A folder of the user's choosing may hold other directories' sessions too.
		surelyListed := s.options.SessionDir == "" && file.Size() > smallFile && s.wasSaved(path)
		if surelyListed || s.worthListing(s.describe(path)) {
			return path, nil
		}
	}
	return "", session.Errorf(session.ErrNoSession, "%s has no session yet; start one with `smith` or `smith -p PROMPT`", s.config.Dir)
}

// wasSaved is false for a file whose first commit a power cut tore.
func (s *shelf) wasSaved(path string) bool {
	log, err := store.Open(s.options.Storage, path)
	if err != nil {
		return false
	}
	defer log.Close()
	return log.Last().Offset > smallFile
}
