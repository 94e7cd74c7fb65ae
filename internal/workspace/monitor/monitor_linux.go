package monitor

import (
	"errors"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	arch   uint32
	_      uint64
	args   [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

type syscallID struct {
	arch   uint32
	number int32
}

// Monitor serves the listeners of one helper process. It is safe for concurrent use.
type Monitor struct {
	rows      map[syscallID]*syscallRow
	sockets   SocketHandler
	receivers sync.WaitGroup

	mu sync.Mutex
	// stop is an eventfd that wakes every receiver. It is made with the first listener.
	stop     int
	closed   bool
	expected map[uint64]Observer
	// starting is the command that was announced last.
	starting *command
	sessions map[int]*command
	// missed has the sessions that the last pruning did not find, and pruneAt is the size for the next.
	missed  map[int]*command
	pruneAt int
}

// New returns a monitor with no listener yet.
func New() *Monitor {
	m := &Monitor{
		rows: map[syscallID]*syscallRow{}, stop: -1, expected: map[uint64]Observer{}, sessions: map[int]*command{},
		pruneAt: newSessions,
	}
	rows := syscalls()
	for arch, column := range architectures() {
		for i := range rows {
			m.rows[syscallID{arch, rows[i].numbers[column]}] = &rows[i]
		}
	}
	return m
}

// Expect gives an observer to the command that will be announced with this id. Once the command has started or
// failed to, the caller calls forget.
func (m *Monitor) Expect(id uint64, observer Observer) (forget func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expected[id] = observer
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.expected, id)
	}
}

// listener is closed by the last goroutine that uses it.
type listener struct {
	fd    int
	users int // guarded by the monitor's mutex
}

// Listen takes over a filter's listener, and serves it until no process has that filter.
func (m *Monitor) Listen(fd int) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		err = errors.New("the monitor is closed")
	} else if m.stop < 0 {
		m.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	}
	if err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	// From Linux 6.6 on, this has the caller and the monitor take turns on one CPU, which is five times as fast.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	m.startReceiver(&listener{fd: fd})
	return nil
}

// startReceiver is called with the mutex held.
func (m *Monitor) startReceiver(l *listener) {
	l.users++
	m.receivers.Go(func() {
		m.receive(l)
		m.mu.Lock()
		defer m.mu.Unlock()
		if l.users--; l.users == 0 {
			_ = unix.Close(l.fd)
		}
	})
}

// Close waits for the observers to return. From then on, a call that would be reported fails.
func (m *Monitor) Close() {
	m.mu.Lock()
	idle := m.closed || m.stop < 0
	m.closed = true
	m.mu.Unlock()
	if !idle {
		_, _ = unix.Write(m.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		m.receivers.Wait()
		_ = unix.Close(m.stop)
	}
}

// receive handles calls one by one, until the listener ends or a call has yielded to a new receiver.
func (m *Monitor) receive(l *listener) {
	waits := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}, {Fd: int32(m.stop), Events: unix.POLLIN}}
	yield := func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.startReceiver(l)
	}
	var r reader
	mayHold := runtime.GOMAXPROCS(0) > 1
	for {
		if err := await(waits, mayHold); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || waits[1].Revents != 0 || waits[0].Revents&unix.POLLIN == 0 {
			return
		}
		r.notification = notification{}
		if ioctl(l.fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r.notification)) != 0 {
			continue // the caller was interrupted or killed
		}
		call := &Call{id: r.id, thread: int(r.thread), number: r.number, args: [3]uint64(r.args[:]), yield: yield}
		call.listener = l.fd
		reply := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if errno := m.handle(call, &r); errno == Done {
			reply.value, reply.flags = call.value, 0
		} else if errno != 0 {
			reply.errno, reply.flags = -int32(errno), 0
		}
		for ioctl(l.fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) == unix.EINTR {
			continue
		}
		if call.yield == nil {
			return
		}
	}
}

// briefWait is longer than the gap between two calls of a command that changes many files.
const briefWait = 500 * time.Microsecond

// await polls. With mayHold, it first polls briefly in a raw system call, which keeps the goroutine's P. Otherwise
// Go's scheduler takes the P away and gives it back between any two calls, and wakes every 20 µs to do so.
func await(waits []unix.PollFd, mayHold bool) error {
	if mayHold {
		timeout := unix.NsecToTimespec(briefWait.Nanoseconds())
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&waits[0])), uintptr(len(waits)),
			uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		if errno == 0 && ready > 0 {
			return nil
		}
	}
	_, err := unix.Poll(waits, -1)
	return err
}

// ioctl is for requests that do not block.
func ioctl(fd int, request uintptr, argument unsafe.Pointer) syscall.Errno {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno
}

var errMounts = errors.New("it mounts file systems")

func (m *Monitor) handle(call *Call, r *reader) syscall.Errno {
	row := m.rows[syscallID{r.arch, r.number &^ x32Bit}]
	session, err := unix.Getsid(call.thread)
	if err != nil {
		return unix.ESRCH
	}
	if row.action == startsSession {
		return m.startSession(call.thread, session, r.args[0])
	}
	if call.command, r.chrooted = m.enter(call, session, row); call.command == nil || row.action == changesRoot {
		return 0
	}
	call.name = row.name
	observer := call.command.observer
	if row.action == usesSocket || row.action == binds {
		if errno := m.handleSocket(call, r, row); errno != 0 || row.action == usesSocket {
			return errno
		}
	}
	if row.action == mounts {
		return observer.Unreadable(call, errMounts)
	}
	switch change, err := r.change(row); {
	case errors.Is(err, errHarmless):
		return 0
	case err != nil:
		return observer.Unreadable(call, err)
	case change.Kind == read:
		if guard, ok := observer.(ReadGuard); ok {
			return guard.Reading(change.Path)
		}
		return 0
	default:
		call.openFlags = int(r.openFlags)
		return observer.Changing(call, change)
	}
}
