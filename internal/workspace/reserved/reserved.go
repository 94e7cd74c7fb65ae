// Package reserved marks the ports of this machine that no sandboxed command may connect to, whatever it is granted.
//
// On Linux the mark is an abstract Unix socket. Like the port, it belongs to one network namespace, every smith there
// sees it, and it goes with its process. Other systems have no mark.
package reserved

import (
	"net"
	"net/netip"
	"runtime"
	"strconv"
)

func mark(port uint16) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@smith/reserved/" + strconv.Itoa(int(port))}
}

// Reserve marks a TCP port, at every address of this machine, until release is called.
func Reserve(port uint16) (release func() error, err error) {
	if runtime.GOOS != "linux" {
		return func() error { return nil }, nil
	}
	conn, err := net.ListenUnixgram("unixgram", mark(port))
	if err != nil {
		return nil, err
	}
	return conn.Close, nil
}

// Port reports whether a port is reserved.
func Port(port uint16) bool {
	if runtime.GOOS != "linux" {
		return false
	}
	conn, err := net.DialUnix("unixgram", nil, mark(port))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Address reports whether an address is a reserved port of this machine.
func Address(address netip.AddrPort) bool {
	if !Port(address.Port()) {
		return false
	}
	// Only an address of this machine can be bound.
	ip := address.Addr().Unmap()
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil || ip.IsLinkLocalUnicast() // which cannot be bound without its zone
}
