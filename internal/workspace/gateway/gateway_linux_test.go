package gateway_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

func TestAHostIsAskedForOnceAndLookedUpOnlyThen(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		host := newHost()
		line := "cat </dev/tcp/" + host + "/7000"
		b.open().denied(line, "net:"+host)
		u := &user{answer: policy.Refuse}
		r := b.run(u, line+"; "+line)
		if len(u.questions) != 1 || len(r.Denials) != 1 || !strings.Contains(r.Denials[0].Reason, "user refused") {
			b.Errorf("a refusal gave %+v after %q", r, u.questions)
		}
		if saw("lookup "+host) || len(u.reached) > 0 {
			b.Error("the name was looked up before it was allowed")
		}

		u = b.prints("for i in 1 2 3 4; do "+line+" & done; wait", strings.Repeat("hello\n", 4), "net:"+host)
		if !slices.Equal(u.reached, []string{host + ":7000"}) || !saw("lookup "+host) {
			b.Errorf("the session has %q", u.reached)
		}
		b.denied(line, "net:"+host)
		b.grant("net:" + host)
		b.prints("$SELF dial "+strings.ToUpper(host)+".:7000", "hello\n")
		b.denied("$SELF dial other."+host+":7000", "net:other."+host) // although it has the same address
		b.denied("$SELF dial "+site+":7000", "net:"+site)
		b.prints("$SELF dial "+site+":7000", "hello\n", "net:"+site)
		b.grant("net")
		u = b.prints("$SELF dial other."+host+":7000; $SELF dial alias.test:7000", "hello\nhello\n")
		if !slices.Equal(u.reached, []string{site + ":7000", "listed.test:7000"}) {
			b.Errorf("with the whole network, the session has %q", u.reached)
		}
	})
}

func TestOneAnswerAllowsACommandEveryNamedHost(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		first, second, port := newHost(), newHost(), newPort()
		b.usersServer("tcp4", "127.0.0.1:"+port)
		u := &user{answer: shell.AllowAnyHost}
		r := b.open().run(u, "for to in "+first+":7000 "+second+":7000 "+site+":7000 localhost:"+port+
			"; do $SELF dial $to | grep hello; done")
		if r.Stdout.Text != "hello\nhello\n" || !slices.Equal(u.reached, []string{first + ":7000", second + ":7000"}) ||
			!slices.Equal(u.questions, []string{"net:" + first, "net:" + site, "port:" + port}) {
			b.Errorf("it gave %+v after %q, and reached %q", r, u.questions, u.reached)
		}
		b.denied("$SELF dial "+first+":7000", "net:"+first)
	})
}

func TestARefusedClientDoesNotWaitLong(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		const name = "npm_config_fetch_retry_maxtimeout"
		b.open().prints("printenv "+name, "3000\n")
		b.open("NPM_CONFIG_FETCH_RETRY_MINTIMEOUT=9000").prints("printenv "+name+" || echo unset", "unset\n")
		// The refusal explains the failure, so a write in passing is not blamed too.
		b.denied("(cd; mkdir .tool-cache) 2>/dev/null; $SELF dial refused.test:7000", "net:refused.test")
	})
}

func TestNamesAreResolvedAsTheUsersOwnProgramsWould(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		b.open().denied("$SELF dial alias.test:7000", "net:listed.test")
		b.grant("net:alias.test")
		b.prints("cat </dev/tcp/alias.test/7000", "hello\n")
		b.prints("getent hosts nothing.invalid || echo none", "none\n")

		b.grant("net:missing.test")
		r := b.run(&user{}, "$SELF dial missing.test:7000")
		if r.Code == 0 || len(r.Denials) != 1 || !strings.Contains(r.Denials[0].Reason, "no such host") {
			b.Errorf("a name that does not exist gave %+v", r)
		}
		b.grant("net:inward.test")
		b.denied("$SELF dial inward.test:7000", "net:169.254.7.7")
	})
}

