package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// ReadLog opens a session's file to read, for as long as use runs.
func (e *Env) ReadLog(path string, use func(store.Log) error) error {
	log, err := store.Open(e.Options.Storage, path)
	if err == nil {
		defer log.Close()
		err = use(log)
	}
	if damage, ok := errors.AsType[*journal.DamageError](err); ok {
		return store.Explain(path, damage)
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// WalkBranch visits the entries of a branch that have a message, from its end back to
// the root. It returns what [LoadSession] does for the branch's session.
func WalkBranch(o Options, branch Branch, visit func(*session.Entry)) (e *Env, path string, err error) {
	o.Session, o.SessionID = branch.Session, ""
	if e, path, err = LoadSession(o); err != nil {
		return nil, "", err
	}
	return e, path, e.ReadLog(path, func(log store.Log) error {
		state, err := log.StateAt(log.Last().Seq)
		if err != nil || branch.Entry == session.Root {
			return err
		}
		for entry, err := range log.Ancestors(cmp.Or(branch.Entry, state.Leaf)) {
			if err != nil {
				return err
			}
			if entry.Message != nil {
				visit(entry)
			}
		}
		return nil
	})
}

// Mirror copies a session and its sub-agents from a folder that holds only
// those, or brings an earlier copy up to date. It returns the copy's path.
func (e *Env) Mirror(source journal.FS, dir, id string) (path string, err error) {
	for from, to := range map[string]string{dir: e.dir, filepath.Join(dir, childFolder): e.children().dir} {
		entries, _ := source.ReadDir(from) // there may be no sub-agents
		for _, entry := range slices.DeleteFunc(entries, os.DirEntry.IsDir) {
			name := entry.Name()
			err = cmp.Or(err,
				journal.Mirror(source, filepath.Join(from, name), e.Options.Storage, filepath.Join(to, name)))
		}
	}
	if path = e.target(id).Path; err == nil {
		e.MarkLatest(path)
	}
	return path, err
}
