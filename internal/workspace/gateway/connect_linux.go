package gateway

import (
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/reserved"
)

// destination is the address of a Connect as the kernel would take it.
func (r *request) destination() netip.AddrPort {
	switch ip := r.Address.Addr().Unmap(); ip {
	case netip.IPv4Unspecified():
		return netip.AddrPortFrom(loopback(), r.Address.Port())
	case netip.IPv6Unspecified():
		return netip.AddrPortFrom(netip.IPv6Loopback(), r.Address.Port())
	default:
		return netip.AddrPortFrom(ip, r.Address.Port())
	}
}

func (r *request) connect() syscall.Errno {
	to := r.destination()
	if r.guard.HasNetwork() {
		errno := r.connectInside(to)
		if errno == 0 && reserved.Address(to) {
			return r.done(route{r.ctx, r.guard}.refuseReserved(to.String()))
		}
		return errno
	}
	s := r.take()
	switch {
	case s != nil && s.datagrams:
		defer r.hold(s)
		return r.connectDatagrams(s, to)
	case s != nil:
		defer s.close()
	case !r.protocol("TCP"):
		return r.connectDatagrams(nil, to)
	case r.isConnected():
		return unix.EISCONN // some programs call connect again to see how it went
	}
	local := to.Addr().IsLoopback() && !isStandIn(to.Addr())
	own := local && r.ownerOf(r.network, to) == commands
	if own && r.network == r.inside {
		return 0
	}
	if s == nil {
		var err error
		if s, err = r.replace(r.network, r.withoutNamespace()); err != nil {
			return r.done(err)
		}
		defer s.close()
	}
	if own {
		return r.done(r.attach(s, to))
	}
	return r.done(r.connectOutside(s, to, local))
}

func (r *request) isConnected() bool {
	inode := r.call.Descriptor(r.FD).Inode()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.connected.has(inode)
}

// attach connects a command's socket. One that does not block may still be connecting.
func (g *Gateway) attach(s *socket, to netip.AddrPort) error {
	err := connect(s.fd, sockaddr(s.family, to))
	if err == nil || errors.Is(err, unix.EINPROGRESS) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.connected.add(s.inode)
	}
	return err
}

// connectInside lets a command that has the machine's network reach a server that was started in the namespace.
func (r *request) connectInside(to netip.AddrPort) syscall.Errno {
	r.mu.Lock()
	served := to.Addr().IsLoopback() && r.serves(to.Port())
	r.mu.Unlock()
	switch {
	case !served, !r.protocol("TCP"):
		return 0
	case r.isConnected():
		return unix.EISCONN
	case r.ownerOf(r.inside, to) != commands, r.ownerOf(r.machine, to) == commands:
		return 0
	}
	s, err := r.replace(r.inside, false)
	if err != nil {
		return r.done(err)
	}
	defer s.close()
	return r.done(r.attach(s, to))
}

// connectOutside connects a socket to what is not a command's server in its own network.
func (r *request) connectOutside(s *socket, to netip.AddrPort, local bool) error {
	t, known := r.names.target(to)
	if !known {
		return unix.ENETUNREACH
	}
	out, g := route{r.ctx, r.guard}, r.Gateway
	r.mu.Lock()
	p := r.published[to.Port()]
	r.mu.Unlock()
	if local && p != nil && p.port == to.Port() {
		return unix.ECONNREFUSED // the port would lead back inside, where the server has gone
	}
	if local && !out.isGranted(t) {
		switch r.ownerOf(r.machine, to) {
		case nobody: // there is nothing to ask about, as while a script waits for its server
			return unix.ECONNREFUSED
		case commands: // it was started with the whole network
			t.own = true
		case others:
		}
	}
	if out.isProxy(t) && !out.isGranted(t) {
		client, err := r.pair(s, to)
		if err == nil {
			g.serve(client, func() { out.serveProxy(client) })
		}
		return err
	}
	server, err := out.open(t, to.Port() == httpPort)
	if err != nil {
		return err
	}
	client, err := r.pair(s, to)
	if err != nil {
		return errors.Join(err, server.Close())
	}
	g.serve(client, func() { server.relay(g.ctx, client, client) })
	return nil
}

// pair connects a command's socket to the gateway, and returns the gateway's end.
func (r *request) pair(s *socket, to netip.AddrPort) (net.Conn, error) {
	ip := to.Addr()
	if !ip.IsLoopback() {
		if ip = loopback(); to.Addr().Is6() {
			ip = netip.IPv6Loopback()
		}
	}
	l, err := r.network.listen(netip.AddrPortFrom(ip, 0))
	if err != nil {
		return nil, err
	}
	defer l.Close()
	err = r.attach(s, netip.AddrPortFrom(ip, l.Addr().(*net.TCPAddr).AddrPort().Port()))
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return nil, err
	}
	_ = l.SetDeadline(time.Now().Add(limits.HostConnect))
	for {
		conn, err := l.Accept()
		if err != nil {
			return nil, err
		}
		// Another process may have found the listener first.
		if from := conn.RemoteAddr().(*net.TCPAddr).AddrPort(); from == localAddress(s.fd) {
			return conn, nil
		}
		_ = conn.Close()
	}
}