func TestTheWaitForAnAnswerIsNotTheCommandsTime(t *testing.T) {
	needMachine(t)
	t.Parallel()
	b := newBox(t, sandbox.Options{}).open()
	const timeout = 2 * time.Second
	u := &user{answer: policy.AllowOnce, asked: func(ctx context.Context) {
		outlasting, cancel := context.WithTimeout(ctx, timeout+timeout/4)
		defer cancel()
		<-outlasting.Done()
	}}
	line := "cat </dev/tcp/" + site + "/7000; exec sleep 600"
	r, err := b.shell.Run(t.Context(), u, shell.Command{Line: line, Timeout: timeout})
	if err != nil || r.Stdout.Text != "hello\n" || r.TimedOut != timeout {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestAJobAsksAndIsToldAndWhatACommandLeavesKeepsItsGrant(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		host := newHost()
		line := "$SELF dial " + host + ":7000; "
		await, _ := b.open().job(&user{answer: policy.AllowOnce}, line+"sleep 600")
		await("hello")
		await, _ = b.job(&user{}, line+"sleep 600")
		await(`allow: ["net:` + host + `"]`)

		asked := make(chan struct{})
		_, stop := b.job(&user{answer: policy.AllowSession, asked: func(ctx context.Context) {
			close(asked)
			<-ctx.Done()
		}}, line)
		<-asked
		b.prints("echo other commands run meanwhile", "other commands run meanwhile\n")
		stop()

		b.prints("mkfifo gate out; "+line+"(read _ <gate; { "+line+"$SELF dial other.test:7000; } >out) >/dev/null 2>&1 &",
			"hello\n", "net:"+host)
		b.prints("echo >gate; grep -o 'hello\\|denied' out", "hello\ndenied\n")
	})
}

func TestTheUsersProxyIsUsedAndOpensNoOtherHost(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		b.need("curl")
		proxy := "http://me:word@" + proxyHost
		b.open("https_proxy="+proxy, "HTTP_PROXY="+proxy, "NO_PROXY=registry.test", "ALL_PROXY=http://"+proxyHost)
		for _, curl := range []string{"curl -fsS --cacert $CA ", "curl -fsS --cacert $CA -x " + proxyHost + " "} {
			b.prints(curl+"https://proxied.test/hello", "hello\n", "net:proxied.test")
			b.prints(curl+"http://proxied.test/hello http://proxied.test/hello", "hello\nhello\n", "net:proxied.test")
			b.prints(curl+"https://registry.test/hello", "hello\n", "net:registry.test")
			b.denied(curl+"https://unwanted.test/hello", "net:unwanted.test")
		}
		b.prints("curl -fsS -H 'Host: unwanted.test' http://proxied.test/hello", "hello\n", "net:proxied.test")
		b.prints("$SELF dial database.test:7000", "hello\n", "net:database.test")
		for _, event := range []string{
			"lookup proxied.test", "proxy CONNECT registry.test:443", "proxy CONNECT unwanted.test:443",
			"proxy GET unwanted.test",
		} {
			if saw(event) {
				b.Errorf("saw %s", event)
			}
		}
	})
}

func TestOwnServersNeedNoRuleAndTheUsersDo(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		b.need("python3")
		own, users := newPort(), newPort()
		b.usersServer("tcp4", "127.0.0.1:"+users)
		b.open().prints("mkfifo up; $SELF serve :"+own+" >up 2>&1 & head -1 up", "listening\n")
		b.prints("$SELF dial 127.0.0.1:"+own+"; $SELF dial '[::1]:"+own+"'; $SELF dial 0.0.0.0:"+own, "own\nown\nown\n")
		b.prints("$SELF dial 127.0.0.1:"+newPort()+" | grep -o refused", "refused\n")
		b.denied("$SELF dial localhost:"+users, "port:"+users)
		b.prints("$SELF dial localhost:"+users, "hello\n", "port:"+users)
		b.prints(`python3 -Ic 'import socket, select, os
s = socket.socket(); s.bind(("127.0.0.1", 0)); address = s.getsockname(); s.close()
server = socket.socket(); server.bind(address); server.listen()
for target in address, ("`+site+`", 7000):
    c = socket.socket(); c.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1); c.connect(target)
    print(c.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE), os.strerror(c.connect_ex(target))[-9:])
moved = socket.socket().dup(); socket.socket().bind(("127.0.0.1", `+newPort()+`))
moved.connect(("`+site+`", 7000)); print(moved.recv(5))'`,
			"1 connected\n1 connected\nb'hello'\n", "net:"+site)

		// A server on the same port does not make the user's its own.
		b.prints("$SELF serve '[::1]:"+users+"' >up 2>&1 & head -1 up; $SELF dial '[::1]:"+users+"'", "listening\nown\n")
		b.denied("$SELF dial 127.0.0.1:"+users, "port:"+users)
	})
}

