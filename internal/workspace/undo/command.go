package undo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// newOperation gives an id of letters alone, which cannot be taken for an entry's.
func newOperation(kind, target string) *operation {
	const idLetters, targetChars = 10, 200
	id := make([]byte, idLetters)
	_, _ = rand.Read(id)
	for i := range id {
		id[i] = 'a' + id[i]%26
	}
	return &operation{Operation: Operation{ID: string(id), Kind: kind, Target: plain.Excerpt(target, targetChars)}}
}

// begin records an operation as running.
func (l *Log) begin(op *operation) error {
	if err := l.takeLease(); err != nil {
		return err
	}
	op.Owner = filepath.Base(l.lease.Name())
	op.Time = time.Now().UnixMilli()
	op.Start = l.seq
	return l.commit(record{Operations: []operation{*op}})
}

// end records an operation as ended, with the part of its plan that was carried out.
func (l *Log) end(op operation, done []change) error {
	r := record{Changes: done}
	for i := range done {
		done[i].By = []string{op.ID}
		if name := done[i].Path; !filepath.IsAbs(name) {
			var stat unix.Stat_t
			_ = unix.Lstat(l.path(name), &stat) // the inode is only a hint
			r.Tree = append(r.Tree, &entry{Path: name, Version: done[i].After, Inode: stat.Ino})
		}
	}
	op.Owner, op.Scope, op.Plan = "", "", nil
	r.Operations = []operation{op}
	return l.commit(r)
}

// before takes the snapshot that precedes a command, and begins op unless it is nil.
func (l *Log) before(ctx context.Context, op *operation) error {
	if err := l.recoverDead(ctx); err != nil {
		return err
	}
	for i := int(l.scope.Load()); i < len(l.scopes); i++ {
		scope := l.scopes[i]
		if l.config.Hidden(scope) {
			l.narrow(i, scope+" is among smith's own or hidden folders, so undo does not cover it")
			continue
		}
		err := l.scan(ctx, scope, func() (bool, error) {
			if op == nil {
				return false, nil
			}
			op.Scope = scope
			if scope != l.config.Root {
				op.Caveat = "only " + scope + " was watched"
			}
			// The command may destroy the only other copy. Mostly nothing is new, and this costs nothing.
			return l.pack.unsynced, l.begin(op)
		})
		if !errors.Is(err, errTooLarge) {
			return err
		}
		covered := "only the file tools here, not commands"
		if i+1 < len(l.scopes) {
			covered = "commands only in " + l.scopes[i+1]
		}
		l.narrow(i, fmt.Sprintf("%s %v, so undo covers %s; list what is generated in .gitignore", scope, err, covered))
	}
	return errUnwatched
}

// narrow gives up a scope, and says why unless that has been done.
func (l *Log) narrow(from int, why string) {
	if l.scope.CompareAndSwap(int32(from), int32(from+1)) {
		l.tell(why)
	}
}

var errUnwatched = errors.New("the directory is too large to snapshot, or is not a project")

// Command records a command's intent and takes a snapshot. Settling it takes
// another, and records the difference. A command that cannot be followed still
// runs, and its operation says so. A nil log only records the intent.
func (l *Log) Command(ctx context.Context, recorder files.Recorder, intent session.Effect) (func(session.Evidence), error) {
	if l == nil {
		return recorder.Intend(ctx, intent)
	}
	op := newOperation(Exec, intent.Target)
	intent.Operation = op.ID
	finish, settle, err := l.watch(ctx, recorder, intent, op)
	return func(evidence session.Evidence) {
		finish()
		settle(evidence)
	}, err
}

// Job is [Log.Command] for a command that may go on for hours. It is followed
// only at first, or all that anyone changed would be laid to it, and its
// operation is no part of a prompt's.
func (l *Log) Job(ctx context.Context, recorder files.Recorder, intent session.Effect) (func(session.Evidence), error) {
	if l == nil {
		return recorder.Intend(ctx, intent)
	}
	op := newOperation(Exec, intent.Target)
	finish, settle, err := l.watch(ctx, recorder, intent, op)
	if err != nil {
		return nil, err
	}
	var finished sync.Once
	timer := time.AfterFunc(limits.UndoJobWatch, func() {
		finished.Do(func() {
			op.Caveat = fmt.Sprint("it went on in the background, and only its first ", limits.UndoJobWatch, " were watched")
			finish()
		})
	})
	return func(evidence session.Evidence) {
		timer.Stop()
		finished.Do(finish)
		settle(evidence)
	}, nil
}

// watch records the intent and begins op, which finish ends.
func (l *Log) watch(ctx context.Context, recorder files.Recorder, intent session.Effect, op *operation) (finish func(), settle func(session.Evidence), err error) {
	// A command that waits for the first snapshot has not begun, should smith be killed.
	if err := l.takeTurn(ctx); err != nil {
		return nil, nil, err
	}
	<-l.turn
	scanned := make(chan error, 1)
	go func() { scanned <- l.before(ctx, op) }() // while the intent is synced
	settle, err = recorder.Intend(ctx, intent)
	failure := <-scanned
	stopBeating := l.beat()
	finish = func() {
		l.after(context.WithoutCancel(ctx), op, failure)
		stopBeating()
	}
	if err != nil {
		finish()
	}
	return finish, settle, err
}

// after ends a command. failure is why no snapshot preceded it.
func (l *Log) after(ctx context.Context, op *operation, failure error) {
	if failure == nil {
		failure = l.scan(ctx, op.Scope, func() (bool, error) { return l.conclude(*op) })
	}
	if failure == nil {
		return
	}
	op.Time = cmp.Or(op.Time, time.Now().UnixMilli())
	op.Caveat = "its changes were not recorded: " + failure.Error()
	if errors.Is(failure, errTooLarge) {
		op.Caveat = "its changes were not recorded: the project " + failure.Error()
	}
	if !errors.Is(failure, errUnwatched) && !errors.Is(failure, context.Canceled) {
		l.tell("this command cannot be undone, since " + op.Caveat)
	}
	// An operation that the log lacks is reported as unknown.
	_ = l.locked(ctx, func() error {
		if l.operations[op.ID] == nil {
			op.Start = l.seq
		}
		return l.end(*op, nil)
	})
}

// conclude ends a command whose changes have been absorbed.
func (l *Log) conclude(op operation) (changed bool, err error) {
	began := l.operations[op.ID]
	if began == nil {
		return false, errors.New("the undo log was removed meanwhile")
	} else if began.Owner == "" {
		return false, nil // another smith has seen to it
	}
	changes := l.since(began.Seq)
	for _, c := range changes {
		if len(c.By) > 0 && !slices.Contains(c.By, op.ID) && l.operations[c.By[0]].isCommand() {
			op.Caveat = cmp.Or(op.Caveat, "another smith ran a command at the same time, and what changed meanwhile counts as that one's")
		}
	}
	return len(changes) > 0, l.end(op, nil)
}
