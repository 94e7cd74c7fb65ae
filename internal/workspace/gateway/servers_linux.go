package gateway

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/options"
)

// server is a socket on which a command listens. The gateway has no copy, which would keep it open.
type server struct {
	network *network
	theirs  monitor.Descriptor
	// port is zero if the gateway did not make the socket.
	port uint16
}

// publication is a port of the machine that leads to a server in the namespace.
type publication struct {
	port      uint16
	listeners []*net.TCPListener
}

func (r *request) bind() syscall.Errno {
	if r.Address.Port() != 0 {
		r.Sweep()
	}
	s := r.take()
	if s == nil && (!r.withoutNamespace() || !r.protocol("TCP")) {
		return r.uncopied()
	}
	if s != nil && s.datagrams && r.Address.Port() != 0 {
		r.hold(s)
		return r.refuseUDP()
	}
	// In a container, the user's browser comes from another address.
	exposed := r.withoutNamespace() && !r.Address.Addr().IsLoopback() && r.guard.Granted(portRule(r.Address.Port()))
	if s == nil || exposed && !s.datagrams {
		var err error
		if s, err = r.replaceUnbound(s, !exposed); err != nil {
			return r.done(err)
		}
	}
	defer r.hold(s)
	s.chosen = r.Address.Port() != 0
	if !r.withoutNamespace() {
		return 0
	}
	return r.done(unix.Bind(s.fd, sockaddr(s.family, r.Address)))
}

// replaceUnbound replaces a socket that is about to be bound, and keeps the options that matter for that.
func (r *request) replaceUnbound(old *socket, local bool) (*socket, error) {
	s, err := r.replace(r.network, local)
	if old == nil {
		return s, err
	}
	defer old.close()
	for _, option := range [][2]int{
		{unix.SOL_SOCKET, unix.SO_REUSEADDR}, {unix.SOL_SOCKET, unix.SO_REUSEPORT}, {unix.SOL_IPV6, unix.IPV6_V6ONLY},
	} {
		if value, missing := unix.GetsockoptInt(old.fd, option[0], option[1]); missing == nil && err == nil {
			_ = unix.SetsockoptInt(s.fd, option[0], option[1], value)
		}
	}
	return s, err
}

// uncopied decides a call on a socket that the gateway has no copy of, and will not replace.
func (r *request) uncopied() syscall.Errno {
	if r.withoutNamespace() {
		return unix.EACCES
	}
	return 0
}

func (r *request) listen() syscall.Errno {
	s := r.take()
	if s == nil && !r.protocol("TCP") {
		return 0
	}
	theirs := r.call.Descriptor(r.FD)
	own := &server{network: r.network, theirs: theirs.Lasting()}
	if s != nil {
		defer s.close()
		own.port = localAddress(s.fd).Port()
	}
	r.sweepIfGrown()
	r.mu.Lock()
	if inode := theirs.Inode(); r.servers[inode] == nil {
		r.servers[inode] = own
	}
	r.mu.Unlock()
	if s != nil { // only now, or a client could take it for the user's
		if err := unix.Listen(s.fd, r.Backlog); err != nil {
			return r.done(err)
		}
		r.markVerified(s)
	}
	switch {
	case r.publishesAll.Load() && r.network == r.inside && own.port != 0:
		_, _ = r.publish(own.port) // nobody is left to tell of a failure
	case s == nil, !s.chosen:
	case r.network == r.machine:
		r.guard.Listening(int(own.port), nil)
	default:
		g := r.Gateway
		r.guard.Listening(int(own.port), func() (int, error) { return g.publish(own.port) })
	}
	return 0
}

