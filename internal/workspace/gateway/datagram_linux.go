package gateway

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
)

const (
	dnsPort = 53
	// datagramBytes is more than a question or an answer takes.
	datagramBytes = 1500
)

// resolver is where the gateway answers look-ups.
type resolver struct {
	mu sync.Mutex
	// addresses are the nameservers' in the namespace, and without one a single port of the loopback interface.
	addresses []netip.AddrPort
}

// answerInside has the gateway take the place of the machine's nameservers in the namespace. They can change at any
// time, as when a laptop joins another network.
func (g *Gateway) answerInside() {
	g.resolver.mu.Lock()
	defer g.resolver.mu.Unlock()
	for _, ip := range readResolverConfig().nameservers {
		address := netip.AddrPortFrom(ip, dnsPort)
		if slices.Contains(g.resolver.addresses, address) {
			continue
		}
		if !ip.IsLoopback() {
			g.routeLocally(ip)
		}
		_, _ = g.answerAt(g.inside, address) // a client tries the next nameserver
	}
}

// answerOutside returns where the look-ups go without a namespace.
func (g *Gateway) answerOutside() (netip.AddrPort, error) {
	g.resolver.mu.Lock()
	defer g.resolver.mu.Unlock()
	if len(g.resolver.addresses) > 0 {
		return g.resolver.addresses[0], nil
	}
	return g.answerAt(g.machine, netip.AddrPortFrom(loopback(), 0))
}

// answerAt is called with the resolver's mutex held.
func (g *Gateway) answerAt(in *network, address netip.AddrPort) (netip.AddrPort, error) {
	conn, err := open(in, address.Addr(), unix.SOCK_DGRAM, func(fd int) error {
		_ = unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_FREEBIND, 1)
		return unix.Bind(fd, sockaddr(familyOf(address.Addr()), address))
	}, net.FilePacketConn)
	if err != nil {
		return address, err
	}
	address = netip.AddrPortFrom(address.Addr(), conn.LocalAddr().(*net.UDPAddr).AddrPort().Port())
	g.resolver.addresses = append(g.resolver.addresses, address)
	g.serve(conn, func() {
		query := make([]byte, datagramBytes)
		for n, client, err := conn.ReadFrom(query); err == nil; n, client, err = conn.ReadFrom(query) {
			if answer := g.names.answer(query[:n], readResolverConfig()); answer != nil {
				_, _ = conn.WriteTo(answer, client)
			}
		}
	})
	return address, nil
}

// routeLocally does "ip route add local IP dev lo" in the namespace, which smith owns. Giving the interface the
// address would instead make getaddrinfo believe that the machine has only that version of IP.
func (g *Gateway) routeLocally(ip netip.Addr) {
	fd, err := g.inside.socket(unix.AF_NETLINK, unix.SOCK_RAW)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	const loopbackIndex = 1
	size := ip.BitLen() / 8
	var message []byte
	for _, part := range []any{
		unix.NlMsghdr{Type: unix.RTM_NEWROUTE, Flags: unix.NLM_F_REQUEST | unix.NLM_F_CREATE},
		unix.RtMsg{
			Family: uint8(familyOf(ip)), Dst_len: uint8(ip.BitLen()), Table: unix.RT_TABLE_LOCAL,
			Protocol: unix.RTPROT_STATIC, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL,
		},
		unix.RtAttr{Len: uint16(unix.SizeofRtAttr + size), Type: unix.RTA_DST}, ip.AsSlice(),
		unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: unix.RTA_OIF}, uint32(loopbackIndex),
	} {
		message, _ = binary.Append(message, binary.NativeEndian, part) // each has a fixed size
	}
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	_, _ = unix.Write(fd, message)
}

func (r *request) refuseUDP() syscall.Errno {
	r.guard.Refused("UDP is off, but for looking up names", policy.Net)
	return unix.EACCES
}

// connectDatagrams handles a Connect that is not for TCP. s is nil if the gateway has no copy of the socket.
func (r *request) connectDatagrams(s *socket, to netip.AddrPort) syscall.Errno {
	switch {
	case s != nil && to.Port() == dnsPort:
		return r.done(r.redirect(s))
	case isStandIn(to.Addr()):
		return r.refuseUDP()
	}
	return r.uncopied() // with no hint, since getaddrinfo does this to sort addresses
}

// redirect connects a socket to the gateway's resolver, in place of the nameserver at the request's address.
func (r *request) redirect(s *socket) error {
	address, err := r.answerOutside()
	if err != nil {
		return err
	}
	s.nameserver = r.Address
	return connect(s.fd, sockaddr(s.family, address))
}

// send refuses a datagram that has an address, unless it is a look-up.
func (r *request) send() syscall.Errno {
	if !r.withoutNamespace() || !r.Message.Addressed() || !r.protocol("UDP") || !r.locate() {
		return 0
	}
	var query []byte
	if query, r.Address = r.Message.Datagram(datagramBytes); r.Address.Port() != dnsPort {
		return r.refuseUDP()
	}
	s := r.take()
	if s == nil {
		return r.refuseUDP()
	}
	defer r.hold(s)
	err := r.redirect(s)
	if err == nil {
		_, err = unix.Write(s.fd, query)
	}
	if err != nil {
		return r.done(err)
	}
	return r.call.Return(len(query))
}

// receive makes an answer come from the nameserver that was asked. musl and c-ares drop any other.
func (r *request) receive() syscall.Errno {
	flags, ok := r.Message.Flags()
	if !ok || !r.withoutNamespace() {
		return 0
	}
	inode := r.call.Descriptor(r.FD).Inode()
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.held[inode]
	if s == nil || !s.nameserver.IsValid() || flags&^(unix.MSG_DONTWAIT|unix.MSG_PEEK) != 0 {
		return 0
	}
	answer := make([]byte, datagramBytes)
	n, _, err := unix.Recvfrom(s.fd, answer, flags|unix.MSG_DONTWAIT)
	status, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	switch {
	case errors.Is(err, unix.EAGAIN) && flags&unix.MSG_DONTWAIT == 0 && status&unix.O_NONBLOCK == 0:
		return 0 // the kernel does the waiting
	case err != nil:
		return r.done(err)
	}
	return r.call.Return(r.Message.Deliver(answer[:n], s.nameserver))
}
