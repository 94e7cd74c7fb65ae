package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/plain"
	"smith.example/smith/options"
	"smith.example/smith/session"
)

// Watch opens a task's session read-only, from the servers' copy. It needs no
// node, and its observers get every commit but no deltas. The id "TASK/SESSION"
// names one of the task's [Fleet.Sessions], such as a sub-agent's.
func (f *Fleet) Watch(ctx context.Context, id string, o options.Options) (session.Session, error) {
	task, name, _ := strings.Cut(id, "/")
	r, err := f.openReplica(ctx, task)
	if err != nil {
		return nil, err
	}
	path, err := r.find(cmp.Or(strings.ToLower(strings.TrimSpace(name)), r.ID))
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	env, err := app.Load(options.Options{
		Dir: o.Dir, Env: o.Env, Trust: new(false), Storage: r, SessionDir: r.Dir, Session: path, ReadOnly: true,
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	env.Replicated = true
	s, err := env.Open(ctx)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return watched{s, r}, nil
}

// Sessions lists a task's session, and then those of its sub-agents, the oldest first. It needs no node.
func (f *Fleet) Sessions(ctx context.Context, id string) (infos []session.Info, _ error) {
	r, err := f.openReplica(ctx, id)
	if err != nil {
		return nil, err
	}
	_ = r.Close() // it keeps what it has
	for _, path := range r.sessionFiles(r.Dir) {
		info, err := host.Describe(r, path)
		if err != nil {
			return nil, err
		}
		if info.Path = r.ID; info.ID != r.ID {
			info.Path += "/" + info.ID
		}
		infos = append(infos, info)
	}
	slices.SortFunc(infos, func(a, b session.Info) int {
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Created, b.Created))
	})
	return infos, nil
}

func (r *replica) sessionFiles(dir string) (paths []string) {
	entries, _ := r.ReadDir(dir) // it is in memory
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == sessionSuffix {
			paths = append(paths, path)
		}
	}
	if dir == r.Dir {
		paths = append(paths, r.sessionFiles(filepath.Join(dir, "children"))...)
	}
	return paths
}

// find returns the path of the one session whose id starts with name.
func (r *replica) find(name string) (string, error) {
	paths := slices.DeleteFunc(r.sessionFiles(r.Dir),
		func(path string) bool { return !strings.HasPrefix(filepath.Base(path), name) })
	if len(paths) != 1 {
		return "", session.Errorf(session.ErrNoSession,
			"the task %s has %d sessions whose ids start with %q; `smith fleet ls %[1]s` lists them",
			r.ID, len(paths), plain.Excerpt(name, 40))
	}
	return paths[0], nil
}

type watched struct {
	session.Session
	replica *replica
}

func (w watched) Close() error { return errors.Join(w.Session.Close(), w.replica.Close()) }

// Fetch copies a task's session, with its sub-agents', to where the options keep
// sessions, and returns its path. An earlier copy is brought up to date, unless
// it has been written to since.
func (f *Fleet) Fetch(ctx context.Context, id string, o options.Options) (string, error) {
	env, err := app.Load(o)
	if err != nil {
		return "", err
	}
	r, err := f.openReplica(ctx, id)
	if err != nil {
		return "", err
	}
	_ = r.Close() // it keeps what it has
	path, err := env.Mirror(r, r.Dir, r.ID)
	if errors.Is(err, journal.ErrDiverged) {
		err = fmt.Errorf("%w; fetch into another folder with --session-dir", err)
	}
	return path, err
}

// replica is a copy in memory of a task's session files, which follows its log.
// It needs no node, and no node knows of it.
type replica struct {
	journal.FS
	// Dir is the folder that holds the session, and ID its id.
	Dir, ID string

	stop      context.CancelFunc
	following sync.WaitGroup
}

// openReplica returns once the copy has all that the log had when it was called.
func (f *Fleet) openReplica(ctx context.Context, id string) (*replica, error) {
	task, err := f.find(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &replica{FS: journal.Memory(), Dir: "/fleet", ID: task.ticket.task}
	if task.status.Base == "" {
		return nil, errNotBegun(task)
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	caughtUp := make(chan error, 1)
	report := sync.OnceFunc(func() { caughtUp <- err })
	r.stop = stop
	r.following.Go(func() {
		defer report()
		messages := f.logs.follow(life, selection{task: r.ID})
		for b, failure := range batches(func(yield func(message, error) bool) {
			// The last message may be part of a batch that never ends.
			messages(func(m message, err error) bool {
				more := yield(m, err)
				if more && m.seq >= task.end.seq {
					report()
				}
				return more
			})
		}) {
			if failure == nil {
				failure = appendFrames(r.FS, r.Dir, b.Frames)
			}
			if failure != nil && life.Err() == nil {
				err = failure
				f.log("the copy of the task %s has stopped following it: %v", r.ID, failure)
				return
			}
		}
	})
	select {
	case failure := <-caughtUp:
		if _, missing := r.Stat(r.Dir); failure == nil && missing != nil {
			failure = errNotBegun(task)
		}
		if failure == nil {
			return r, nil
		}
		return nil, errors.Join(failure, r.Close())
	case <-ctx.Done():
		return nil, errors.Join(ctx.Err(), r.Close())
	}
}

func errNotBegun(r record) error {
	s := r.summary()
	why := ""
	if s.Reason != "" {
		why = fmt.Sprintf(" (%s)", s.Reason)
	}
	return session.Errorf(session.ErrNoSession, "the task %s is %s%s, and has no session yet", s.ID, s.State, why)
}

// Open implements [journal.FS].
func (r *replica) Open(path string, write bool) (journal.File, error) {
	if write {
		return nil, session.Errorf(session.ErrReadOnly, "a replica is only read")
	}
	file, err := r.FS.Open(path, false)
	if err != nil {
		return nil, err
	}
	return replicated{file}, nil
}

type replicated struct{ journal.File }

func (replicated) Holder() (int, error) { return journal.Elsewhere, nil }

// Close stops following.
func (r *replica) Close() error {
	r.stop()
	r.following.Wait()
	return nil
}
