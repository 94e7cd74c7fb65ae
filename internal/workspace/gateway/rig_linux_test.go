package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

// user records intents and questions, and gives each question one answer. With none, nobody can be asked.
type user struct {
	answer string
	// asked, if set, is called before each answer.
	asked func(ctx context.Context)

	mu                 sync.Mutex
	questions, reached []string
}

func (u *user) CanAsk() bool { return u.answer != "" }

func (u *user) Ask(ctx context.Context, d session.Dialog) (session.Answer, bool) {
	if !u.CanAsk() {
		return session.Answer{}, false
	}
	u.mu.Lock()
	u.questions = append(u.questions, strings.TrimSuffix(strings.TrimPrefix(d.Title, "Allow "), "?"))
	u.mu.Unlock()
	if u.asked != nil {
		u.asked(ctx)
	}
	return session.Answer{Value: u.answer}, true
}

func (u *user) Intend(_ context.Context, e session.Effect) (func(session.Evidence), error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if e.Kind == shell.ConnectEffect {
		u.reached = append(u.reached, e.Target)
	}
	return func(session.Evidence) {}, nil
}

// box is a home with a project and a shell.
type box struct {
	*testing.T
	home       string
	options    sandbox.Options
	namespaces bool
	policy     *policy.Policy
	shell      *shell.Shell
}

// inEachSandbox runs a test with namespaces and without.
func inEachSandbox(t *testing.T, test func(b *box)) {
	needMachine(t)
	t.Parallel()
	for name, options := range map[string]sandbox.Options{"namespaces": {}, "landlock": {NoNamespaces: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newBox(t, options))
		})
	}
}

func newBox(t *testing.T, options sandbox.Options) *box {
	home, err := os.MkdirTemp("/tmp", "box") // a short path, since that of a socket is limited
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	_, authority := certificate()
	must(t, os.MkdirAll(home+"/project/tmp", 0o755))
	must(t, os.WriteFile(home+"/authority.pem", authority, 0o644))
	return &box{T: t, home: home, options: options, namespaces: !options.NoNamespaces}
}

func (b *box) open(env ...string) *box {
	self, err := os.Executable()
	must(b.T, err)
	env = append(env, "HOME="+b.home, "TMPDIR="+b.home+"/project/tmp", "PATH="+os.Getenv("PATH"), "SELF="+self,
		"CA="+b.home+"/authority.pem", "GORACE=atexit_sleep_ms=0", "SHELL=/bin/sh")
	b.policy, err = policy.New(policy.Config{Dir: b.home + "/project", Env: env, Allow: []string{"partial"}})
	must(b.T, err)
	b.shell = shell.New(shell.Config{Policy: b.policy, Env: env, Sandbox: b.options, OutputDir: b.home + "/output"})
	b.Cleanup(func() { must(b.T, b.shell.Close()) })
	m, _, err := b.shell.Enforcement()
	must(b.T, err)
	if m.Monitor == b.options.NoMonitor || m.Namespaces != b.namespaces {
		b.Skipf("this machine lacks %v %s", m.Missing, m.NoMonitor)
	}
	return b
}

func (b *box) grant(rule string) { must(b.T, b.policy.Grant(nil, policy.Rule(rule), policy.Session)) }

func (b *box) run(u *user, line string) shell.Result {
	b.Helper()
	r, err := b.shell.Run(b.Context(), u, shell.Command{Line: line, ForModel: true})
	must(b.T, err)
	return r
}

// prints requires a line to succeed with this output, after exactly these questions, each allowed once.
func (b *box) prints(line, want string, questions ...string) *user {
	b.Helper()
	u := &user{answer: policy.AllowOnce}
	r := b.run(u, line)
	if r.Code != 0 || r.Stdout.Text != want || len(r.Denials) > 0 || !slices.Equal(u.questions, questions) {
		b.Errorf("%s\ngave %+v after %q, want %q after %q", line, r, u.questions, want, questions)
	}
	return u
}

// denied requires a line to fail with one hint, when nobody can be asked.
func (b *box) denied(line, rule string) {
	b.Helper()
	if r := b.run(&user{}, line); r.Code == 0 || len(r.Denials) != 1 || string(r.Denials[0].Rule) != rule {
		b.Errorf("%s\ngave %+v, want one denial with the rule %q", line, r, rule)
	}
}

// job starts a lasting command. await returns all its output once that holds a text.
func (b *box) job(u *user, line string) (await func(text string) string, stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	pieces := make(chan string, 100)
	go func() {
		defer close(pieces)
		_, _ = b.shell.Run(ctx, u, shell.Command{
			Line: line, Lasting: true, ForModel: true,
			OnOutput: func(_ string, data []byte) error { pieces <- string(data); return nil },
		})
	}()
	stop = func() {
		cancel()
		for range pieces {
			continue
		}
	}
	b.Cleanup(stop)
	output := ""
	return func(text string) string {
		b.Helper()
		for !strings.Contains(output, text) {
			piece, ok := <-pieces
			if output += piece; !ok {
				b.Fatalf("%s\nended with %q, without %q", line, output, text)
			}
		}
		return output
	}, stop
}

func (b *box) need(programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			b.Skipf("%s is not installed", program)
		}
	}
}

var counter atomic.Int32

// newPort and newHost return what no other test uses.
func newPort() string { return fmt.Sprint(10000 + counter.Add(1)) }
func newHost() string { return "host" + newPort() + ".test" }

// usersServer listens outside the sandbox.
func (b *box) usersServer(network, address string) {
	l, err := net.Listen(network, address)
	must(b.T, err)
	b.Cleanup(func() { _ = l.Close() })
	go greet(l)
}

// browse returns what a program outside the sandbox reads from a port, or "refused".
func browse(port string) string {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return "refused"
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