// markVerified lets the first connections to a socket that has begun to listen skip the kernel's tables. Unless its
// port can be shared, no other socket listens at its addresses.
func (r *request) markVerified(s *socket) {
	if shared, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_REUSEPORT); shared != 0 {
		return
	}
	address := localAddress(s.fd)
	ips := []netip.Addr{address.Addr()}
	switch address.Addr() {
	case netip.IPv4Unspecified():
		ips[0] = loopback()
	case netip.IPv6Unspecified():
		ips[0] = netip.IPv6Loopback()
		if only, err := unix.GetsockoptInt(s.fd, unix.SOL_IPV6, unix.IPV6_V6ONLY); only == 0 && err == nil {
			ips = append(ips, loopback())
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, ip := range ips {
		r.network.verified[netip.AddrPortFrom(ip, address.Port())] = time.Now()
	}
}

// Publish opens to the machine the servers that listen on these ports in the namespace.
func (g *Gateway) Publish(ports []int) {
	for _, port := range ports {
		_, _ = g.publish(uint16(port)) // most have no server
	}
}

// PublishAll opens every server in the namespace to the machine from now on, and lists those of this moment.
func (g *Gateway) PublishAll() (ports []options.Port) {
	g.publishesAll.Store(true)
	g.Sweep()
	var inside []uint16
	g.mu.Lock()
	for _, s := range g.servers {
		if s.network == g.inside && s.port != 0 {
			inside = append(inside, s.port)
		}
	}
	g.mu.Unlock()
	slices.Sort(inside)
	for _, port := range slices.Compact(inside) {
		outside, _ := g.publish(port) // which is zero after a failure
		ports = append(ports, options.Port{Inside: int(port), Outside: outside})
	}
	return ports
}

// serves is called with the mutex held.
func (g *Gateway) serves(port uint16) bool {
	for _, s := range g.servers {
		if s.network == g.inside && s.port == port {
			return true
		}
	}
	return false
}

// publish takes the same port of the machine if that is free, and otherwise any.
func (g *Gateway) publish(port uint16) (outside int, err error) {
	g.mu.Lock()
	p := g.published[port]
	if p != nil {
		g.mu.Unlock()
		return int(p.port), nil
	}
	if g.serves(port) {
		if p, err = g.reserve(port); errors.Is(err, unix.EADDRINUSE) || errors.Is(err, unix.EACCES) {
			p, err = g.reserve(0)
		}
	} else {
		err = errors.New("the server has ended")
	}
	if err == nil {
		g.published[port] = p
	}
	g.mu.Unlock()
	if err != nil {
		return 0, err
	}
	for _, l := range p.listeners {
		g.serve(l, func() {
			for client, err := l.Accept(); err == nil; client, err = l.Accept() {
				g.serve(client, func() { g.forward(client, port) })
			}
		})
	}
	return int(p.port), nil
}

// reserve listens on both loopback addresses, since a browser may take either for localhost.
func (g *Gateway) reserve(port uint16) (*publication, error) {
	first, err := g.machine.listen(netip.AddrPortFrom(loopback(), port))
	if err != nil {
		return nil, err
	}
	p := &publication{port: first.Addr().(*net.TCPAddr).AddrPort().Port(), listeners: []*net.TCPListener{first}}
	switch second, err := g.machine.listen(netip.AddrPortFrom(netip.IPv6Loopback(), p.port)); {
	case err == nil:
		p.listeners = append(p.listeners, second)
	case errors.Is(err, unix.EADDRINUSE): // otherwise the machine has no IPv6
		return nil, errors.Join(err, first.Close())
	}
	return p, nil
}

func (g *Gateway) forward(client net.Conn, port uint16) {
	for _, ip := range []netip.Addr{loopback(), netip.IPv6Loopback()} {
		if conn, err := g.inside.dial(netip.AddrPortFrom(ip, port)); err == nil {
			upstream{Conn: conn}.relay(g.ctx, client, client)
			return
		}
	}
}

// Sweep forgets the sockets that commands have closed, and frees the ports that were kept for them.
func (g *Gateway) Sweep() {
	g.dropClosed()
	g.mu.Lock()
	defer g.mu.Unlock()
	tables := map[*network][]listener{}
	for inode, s := range g.servers {
		if s.theirs.Inode() == inode {
			continue
		}
		if _, read := tables[s.network]; !read { // another process may have the socket by now
			tables[s.network] = s.network.listeners()
		}
		if !slices.ContainsFunc(tables[s.network], func(l listener) bool { return l.inode == inode }) {
			delete(g.servers, inode)
			onPort := func(at netip.AddrPort, _ time.Time) bool { return at.Port() == s.port }
			maps.DeleteFunc(s.network.verified, onPort)
		}
	}
	for port, p := range g.published {
		if !g.serves(port) {
			for _, l := range p.listeners {
				_ = l.Close()
			}
			delete(g.published, port)
		}
	}
	const growth = 64
	g.sweepAt = len(g.held) + len(g.servers) + growth
}

func (g *Gateway) sweepIfGrown() {
	g.mu.Lock()
	grown := len(g.held)+len(g.servers) > g.sweepAt
	g.mu.Unlock()
	if grown {
		g.Sweep()
	}
}

// owner says who listens at a loopback address.
type owner uint8

const (
	nobody owner = iota
	commands
	others
)

// ownerOf finds who would take a connection. Reading the kernel's tables takes milliseconds, so it trusts a recent
// answer for as long as a command's server has the port.
func (g *Gateway) ownerOf(in *network, address netip.AddrPort) owner {
	const trusted = time.Second
	g.mu.Lock()
	verified := time.Since(in.verified[address]) < trusted && g.stillServes(in, address.Port())
	g.mu.Unlock()
	if verified {
		return commands
	}
	listeners, found := in.listeners(), nobody
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range listeners {
		switch {
		case !l.takes(address):
		case in == g.inside, g.servers[l.inode] != nil:
			found = commands
		case !g.publishes(address.Port()):
			return others
		}
	}
	if found == commands {
		in.verified[address] = time.Now()
	}
	return found
}

// stillServes is called with the mutex held.
func (g *Gateway) stillServes(in *network, port uint16) bool {
	for inode, s := range g.servers {
		if s.network == in && s.port == port && s.theirs.Inode() == inode {
			return true
		}
	}
	return false
}

// publishes is called with the mutex held.
func (g *Gateway) publishes(outside uint16) bool {
	for _, p := range g.published {
		if p.port == outside {
			return true
		}
	}
	return false
}

// listener is a row of the kernel's table of TCP sockets.
type listener struct {
	address netip.AddrPort
	inode   uint64
}

// takes errs towards yes: the table does not say whether an IPv6 socket takes IPv4 too.
func (l listener) takes(to netip.AddrPort) bool {
	ip := l.address.Addr()
	return l.address.Port() == to.Port() && (ip == to.Addr() || ip.IsUnspecified() && (ip.Is6() || to.Addr().Is4()))
}

func (n *network) listeners() (found []listener) {
	for _, table := range []string{"tcp", "tcp6"} {
		file, err := n.open(table)
		if err != nil {
			continue
		}
		rows := bufio.NewScanner(file)
		for rows.Scan(); rows.Scan(); { // the first row is a heading
			l, listens := parseListener(rows.Text())
			if !listens {
				break // the listeners come first
			}
			found = append(found, l)
		}
		_ = file.Close()
	}
	return found
}

func parseListener(row string) (l listener, ok bool) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	fields := strings.Fields(row)
	if len(fields) <= inode || fields[state] != listening {
		return l, false
	}
	digits, portDigits, _ := strings.Cut(fields[local], ":")
	raw, _ := hex.DecodeString(digits)
	for i := 0; i+4 <= len(raw); i += 4 { // each word is printed as a number
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	ip, ok := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	l.address = netip.AddrPortFrom(ip.Unmap(), uint16(port))
	l.inode, _ = strconv.ParseUint(fields[inode], 10, 64)
	return l, ok
}
