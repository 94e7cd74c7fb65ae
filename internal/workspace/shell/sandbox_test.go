package shell_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

const (
	everywhere     = "both namespaces landlock"
	withNamespaces = "both namespaces"
)

func TestWritesStayInTheProjectAndTemp(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		b.write("../notes", "mine")
		b.write("../project-2/file", "mine")
		b.open(c).needLandlock(3)
		must(b, b.policy.Grant(nil, policy.Partial, policy.Session))
		b.succeeds(`mkdir -p a/b && echo x >a/b/f && mv a/b/f a/g && cp a/g "$(mktemp)" && rm -r a && cat ../notes`,
			"mine")
		b.denied("echo x >../notes", "write:"+b.home+"/notes")
		b.denied("ln -s ../notes link; echo x >./link", "write:"+b.home+"/notes")
		b.denied("touch ~/project-2/new", "write:"+b.home+"/project-2")
		b.fails("rm ../notes")
		b.fails("ln ../notes hard")
		b.fails("mv ~ ~.moved")
		if got := b.outside("cat ../notes; ls ../project-2"); got != "minefile\n" {
			b.Errorf("outside the project is now %q", got)
		}
	})
}

func TestCredentialsAndRecordsAreHidden(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		for _, path := range []string{"../.ssh/id", "../.pgpass", "../data/session"} {
			b.write(path, "fake")
		}
		b.open(c, "partial")
		b.denied("cat ~/.ssh/id", "read:"+b.home+"/.ssh/id")
		b.denied("cat ../.pgpass", "read:"+b.home+"/.pgpass")
		b.denied("cat ~/data/session", "")
		b.fails("ln -s ~/.ssh keys; cat keys/id")
		b.write("../.aws/credentials", "fake")
		b.fails("grep -rs fake ~ | grep fake")

		must(b, b.policy.Grant(nil, policy.Rule("read:"+b.home+"/.ssh/id"), policy.Session))
		b.succeeds("cat ~/.ssh/id", "fake")
		b.fails("echo >~/.ssh/id")
	})
}

func TestAGrantOfHomeOpensNothingGuardedInIt(t *testing.T) {
	t.Parallel()
	under(t, withNamespaces, func(b *box, c shell.Config) {
		b.write("../.config/gh/hosts.yml", "fake")
		b.open(c, "write:~")
		b.succeeds("touch ~/new ~/.config/new", "")
		b.fails("cat ~/.config/gh/hosts.yml")
		b.fails("mv ~/.config ~/moved")
		b.fails("mkdir -p ~/cache/plugins")
		b.fails("echo >>~/.gitconfig")
	})
}

func TestOtherProcessesKeepTheirEnvironment(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		other := exec.Command("sleep", "600")
		other.Env = []string{"SOME_KEY=fake"}
		must(b, other.Start())
		defer func() { _, _ = other.Process.Kill(), other.Wait() }()
		b.open(c, "partial")
		b.fails(fmt.Sprintf("grep -a SOME_KEY /proc/%d/environ", other.Process.Pid))
		b.fails("ls /proc/$PPID/root/")
	})
}

func TestAGrantMadeOnceServesOneWork(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		b.write("../out/file", "")
		b.open(c, "partial")
		w := &work{answer: policy.AllowOnce}
		must(b, b.policy.Request(b.Context(), w, "why", policy.Rule("write:"+b.home+"/out")))
		if r, err := b.shell.Run(b.Context(), w, shell.Command{Line: "touch ~/out/new"}); err != nil || r.Code != 0 {
			b.Errorf("got %+v, %v", r, err)
		}
		b.denied("touch ~/out/other", "write:"+b.home+"/out")
	})
}

func TestReadOnlyMode(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		b.write("file", "text")
		b.open(c, "partial", "write:.")
		b.policy.SetReadOnly(true)
		b.succeeds(`cat file >"$(mktemp)"; cat file`, "text")
		b.denied("echo x >./file", "")
		b.policy.SetReadOnly(false)
		b.succeeds("echo x >file", "")
	})
}

