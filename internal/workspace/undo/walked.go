package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/limits"
)

// walker compares the disk with the tree, which is the last known version of every file. What differs is attributed to
// the commands that are running, and to nobody if none is.
type walker struct {
	log *Log
	// turn admits one scan at a time, and guards the two fields that follow.
	turn     chan struct{}
	scans    uint32
	listings map[string]listing // those of the last scan
	// scanBegan is when the last scan did.
	scanBegan atomic.Int64
	// scopes are the directories that may be small enough to scan, widest first. Those before scope have proved not
	// to be.
	scopes []string
	scope  atomic.Int32
	queue  queue
	// confirmed is set once the user has accepted what the walk cannot restore, or there was nothing of the kind.
	confirmed  atomic.Bool
	confirming sync.Mutex
}

const (
	notRecorded = "its changes were not recorded: "
	hiddenScope = " is among smith's own or hidden folders, so undo does not cover it"
)

var errUnwatched = errors.New("the directory is too large to scan, or is not a project")

// before takes the scan that precedes a command, and begins op unless it is nil.
func (w *walker) before(ctx context.Context, op *operation) error {
	l := w.log
	for i := int(w.scope.Load()); i < len(w.scopes); i++ {
		scope := w.scopes[i]
		if l.config.Hidden(scope) {
			w.narrow(i, scope+hiddenScope)
			continue
		}
		err := w.scan(ctx, scope, func() (bool, error) {
			if op == nil {
				return false, nil
			}
			op.Scope = scope
			if scope != l.config.Root {
				op.Caveat = "only " + scope + " was watched"
			}
			// The command may destroy the only other copy. Mostly nothing is new, and this costs nothing.
			return l.own.hasUnsyncedContent(), l.begin(op)
		})
		if !errors.Is(err, errTooLarge) {
			return err
		}
		covered := "only the file tools here, not commands"
		if i+1 < len(w.scopes) {
			covered = "commands only in " + w.scopes[i+1]
		}
		w.narrow(i, fmt.Sprintf("%s %v, so without the monitor undo covers %s", scope, err, covered))
	}
	if len(w.scopes) == 0 {
		w.narrow(0, l.config.Dir+" is not a project, so undo covers only the file tools here, not commands")
	}
	return errUnwatched
}

// narrow gives up a scope, and says why unless that has been done.
func (w *walker) narrow(from int, why string) {
	if w.scope.CompareAndSwap(int32(from), int32(from+1)) {
		w.log.notify(why)
	}
}

// walkedCommand follows a command by a scan before it and a scan after it.
type walkedCommand struct {
	log *Log
	op  *operation
	// A lasting command is followed only at first, or all that anyone changed would be attributed to it.
	lasting bool
	over    atomic.Bool

	acquired bool
	// failure is why no scan preceded the command.
	failure error
	// mu guards what the timers use.
	mu               sync.Mutex
	heartbeat, limit *time.Timer
}

func (c *walkedCommand) start(ctx context.Context) {
	l := c.log
	if c.failure = l.update(ctx); c.failure == nil {
		c.failure = l.lock()
	}
	if c.acquired = c.failure == nil; !c.acquired {
		return
	}
	path := l.own.path
	l.mu.Unlock()
	c.failure = l.walker.before(ctx, c.op)

	c.mu.Lock()
	defer c.mu.Unlock()
	// After a crash, the segment's time says until when the command may have run.
	c.heartbeat = time.AfterFunc(limits.UndoHeartbeat, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.over.Load() {
			_ = os.Chtimes(path, time.Time{}, time.Now())
			c.heartbeat.Reset(limits.UndoHeartbeat)
		}
	})
	if c.lasting {
		c.limit = time.AfterFunc(limits.UndoJobWatch, func() {
			caveat := fmt.Sprint("only its first ", limits.UndoJobWatch, " in the background were watched")
			c.end(context.WithoutCancel(ctx), caveat)
		})
	}
}

func (c *walkedCommand) finish(ctx context.Context) error {
	c.end(ctx, "")
	return nil
}

func (c *walkedCommand) end(ctx context.Context, caveat string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.over.Swap(true) {
		return
	}
	for _, timer := range []*time.Timer{c.heartbeat, c.limit} {
		if timer != nil {
			timer.Stop()
		}
	}
	l, op, failure := c.log, c.op, c.failure
	if c.acquired {
		defer func() {
			l.mu.Lock()
			l.unlock()
		}()
	}
	op.Caveat = cmp.Or(caveat, op.Caveat)
	if failure == nil {
		failure = l.walker.scan(ctx, op.Scope, func() (bool, error) { return l.conclude(*op) })
	}
	if failure == nil {
		return
	}
	op.Caveat = notRecorded + failure.Error()
	if errors.Is(failure, errTooLarge) {
		op.Caveat = notRecorded + "the project " + failure.Error()
	}
	if !errors.Is(failure, errUnwatched) && !errors.Is(failure, context.Canceled) {
		l.notify("this command cannot be undone, since " + op.Caveat)
	}
	_ = l.locked(func() error { // an operation that the log lacks is reported as unknown
		l.startClock(op)
		return l.end(*op, nil)
	})
}

// conclude ends a command whose changes have been absorbed.
func (l *Log) conclude(op operation) (changed bool, err error) {
	for _, s := range l.segments {
		walked := func(c change) bool { return !c.Monitored && len(c.By) > 0 && s.operations[c.By[0]].isCommand() }
		if s != l.own && slices.ContainsFunc(s.since(op.Start), walked) {
			const caveat = "another smith ran a command at the same time, and what changed counts as that one's"
			op.Caveat = cmp.Or(op.Caveat, caveat)
		}
	}
	return len(l.own.since(op.Start)) > 0, l.end(op, nil)
}
