//go:build live && linux

package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
)

var delay = flag.Duration("delay", 5*time.Millisecond,
	"how long a frame takes between a machine and the bridge; up to half as much again is added at random")

const bridgeAddress = "10.77.0.1"

// TestChaosInNamespaces is TestChaos with each server and node in a network namespace of its own.
// The test itself, with the model and the clients, is in another, which holds the bridge.
func TestChaosInNamespaces(t *testing.T) {
	need(t, "git", "ip", "unshare", "nsenter")
	if os.Getenv("SMITH_TEST_IN_NAMESPACE") == "" {
		again := exec.Command("unshare", append([]string{"--map-root-user", "--net"}, os.Args...)...)
		// All that the test starts ends with it, even if it times out.
		again.Args = slices.Insert(again.Args, 1, "--pid", "--fork", "--kill-child", "--mount-proc")
		again.Args = append(again.Args, "-test.run=^"+t.Name()+"$")
		again.Env, again.Stdout, again.Stderr = append(os.Environ(), "SMITH_TEST_IN_NAMESPACE=1"), os.Stdout, os.Stderr
		check.NoError(t, again.Run())
		return
	}
	configure(t, "ip link set lo up; ip link add name hub type bridge; ip link set hub address 02:00:00:00:00:01 up; "+
		"ip address add "+bridgeAddress+"/24 dev hub")
	var machines []machine // three servers, and then three nodes
	for i := range 6 {
		machines = append(machines, newMachine(t, 11+i))
	}
	c := newChaos(t, serversOn(t, machines[:3]))
	c.serveModelOnBridge()
	c.startNode = func(i int) node {
		name := fmt.Sprint("n", i)
		env := append(c.env(t.TempDir()), "SCRIPT="+c.nodeCommand(name, nil))
		n := node{process: start(t, name, c.home, env, "exec "+machines[3+i].enter+`bash -ec "$SCRIPT"`)}
		n.await(t, "is ready")
		return n
	}
	c.cutNode = func(i int) func() {
		port := machines[3+i].port
		configure(t, "ip link set "+port+" nomaster")
		return func() { configure(t, "ip link set "+port+" master hub") }
	}
	c.cutServer = func(i int) func() {
		// Frames between the two sides go to a hardware address that nobody has.
		each := func(format string) {
			for j := range 3 {
				if j != i {
					configure(t, machines[i].enter+fmt.Sprintf(format, machines[j].address))
					configure(t, machines[j].enter+fmt.Sprintf(format, machines[i].address))
				}
			}
		}
		each("ip neighbour replace %s dev eth0 lladdr 02:00:00:00:00:99 nud permanent")
		return func() { each("ip neighbour delete %s dev eth0") }
	}
	c.nodes = []node{c.startNode(0), c.startNode(1), c.startNode(2)}
	c.run()
}

func configure(t testing.TB, script string) {
	t.Helper()
	if output, err := exec.Command("bash", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// machine is a network namespace, joined to a port of the bridge by a slow cable.
type machine struct {
	address, port string
	// enter goes before a command that is to run there.
	enter string
}

func newMachine(t testing.TB, number int) machine {
	holder := start(t, "a namespace", "/", baseEnv(), "exec unshare --net sh -c 'echo made; exec sleep infinity'")
	holder.await(t, "made")
	m := machine{
		address: fmt.Sprint("10.77.0.", number), port: fmt.Sprint("port", number),
		enter: fmt.Sprintf("nsenter --net --target %d ", holder.Process.Pid),
	}
	near, far := openTap(t, m.port), openTap(t, "eth0")
	configure(t, fmt.Sprintf(`ip link set %s master hub up; ip link set eth0 netns %d
		%s sh -ec 'ip link set lo up; ip link set eth0 up; ip address add %s/24 dev eth0'`,
		m.port, holder.Process.Pid, m.enter, m.address))
	go carryFrames(near, far)
	go carryFrames(far, near)
	return m
}

func openTap(t testing.TB, name string) *os.File {
	fd := check.Must(unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0))
	request := check.Must(unix.NewIfreq(name))
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
	check.NoError(t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	tap := os.NewFile(uintptr(fd), name)
	t.Cleanup(func() { _ = tap.Close() })
	return tap
}

// carryFrames delays each Ethernet frame, and keeps their order. It needs no netem, which some kernels lack.
func carryFrames(to, from *os.File) {
	type frame struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan frame, 4096)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, 1600)
			n, err := from.Read(data)
			if err != nil {
				return
			}
			inFlight <- frame{data[:n], time.Now().Add(*delay + rand.N(*delay/2+1))}
		}
	}()
	for f := range inFlight {
		time.Sleep(time.Until(f.due))
		_, _ = to.Write(f.data) // a cable may lose it
	}
}

// serversOn starts a cluster as the manual does, with its own ports.
func serversOn(t testing.TB, machines []machine) servers {
	dir := certificates(t, machines[0].address, machines[1].address, machines[2].address)
	check.NoError(t,
		os.Symlink(filepath.Join(testdocs.Root(), "examples/fleet/cluster.conf"), filepath.Join(dir, "cluster.conf")))
	s := servers{url: "tls://smith:" + password + "@%s", ca: filepath.Join(dir, "ca.pem")}
	s.flags = "--ca " + s.ca
	for i, m := range machines {
		name := fmt.Sprint("nats", i+1)
		script := strings.NewReplacer("NAME=nats1", "NAME="+name, "/var/lib/nats", filepath.Join(dir, name),
			"//nats1", "//"+machines[0].address, "//nats2", "//"+machines[1].address, "//nats3", "//"+machines[2].address,
			"exec ", "exec "+m.enter).Replace(testdocs.Example(t, "fleet.md", "export ROUTES"))
		s.all = append(s.all, newServer(t, name, m.address+":4222", dir, append(baseEnv(), "PASSWORD="+password), script))
	}
	return s
}

func (c *chaos) serveModelOnBridge() {
	listener := check.Must(net.Listen("tcp", bridgeAddress+":0"))
	c.Cleanup(func() { _ = listener.Close() })
	proxy := httputil.NewSingleHostReverseProxy(check.Must(url.Parse(strings.TrimSuffix(c.model.URL, "/v1"))))
	proxy.Transport = &http.Transport{}
	go func() { _ = http.Serve(listener, proxy) }()
	c.model.URL = "http://" + listener.Addr().String() + "/v1"
}
