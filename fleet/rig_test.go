package fleet_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testmodel"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

// rig is a fleet with real servers and node processes, a repository and a scripted model.
type rig struct {
	testing.TB
	servers
	ctx   context.Context
	model *testmodel.Server
	fleet *fleet.Fleet
	// shared is a folder that tasks can write, for what they do to the outside world.
	repo, shared, home string
}

func newRig(t testing.TB, s servers, script string) *rig {
	r := &rig{TB: t, servers: s, repo: t.TempDir(), shared: t.TempDir(), home: t.TempDir()}
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(t.Context(), patience*time.Duration(max(2, *faults/3)))
	t.Cleanup(cancel)
	r.model = testmodel.Start(t, script)
	r.shell(r.repo,
		`git init -q -b main; echo one >kept.txt; echo '*.log' >.gitignore; git add -A; git commit -qm first
		git config user.name test; git config user.email test@example.com`)
	r.fleet = r.connect()
	return r
}

func (r *rig) connect() *fleet.Fleet {
	config := fleet.Config{URL: r.urls(nil)}
	if r.ca != "" {
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		config.TLS.RootCAs.AppendCertsFromPEM(check.Must(os.ReadFile(r.ca)))
	}
	f, err := fleet.Connect(r.ctx, config)
	for err != nil && strings.Contains(err.Error(), "needs three servers") { // they have yet to find each other
		f, err = fleet.Connect(r.ctx, config)
	}
	check.NoError(r, err)
	r.Cleanup(func() { check.NoError(r, f.Close()) })
	return f
}

func (r *rig) urls(through *link) string {
	var urls []string
	for i, s := range r.all {
		address := s.address
		if through != nil {
			address = through.addresses[i]
		}
		urls = append(urls, fmt.Sprintf(r.url, address))
	}
	return strings.Join(urls, ",")
}

func (r *rig) env(home string) []string {
	testrig.WarmCache(r, home)
	return append(append(baseEnv(), r.model.Env()...), "HOME="+home, "SHARED="+r.shared, "REPO="+r.repo,
		"SMITH_NATS="+r.urls(nil), "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
}

// node is a node process, on a machine of its own as far as files go.
type node struct {
	*process
	*link
}

func (r *rig) node(name string, flags ...string) node {
	n := node{link: newLink(r, r.servers)}
	n.process = start(r, name, r.home, append(r.env(r.TempDir()), "SMITH_NATS="+r.urls(n.link)),
		r.nodeCommand(name, flags))
	n.await(r, "is ready")
	return n
}

func (r *rig) nodeCommand(name string, flags []string) string {
	return fmt.Sprintf(
		`exec smith node --name %s --lease 1s --model anthropic/test --allow partial --allow "write:$SHARED" %s %s`,
		name, r.flags, strings.Join(flags, " "))
}

// try runs a script, and returns its output, its standard error and its exit code.
func (r *rig) try(dir, script string) (stdout, stderr string, code int) {
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(r.ctx, "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, r.env(r.home), &out, &complaints
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.Fatal(err)
	}
	return out.String(), complaints.String(), cmd.ProcessState.ExitCode()
}

func (r *rig) shell(dir, script string) string {
	r.Helper()
	stdout, stderr, code := r.try(dir, script)
	if code != 0 {
		r.Fatalf("%s\nexited with %d:\n%s%s", script, code, stdout, stderr)
	}
	return stdout
}

// expect runs a script, and checks its exit code and that it says some words.
func (r *rig) expect(script string, code int, words ...string) {
	r.Helper()
	stdout, stderr, got := r.try(r.home, script)
	if got != code {
		r.Fatalf("%s\nexited with %d, not %d:\n%s%s", script, got, code, stdout, stderr)
	}
	check.Contains(r, stdout+stderr, words...)
}

func (r *rig) submit(task fleet.Task) string {
	task.Repo = r.repo
	return check.Must(r.fleet.Submit(r.ctx, task)).ID
}

// waitForRest waits for a task to be at rest in a state, and returns its reason.
func (r *rig) waitForRest(id string, state fleet.State) (reason string) {
	r.Helper()
	for task, err := range r.fleet.Wait(r.ctx, id) {
		if reason = task.Reason; err != nil || task.State != state {
			r.Fatalf("the task is not %s: %+v, %v", state, task, err)
		}
	}
	return reason
}

func (r *rig) reached(gate string) {
	r.Helper()
	select {
	case <-r.model.Reached(gate):
	case <-r.ctx.Done():
		r.Fatalf("no reply came to the gate %s", gate)
	}
}

// ledger is what the tasks' commands have noted of their running.
func (r *rig) ledger() string {
	text, _ := os.ReadFile(filepath.Join(r.shared, "ledger"))
	return string(text)
}

func (r *rig) waitInLedger(words string) {
	r.Helper()
	until(r, "a command notes "+words, func() bool { return strings.Contains(r.ledger(), words) })
}

// hold is a command's wait for [rig.release].
const hold = `until [ -e $SHARED/go ]; do sleep 0.02; done`

func (r *rig) release() { check.NoError(r, os.WriteFile(filepath.Join(r.shared, "go"), nil, 0o600)) }

// bash is the line of a model's script that runs a command.
func bash(command string) string {
	return fmt.Sprintf("call bash %s\n", check.Must(json.Marshal(map[string]string{"command": command})))
}

func script(replies ...string) string { return strings.Join(replies, "\n---\n") }

func (r *rig) options() app.Options { return app.Options{Dir: r.home, Env: r.env(r.home)} }

// applied returns a clone that has had a task's patch applied.
func (r *rig) applied(id string) (dir string) {
	r.Helper()
	_, result, err := r.fleet.Result(r.ctx, id)
	check.NoError(r, err)
	dir = r.TempDir()
	r.shell(dir, `git clone -q "$REPO" .`)
	check.NoError(r, os.WriteFile(filepath.Join(dir, ".git", "patch"), result.Patch, 0o600))
	r.shell(dir, `git apply --allow-empty .git/patch`)
	return dir
}

// audit checks that a task's session is one unbroken history, which replays.
func (r *rig) audit(id string) {
	r.Helper()
	o := r.options()
	o.Session = check.Must(r.fleet.Fetch(r.ctx, id, o))
	r.expect("smith verify "+o.Session+" && smith replay "+o.Session, 0, "no damage", "reproduced")
}

// jetStream is a connection of the servers' operator.
func (r *rig) jetStream() jetstream.JetStream {
	var options []nats.Option
	if r.ca != "" {
		options = append(options, nats.RootCAs(r.ca))
	}
	conn := check.Must(nats.Connect(r.urls(nil), options...))
	r.Cleanup(conn.Close)
	return check.Must(jetstream.New(conn))
}

func (r *rig) stream(name string) jetstream.Stream {
	return check.Must(r.jetStream().Stream(r.ctx, name))
}

func (r *rig) waitForState(id string, state fleet.State) {
	r.Helper()
	until(r, "the task is "+string(state), func() bool { return check.Must(r.fleet.Find(r.ctx, id)).State == state })
}

func (r *rig) waitUntilUnassigned(id string) {
	r.Helper()
	until(r, "the home has left", func() bool { return check.Must(r.fleet.Find(r.ctx, id)).Node == "" })
}

// userBash runs a command as `!` does in the terminal UI.
func (r *rig) userBash(s session.Session, command string) (string, error) {
	receipt, err := session.Act(r.ctx, s,
		session.Action{Kind: session.RunShell, Shell: &session.ShellCommand{Command: command}})
	return string(check.Must(json.Marshal(receipt.Shell))), err
}

func (r *rig) lastRequest() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].String()
}
