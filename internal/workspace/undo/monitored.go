package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// monitoredCommand observes one command, and whatever it leaves running.
type monitoredCommand struct {
	Command
	log *Log
	// op is guarded by the log's mutex.
	op *operation
	// ctx ends with the command, and with it any question.
	ctx    context.Context
	cancel context.CancelFunc
	gitDir func() string
	ended  atomic.Bool
	// uncopied maps the inodes of files whose only copy is in the project, since a touch knows them by identity alone.
	uncopied sync.Map
	// walk is set while the command is followed by the walk instead.
	walk atomic.Pointer[walkedCommand]

	// asking admits one question or fallback at a time, and guards the answer.
	asking   sync.Mutex
	answered bool
	refusal  error

	// The tracker's mutex guards the rest.

	// results has what the command left at each path that has been recorded.
	results map[string]version
	folders rebuildFolders
	// noted has the rebuildable folders that it is known to have changed.
	noted map[string]bool
	// linked lists, by inode, the project's files that have several names. It is nil until that is needed.
	linked map[uint64][]string
	// movedFiles and movedBytes measure the copies of what it has not destroyed.
	movedFiles, movedBytes int64
	// unsynced is set while one of those copies may not be durable.
	unsynced bool
	// unrecorded is set while the log lacks the operation's latest state.
	unrecorded bool
}

func (c *monitoredCommand) start(ctx context.Context) {
	l := c.log
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.gitDir = sync.OnceValue(func() string {
		_, common := git.Dirs(l.config.Root + "/.git")
		return realPath(common)
	})
	c.Scratch = slices.DeleteFunc(slices.Clone(c.Scratch), func(dir string) bool {
		return dir == l.config.Root || !policy.Within(dir, l.config.Root)
	})
	c.op.Monitored = true
	if l.config.Hidden(l.config.Root) {
		c.op.Caveat = notRecorded + l.config.Root + hiddenScope
	}
	err := l.update(ctx)
	l.mu.Lock()
	l.startClock(c.op)
	l.mu.Unlock()
	if err == nil {
		err = l.locked(func() error { return l.commit(record{Operations: []operation{*c.op}}) })
	}
	c.unrecorded = err != nil
}

func (c *monitoredCommand) finish(ctx context.Context) error {
	c.cancel()
	c.asking.Lock()
	defer c.asking.Unlock()
	c.ended.Store(true)
	if walk := c.walk.Swap(nil); walk != nil {
		_ = walk.finish(ctx)
	}
	c.log.tracker.finish(c)
	c.ctx, c.cancel, c.Permit = nil, nil, nil // the monitor keeps its observers, and is not to keep their sessions
	return c.refusal
}

// covers reports whether a path is the project's. The git data of a worktree is, wherever it lies.
func (c *monitoredCommand) covers(path string) bool {
	within := func(dir string) bool { return policy.Within(path, dir) }
	if path == "" || !within(c.log.config.Root) && !within(c.gitDir()) {
		return false
	}
	return !slices.ContainsFunc(c.Scratch, within) && !files.IsTemporary(filepath.Base(path)) &&
		!c.log.config.Hidden(path)
}

// Changing saves what a call would destroy. If that fails, the user decides.
func (c *monitoredCommand) Changing(call *monitor.Call, change monitor.Change) syscall.Errno {
	if walk := c.walk.Load(); walk != nil && !walk.over.Load() {
		return 0
	}
	if !c.covers(change.Path) && !c.covers(change.To) && !mayReachProject(change) {
		return 0
	}
	err := c.log.tracker.observe(c, call, change)
	if err == nil {
		return 0
	}
	if lost, destroys := errors.AsType[*unsavedError](err); destroys && !c.permitted(call, lost) {
		return syscall.EPERM
	}
	c.addCaveat(notRecorded + err.Error())
	return 0
}

// mayReachProject reports whether a change to a file elsewhere could be one to the project, through a hard link.
func mayReachProject(change monitor.Change) bool {
	if change.Kind != monitor.Write && change.Kind != monitor.Chmod {
		return false
	}
	return statPath("", change.Path).isLinked()
}

// unsavedError is a failure to save something that is about to be destroyed.
type unsavedError struct {
	name string
	err  error
}

func (e *unsavedError) Error() string { return fmt.Sprintf("%s could not be saved: %v", e.name, e.err) }

// permitted asks once for each command.
func (c *monitoredCommand) permitted(call *monitor.Call, lost *unsavedError) bool {
	call.Yield()
	c.asking.Lock()
	defer c.asking.Unlock()
	if !c.answered {
		c.answered, c.refusal = true, lost
		if c.Permit != nil {
			line, _, _ := strings.Cut(c.op.Target, "\n")
			c.refusal = c.Permit(c.ctx, fmt.Sprintf("`%s` is about to destroy %s, which undo cannot save: %v",
				line, c.log.show(lost.name, version{}), lost.err))
		}
	}
	return c.refusal == nil
}

// Unreadable has the walk follow the rest of the command, starting before this call.
func (c *monitoredCommand) Unreadable(call *monitor.Call, why error) syscall.Errno {
	call.Yield()
	c.asking.Lock()
	defer c.asking.Unlock()
	switch walk := c.walk.Load(); {
	case c.ended.Load() || walk != nil && walk.over.Load():
		c.addCaveat("some of its changes were not recorded: " + why.Error())
	case walk == nil:
		c.log.mu.RLock()
		op := *c.op
		c.log.mu.RUnlock()
		op.Monitored = false
		walk = &walkedCommand{log: c.log, op: &op, lasting: c.Lasting}
		walk.start(c.ctx)
		c.walk.Store(walk)
	}
	return 0
}

func (c *monitoredCommand) addCaveat(text string) {
	t := &c.log.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	c.addCaveatLocked(text)
}

// addCaveatLocked is called with the tracker's mutex held.
func (c *monitoredCommand) addCaveatLocked(text string) {
	l := c.log
	l.mu.Lock()
	if c.op.Caveat == "" {
		c.op.Caveat, c.unrecorded = text, true
		l.notify("this command cannot be wholly undone, since " + text)
		for _, s := range l.segments { // this process is to know, even if the disk is full
			if op := s.operations[c.op.ID]; op != nil {
				op.Caveat, l.merged = cmp.Or(op.Caveat, text), nil
			}
		}
	}
	l.mu.Unlock()
	if c.unrecorded {
		_ = l.tracker.commit(c, record{})
	}
}
