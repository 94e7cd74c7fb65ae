package fleet_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/frontend/cli"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
)

// bin holds smith, which is this binary under that name, and nats-server.
var bin string

func TestMain(m *testing.M) {
	smith.RunHelper()
	if filepath.Base(os.Args[0]) == "smith" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	check.Must(0, flag.Set("test.parallel", "4")) // these tests mostly wait for leases
	bin = check.Must(os.MkdirTemp("", "smith-bin-"))
	code := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

var install = sync.OnceValue(func() error {
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS="+strings.ReplaceAll(os.Getenv("GOFLAGS"), "-race", ""))
	build.Stderr = os.Stderr
	server, err := build.Output()
	if err != nil {
		return fmt.Errorf("building nats-server: %w", err)
	}
	if err := os.Symlink(strings.TrimSpace(string(server)), filepath.Join(bin, "nats-server")); err != nil {
		return err
	}
	return os.Symlink(check.Must(os.Executable()), filepath.Join(bin, "smith"))
})

func need(t testing.TB, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("this needs %s", program)
		}
	}
	check.NoError(t, install())
}

// patience is how long a test waits for an event before it calls it a hang.
const patience = 90 * time.Second

// until is for what has no event to wait on, such as another process's output.
func until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// process is a program in the background, with a process group of its own.
type process struct {
	*exec.Cmd
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func start(t testing.TB, name, dir string, env []string, script string) *process {
	p := &process{Cmd: exec.Command("bash", "-ec", script), ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr, p.WaitDelay = dir, env, p, p, 100*time.Millisecond
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check.NoError(t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if crash := regexp.MustCompile(`(?s)(DATA RACE|panic:).{0,1000}.{0,1000}.{0,1000}`).
			FindString(p.printed()); crash != "" {
			t.Errorf("%s crashed: %s", name, crash)
		}
		if t.Failed() {
			t.Logf("%s said:\n%s", name, p.printed()[max(0, len(p.printed())-2000):])
		}
	})
	return p
}

func (p *process) await(t testing.TB, words string) {
	t.Helper()
	until(t, "a process says "+words, func() bool { return strings.Contains(p.printed(), words) })
}

func (p *process) signal(signal syscall.Signal) { _ = p.Process.Signal(signal) }

func (p *process) kill() {
	_ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL)
	<-p.ended
}

func baseEnv() []string {
	return []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
}

// freeAddress is held by nobody just now. It lies below the ports that the
// system hands out, so that no other test's connection takes it meanwhile.
func freeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+(os.Getpid()*100+int(portsTaken.Add(1)))%10000)
		if listener, err := net.Listen("tcp", address); err == nil {
			check.Must(0, listener.Close())
			return address
		}
	}
}

var portsTaken atomic.Int32

// server is a nats-server that can be started again after it is killed.
type server struct {
	*process
	address string
	restart func()
}

func newServer(t testing.TB, name, address, dir string, env []string, script string) *server {
	s := &server{address: address}
	s.restart = func() {
		s.process = start(t, name, dir, env, script)
		s.await(t, "Server is ready")
	}
	s.restart()
	return s
}

// servers are those of one fleet.
type servers struct {
	all []*server
	// url is a format for one server's URL, and flags are what else a client needs.
	url, flags string
	ca         string
	// routes holds the link from each server to each other.
	routes map[[2]int]*link
}

// oneServer starts a server as the manual does.
func oneServer(t testing.TB) servers {
	need(t, "git")
	dir, address := t.TempDir(), freeAddress()
	_, flags, _ := strings.Cut(testdocs.Example(t, "fleet.md", "single.conf"), "v2.15.3")
	check.NoError(t, os.Symlink(filepath.Join(testdocs.Root(), "examples"), filepath.Join(dir, "examples")))
	script := "exec nats-server " + strings.TrimSpace(flags) + " -p " + strings.TrimPrefix(address, "127.0.0.1:")
	return servers{all: []*server{newServer(t, "the server", address, dir, baseEnv(), script)}, url: "nats://%s"}
}

func serverWith(t testing.TB, conf string) servers {
	need(t, "git")
	dir, address := t.TempDir(), freeAddress()
	check.NoError(t, os.WriteFile(filepath.Join(dir, "conf"), []byte(conf+"\nserver_name: only"), 0o600))
	script := "exec nats-server -c conf -a 127.0.0.1 -p " + strings.TrimPrefix(address, "127.0.0.1:")
	return servers{all: []*server{newServer(t, "the server", address, dir, baseEnv(), script)}, url: "nats://%s"}
}

const password = "sesame-opens-it"

// threeServers starts a cluster as the manual does.
func threeServers(t testing.TB) servers {
	dir := certificates(t)
	check.NoError(t,
		os.Symlink(filepath.Join(testdocs.Root(), "examples/fleet/cluster.conf"), filepath.Join(dir, "cluster.conf")))
	s := servers{url: "tls://smith:" + password + "@%s", ca: filepath.Join(dir, "ca.pem")}
	s.flags = "--ca " + s.ca
	peers := []string{freeAddress(), freeAddress(), freeAddress()}
	s.routes = map[[2]int]*link{}
	for i, peer := range peers {
		name, address, via := fmt.Sprint("nats", i+1), freeAddress(), slices.Clone(peers)
		for j := range peers {
			if _, isTest := t.(*testing.T); isTest && j != i { // a benchmark would time the link
				s.routes[[2]int{i, j}] = newLink(t, servers{all: []*server{{address: peers[j]}}})
				via[j] = s.routes[[2]int{i, j}].addresses[0]
			}
		}
		script := strings.NewReplacer(
			"NAME=nats1",
			"NAME="+name,
			"0.0.0.0:4222",
			address,
			"0.0.0.0:6222",
			peer,
			"/var/lib/nats",
			filepath.Join(dir, name),
			"nats1:6222",
			via[0],
			"nats2:6222",
			via[1],
			"nats3:6222",
			via[2],
			"-c cluster.conf",
			"-c cluster.conf --cluster_advertise "+freeAddress(), // or else they would find a way round the cables
		).Replace(testdocs.Example(t, "fleet.md", "export ROUTES"))
		s.all = append(s.all, newServer(t, name, address, dir, append(baseEnv(), "PASSWORD="+password), script))
	}
	return s
}

// link carries one client's connections to the servers, and can be cut. A cut
// one closes nothing and says nothing, as a real one would.
type link struct {
	addresses []string
	// allowance is how many more bytes the client may send.
	allowance atomic.Int64
	// alter, if set, changes what is carried next, in place.
	alter atomic.Pointer[func([]byte)]
}

func (c *link) cut()        { c.allowance.Store(0) }
func (c *link) restore()    { c.allowance.Store(1 << 60) }
func (c *link) isCut() bool { return c.allowance.Load() <= 0 }

func newLink(t testing.TB, to servers) *link {
	c := &link{}
	c.restore()
	for _, s := range to.all {
		listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { _ = listener.Close() })
		c.addresses = append(c.addresses, listener.Addr().String())
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				far, err := net.Dial("tcp", s.address)
				if err != nil {
					_ = near.Close()
					continue
				}
				go c.carry(t, far, near, 1)
				go c.carry(t, near, far, 0)
			}
		}()
	}
	return c
}

func (c *link) carry(t testing.TB, to io.WriteCloser, from io.Reader, cost int64) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		for c.isCut() && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		if alter := c.alter.Load(); alter != nil {
			(*alter)(buffer[:n])
		}
		c.allowance.Add(-cost * int64(n))
		if _, failure := to.Write(buffer[:n]); err != nil || failure != nil {
			return
		}
	}
}
