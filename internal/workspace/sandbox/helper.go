package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/subprocess"
	"smith.example/smith/internal/workspace/policy"
)

const (
	helperArgument = "--workspace-helper"
	helperSocket   = 3
	spareSocket    = 130 // see [withRoom]
)

// RunHelper serves smith and exits if this process was started as the helper.
// Otherwise it returns at once.
func RunHelper() {
	subprocess.Serve(helperArgument, func([]string) error {
		runtime.LockOSThread() // the main thread stands for the process, and must not become a view
		// If these were ignored instead, commands would inherit that.
		signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
		served := make(chan error)
		go func() { served <- serve() }()
		if err := <-served; err != nil {
			return fmt.Errorf("smith: %s is only for smith's own use: %w", helperArgument, err)
		}
		return nil
	})
}

// helper is the state of the helper process.
type helper struct {
	wire    *wire
	machine *machine
	// born tells this helper's commands from those of a smith inside one.
	born int64
	// spawned wakes the reaper, and idle tells smith that the helper can go.
	spawned   chan struct{}
	idle      *time.Timer
	idleAfter time.Duration

	mu          sync.Mutex
	confinement *policy.Confinement
	view        *view
	running     map[int]*command // by process id
	members     map[int]member   // likewise
	lastID      uint64
}

type command struct {
	id   uint64
	view *view
	// terminal is set if it has one.
	terminal bool
	// killed is nil until the command is being ended, and closed once it has been.
	killed chan struct{}
}

// withholdFiles keeps from commands the open files that smith itself inherited.
func withholdFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > helperSocket {
			unix.CloseOnExec(fd)
		}
	}
}

func serve() error {
	withholdFiles()
	_ = unix.Close(spareSocket)
	w, err := newWire(helperSocket)
	if err != nil {
		return err
	}
	var want setup
	if _, err := w.receive(&want); err != nil {
		return err
	}
	m, err := newMachine(want)
	if err != nil {
		return w.send(reply{Error: err.Error()}, nil)
	}
	network, shared, err := m.shareNetwork()
	if err != nil {
		return w.send(reply{Error: "sharing the network: " + err.Error()}, nil)
	}
	h := &helper{
		wire: w, machine: m, born: time.Now().UnixNano(),
		spawned: make(chan struct{}, 1), running: map[int]*command{}, members: map[int]member{},
	}
	_ = w.send(reply{Mechanisms: &m.Mechanisms, Network: network}, shared) // the next read will tell of a failure
	closeAll(shared)
	h.mu.Lock()
	h.idleAfter = want.Idle
	h.idle = time.AfterFunc(want.Idle, h.reportIdle)
	h.mu.Unlock()
	go h.reap()
	for {
		var r request
		fds, err := w.receive(&r)
		switch {
		case err != nil:
			killAll(m.descendants)
			return nil
		case r.EndGroup:
			h.endGroup(r)
		case r.Kill:
			h.kill(r.ID)
		case r.Leave:
			h.leave(r.ID)
		default:
			if err := h.start(r, fds); err != nil {
				h.reply(reply{ID: r.ID, Error: err.Error()})
			}
		}
	}
}

// reply ignores errors: if smith is gone, the next read will tell.
func (h *helper) reply(r reply) { _ = h.wire.send(r, nil) }

func (h *helper) start(r request, fds []int) error {
	defer closeAll(fds)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID = r.ID
	h.idle.Reset(h.idleAfter)
	if err := h.chooseView(r.Confinement); err != nil {
		return fmt.Errorf("setting up the sandbox: %w", err)
	}
	if len(r.Argv) == 0 {
		h.reply(reply{ID: r.ID})
		return nil
	}
	h.machine.joinPorts()
	r.Env = append(r.Env, h.marker(r.ID))
	pid, v, err := h.spawn(r, fds)
	if err != nil {
		return err
	}
	h.machine.started(pid)
	h.addMember(pid, member{r.ID, r.Group})
	h.running[pid] = &command{id: r.ID, view: v, terminal: r.Terminal}
	select {
	case h.spawned <- struct{}{}:
	default:
	}
	return nil
}

// spawn starts a command, and returns the view that it holds.
func (h *helper) spawn(r request, fds []int) (pid int, v *view, err error) {
	if r.Terminal {
		return h.spawnOnTerminal(r)
	}
	if pid, err = h.view.spawn(r, fds); err == nil {
		h.view.users++
	}
	return pid, h.view, err
}

// chooseView replaces the view if the confinement or the files it rests on have changed.
func (h *helper) chooseView(changed *policy.Confinement) (err error) {
	if changed == nil && h.view != nil && h.view.current() {
		return nil
	}
	if changed != nil {
		h.confinement = changed
	}
	if h.view != nil {
		defer h.view.release()
	}
	h.view, err = h.newView(h.confinement)
	return err
}

// newView makes a view, under the monitor if there is one.
func (h *helper) newView(c *policy.Confinement) (*view, error) {
	v, err := newView(h.machine, c)
	if err != nil || !h.machine.Monitor {
		return v, err
	}
	if err = h.startMonitor(v.thread, h.machine.hidesByMonitor(c)); err != nil {
		v.release()
		return nil, err
	}
	v.monitored = true
	return v, nil
}

// startMonitor puts a thread under the monitor, which smith runs. If smith dies, the listener closes, and
// no command can change a file unseen.
func (h *helper) startMonitor(t thread, reads bool) error {
	var listener int // which that thread cannot send, since sending may be reported
	err := t.do(func() (err error) {
		listener, err = h.machine.installFilter(reads)
		return err
	})
	if err != nil {
		return err
	}
	defer closeAll([]int{listener})
	return h.wire.send(reply{Listener: true}, []int{listener})
}

// marker is in the environment of all that a command starts, and finds a
// process that has left both its session and its parent.
func (h *helper) marker(id uint64) string { return fmt.Sprintf("SMITH_COMMAND=%x.%d", h.born, id) }

// reap waits for commands, and for the orphans that the helper inherits.
func (h *helper) reap() {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); err {
		case nil:
			h.finish(pid, status)
		case unix.ECHILD:
			<-h.spawned
		}
	}
}

func (h *helper) finish(pid int, status unix.WaitStatus) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, ok := h.running[pid]
	if !ok {
		return
	}
	delete(h.running, pid)
	r := reply{ID: c.id, Exit: Exit{Code: status.ExitStatus()}}
	if status.Signaled() {
		r.Exit = Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	c.view.release()
	if c.killed == nil {
		h.reply(r)
		return
	}
	go func() {
		<-c.killed
		h.reply(r)
	}()
}

func (h *helper) kill(id uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for pid, c := range h.running {
		if c.id == id && c.killed == nil {
			c.killed = make(chan struct{})
			go func() {
				defer close(c.killed)
				tree := h.machine.tree(pid, h.marker(id))
				if c.terminal { // an interactive shell ignores SIGTERM
					signalAll(tree(), unix.SIGHUP)
				}
				terminate(tree)
				h.abandon(pid, c)
			}()
		}
	}
}

func (h *helper) reportIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.idle.Reset(h.idleAfter)
	if len(h.running) == 0 && len(h.machine.descendants()) == 0 {
		h.reply(reply{ID: h.lastID, Idle: true})
	}
}
