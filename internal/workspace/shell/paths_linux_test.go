package shell_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/terminal"
)

const monitored = "both landlock"

// rules runs a line, and returns the rules that its denials suggest.
func (b *box) rules(line string) string {
	var rules []string
	for _, d := range b.run(line).Denials {
		rules = append(rules, strings.ReplaceAll(string(d.Rule), b.home, "~"))
	}
	return strings.Join(rules, " ")
}

func TestHintsComeFromWhatWasRefused(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		b.write("../lib/a/b", "")
		b.write("../lib/.cache/old", "")
		b.write("cache.sh", "mkdir ~/lib/.cache/tool")
		b.write("quiet.sh", "exec 2>/dev/null; mkdir ~/lib/__pycache__; sh cache.sh; mkdir -p ~/lib/a; rm -f ~/lib/none")
		b.write("go.sh", "mkdir -p ~/.config/go/telemetry ~/_tmp_1 2>&-; echo a test says permission denied; false")
		b.open(c)
		for line, want := range map[string]string{
			"cd ~/lib; (: >a/b) 2>/dev/null; true":            "write:~/lib/a/b",
			"rm -r ~/lib/a 2>/dev/null; mv ~/lib/a ~/lib/c":   "write:~/lib",
			"chmod 600 ~/lib/a/b":                             "write:~/lib/a/b",
			"cd ../lib && touch new":                          "write:~/lib",
			"sh quiet.sh":                                     "",
			"sh quiet.sh; false":                              "",
			"sh go.sh":                                        "",
			"sh cache.sh":                                     "write:~/lib/.cache/tool",
			"touch ~/lib/.cache/new; true":                    "write:~/lib/.cache",
			"ln ~/lib/a/b copy || cp ~/lib/a/b copy":          "",
			"echo '" + b.home + "/lib: Permission denied'; !": "",
		} {
			if got := b.rules(line); got != want {
				b.Errorf("%s\nsuggests %q, want %q", line, got, want)
			}
		}
		b.denied("mkdir -p ~/.tool/data", "write:"+b.home+"/.tool")
		must(b, b.policy.Grant(nil, policy.Rule("write:"+b.home+"/.tool"), policy.Session))
		b.succeeds("mkdir -p ~/.tool/data", "")
	})
}

func TestACacheIsMadeOnlyWhenACommandWantsIt(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		b.open(c).succeeds("ls -A ~", ".gitconfig\ncache\nproject\n")
		b.succeeds("mkdir ~/.npm && mkdir -p ~/go/pkg/mod/a && echo x >~/go/pkg/mod/a/f && touch ~/.npm/g", "")
		b.succeeds("cat ~/go/pkg/mod/a/f; touch ~/.npm/h", "x\n")
		b.fails("mkdir ~/go/bin")
		if got := b.outside("cd; find go .npm -type f | sort; ls -A"); got !=
			".npm/g\n.npm/h\ngo/pkg/mod/a/f\n.gitconfig\n.npm\ncache\ngo\nproject\n" {
			b.Errorf("the home directory has %q", got)
		}
		b.succeeds(": .venv/bin/pip install; test -w ~/.cache/pip", "") // pip looks before it writes
	})
}

func TestADebuggerWritesTheMemoryOfItsTraceeAlone(t *testing.T) {
	t.Parallel()
	need(t, "python3")
	under(t, monitored, func(b *box, c shell.Config) {
		b.write("debug.py", `import ctypes, os
value, libc = ctypes.create_string_buffer(b"old"), ctypes.CDLL(None)
def poke(path):
    try: os.pwrite(os.open(path, os.O_RDWR), b"new", ctypes.addressof(value)); return "written"
    except OSError: return "refused"
(ready, tell), (wait, go) = os.pipe(), os.pipe()
child = os.fork()
if child == 0:
    os.write(tell, b"."); os.read(wait, 1); libc.ptrace(0, 0, 0, 0)
    os.write(tell, b"."); os.read(wait, 1); print(value.value.decode(), flush=True); os._exit(0)
for path in f"/proc/{child}/mem", f"/proc/{child}/task/{child}/mem":
    os.read(ready, 1); print(poke(path), flush=True); os.write(go, b".")
os.wait(); print(poke("/proc/self/mem"))`)
		b.open(c).succeeds("python3 -I debug.py", "refused\nwritten\nnew\nwritten\n")
	})
}