func TestNothingLeavesByUDPOrFastOpen(t *testing.T) {
	needMachine(t)
	t.Parallel()
	for _, options := range []sandbox.Options{{}, {NoNamespaces: true}, {NoNamespaces: true, NoLandlock: true}} {
		b, port := newBox(t, options).open(), newPort()
		b.need("python3")
		conn, err := net.ListenPacket("udp", site+":"+port)
		must(t, err)
		r := b.run(&user{}, `python3 -Ic 'from socket import *
to, udp = ("`+site+`", `+port+`), lambda: socket(AF_INET, SOCK_DGRAM)
for way in (lambda: udp().sendto(b"x", to), lambda: udp().sendmsg([b"x"], [], 0, to), lambda: udp().connect(to),
        lambda: socket().sendto(b"x", MSG_FASTOPEN, (to[0], 7000)),
        lambda: socket(AF_INET, SOCK_STREAM, 262).connect((to[0], 7000))):
    try: way(); print("sent")
    except OSError: print("refused")
# A look-up as musl makes it, which checks the sender of the answer.
for receive in "recvfrom", "recvmsg":
    s = udp(); s.settimeout(60); s.bind(("", 0))
    s.sendto(b"id\1\0\0\1\0\0\0\0\0\0\4musl\4test\0\0\1\0\1", ("`+nameserver+`", 53))
    answer = getattr(s, receive)(512); print(answer[0][-4], answer[-1])'`)
		if want := strings.Repeat("refused\n", 5) + strings.Repeat("127 ('"+nameserver+"', 53)\n", 2); r.Stdout.Text != want {
			t.Errorf("%+v gave %+v", options, r)
		}
		_, err = conn.WriteTo([]byte("last"), conn.LocalAddr())
		must(t, err)
		if n, _, _ := conn.ReadFrom(make([]byte, 10)); n != len("last") || saw("lookup musl.test") {
			t.Errorf("%+v let a datagram out", options)
		}
		must(t, conn.Close())
	}
}

func TestAJobsServerOpensToTheBrowserWithOneAnswer(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		port, u := newPort(), &user{answer: policy.AllowOnce}
		await, stop := b.open().job(u, "$SELF serve :"+port)
		await("listening")
		if b.namespaces {
			await("at http://localhost:" + port + "]")
		}
		if got := browse(port); got != "own\n" {
			b.Errorf("the browser got %q", got)
		}
		b.prints("$SELF dial localhost:"+port, "own\n")
		b.grant("net")
		b.prints("$SELF dial localhost:"+port, "own\n")
		stop()
		if b.namespaces != slices.Equal(u.questions, []string{"port:" + port}) || len(u.questions) > 1 {
			b.Errorf("asked %q", u.questions)
		}
		b.usersServer("tcp", ":"+port) // it is free again
	})
}

func TestAServerStaysReachableWhateverIsGranted(t *testing.T) {
	needMachine(t)
	t.Parallel()
	b, port, taken, early := newBox(t, sandbox.Options{}).open(), newPort(), newPort(), newPort()
	await, _ := b.job(&user{}, "$SELF serve 127.0.0.1:"+port)
	await("listening")
	await(`allow: ["port:` + port + `"]`)
	before := browse(port)
	b.grant("port:" + port)
	b.prints("$SELF dial localhost:"+port, "own\n")
	if after := browse(port); before != "refused" || after != "own\n" {
		t.Errorf("the browser got %q, and after the grant %q", before, after)
	}

	b.usersServer("tcp", "127.0.0.1:"+taken)
	await, _ = b.job(&user{answer: policy.AllowOnce}, "$SELF serve 127.0.0.1:"+taken)
	await("listening")
	_, other, _ := strings.Cut(await("]"), "localhost:")
	if other, _, _ = strings.Cut(other, "]"); browse(other) != "own\n" || browse(taken) != "hello\n" {
		t.Errorf("the job's server is not at port %s, beside the user's", other)
	}

	withNetwork := &user{}
	must(t, b.policy.Grant(withNetwork, policy.Net, policy.Once))
	await, _ = b.job(withNetwork, "$SELF serve 127.0.0.1:"+early)
	await("listening")
	for range 2 {
		b.prints(fmt.Sprintf("for p in %s %s %s; do $SELF dial localhost:$p; done", port, taken, early), "own\nown\nown\n")
		b.grant("net")
	}
}

func TestAPortIsJoinedWithoutTheMonitorToo(t *testing.T) {
	needMachine(t)
	t.Parallel()
	b, port := newBox(t, sandbox.Options{NoMonitor: true}).open(), newPort()
	b.usersServer("tcp", "127.0.0.1:"+port)
	b.denied("$SELF dial 127.0.0.1:"+port, "port:"+port)
	b.grant("port:" + port)
	b.prints("$SELF dial 127.0.0.1:"+port, "hello\n")
}

func TestAWithheldSocketIsNamedWhateverTheCommandPrints(t *testing.T) {
	inEachSandbox(t, func(b *box) {
		docker, agent := b.home+"/run/docker.sock", b.home+"/agent"
		must(b.T, os.Mkdir(b.home+"/run", 0o700))
		b.open("XDG_RUNTIME_DIR="+b.home+"/run", "SSH_AUTH_SOCK="+agent)
		for _, socket := range []string{docker, agent} {
			b.usersServer("unix", socket)
			line := "s=" + socket + "x; $SELF unix ${s%x} 2>&1 | grep hello"
			b.denied(line, "write:"+socket)
			b.grant("write:" + socket)
			b.prints(line, "hello\n")
		}
	})
}
