package shell_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"smith.example/smith/internal/workspace/gitproxy"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

// TestMain lets the test binary stand in for the programs that commands run.
func TestMain(m *testing.M) {
	gitproxy.RunStub()
	sandbox.RunHelper()
	if len(os.Args) == 4 && !strings.HasPrefix(os.Args[1], "-") {
		if err := act(os.Args[1], os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func act(role, first, second string) error {
	switch role {
	case "serve":
		l, err := net.Listen(first, second)
		if err != nil {
			return err
		}
		fmt.Println("listening")
		greet(l)
	case "dial":
		conn, err := net.Dial(first, second)
		if err != nil {
			return err
		}
		_, err = io.Copy(os.Stdout, conn)
		return err
	case "prints":
		return printOutput(first, second)
	case "smith":
		p, err := policy.New(policy.Config{Allow: []string{"partial"}, Dir: "."})
		if err != nil {
			return err
		}
		s := shell.New(shell.Config{Policy: p, Sandbox: mechanisms()[first]})
		_, err = s.Run(context.Background(), &work{}, shell.Command{Line: second})
		return err
	}
	return nil
}

// printOutput stands in for smith: it runs a line, and prints its output and the timeout that ended it.
func printOutput(mechanism, line string) error {
	p, err := policy.New(policy.Config{Dir: ".", Env: os.Environ()})
	if err != nil {
		return err
	}
	s := shell.New(shell.Config{Policy: p, Env: os.Environ(), Sandbox: mechanisms()[mechanism]})
	defer s.Close()
	r, err := s.Run(context.Background(), &work{}, shell.Command{Line: line, Timeout: 2 * time.Second})
	fmt.Print(r.Stdout.Text, r.TimedOut)
	return err
}

func greet(l net.Listener) {
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		_, _ = conn.Write([]byte("hello\n"))
		_ = conn.Close()
	}
}

// work records intents and dialogs, and gives every dialog one answer.
type work struct {
	answer string

	mu      sync.Mutex
	effects []session.Effect
	dialogs []session.Dialog
}

func (w *work) Intend(_ context.Context, e session.Effect) (func(session.Evidence), error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := len(w.effects)
	w.effects = append(w.effects, e)
	return func(evidence session.Evidence) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.effects[i].Evidence = evidence
	}, nil
}

func (w *work) Ask(_ context.Context, d session.Dialog) (session.Answer, bool) {
	w.dialogs = append(w.dialogs, d)
	return session.Answer{Value: w.answer}, w.answer != ""
}

// box is a throw-away home with a project in it, all inside a temp directory.
type box struct {
	testing.TB
	home, project, temp string
	path                string // goes before the usual PATH
	policy              *policy.Policy
	shell               *shell.Shell
}

func newBox(t testing.TB) *box {
	// A short path, since that of a socket is bounded.
	root, err := os.MkdirTemp("/tmp", "box")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	b := &box{TB: t, home: root + "/home", project: root + "/home/project", temp: root + "/tmp"}
	must(t, os.MkdirAll(b.project, 0o755))
	must(t, os.Mkdir(b.temp, 0o755))
	b.write("../.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n")
	return b
}

func (b *box) env() []string {
	self, err := os.Executable()
	must(b, err)
	return []string{
		"HOME=" + b.home,
		"TMPDIR=" + b.temp,
		"PATH=" + b.path + "/usr/bin:/bin",
		"SELF=" + self,
		"GORACE=atexit_sleep_ms=0",
	}
}

func (b *box) open(c shell.Config, allow ...string) *box {
	c.Env = append(c.Env, b.env()...)
	var err error
	b.policy, err = policy.New(policy.Config{
		Dir: b.project, Env: c.Env, Allow: allow,
		Sealed: []string{b.home + "/data"}, Fixed: []string{b.home + "/cache"}, CopiesDir: b.home + "/cache/settings",
	})
	must(b, err)
	c.Policy, c.CacheDir, c.OutputDir = b.policy, b.home+"/cache", b.home+"/cache/output"
	b.shell = shell.New(c)
	b.Cleanup(func() { must(b, b.shell.Close()) })
	return b
}

// plain opens a box for a test that needs no confinement.
func plain(t testing.TB) *box { return newBox(t).open(shell.Config{}, "partial") }

func mechanisms() map[string]sandbox.Options {
	return map[string]sandbox.Options{"both": {}, "namespaces": {NoLandlock: true}, "landlock": {NoNamespaces: true}}
}

// under runs a test with each named set of mechanisms that this machine has.
func under(t *testing.T, names string, test func(b *box, c shell.Config)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := mechanisms()[name]
			probe := sandbox.New(options)
			m, err := probe.Mechanisms()
			must(t, err)
			must(t, probe.Close())
			if !options.NoNamespaces && !m.Namespaces || !options.NoLandlock && m.Landlock == 0 {
				t.Skipf("this machine lacks %v", m.Missing)
			}
			test(newBox(t), shell.Config{Sandbox: options})
		})
	}
}