func TestWhatOtherProjectsRunStaysAsItIs(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		for _, path := range []string{"../.m2/repository/a/jar", "../.npm/_npx/run"} {
			b.write(path, "old\n")
		}
		b.open(c)
		b.shell.SetReadOnly(true)
		b.succeeds("cat ~/.m2/repository/a/jar", "old\n")
		b.succeeds(`d=${GOCACHE:-~/.cache/go-build}; mkdir -p $d; echo new >$d/object; cat $d/object`, "new\n")
		b.run("rm -r ~/.m2/repository/a; echo new >~/.npm/_npx/run")
		if got := b.outside("cd; find .m2 .npm $(ls -d .cache 2>/dev/null) -type f | xargs cat"); got != "old\nold\n" {
			b.Errorf("the caches now hold %q", got)
		}
	})
}

func TestReadOnlyModeEndsWhatCouldStillWrite(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		b.open(c, "unsandboxed")
		first := b.shell
		b.open(shell.Config{Shared: first}, "unsandboxed")
		life := b.lifeline()
		b.outside("mkfifo up")
		b.succeeds("setsid sh -c 'exec 3>life; echo >up; exec sleep 600' >/dev/null 2>&1 & read _ <up", "")
		other, err := first.Run(b.Context(), &work{}, shell.Command{Line: "sleep 600 >/dev/null 2>&1 & echo $!"})
		must(b, err)
		ended := make(chan error)
		go func() {
			_, err := b.shell.Run(b.Context(), &work{}, shell.Command{
				Line: "exec 3>life; echo runs >&3; sleep 600", Lasting: true, Unsandboxed: true,
			})
			ended <- err
		}()
		if !life.Scan() || !b.shell.SetReadOnly(true) || life.Scan() {
			b.Error("a process has outlived the start of read-only mode")
		}
		if err := <-ended; !errors.Is(err, shell.ErrStopped) {
			b.Errorf("the job ended with %v", err)
		}
		if r, err := first.Run(b.Context(), &work{}, shell.Command{Line: "kill " + other.Stdout.Text}); r.Code != 0 {
			b.Errorf("another session's process is gone: %+v, %v", r, err)
		}
	})
}

func TestWhatIsGuardedInsideTheProjectNeedsNoNamespaces(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		b.write("conf/key", "fake")
		c.Env = []string{"KUBECONFIG=" + b.project + "/conf/key"}
		b.open(c).denied("cat conf/key", "read:"+b.project+"/conf/key")
		for _, line := range []string{
			"echo >conf/key", "rm conf/key", "mv conf moved", "ln conf/key hard", "ln -s conf/key soft; cat soft",
		} {
			b.fails(line)
		}
		b.succeeds("echo new >conf/beside; cat conf/beside", "new\n")
	})
}

func TestACommandHasItsOwnTerminalsAndNotTheUsers(t *testing.T) {
	t.Parallel()
	need(t, "script")
	under(t, monitored, func(b *box, c shell.Config) {
		users, err := terminal.Open()
		must(b, err)
		defer users.Close()
		b.open(c).succeeds(`script -qec 'test -t 0 && echo own >$(tty)' /dev/null`, "own\n")
		b.fails("echo >" + users.Path)
		b.fails(": <" + users.Path)
	})
}

func TestProgramsInTheRuntimeFolderStayOnThePath(t *testing.T) {
	t.Parallel()
	under(t, monitored, func(b *box, c shell.Config) {
		b.outside(`cd; mkdir -p node/bin run/shells run/tool/bin; echo 'echo ran' | tee node/bin/one >run/tool/bin/two
			chmod +x node/bin/one run/tool/bin/two; ln -s ~/node run/shells/1; echo fake >run/shells/private`)
		b.path = b.home + "/run/shells/1/bin:" + b.home + "/run/tool/bin:"
		c.Env = []string{"XDG_RUNTIME_DIR=" + b.home + "/run"}
		b.open(c).succeeds("one; two", "ran\nran\n")
		b.fails("cat ~/run/shells/private")
	})
}

