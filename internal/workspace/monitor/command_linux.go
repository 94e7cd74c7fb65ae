package monitor

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// command is all the processes that one command has started. The monitor's mutex guards it.
type command struct {
	monitor  *Monitor
	observer Observer
	// latest has the id of each thread's last call.
	latest map[int]uint64
	// chrooted is set once any of its processes may have another root directory.
	chrooted bool
}

// rememberedThreads limits the size of [command.latest], which only saves a look at /proc.
const rememberedThreads = 1024

// startSession handles a setsid. A caller in no command's session is the helper, or its child that is about to
// become a command.
func (m *Monitor) startSession(thread, session int, announced uint64) syscall.Errno {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.sessions) >= m.pruneAt {
		m.prune()
	}
	if owner, known := m.sessions[session]; known {
		m.sessions[processOf(thread)] = owner
		return 0
	}
	if announced == 0 {
		m.sessions[thread] = m.starting
		return 0
	}
	m.starting = nil
	if observer := m.expected[announced]; observer != nil {
		m.starting = &command{monitor: m, observer: observer, latest: map[int]uint64{}}
	}
	return unix.EPERM
}

// newSessions is how many start between two prunings. Each keeps its observer, and with it some 30 KB.
const newSessions = 16

// prune forgets the sessions that were not found twice running. One look can miss a process that forks and exits.
func (m *Monitor) prune() {
	live, missed := liveSessions(), map[int]*command{}
	for session, owner := range m.sessions {
		if live[session] || owner == m.starting {
			continue
		} else if before, found := m.missed[session]; found && before == owner {
			delete(m.sessions, session)
		} else {
			missed[session] = owner
		}
	}
	m.missed, m.pruneAt = missed, len(m.sessions)+newSessions
}

// liveSessions counts each process as a session too, since it may be about to start one.
func liveSessions() map[int]bool {
	live := map[int]bool{}
	eachProcess(func(process, session int) { live[process], live[session] = true, true })
	return live
}

func eachProcess(visit func(process, session int)) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if process, err := strconv.Atoi(entry.Name()); err == nil {
			if session, err := unix.Getsid(process); err == nil {
				visit(process, session)
			}
		}
	}
}

func processOf(thread int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:"))
	process := thread
	_, _ = fmt.Sscan(string(rest), &process)
	return process
}

// enter notes a call, and returns its command if that has an observer.
func (m *Monitor) enter(call *Call, session int, row *syscallRow) (c *command, chrooted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c = m.sessions[session]; c == nil {
		return nil, false
	}
	if len(c.latest) >= rememberedThreads {
		clear(c.latest)
	}
	c.latest[call.thread] = call.id
	c.chrooted = c.chrooted || row.action == changesRoot
	return c, c.chrooted
}

// Finished reports whether the call is known to have returned. It may be asked at any time after the observer has.
func (c *Call) Finished() bool {
	if c.command == nil {
		return true
	}
	c.command.monitor.mu.Lock()
	latest, known := c.command.latest[c.thread]
	c.command.monitor.mu.Unlock()
	if known && latest != c.id {
		return true
	}
	if _, err := unix.Getsid(c.thread); err != nil {
		return true
	}
	// The file has the number and the arguments of the call that the thread is blocked in, or "running".
	state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/syscall", c.thread))
	first, _, _ := bytes.Cut(state, []byte(" "))
	_, err := strconv.Atoi(string(first))
	same := fmt.Appendf(nil, "%d %#x %#x %#x ", c.number, c.args[0], c.args[1], c.args[2])
	return err == nil && !bytes.HasPrefix(state, same) || c.hasComputed()
}

// CommandAlive reports whether any process of the call's command is left.
func (c *Call) CommandAlive() bool {
	if c.command == nil {
		return false
	}
	var sessions []int
	eachProcess(func(_, session int) { sessions = append(sessions, session) })
	m := c.command.monitor
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.closed &&
		slices.ContainsFunc(sessions, func(session int) bool { return m.sessions[session] == c.command })
}
