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

	"smith.example/smith/internal/testing/testnpm"
)

const promptTimeout = 30 * time.Minute

type object = map[string]any

func writeJSON(t *testing.T, path string, value object) {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	write(t, path, string(text))
}

// A trial is one session of an agent, in a repository and a home of its own.
type trial struct {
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

func newTrial(t *testing.T, s *server, task string) *trial {
	t.Helper()
	// The path is in the system prompt, so it is kept short and as long for every agent.
	root, err := os.MkdirTemp("", "live")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	tr := &trial{T: t, server: s, proxy: startProxy(t, s)}
	tr.home, tr.repo = filepath.Join(root, "home"), filepath.Join(root, "repo")
	tr.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tr.home}
	write(t, filepath.Join(tr.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")

	archive, err := txtar.ParseFile(filepath.Join("testdata", task+".txtar"))
	must(t, err)
	for _, file := range archive.Files {
		write(t, filepath.Join(tr.repo, file.Name), string(file.Data))
		if file.Name == "test.sh" {
			tr.test = string(file.Data)
		}
	}
	write(t, filepath.Join(tr.repo, ".gitignore"), ".runs\n")
	commit := exec.Command("sh", "-c", "git init --initial-branch=main && git add . && git commit --message=Start")
	commit.Dir, commit.Env = tr.repo, tr.env
	output(t, commit)
	return tr
}

// useSmith sets up smith, with these fields for the provider in models.json.
func (tr *trial) useSmith(provider object) {
	program := os.Getenv("SMITH")
	if !filepath.IsAbs(program) {
		tr.Fatal("set SMITH to the full path of a smith binary, or run `make test-live`")
	}
	tr.command = []string{program, "--allow", "partial"}
	tr.configure(".config/smith", provider)
}

// offerOnlyBash halves the prompt.
func (tr *trial) offerOnlyBash() { tr.command = append(tr.command, "--tools", "bash") }

// usePi sets up Pi. It has no sandbox and a weak model may run anything, so it can write
// only in the trial's folders, and its commands have no network.
func (tr *trial) usePi(provider object) {
	node := testnpm.Node(tr)
	pi := filepath.Join(testnpm.Package(tr, ".bin"), "pi")
	tr.command = append(tr.confined(), node, pi)
	tr.env = append(tr.env, "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1")
	shell := filepath.Join(tr.home, "bash")
	write(tr.T, shell, fmt.Sprintf("#!/bin/sh\nexec %q --dev-bind / / --unshare-net bash \"$@\"\n", tr.command[0]))
	settings := object{"shellPath": shell}
	if !tr.server.hosted {
		// Pi has to be told of a local model, and by default keeps more tokens free than this one has.
		provider["models"] = []object{{"id": tr.server.model, "contextWindow": tr.server.window}}
		settings["compaction"] = object{"reserveTokens": tr.server.window / 4}
	}
	writeJSON(tr.T, filepath.Join(tr.home, ".pi/agent/settings.json"), settings)
	tr.configure(".pi/agent", provider)
}

// confined returns the start of a command that can change only the trial's folders.
func (tr *trial) confined() []string {
	root := filepath.Dir(tr.repo)
	return []string{
		condaProgram(tr.T, bubblewrapPackage, "bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--tmpfs", "/run", "--tmpfs", "/tmp", "--bind", root, root, "--unshare-pid", "--die-with-parent",
	}
}

// configure points the agent at the proxy. Both agents read the same models.json and flags.
func (tr *trial) configure(dir string, provider object) {
	s := tr.server
	provider["baseUrl"], provider["apiKey"] = tr.proxy.url, placeholderKey
	if provider["api"] == "anthropic-messages" {
		provider["baseUrl"] = strings.TrimSuffix(tr.proxy.url, "/v1")
	}
	writeJSON(tr.T, filepath.Join(tr.home, dir, "models.json"), object{"providers": object{s.provider: provider}})
	tr.command = append(tr.command, "--model", s.provider+"/"+s.model, "--continue", "-p")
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
func (tr *trial) prompt(text string, rounds int) outcome {
	tr.Helper()
	ctx, cancel := context.WithTimeout(tr.Context(), promptTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, tr.command[0], tr.command[1:]...)
	cmd.Args = append(cmd.Args, text)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = tr.repo, tr.env, &stdout, &stderr
	var err error
	exchanges, refused := tr.proxy.record(rounds, func() { err = cmd.Run() })
	o := outcome{exchanges, refused, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	for _, e := range exchanges {
		tr.Log(e)
	}
	tr.Logf("exit %d %s", o.exit, o.stderr)
	if o.exit < 0 || len(exchanges) == 0 {
		tr.Fatalf("the agent did not finish, or did not ask the model: %v", err)
	}
	tr.exchanges = append(tr.exchanges, exchanges...)
	return o
}

// solved runs the original test on the code as the agent left it.
func (tr *trial) solved() bool {
	command := append(tr.confined(), "--unshare-net", "sh", "-c", tr.test)
	ctx, cancel := context.WithTimeout(tr.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = tr.repo, tr.env
	out, err := cmd.CombinedOutput()
	if strings.HasPrefix(string(out), "bwrap:") {
		tr.Fatalf("the suite needs user namespaces to run what the model wrote: %s", out)
	}
	return err == nil
}
