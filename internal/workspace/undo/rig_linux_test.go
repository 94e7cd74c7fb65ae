package undo_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// TestMain lets the test binary stand in for the helper, for a smith that is to be killed, and for commands.
func TestMain(m *testing.M) {
	sandbox.RunHelper()
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		if err := play(os.Args[1], os.Args[2:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// agent is a project with a real shell, whose commands run in the sandbox.
type agent struct {
	*project
	options sandbox.Options
	shell   *shell.Shell
	// answer is given to every dialog. With none, nobody is there.
	answer  string
	dialogs []session.Dialog
}

func newAgent(t testing.TB, options sandbox.Options, configure ...func(*undo.Config)) *agent {
	t.Helper()
	p := newProject(t, t.TempDir())
	p.put("../home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n")
	p.must(os.Mkdir(p.path("../tmp"), 0o755))
	for _, fn := range configure {
		fn(&p.config)
	}
	a := (&agent{project: p, options: options}).restarted()
	if !options.NoMonitor && !a.shell.Monitored() {
		t.Skip("there is no monitor here")
	}
	return a
}

// monitored is an agent with all that the machine has.
func monitored(t *testing.T, configure ...func(*undo.Config)) *agent {
	t.Parallel()
	return newAgent(t, sandbox.Options{}, configure...)
}

func (a *agent) env() []string {
	self, err := os.Executable()
	a.must(err)
	return []string{
		"HOME=" + a.path("../home"), "TMPDIR=" + a.path("../tmp"), "PATH=/usr/bin:/bin", "SELF=" + self,
		"GORACE=atexit_sleep_ms=0",
	}
}

// restarted is another smith in the same project.
func (a *agent) restarted() *agent {
	next := &agent{project: a.another(), options: a.options}
	rules, err := policy.New(policy.Config{Dir: a.config.Root, Env: a.env(), Allow: []string{"partial"}})
	a.must(err)
	next.shell = shell.New(shell.Config{Policy: rules, Env: a.env(), Undo: next.Log, Sandbox: a.options})
	a.t.Cleanup(next.exit)
	return next
}

func (a *agent) exit() {
	a.must(a.shell.Close())
	a.Close()
}

func (a *agent) Ask(_ context.Context, d session.Dialog) (session.Answer, bool) {
	a.dialogs = append(a.dialogs, d)
	return session.Answer{Value: a.answer}, a.answer != ""
}

func (a *agent) try(ctx context.Context, c shell.Command) shell.Result {
	a.t.Helper()
	c.ForModel = true
	result, err := a.shell.Run(ctx, a, c)
	if ctx.Err() == nil {
		a.must(err)
	}
	return result
}

// run runs a line that must succeed, and returns its operation.
func (a *agent) run(line string) string { a.t.Helper(); return a.runWhile(line, nil) }

// runWhile is run for a line that says "pause" where it is to wait for meanwhile.
func (a *agent) runWhile(line string, meanwhile func()) string {
	a.t.Helper()
	gate := a.path("../tmp/gate")
	_ = exec.Command("mkfifo", gate).Run()
	id := ""
	result := a.try(context.Background(), shell.Command{
		Line: "set -e; pause() { echo paused; read _ <" + gate + "; }\n" + line,
		OnOutput: func(_ string, data []byte) error {
			if !strings.HasSuffix(string(data), "paused\n") {
				return nil
			}
			id = a.last
			meanwhile()
			a.last = id
			return os.WriteFile(gate, []byte("\n"), 0)
		},
	})
	if result.Code != 0 {
		a.t.Fatalf("%s: %+v", line, result)
	}
	return a.last
}

// user runs a line as the user would, and returns its output.
func (a *agent) user(line string) string {
	a.t.Helper()
	command := exec.Command("sh", "-ec", line)
	command.Dir, command.Env = a.config.Root, a.env()
	output, err := command.CombinedOutput()
	if err != nil {
		a.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// settle has the log record what it has seen so far, which it otherwise does within milliseconds.
func (a *agent) settle() {
	_, err := a.Operations(context.Background(), undo.OperationFilter{})
	a.must(err)
}

// roundTrip checks that a line is undone and redone exactly, and leaves it undone.
func (a *agent) roundTrip(line string) {
	a.t.Helper()
	before := a.disk()
	id := a.run(line)
	after := a.disk()
	undone := a.whole(a.undo(id))
	a.must(differ("the undo of "+line, a.disk(), before))
	redone := a.whole(a.undo(undone.Operation))
	a.must(differ("the redo of "+line, a.disk(), after))
	a.whole(a.undo(redone.Operation))
	a.must(differ("the second undo of "+line, a.disk(), before))
}

func differ(when string, got, want map[string]node) error {
	var lines []string
	for name, n := range got {
		if wanted, found := want[name]; n != wanted || !found {
			lines = append(lines, fmt.Sprintf("%q is %v %.40q, want %v %.40q",
				name, n.mode, n.data, wanted.mode, wanted.data))
		}
	}
	for name := range want {
		if _, found := got[name]; !found {
			lines = append(lines, fmt.Sprintf("%q is missing", name))
		}
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("after %s:\n%s", when, strings.Join(lines, "\n"))
}

func (p *project) storeSize() (size int64) {
	usages, err := undo.Measure(filepath.Clean(p.config.Store))
	p.must(err)
	for _, u := range usages {
		size += u.Bytes
	}
	return size
}
