package gateway

import (
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
)

// heldSockets limits the copies that are kept. A command's socket that has none is replaced when it is used.
const heldSockets = 512

// socket is the gateway's copy of a command's socket. Whoever takes it from [Gateway.held] closes it or puts it back.
type socket struct {
	fd, family int
	inode      uint64
	datagrams  bool
	// theirs is where the command was given it.
	theirs monitor.Descriptor
	// chosen is set if it is bound to a port that the command named.
	chosen bool
	// nameserver is where the command thinks that its datagrams go.
	nameserver netip.AddrPort
}

func (s *socket) close() { _ = unix.Close(s.fd) }

// create makes the socket that the command asks for.
func (r *request) create() syscall.Errno {
	const flags = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	tcp := r.Type&^flags == unix.SOCK_STREAM && (r.Protocol == 0 || r.Protocol == unix.IPPROTO_TCP)
	udp := r.Type&^flags == unix.SOCK_DGRAM && (r.Protocol == 0 || r.Protocol == unix.IPPROTO_UDP)
	switch {
	case udp && r.inside != nil:
		r.answerInside()
		return 0
	case tcp, udp:
	case r.inside != nil && r.Protocol != unix.IPPROTO_MPTCP:
		return 0
	default: // Landlock knows only TCP and UDP. A program that tries multipath TCP falls back to TCP.
		return unix.EPROTONOSUPPORT
	}
	s, given, err := r.give(r.network, r.Family, r.Type, monitor.AnyFD, r.withoutNamespace())
	if err != nil {
		return r.done(err)
	}
	r.hold(s)
	return r.call.Return(given)
}

// give creates a socket in a network, and hands it to the caller. A local one can use only the loopback interface.
func (r *request) give(in *network, family, kind, as int, local bool) (_ *socket, given int, err error) {
	s := &socket{family: family, datagrams: kind&^(unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC) == unix.SOCK_DGRAM}
	if s.fd, err = in.socket(family, kind); err != nil {
		return nil, 0, err
	}
	var stat unix.Stat_t
	if err = unix.Fstat(s.fd, &stat); err == nil && local {
		err = unix.BindToDevice(s.fd, "lo") // which takes a privilege to undo
	}
	if err == nil {
		given, err = r.call.Give(s.fd, as, kind)
	}
	if err != nil {
		s.close()
		return nil, 0, err
	}
	s.inode, s.theirs = stat.Ino, r.call.Descriptor(given).Lasting()
	return s, given, nil
}

// replace puts a new TCP socket in place of the caller's. Its options are lost, so this is the exception.
func (r *request) replace(in *network, local bool) (*socket, error) {
	kind := unix.SOCK_STREAM | r.call.Descriptor(r.FD).Flags()
	s, _, err := r.give(in, familyOf(r.Address.Addr()), kind, r.FD, local)
	return s, err
}

// protocol reports whether the caller's socket is TCP or UDP, of either IP version. Multipath TCP counts as TCP.
func (r *request) protocol(name string) bool {
	return strings.TrimPrefix(strings.TrimSuffix(r.call.Descriptor(r.FD).Protocol(), "v6"), "MP") == name
}

func (g *Gateway) hold(s *socket) {
	g.sweepIfGrown()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil || len(g.held) >= heldSockets {
		s.close()
	} else {
		g.held[s.inode] = s
	}
}

// take returns the copy of the caller's socket, or nil.
func (r *request) take() *socket {
	inode := r.call.Descriptor(r.FD).Inode()
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.held[inode]
	delete(r.held, inode)
	return s
}

// drop is called with the mutex held.
func (g *Gateway) drop(inode uint64) {
	g.held[inode].close()
	delete(g.held, inode)
}

// dropClosed closes the copies of sockets that their commands have closed, which would keep their ports.
func (g *Gateway) dropClosed() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for inode, s := range g.held {
		if s.theirs.Inode() != inode {
			g.drop(inode)
		}
	}
}

func familyOf(ip netip.Addr) int {
	if ip.Is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

func sockaddr(family int, address netip.AddrPort) unix.Sockaddr {
	if ip := address.Addr().Unmap(); family == unix.AF_INET && ip.Is4() {
		return &unix.SockaddrInet4{Addr: ip.As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

func localAddress(fd int) netip.AddrPort {
	switch address, _ := unix.Getsockname(fd); address := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(address.Addr), uint16(address.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(address.Addr).Unmap(), uint16(address.Port))
	}
	return netip.AddrPort{}
}

// open creates a socket for the gateway's own use, prepares it, and turns it into one of package net's types.
func open[T any](in *network, ip netip.Addr, kind int, prepare func(fd int) error, wrap func(*os.File) (T, error)) (
	opened T, err error,
) {
	fd, err := in.socket(familyOf(ip), kind)
	if err != nil {
		return opened, err
	}
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	if err := prepare(fd); err != nil {
		return opened, err
	}
	return wrap(file)
}

func (n *network) listen(address netip.AddrPort) (*net.TCPListener, error) {
	l, err := open(n, address.Addr(), unix.SOCK_STREAM, func(fd int) error {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
		if err := unix.Bind(fd, sockaddr(familyOf(address.Addr()), address)); err != nil {
			return err
		}
		return unix.Listen(fd, unix.SOMAXCONN)
	}, net.FileListener)
	if err != nil {
		return nil, err
	}
	return l.(*net.TCPListener), nil
}

func (n *network) dial(address netip.AddrPort) (net.Conn, error) {
	return open(n, address.Addr(), unix.SOCK_STREAM, func(fd int) error {
		return connect(fd, sockaddr(familyOf(address.Addr()), address))
	}, net.FileConn)
}

// connect continues a connection that a signal has interrupted.
func connect(fd int, to unix.Sockaddr) error {
	for {
		if err := unix.Connect(fd, to); err != unix.EINTR {
			return err
		}
	}
}
