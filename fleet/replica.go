package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/options"
	"smith.example/smith/session"
)

// Watch opens a task's session read-only, from the servers' copy. It needs no
// node, and its observers get every commit but no deltas.
func (f *Fleet) Watch(ctx context.Context, id string, o options.Options) (session.Session, error) {
	r, err := f.openReplica(ctx, id)
	if err != nil {
		return nil, err
	}
	env, err := app.Load(options.Options{
		Dir: o.Dir, Env: o.Env, Trust: new(false), Storage: r, SessionDir: r.Dir, SessionID: r.ID, ReadOnly: true,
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
