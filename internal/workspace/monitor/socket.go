package monitor

import (
	"net/netip"
	"syscall"
)

// SocketOp is what a call does with a socket.
type SocketOp uint8

// The operations. Send and Receive are reported only if they may carry an address.
const (
	NewSocket SocketOp = iota + 1
	Bind
	Listen
	Connect
	Send
	Receive
)

// Socket is what a call is about to do with a socket.
type Socket struct {
	Op SocketOp
	// Family, Type and Protocol are the arguments of NewSocket, which is reported only for IPv4 and IPv6.
	Family, Type, Protocol int
	// FD is the socket of any other operation, and Backlog the second argument of a Listen.
	FD, Backlog int
	// Address is the IP address of a Bind or a Connect, or else Path is the resolved path of a Unix socket.
	Address netip.AddrPort
	Path    string
	// Message is set for Send and Receive.
	Message Message
}

// Message gives access to the arguments of a Send or a Receive. They are read only when asked for.
type Message struct {
	thread int
	name   string
	narrow bool // the caller has 32-bit pointers
	args   [6]uint64
}

// SocketHandler is shown the socket calls of the commands that have an observer. Its result is like an
// observer's.
type SocketHandler func(call *Call, observer Observer, s Socket) syscall.Errno

// MessageCalls names the calls behind Send and Receive. They need no report where a namespace confines the network.
func MessageCalls() []string { return []string{"sendto", "sendmsg", "sendmmsg", "recvfrom", "recvmsg"} }

// Return is [Done] for a call that returns a value.
func (c *Call) Return(value int) syscall.Errno {
	c.value = int64(value)
	return Done
}