func TestGitWorksButItsHooksAndConfigDoNot(t *testing.T) {
	t.Parallel()
	under(t, withNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.outside("mkdir -p .git/hooks")
		b.open(c)
		b.succeeds("touch f && git add f && git commit -qm second && git checkout -qb other && git gc -q", "")
		b.denied("git config core.pager less", "write:"+b.project+"/.git/config")
		b.denied("touch .git/hooks/pre-commit", "write:"+b.project+"/.git/hooks")
		b.fails("mv .git moved")
		if r := b.run("echo elsewhere >.git/commondir"); len(r.Denials) != 1 {
			b.Errorf("a new commondir gave %+v", r)
		}

		// git replaces the file by a rename, which drops the mount on it.
		b.outside("git config a.b c; git config core.hooksPath hooks; mkdir hooks")
		b.fails("echo >>.git/config")
		b.fails("touch hooks/pre-commit")

		must(b, b.policy.Grant(nil, policy.Rule("write:"+b.project+"/.git/config"), policy.Session))
		b.succeeds("git config core.pager less", "")
		b.fails("touch .git/hooks/pre-commit")
		must(b, b.policy.Grant(nil, policy.Rule("write:"+b.project+"/.git"), policy.Session))
		b.succeeds("rm -rf .git", "")
	})
}

func TestLinkedWorktreesAndSubmodules(t *testing.T) {
	t.Parallel()
	under(t, withNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.outside(`git clone -q . ../library; git worktree add -q ../linked; cd ../linked
			git -c protocol.file.allow=always submodule -q add ../library lib/one`)
		main := b.project
		b.project = b.home + "/linked"
		b.open(c)
		b.succeeds("git commit -qm second && cd lib/one && git commit -q --allow-empty -m inner", "")
		for _, line := range []string{
			"git config a.b c", "echo >.git", "touch " + main + "/file",
			"echo >" + main + "/.git/worktrees/linked/commondir",
			"git -C lib/one config a.b c", "ln -sf $TMPDIR lib/one/.git",
		} {
			b.fails(line)
		}
	})
}

func TestAForgedGitLinkOpensNothing(t *testing.T) {
	t.Parallel()
	under(t, withNamespaces, func(b *box, c shell.Config) {
		need(b, "git")
		b.outside("git init -q ../other")
		b.open(c).outside("echo gitdir: ../other/.git >.git") // as a job could
		b.fails("touch ../other/.git/new")
	})
}

func listen(t testing.TB, network, address string) net.Listener {
	l, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go greet(l)
	return l
}

func portOf(l net.Listener) string { return fmt.Sprint(l.Addr().(*net.TCPAddr).Port) }

func TestTheNetworkIsOffButForAllowedPorts(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		allowed, other := portOf(listen(b, "tcp", "127.0.0.1:0")), portOf(listen(b, "tcp", "127.0.0.1:0"))
		b.open(c, "partial", "port:"+allowed).needLandlock(4)
		b.succeeds("$SELF dial tcp 127.0.0.1:"+allowed, "hello\n")
		b.denied("$SELF dial tcp 127.0.0.1:"+other, "port:"+other)
		must(b, b.policy.Grant(nil, policy.Net, policy.Session))
		b.succeeds("$SELF dial tcp 127.0.0.1:"+other, "hello\n")
	})
}

func TestAServerInsideIsReachedByCommandsAndThroughAnAllowedPort(t *testing.T) {
	t.Parallel()
	under(t, "both", func(b *box, c shell.Config) {
		free := listen(b, "tcp", "127.0.0.1:0")
		must(b, free.Close())
		address := free.Addr().String()
		b.open(c, "port:"+portOf(free))
		b.succeeds("mkfifo up; $SELF serve tcp "+address+" >up 2>&1 & head -1 up", "listening\n")
		conn, err := net.Dial("tcp", address)
		for tries := time.Tick(20 * time.Millisecond); err != nil; conn, err = net.Dial("tcp", address) {
			<-tries
		}
		defer conn.Close()
		if got, _ := io.ReadAll(conn); string(got) != "hello\n" {
			b.Errorf("read %q", got)
		}
		must(b, b.policy.Grant(nil, policy.Rule("write:"+b.home), policy.Session))
		b.succeeds("$SELF dial tcp "+address, "hello\n")
	})
}

