package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// AllSessions lists the sessions of every directory, the last changed first.
func AllSessions(o Options) ([]session.Info, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	} else if e.Options.SessionDir != "" {
		return e.sessions()
	}
	root := filepath.Dir(e.dir)
	folders, _ := e.Options.Storage.ReadDir(root) // with no folder there are none
	var all []session.Info
	for _, folder := range folders {
		other := *e
		other.dir = filepath.Join(root, folder.Name())
		infos, _ := other.sessions() // one that cannot be read must not hide the rest
		all = append(all, infos...)
	}
	slices.SortStableFunc(all, func(a, b session.Info) int { return cmp.Compare(b.Modified, a.Modified) })
	return all, nil
}

// exchangeEntries is how far back [LastExchange] looks for a prompt.
const exchangeEntries = 500

// LastExchange returns the last prompt of a saved session, and the last answer to it.
func LastExchange(o Options, path string) (prompt, answer string, err error) {
	e, err := Load(o)
	if err != nil {
		return "", "", err
	}
	err = e.ReadLog(path, func(log store.Log) error {
		state, err := log.StateAt(log.Last().Seq)
		if err != nil {
			return err
		}
		read := 0
		for entry, err := range log.Ancestors(state.Leaf) {
			if read++; err != nil || read > exchangeEntries || prompt != "" {
				return err
			}
			switch m := entry.Message; {
			case m == nil || entry.Hidden || entry.Kind != session.MessageEntry:
			case m.Role == llm.User:
				prompt = m.Text()
			case m.Role == llm.Assistant:
				answer = cmp.Or(answer, m.Text())
			}
		}
		return nil
	})
	return prompt, answer, err
}

// RenameSession names a saved session that nobody has open.
func RenameSession(ctx context.Context, o Options, info session.Info, name string) error {
	if info.Unfinished {
		return errors.New("that session has unfinished work; open it, and use /name")
	}
	// The flags of this run are not for that session, which may be another project's.
	bare := Options{Dir: info.Dir, Env: o.Env, Storage: o.Storage, SessionDir: o.SessionDir, Session: info.Path}
	bare.Plugins.NoInstalled = true
	s, err := Open(ctx, bare)
	if err != nil {
		return err
	}
	_, err = session.Act(ctx, s, session.Action{Kind: session.Name, Text: name})
	return errors.Join(err, s.Close())
}

// DeleteSession removes the file of a session that nobody has open. Those of its sub-agents stay, as forks share them.
func DeleteSession(o Options, path string) error {
	e, err := Load(o)
	if err != nil {
		return err
	}
	storage := e.Options.Storage
	// A file that is too damaged to open has no writer either.
	if locked, err := host.OpenFile(storage, path, e.ack(), true); err == nil {
		defer locked.Close()
	} else if IsOpenElsewhere(err) {
		return err
	}
	if err := storage.Remove(path); err != nil {
		return err
	}
	return storage.SyncDir(filepath.Dir(path))
}
