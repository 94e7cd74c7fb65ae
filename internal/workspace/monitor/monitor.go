// Package monitor tells smith what a command is about to do, while the command waits.
//
// The thread that starts commands installs a seccomp filter, which reports the system calls that can change a file.
// smith holds the filter's listener. For each call it works out the paths, shows them to the command's [Observer],
// and lets the call continue. A process can change its arguments in between, so it cannot be what confines one.
//
// Calls that use the network are shown to a [SocketHandler] in the same way.
//
// Each command starts a session of its own, and setsid is reported too. So a process's session says which command
// it belongs to, however it has detached itself.
//
// Only Linux has a monitor.
package monitor

import (
	"sync/atomic"
	"syscall"
)

// Kind is what a call does to a path.
type Kind uint8

// The kinds of change.
const (
	// Write opens a file for writing or truncates it. It may create the file.
	Write Kind = iota + 1
	// Create makes a file, folder, link, pipe or socket, and leaves alone one that exists.
	Create
	// Remove unlinks a file or an empty folder.
	Remove
	// Chmod changes permissions.
	Chmod
	// Link gives the file at Path the second name To.
	Link
	// Move renames Path to To, replacing what is there.
	Move
	// Exchange swaps Path and To.
	Exchange
	// read opens a file only to read it. Only a [ReadGuard] is shown that.
	read
)

// Change is what a call is about to do. The call may still fail.
type Change struct {
	Kind Kind
	// Path and To are absolute, and have no symlink but perhaps at their end.
	// Path is empty for a link to a file that has no name.
	Path, To string
}

// Done is the result for a change that the observer has made itself. The call succeeds without being made.
const Done = ^syscall.Errno(0)

// Observer is shown the calls of one command and of all that it starts, possibly several at once.
// The call continues if the result is zero, and fails with that error otherwise.
type Observer interface {
	Changing(call *Call, change Change) syscall.Errno
	// Unreadable reports a call whose effect cannot be worked out.
	Unreadable(call *Call, why error) syscall.Errno
}

// ReadGuard is an observer that may refuse reads. It sees them all only under a filter that reports them.
type ReadGuard interface {
	Reading(path string) syscall.Errno
}

// Call is a system call that has been reported.
type Call struct {
	command *command
	id      uint64
	thread  int
	number  int32
	name    string
	args    [3]uint64
	// openFlags are set for an open.
	openFlags int
	// listener is the descriptor that it came from, and value what it returns if it is [Done].
	listener int
	value    int64
	// returnedAt is the thread's user time by which the call must have returned. It is zero until that is needed.
	returnedAt atomic.Int64
	// yield is nil once another goroutine receives the calls.
	yield func()
}

// Thread is the id of the thread that makes the call.
func (c *Call) Thread() int { return c.thread }

// Name is the system call's, such as "symlinkat".
func (c *Call) Name() string { return c.name }

// Yield lets other calls be handled while this one waits. An observer calls it before slow work.
func (c *Call) Yield() {
	if c.yield != nil {
		c.yield()
		c.yield = nil
	}
}
