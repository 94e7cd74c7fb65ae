package sandbox

import (
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// network is the namespace that commands share, which has only a loopback. Package gateway leads out of it. Where
// there is no monitor, and so no gateway, the allowed ports are watched and joined to the machine's own.
type network struct {
	namespace       int
	inside, outside side
	// busy reports whether any command or background process runs.
	busy func() bool

	mu       sync.Mutex
	wanted   map[int]int // how many views want each port
	bridges  map[int]*bridge
	watching bool
	// allServers has every server inside joined, wanted or not.
	allServers bool
}

// side runs a function in one of the two networks. A socket stays in the one
// that it was made in.
type side func(func() error) error

// bridge listens on one side for a server that is on the other.
type bridge struct {
	serverInside bool
	listeners    []net.Listener
}

func newNetwork(busy func() bool) (*network, error) {
	n := &network{
		inside: newThread().do, outside: func(fn func() error) error { return fn() },
		busy: busy, wanted: map[int]int{}, bridges: map[int]*bridge{},
	}
	return n, n.inside(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		if n.namespace, err = unix.Open("/proc/thread-self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return err
		}
		return raiseLoopback()
	})
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback)
}

// enter moves the calling thread inside.
func (n *network) enter() error { return unix.Setns(n.namespace, unix.CLONE_NEWNET) }

// want has the ports joined until leave is called.
func (n *network) want(ports []int) (leave func()) {
	count := func(delta int) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, port := range ports {
			n.wanted[port] += delta
			if n.wanted[port] == 0 {
				delete(n.wanted, port)
			}
		}
	}
	count(1)
	return func() { count(-1) }
}

// join brings the bridges up to date, and keeps them so while anything runs.
func (n *network) join() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.update() && !n.watching {
		n.watching = true
		go n.watch()
	}
}

func (n *network) watch() {
	for watching := true; watching; {
		time.Sleep(limits.PortPoll)
		n.mu.Lock()
		busy := n.busy()
		n.watching = n.update() && busy
		watching = n.watching
		n.mu.Unlock()
	}
}

// update bridges a port only while a server listens on it, so that the port is
// free for a server that starts later on either side. It reports whether any
// port is wanted.
func (n *network) update() bool {
	if len(n.wanted) == 0 && len(n.bridges) == 0 && !n.allServers {
		return false
	}
	inside, outside := listening(n.inside), listening(n.outside)
	for port, b := range n.bridges {
		serverSide, bridgeSide := outside, inside
		if b.serverInside {
			serverSide, bridgeSide = inside, outside
		}
		if n.wanted[port] == 0 && (!n.allServers || !b.serverInside) || !serverSide[port] {
			for _, l := range b.listeners {
				_ = l.Close()
			}
			delete(n.bridges, port)
			delete(bridgeSide, port)
		}
	}
	for port := range n.wanted {
		if n.bridges[port] == nil && inside[port] != outside[port] {
			n.bridges[port] = n.open(port, inside[port])
		}
	}
	for port := range inside {
		if n.allServers && n.bridges[port] == nil && !outside[port] {
			n.bridges[port] = n.open(port, true)
		}
	}
	return len(n.wanted) > 0 || n.allServers
}

func listening(in side) map[int]bool {
	const listenState = "0A"
	ports := map[int]bool{}
	_ = in(func() error {
		for _, table := range []string{"tcp", "tcp6"} {
			data, _ := os.ReadFile("/proc/thread-self/net/" + table)
			for line := range strings.Lines(string(data)) {
				if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listenState {
					_, hex, _ := strings.Cut(fields[1], ":")
					port, _ := strconv.ParseUint(hex, 16, 16)
					ports[int(port)] = true
				}
			}
		}
		return nil
	})
	return ports
}

func loopbacks(port int) []*net.TCPAddr {
	return []*net.TCPAddr{{IP: net.IPv4(127, 0, 0, 1), Port: port}, {IP: net.IPv6loopback, Port: port}}
}

func (n *network) open(port int, serverInside bool) *bridge {
	clients, server := n.inside, n.outside
	if serverInside {
		clients, server = server, clients
	}
	b := &bridge{serverInside: serverInside}
	for _, address := range loopbacks(port) {
		var l *net.TCPListener
		if clients(func() (err error) { l, err = net.ListenTCP("tcp", address); return err }) != nil {
			continue // a machine need not have IPv6
		}
		b.listeners = append(b.listeners, l)
		go func() {
			for client, err := l.AcceptTCP(); err == nil; client, err = l.AcceptTCP() {
				go forward(client, server, port)
			}
		}()
	}
	return b
}

func forward(client *net.TCPConn, to side, port int) {
	defer client.Close()
	for _, address := range loopbacks(port) {
		var server net.Conn
		dial := func() (err error) {
			server, err = net.DialTimeout("tcp", address.String(), time.Second)
			return err
		}
		if to(dial) != nil {
			continue
		}
		relay := func(to, from *net.TCPConn) {
			_, _ = io.Copy(to, from)
			_ = to.CloseWrite()
		}
		var both sync.WaitGroup
		both.Go(func() { relay(server.(*net.TCPConn), client) })
		relay(client, server.(*net.TCPConn))
		both.Wait()
		_ = server.Close()
		return
	}
}