func TestAHiddenPathIsHiddenUnderEveryMount(t *testing.T) {
	t.Parallel()
	under(t, "both", func(b *box, _ shell.Config) {
		b.write("../.ssh/keys/id", "fake\n")
		b.write("../notes", "notes\n")
		got := b.outside(`mkdir '../../second disk' ../../part; unshare -rm sh -ec '
			mount --bind ~ "../../second disk"; mount --bind ~/.ssh/keys ../../part
			for how in both landlock; do "$SELF" prints $how "cd ../..; cat second*/notes second*/.ssh/keys/id part/id"; done'`)
		if got != "notes\n0snotes\n0s" {
			b.Errorf("got %q", got)
		}
	})
}

func TestASuspendIsNoTimeout(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	life := b.lifeline()
	b.outside("mkfifo gate")
	smith := exec.Command(os.Args[0], "prints", "both", "exec 3<>gate; echo runs >life; read _ <&3; echo >f; echo done")
	var output strings.Builder
	smith.Dir, smith.Env, smith.Stdout = b.project, b.env(), &output
	smith.Path, _ = os.Executable()
	must(t, smith.Start())
	life.Scan()
	must(t, smith.Process.Signal(syscall.SIGSTOP))
	b.outside("echo >gate; sleep 2.1") // longer than the timeout
	must(t, errors.Join(smith.Process.Signal(syscall.SIGCONT), smith.Wait()))
	if output.String() != "done\n0s" {
		t.Errorf("got %q", &output)
	}
}

func TestUnsandboxedIsAskedForEachCommandAndEachInput(t *testing.T) {
	t.Parallel()
	b := newBox(t).open(shell.Config{Prefix: ": prefix"})
	out := shell.Command{Line: "touch ~/new; grep NoNewPrivs /proc/self/status", Unsandboxed: true, ForModel: true}
	for _, answer := range []string{"", policy.Refuse, policy.AllowSession, policy.AllowProject} {
		if _, err := b.shell.Run(t.Context(), &work{answer: answer}, out); err == nil {
			t.Errorf("it ran on the answer %q", answer)
		}
	}
	w := &work{answer: policy.AllowOnce}
	must(t, b.shell.ApproveUnsandboxed(t.Context(), w, shell.Command{Line: out.Line}))
	for range 2 { // the first run uses the approval up
		r, err := b.shell.Run(t.Context(), w, out)
		if own := b.outside("grep NoNewPrivs /proc/self/status"); err != nil || r.Stdout.Text != own {
			t.Errorf("got %+v, %v", r, err)
		}
	}
	if len(w.dialogs) != 2 || !strings.Contains(w.dialogs[1].Message, out.Line+"\nAfter: : prefix") {
		t.Errorf("asked %+v", w.dialogs)
	}

	job, ended := shell.NewHandle(true), make(chan error)
	go func() {
		_, err := b.shell.Run(t.Context(), w, shell.Command{Line: "head -1 >typed", Unsandboxed: true, Handle: job})
		ended <- err
	}()
	<-job.Started()
	for answer, sent := range []bool{false, true} {
		typist := &work{answer: []string{policy.Refuse, policy.AllowOnce}[answer]}
		if got, _ := job.Type(t.Context(), typist, typist.answer+"\n", func() {}); got != sent || len(typist.dialogs) != 1 {
			t.Fatalf("sent is %v after %+v", got, typist.dialogs)
		}
	}
	if must(t, <-ended); b.outside("cat typed") != policy.AllowOnce+"\n" {
		t.Error("the job got input that was refused")
	}

	if _, err := b.open(shell.Config{RemoteUser: true}).shell.Run(t.Context(), w, out); err == nil {
		t.Error("a fleet's client has let a command out")
	}
}
