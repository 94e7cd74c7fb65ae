package gateway_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/app"
)

// The tests run on a machine of their own: namespaces with a network, a hosts file, a nameserver and servers.
const (
	nameserver = "192.0.2.53"
	// Every name under .test leads to site, but those that begin with "missing", "proxied" or "inward".
	site      = "192.0.2.10"
	listed    = "192.0.2.20"
	proxyHost = "192.0.2.30:3128"
	hosts     = "127.0.0.1 localhost\n::1 localhost\n" + listed + " Listed.test alias.test # a comment\n"
	stage     = "GATEWAY_TEST_STAGE"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	var err error
	switch {
	case len(os.Args) == 3 && !strings.HasPrefix(os.Args[1], "-"):
		err = act(os.Args[1], os.Args[2])
	case slices.Contains(os.Args, "-test.fuzzworker"): // its parent has the servers
		os.Exit(m.Run())
	case os.Getenv(stage) == "":
		tests := onOwnMachine(0, os.Args[1:]...)
		tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
		if tests.Start() != nil { // the tests then skip
			os.Exit(m.Run())
		}
		err = tests.Wait()
	case os.Getenv(stage) == "build":
		err = buildMachine()
	default:
		if err = startServers(); err == nil {
			os.Exit(m.Run())
		}
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// onOwnMachine runs this program in new namespaces, as the user with this id.
func onOwnMachine(id int, args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), stage+"=build")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN},
	}
	return cmd
}

// buildMachine continues with the tests, once it has given up its privileges.
func buildMachine() error {
	runtime.LockOSThread()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	up, _ := unix.NewIfreq("lo")
	up.SetUint16(unix.IFF_UP)
	alias, _ := unix.NewIfreq("lo:1")
	err = errors.Join(err, alias.SetInet4Addr([]byte{192, 0, 2, 1}),
		unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, up), unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	for path, text := range map[string]string{"/etc/hosts": hosts, "/etc/resolv.conf": "nameserver " + nameserver} {
		// A file that has been deleted could not be mounted again, so each gets a file system of its own.
		err = errors.Join(err, unix.Mount("", "/dev/shm", "tmpfs", 0, ""),
			os.WriteFile("/dev/shm/file", []byte(text+"\n"), 0o644), unix.Mount("/dev/shm/file", path, "", unix.MS_BIND, ""))
	}
	self, _ := os.Executable()
	err = errors.Join(err, os.Setenv(stage, "run"), unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
	if err != nil {
		return err
	}
	return unix.Exec(self, os.Args, os.Environ())
}

// seen has the names that were looked up, as "lookup NAME", and the proxy's requests.
var seen sync.Map

func saw(event string) bool {
	_, ok := seen.Load(event)
	return ok
}

func startServers() error {
	dns, err := net.ListenPacket("udp", nameserver+":53")
	if err != nil {
		return err
	}
	go resolve(dns)
	for address, serve := range map[string]func(net.Listener){
		site + ":7000":   greet,
		listed + ":7000": greet,
		site + ":5432":   servePostgres,
		site + ":80":     func(l net.Listener) { _ = http.Serve(l, registry()) },
		site + ":443":    serveTLS,
		proxyHost:        func(l net.Listener) { _ = http.Serve(l, http.HandlerFunc(proxy)) },
	} {
		l, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		go serve(l)
	}
	return nil
}

func resolve(conn net.PacketConn) {
	query := make([]byte, 1500)
	for n, client, err := conn.ReadFrom(query); err == nil; n, client, err = conn.ReadFrom(query) {
		var m dnsmessage.Message
		if m.Unpack(query[:n]) != nil || len(m.Questions) == 0 {
			continue
		}
		q := m.Questions[0]
		name, ip := strings.TrimSuffix(q.Name.String(), "."), [4]byte(net.ParseIP(site).To4())
		seen.Store("lookup "+name, true)
		m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
		if strings.HasPrefix(name, "inward") {
			ip = [4]byte{169, 254, 7, 7}
		}
		if strings.HasPrefix(name, "missing") || strings.HasPrefix(name, "proxied") {
			m.RCode = dnsmessage.RCodeNameError
		} else if q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: ip},
			}}
		}
		answer, _ := m.Pack()
		_, _ = conn.WriteTo(answer, client)
	}
}

// greet speaks first, as ssh and many databases do.
func greet(l net.Listener) { greetWith(l, "hello\n") }

func greetWith(l net.Listener, greeting string) {
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		_, _ = io.WriteString(conn, greeting)
		_ = conn.Close()
	}
}

// proxy wants a password, and tunnels only to port 443.
func proxy(w http.ResponseWriter, r *http.Request) {
	seen.Store("proxy "+r.Method+" "+r.Host, true)
	switch {
	case r.Header.Get("Proxy-Authorization") != "Basic bWU6d29yZA==": // me:word
		w.WriteHeader(http.StatusProxyAuthRequired)
	case r.Method != http.MethodConnect:
		rewrite := func(r *httputil.ProxyRequest) { r.Out.URL.Host = site }
		(&httputil.ReverseProxy{Rewrite: rewrite, Transport: &http.Transport{DisableKeepAlives: true}}).ServeHTTP(w, r)
	case !strings.HasSuffix(r.Host, ":443"):
		w.WriteHeader(http.StatusForbidden)
	default:
		server, err := net.Dial("tcp", site+":443")
		client, _, hijackErr := http.NewResponseController(w).Hijack()
		if err != nil || hijackErr != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}
}

// act lets the test binary stand in for a command's own programs.
func act(role, address string) error {
	switch role {
	case "serve":
		l, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		fmt.Println("listening")
		greetWith(l, "own\n")
	case "dial", "unix":
		conn, err := net.Dial(map[string]string{"dial": "tcp", "unix": "unix"}[role], address)
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	}
	return nil
}

func TestAllOfItWorksForAnOrdinaryUser(t *testing.T) {
	needMachine(t)
	t.Parallel()
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool {
		return !strings.HasPrefix(arg, "-test.run=")
	})
	output, err := onOwnMachine(1000, append(args, "-test.v", "-test.skip=OrdinaryUser|Fuzz")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	} else if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output)
	}
}

func needMachine(t *testing.T) {
	if os.Getenv(stage) == "" {
		t.Skip("this machine allows no user namespaces")
	}
}