func TestServicesSocketsAreHidden(t *testing.T) {
	t.Parallel()
	under(t, everywhere, func(b *box, c shell.Config) {
		b.write("../run/file", "")
		socket := listen(b, "unix", b.home+"/run/bus").Addr().String()
		c.Env = []string{"XDG_RUNTIME_DIR=" + b.home + "/run"}
		b.open(c, "partial").needLandlock(9)
		b.denied("$SELF dial unix "+socket, "write:"+socket)
		b.succeeds("mkfifo up; $SELF serve unix $TMPDIR/own >up 2>&1 & head -1 up; $SELF dial unix $TMPDIR/own",
			"listening\nhello\n")
		must(b, b.policy.Grant(nil, policy.Rule("write:"+socket), policy.Session))
		b.succeeds("$SELF dial unix "+socket, "hello\n")
	})
}

func TestDenialsAreReadFromACommandsOwnWords(t *testing.T) {
	t.Parallel()
	b := newBox(t).open(shell.Config{Sandbox: sandbox.Options{NoMonitor: true}}, "partial")
	for words, rule := range map[string]string{
		"curl: (6) Could not resolve host: example.invalid":                               "net",
		"listen tcp 127.0.0.1:0: bind: permission denied":                                 "net",
		"npm error code EAI_AGAIN":                                                        "net",
		"dial tcp: lookup example.invalid on 127.0.0.1:53: read: connection refused":      "net",
		"curl: (7) Failed to connect to localhost port 3000 after 0 ms":                   "port:3000",
		`connection to server at "localhost" (::1), port 5432 failed: Connection refused`: "port:5432",
		"Error: EROFS: read-only file system, mkdir '" + b.home + "/a/b'":                 "write:" + b.home,
		"/bin/sh: cannot create " + b.home + "/.gitconfig: Read-only file system": "write:" + b.home +
			"/.gitconfig",
	} {
		b.denied("echo "+policy.Quote(words)+"; false", rule)
	}
	for _, words := range []string{"bash: ./script.sh: Permission denied", "cat: /usr/nothing: " +
		"No such file or directory"} {
		b.succeeds("echo "+policy.Quote(words), words+"\n")
	}
}

func TestWhatCannotBeEnforcedIsAsked(t *testing.T) {
	t.Parallel()
	under(t, "landlock", func(b *box, c shell.Config) {
		b.repository()
		b.open(c).succeeds("true", "")
		c.Sandbox.NoMonitor = true
		b.open(c)
		w := &work{}
		_, err := b.shell.Run(b.Context(), w, shell.Command{Line: "true"})
		if text := fmt.Sprint(err); !strings.Contains(text, ".git/config") || !strings.Contains(text, "--allow partial") ||
			len(w.effects) > 0 {
			b.Errorf("got %v after %v", err, w.effects)
		}
	})

	b := newBox(t).open(shell.Config{Sandbox: sandbox.Options{NoNamespaces: true, NoLandlock: true}})
	if m, _, _ := b.shell.Enforcement(); m.Seatbelt {
		return
	}
	w := &work{answer: policy.Refuse}
	if _, err := b.shell.Run(t.Context(), w, shell.Command{Line: "touch ran"}); err == nil {
		t.Error("a command ran against the user's word")
	}
	if _, err := os.Stat(b.project + "/ran"); err == nil {
		t.Error("a refused command had its effect")
	}
	w.answer = policy.AllowSession
	for range 2 {
		_, err := b.shell.Run(t.Context(), w, shell.Command{Line: "true"})
		must(t, err)
	}
	if len(w.dialogs) != 2 || !strings.Contains(w.dialogs[1].Message, "credentials included") {
		t.Errorf("asked %+v", w.dialogs)
	}
	b.policy.SetReadOnly(true)
	if _, err := b.shell.Run(t.Context(), w, shell.Command{Line: "true"}); err == nil {
		t.Error("a command ran in a read-only mode that nothing enforces")
	}
}