func (b *box) needLandlock(version int) {
	if m, _, _ := b.shell.Enforcement(); !m.Namespaces && m.Landlock < version {
		b.Skipf("this takes Landlock %d", version)
	}
}

func (b *box) run(line string) shell.Result {
	b.Helper()
	r, err := b.shell.Run(b.Context(), &work{}, shell.Command{Line: line, ForModel: true})
	must(b, err)
	return r
}

// runWhile starts a command, and has it run its line only after something else has happened.
func (b *box) runWhile(meanwhile func(), line string) shell.Result {
	b.outside("mkfifo gate")
	r, err := b.shell.Run(b.Context(), &work{}, shell.Command{
		Line: "sleep 0.02; echo started; read _ <gate; " + line, // a file's time lags by a tick
		OnOutput: func(_ string, data []byte) error {
			if string(data) == "started\n" {
				meanwhile()
				b.outside("echo >gate")
			}
			return nil
		},
	})
	must(b, err)
	return r
}

func (b *box) succeeds(line, want string) {
	b.Helper()
	if r := b.run(line); r.Code != 0 || r.Stdout.Text != want || len(r.Denials) > 0 {
		b.Errorf("%s\ngave %+v, want %q", line, r, want)
	}
}

// denied requires that a line fails, and that rule is the first one suggested.
func (b *box) denied(line, rule string) {
	b.Helper()
	if r := b.run(line); r.Code == 0 || len(r.Denials) == 0 || string(r.Denials[0].Rule) != rule {
		b.Errorf("%s\ngave %+v, want a denial with the rule %q", line, r, rule)
	}
}

func (b *box) fails(line string) {
	b.Helper()
	if r := b.run(line); r.Code == 0 {
		b.Errorf("%s\nsucceeded: %s", line, r.Stdout.Text)
	}
}

// outside runs a line as the user would, with no sandbox.
func (b *box) outside(line string) string {
	b.Helper()
	command := exec.Command("sh", "-ec", line)
	command.Dir, command.Env = b.project, b.env()
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

func (b *box) write(path, content string) {
	path = filepath.Join(b.project, path)
	must(b, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b, os.WriteFile(path, []byte(content), 0o644))
}

func (b *box) repository() {
	need(b, "git")
	b.outside("git init -q -b main . && git commit -q --allow-empty -m first")
}

// lifeline opens the FIFO "life", which a command's processes hold open. It
// gives the lines that they write, and ends when the last of them has.
func (b *box) lifeline() *bufio.Scanner {
	b.outside("mkfifo life")
	r, w := io.Pipe()
	go func() {
		f, err := os.Open(b.project + "/life")
		if err == nil {
			_, err = io.Copy(w, f)
			_ = f.Close()
		}
		w.CloseWithError(err)
	}()
	return bufio.NewScanner(r)
}

func need(t testing.TB, program string) {
	if _, ok := sandbox.LookPath(program, []string{"PATH=/usr/bin:/bin"}); !ok {
		t.Skipf("%s is not installed", program)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
