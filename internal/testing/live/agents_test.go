//go:build live

package live

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
)

const promptTimeout = 30 * time.Minute

type object = map[string]any

func writeJSON(t *testing.T, path string, value object) {
	t.Helper()
	text, err := json.Marshal(value)
	check.NoError(t, err)
	check.WriteFile(t, path, string(text))
}

// A trial is one session of an agent, in a repository and a home of its own.
type taskRun struct {
	*testing.T
	server     *server
	proxy      *proxy
	home, repo string
	// test is the repository's test as it was before the agent began.
	test string
	// command and env start the agent.
	command, env []string
	// exchanges are those of all prompts so far.
	exchanges []*exchange
}

func newTaskRun(t *testing.T, s *server, task string) *taskRun {
	t.Helper()
	// The path is in the system prompt, so it is kept short and as long for every agent.
	root, err := os.MkdirTemp("", "live")
	check.NoError(t, err)
	t.Cleanup(func() { check.NoError(t, os.RemoveAll(root)) })
	r := &taskRun{T: t, server: s, proxy: startProxy(t, s)}
	r.home, r.repo = filepath.Join(root, "home"), filepath.Join(root, "repo")
	r.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home}
	check.WriteFile(t, filepath.Join(r.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")

	archive, err := txtar.ParseFile(filepath.Join("testdata", task+".txtar"))
	check.NoError(t, err)
	for _, file := range archive.Files {
		check.WriteFile(t, filepath.Join(r.repo, file.Name), string(file.Data))
		if file.Name == "test.sh" {
			r.test = string(file.Data)
		}
	}
	check.WriteFile(t, filepath.Join(r.repo, ".gitignore"), ".runs\n")
	commit := exec.Command("sh", "-c", "git init --initial-branch=main && git add . && git commit --message=Start")
	commit.Dir, commit.Env = r.repo, r.env
	output(t, commit)
	return r
}

// useSmith sets up smith, with these fields for the provider in models.json.
func (r *taskRun) useSmith(provider object) {
	program := os.Getenv("SMITH")
	if !filepath.IsAbs(program) {
		r.Fatal("set SMITH to the full path of a smith binary, or run `make test-live`")
	}
	r.command = []string{program, "--allow", "partial"}
	r.configure(".config/smith", provider)
}

// offerOnlyBash halves the prompt.
func (r *taskRun) offerOnlyBash() { r.command = append(r.command, "--tools", "bash") }

// usePi sets up Pi. It has no sandbox and a weak model may run anything, so it can write
// only in the trial's folders, and its commands have no network.
func (r *taskRun) usePi(provider object) {
	node := testnpm.Node(r)
	pi := filepath.Join(testnpm.Package(r, ".bin"), "pi")
	r.command = append(r.confined(), node, pi)
	r.env = append(r.env, "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1")
	shell := filepath.Join(r.home, "bash")
	check.WriteFile(r.T, shell,
		fmt.Sprintf("#!/bin/sh\nexec %q --dev-bind / / --unshare-net bash \"$@\"\n", r.command[0]))
	check.NoError(r.T, os.Chmod(shell, 0o755))
	settings := object{"shellPath": shell}
	if !r.server.hosted {
		// Pi has to be told of a local model, and by default keeps more tokens free than this one has.
		provider["models"] = []object{{"id": r.server.model, "contextWindow": r.server.window}}
		settings["compaction"] = object{"reserveTokens": r.server.window / 4}
	}
	writeJSON(r.T, filepath.Join(r.home, ".pi/agent/settings.json"), settings)
	r.configure(".pi/agent", provider)
}

// confined returns the start of a command that can change only the trial's folders.
func (r *taskRun) confined() []string {
	root := filepath.Dir(r.repo)
	return []string{
		condaProgram(r.T, bubblewrapPackage, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--tmpfs", "/run", "--tmpfs", "/tmp", "--bind", root, root, "--unshare-pid", "--die-with-parent",
	}
}

// configure points the agent at the proxy. Both agents read the same models.json and flags.
func (r *taskRun) configure(dir string, provider object) {
	s := r.server
	provider["baseUrl"], provider["apiKey"] = r.proxy.url, placeholderKey
	if provider["api"] == "anthropic-messages" {
		provider["baseUrl"] = strings.TrimSuffix(r.proxy.url, "/v1")
	}
	writeJSON(r.T, filepath.Join(r.home, dir, "models.json"), object{"providers": object{s.provider: provider}})
	r.command = append(r.command, "--model", s.provider+"/"+s.model, "--continue", "-p")
}

// An outcome is what one prompt led to.
type outcome struct {
	exchanges []*exchange
	// refused is set if the agent asked for more rounds than it was allowed.
	refused        bool
	exit           int
	stdout, stderr string
}

// prompt continues the session in a new process.
func (r *taskRun) prompt(text string, rounds int) outcome {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), promptTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, r.command[0], r.command[1:]...)
	cmd.Args = append(cmd.Args, text)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.repo, r.env, &stdout, &stderr
	var err error
	exchanges, refused := r.proxy.record(rounds, func() { err = cmd.Run() })
	o := outcome{exchanges, refused, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	for _, e := range exchanges {
		r.Log(e)
	}
	r.Logf("exit %d %s", o.exit, o.stderr)
	if o.exit < 0 || len(exchanges) == 0 {
		r.Fatalf("the agent did not finish, or did not ask the model: %v", err)
	}
	r.exchanges = append(r.exchanges, exchanges...)
	return o
}

// solved runs the original test on the code as the agent left it.
func (r *taskRun) solved() bool {
	command := append(r.confined(), "--unshare-net", "sh", "-c", r.test)
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = r.repo, r.env
	out, err := cmd.CombinedOutput()
	if strings.HasPrefix(string(out), "bwrap:") {
		r.Fatalf("the suite needs user namespaces to run what the model wrote: %s", out)
	}
	return err == nil
}
