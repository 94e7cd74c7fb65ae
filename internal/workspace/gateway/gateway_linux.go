package gateway

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
)

// Gateway serves the commands of one helper process. It is safe for concurrent use.
type Gateway struct {
	// inside is nil without a namespace. machine is smith's own network.
	inside, machine *network
	names           standIns
	resolver        resolver
	// publishesAll is set by [Gateway.PublishAll].
	publishesAll atomic.Bool

	// ctx ends when the gateway is closed, and with it every goroutine in tasks.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	// mu is never held while the helper is asked for a socket, since the helper may be waiting for the monitor.
	mu sync.Mutex
	// held and servers are keyed by inode. sweepAt is their size at which they are next swept.
	held      map[uint64]*socket
	servers   map[uint64]*server
	sweepAt   int
	published map[uint16]*publication
	// connected has the sockets that the gateway has connected, and bound the paths of commands' own Unix sockets.
	connected recent[uint64]
	bound     recent[string]
}

// network is a network namespace.
type network struct {
	name   func() string
	socket func(family, kind int) (int, error)
	open   func(table string) (*os.File, error)
	// verified has the time at which an address was last found to lead to a command's server. The gateway's mutex
	// guards it.
	verified map[netip.AddrPort]time.Time
}

// New returns a gateway that has done no work yet. Without a namespace, commands run in smith's own.
func New(namespace *Namespace) *Gateway {
	g := &Gateway{held: map[uint64]*socket{}, servers: map[uint64]*server{}, published: map[uint16]*publication{}}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.machine = &network{
		name:     sync.OnceValue(func() string { name, _ := os.Readlink("/proc/self/ns/net"); return name }),
		socket:   func(family, kind int) (int, error) { return unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0) },
		open:     func(table string) (*os.File, error) { return os.Open("/proc/self/net/" + table) },
		verified: map[netip.AddrPort]time.Time{},
	}
	if namespace != nil {
		g.inside = &network{
			name: func() string { return namespace.Name }, socket: namespace.Socket,
			open: func(table string) (*os.File, error) {
				fd, err := unix.Openat(namespace.Tables, table, unix.O_RDONLY|unix.O_CLOEXEC, 0)
				return os.NewFile(uintptr(fd), table), err
			},
			verified: map[netip.AddrPort]time.Time{},
		}
	}
	return g
}

// Close ends every connection and frees every port. Calls that are still being handled fail.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.cancel()
	for inode := range g.held {
		g.drop(inode)
	}
	g.mu.Unlock()
	g.tasks.Wait()
}

// serve runs a task until it returns or the gateway is closed, and closes what it works on. The mutex is not held.
func (g *Gateway) serve(on interface{ Close() error }, task func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		_ = on.Close()
		return
	}
	g.tasks.Go(func() {
		defer on.Close()
		defer context.AfterFunc(g.ctx, func() { _ = on.Close() })()
		task()
	})
}

// request is one call that is being handled.
type request struct {
	*Gateway
	monitor.Socket
	call  *monitor.Call
	guard Guard
	// network is the one that the caller is in.
	network *network
}

// Handle is the [monitor.SocketHandler].
func (g *Gateway) Handle(call *monitor.Call, observer monitor.Observer, s monitor.Socket) syscall.Errno {
	guard, ok := observer.(Guard)
	if !ok {
		return 0
	}
	r := &request{Gateway: g, Socket: s, call: call, guard: guard}
	switch {
	case s.Path != "":
		return r.unixSocket()
	case s.Op == monitor.Receive:
		return r.receive()
	case s.Op == monitor.Send:
		return r.send()
	case s.Op == monitor.NewSocket && guard.HasNetwork(), !r.locate():
		return 0
	}
	call.Yield()
	switch s.Op {
	case monitor.NewSocket:
		return r.create()
	case monitor.Bind:
		return r.bind()
	case monitor.Listen:
		return r.listen()
	default:
		if err := r.recordDirect(); err != nil {
			return r.done(err)
		}
		return r.connect()
	}
}

// recordDirect records a connection that a command with the machine's network makes itself. Its look-ups are not
// seen, so the host is known only by its address or from the hosts file.
func (r *request) recordDirect() error {
	if !r.guard.HasNetwork() {
		return nil
	}
	to := r.destination()
	t, known := r.names.target(to)
	if !known || !r.protocol("TCP") || to.Addr().IsLoopback() && r.ownerOf(r.machine, to) != others {
		return nil
	}
	host := t.hosts[0]
	if t.local.IsValid() {
		host = t.local.String()
	}
	return r.guard.Connecting(t.at(host), func() error { return nil })
}

// locate finds the caller's network. It reports false for one that the command has made, which leads nowhere.
func (r *request) locate() bool {
	r.network = r.machine
	if r.inside != nil && !r.guard.HasNetwork() {
		r.network = r.inside
	}
	name := r.call.NetworkNamespace()
	return name == "" || name == r.network.name()
}

// withoutNamespace reports whether no namespace keeps the caller from the network, although it is not to have it.
func (r *request) withoutNamespace() bool { return r.inside == nil && !r.guard.HasNetwork() }

func (r *request) unixSocket() syscall.Errno {
	creates := r.Op == monitor.Bind && unix.Lstat(r.Path, new(unix.Stat_t)) != nil
	r.mu.Lock()
	if creates {
		r.bound.add(r.Path)
	}
	own := r.Op == monitor.Bind || r.bound.has(r.Path)
	r.mu.Unlock()
	if own || r.guard.UnixSocket(r.Path) {
		return 0
	}
	return unix.EACCES
}

// done ends a call that the gateway has carried out.
func (r *request) done(err error) syscall.Errno {
	if err == nil {
		return monitor.Done
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return unix.ETIMEDOUT
	}
	return unix.EHOSTUNREACH
}

// recent is a set that forgets its oldest members.
type recent[T comparable] struct{ young, old map[T]bool }

func (s *recent[T]) add(member T) {
	const generation = 4096
	if s.young == nil || len(s.young) >= generation {
		s.young, s.old = map[T]bool{}, s.young
	}
	s.young[member] = true
}

func (s *recent[T]) has(member T) bool { return s.young[member] || s.old[member] }
