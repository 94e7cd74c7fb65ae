package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/session"
)

type (
	// FleetOptions say how to reach a fleet's NATS servers. URL is one nats:// or
	// tls:// URL, or several with commas between. Credentials is the path of a
	// .creds file, TLS a *tls.Config, and Plaintext allows another machine without
	// TLS. Log, a function like [log.Printf], is told of warnings and a node's tasks.
	FleetOptions = fleet.Config
	// Task is a prompt to be run by a fleet, on a fresh checkout. It needs Prompt and
	// Repo, a git URL. Rev, Model, Thinking, MaxTurns, MaxCost, RequestKey and GoOn are
	// as the flags of `smith fleet submit`, and Plugins are hashes from
	// [Fleet.SendPlugin]. Its method Check says what is wrong with it.
	Task = fleet.Task
	// TaskReceipt is the proof that a task is in the queue: its ID, its Ack, and
	// whether its request key was Repeated.
	TaskReceipt = fleet.Receipt
	// TaskSummary has a task's ID, Title and Repo, its State with the Reason, its home
	// Node and Epoch, its Base commit and Model, and when it was Submitted and
	// Updated, in Unix milliseconds.
	TaskSummary = fleet.Summary
	// TaskState is how far a task has come. Its method AtRest reports whether the task has ended or waits.
	TaskState = fleet.State
	// TaskResult is a task's Answer and its Patch, which is Outdated if the task was
	// stopped after it had changed more.
	TaskResult = fleet.Result
)

// The states of a task. From TaskWaiting on it is at rest.
const (
	TaskQueued   = fleet.Queued
	TaskRunning  = fleet.Running
	TaskAborting = fleet.Aborting
	TaskWaiting  = fleet.Waiting
	TaskDone     = fleet.Done
	TaskFailed   = fleet.Failed
	TaskAborted  = fleet.Aborted
)

// ErrNoNode means that a task has no home, and that no running node could be one.
var ErrNoNode = fleet.ErrNoNode

// Fleet is a connection to a queue of tasks and the nodes that run them. Its
// methods take a task's id or the start of it, and are safe for concurrent use.
type Fleet struct{ fleet *fleet.Fleet }

// ConnectFleet connects to NATS, and makes the fleet's streams if need be.
func ConnectFleet(ctx context.Context, c FleetOptions) (*Fleet, error) {
	connected, err := fleet.Connect(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Fleet{connected}, nil
}

// Close ends the connection. Tasks go on.
func (f *Fleet) Close() error {
	f.fleet.Close()
	return nil
}

// Submit queues a task. If its request key has been seen before, it does nothing
// and returns the first one's id.
func (f *Fleet) Submit(ctx context.Context, t Task) (TaskReceipt, error) {
	return f.fleet.Submit(ctx, t)
}

// SendPlugin stores the plugin at a path in the fleet, and returns the hash by
// which a task names it and a node allows it.
func (f *Fleet) SendPlugin(ctx context.Context, path string) (hash string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	p, err := install.Read(path)
	if err != nil {
		return "", session.Errorf(session.ErrInvalid, "%w", err)
	}
	packed, err := p.Pack()
	if err != nil {
		return "", err
	}
	return p.Hash, f.fleet.PutPlugin(ctx, p.Hash, packed)
}

// CanRun reports whether a node that is running now has the task's model and allows its plugins.
func (f *Fleet) CanRun(ctx context.Context, t Task) bool { return f.fleet.CanRun(ctx, t) }

// Tasks lists the tasks, the latest first.
func (f *Fleet) Tasks(ctx context.Context) ([]TaskSummary, error) { return f.fleet.Tasks(ctx) }

// Find returns one task.
func (f *Fleet) Find(ctx context.Context, id string) (TaskSummary, error) {
	return f.fleet.Find(ctx, id)
}

// Wait yields each task once, when it has ended or waits.
func (f *Fleet) Wait(ctx context.Context, ids ...string) iter.Seq2[TaskSummary, error] {
	return f.fleet.Wait(ctx, ids...)
}

// Result returns what a task that is at rest has come to.
func (f *Fleet) Result(ctx context.Context, id string) (TaskSummary, TaskResult, error) {
	return f.fleet.Result(ctx, id)
}

// Abort records that a task is to stop, and does not wait for that.
func (f *Fleet) Abort(ctx context.Context, id string) error { return f.fleet.Abort(ctx, id) }

// Retry queues a task that waits, or that failed before it began, once more.
func (f *Fleet) Retry(ctx context.Context, id string) error { return f.fleet.Retry(ctx, id) }

// Remove deletes a task that is at rest, with its session and its result.
func (f *Fleet) Remove(ctx context.Context, id string) error { return f.fleet.Remove(ctx, id) }

// Attach opens a task's session at its home, and follows it to the next if that
// one dies. A task at rest gets a home for as long as it has a client.
func (f *Fleet) Attach(ctx context.Context, id string) (session.Session, error) {
	return f.fleet.Attach(ctx, id)
}

// Watch opens a task's session read-only, from the servers' copy. It needs no
// node, and its observers get every commit but no deltas.
func (f *Fleet) Watch(ctx context.Context, id string, o Options) (session.Session, error) {
	replica, err := f.fleet.Replica(ctx, id)
	if err != nil {
		return nil, err
	}
	s, err := Open(ctx, Options{Dir: o.Dir, Env: o.Env, Trust: new(false), Storage: replica, SessionDir: replica.Dir, SessionID: replica.ID, ReadOnly: true, replicated: true})
	if err != nil {
		return nil, errors.Join(err, replica.Close())
	}
	return watched{s, replica}, nil
}

type watched struct {
	session.Session
	replica *fleet.Replica
}

func (w watched) Close() error { return errors.Join(w.Session.Close(), w.replica.Close()) }

// Fetch copies a task's session, with its sub-agents', to where the options keep
// sessions, and returns its path. An earlier copy is brought up to date, unless
// it has been written to since.
func (f *Fleet) Fetch(ctx context.Context, id string, o Options) (string, error) {
	s, err := newShelf(&o)
	if err != nil {
		return "", err
	}
	replica, err := f.fleet.Replica(ctx, id)
	if err != nil {
		return "", err
	}
	_ = replica.Close() // it keeps what it has
	for from, to := range map[string]string{replica.Dir: s.dir, filepath.Join(replica.Dir, childFolder): s.children().dir} {
		entries, _ := replica.ReadDir(from) // there may be no sub-agents
		for _, entry := range slices.DeleteFunc(entries, os.DirEntry.IsDir) {
			err = cmp.Or(err, journal.Mirror(replica, filepath.Join(from, entry.Name()), o.Storage, filepath.Join(to, entry.Name())))
		}
	}
	if errors.Is(err, journal.ErrDiverged) {
		err = fmt.Errorf("%w; fetch into another folder with --session-dir", err)
	}
	return s.target(replica.ID).Path, err
}
