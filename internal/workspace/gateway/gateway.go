// Package gateway gives confined commands the network, one host at a time.
//
// A command cannot reach past the loopback interface. The monitor shows the gateway its socket calls instead:
//
//   - A look-up is answered here, with a stand-in address. The name is resolved only once it has been allowed.
//   - The gateway creates each TCP socket and keeps a copy until it is connected or listens. So it can act on the very
//     socket, with the address that it checked, whatever the command does meanwhile.
//   - For an allowed destination, the gateway connects outside, joins the command's socket to a listener of its own,
//     and relays the bytes.
//
// With a network namespace, the sockets are made inside it. Without one, they are tied to the loopback interface, and
// Landlock keeps the command from binding or connecting them itself.
//
// Only Linux has a gateway.
package gateway

import (
	"smith.example/smith/internal/workspace/policy"
)

// Guard decides for one command. It is the observer that the monitor has for that command.
type Guard interface {
	// HasNetwork reports whether the command was started with the whole network.
	HasNetwork() bool
	Granted(rule policy.Rule) bool
	// Permit asks for a rule, in order to connect to target, and reports whether it is granted.
	Permit(rule policy.Rule, target string) bool
	// Connecting records a connection before it is made. It calls connect, unless that cannot be recorded.
	Connecting(target string, connect func() error) error
	// Refused explains a failure that no question could prevent. The rule may be empty.
	Refused(reason string, rule policy.Rule)
	// Listening reports a server on a port that the command chose. publish opens it to the machine, and returns its
	// port there. It is nil if the machine can reach the server already.
	Listening(port int, publish func() (int, error))
	// UnixSocket reports whether the command may try to connect to a socket that no command has made.
	UnixSocket(path string) bool
	// Getenv reads the user's environment, for the proxy.
	Getenv(name string) string
}

// Namespace is the network namespace that commands share.
type Namespace struct {
	// Name is the text of its link in /proc, and Tables an open descriptor of its folder /proc/net.
	Name   string
	Tables int
	// Socket creates a socket in it.
	Socket func(family, kind int) (int, error)
}
