package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Runner runs git outside the sandbox. A repository's settings can name programs
// for git to run, so it is only for one whose settings no command could write.
type Runner struct {
	// Program defaults to the git on smith's own PATH.
	Program string
	Dir     string
	Env     []string
	// Timeout limits each run, unless it is zero.
	Timeout time.Duration
	// Interactive lets git and ssh ask for a password on the terminal. Otherwise they fail.
	Interactive bool
}

// In returns a runner for another directory.
func (r Runner) In(dir string) Runner {
	r.Dir = dir
	return r
}

// With returns a runner with more variables, each "NAME=value".
func (r Runner) With(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// Without returns a runner without the variables that begin with one of the prefixes.
func (r Runner) Without(prefixes ...string) Runner {
	r.Env = slices.DeleteFunc(slices.Clone(r.Env), func(pair string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	return r
}

// Unconfigured leaves out the machine's and the user's settings, so that every
// machine sees the same files, and a project's attributes find no filter to run.
func (r Runner) Unconfigured() Runner {
	return r.Without("GIT_").With(
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "XDG_CONFIG_HOME="+os.DevNull)
}

// Run gives git some input, which may be nil, and returns its output.
func (r Runner) Run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, cmp.Or(r.Program, "git"), args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.Dir, r.Env, &stderr, time.Second
	if !r.Interactive {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	}
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	out, err := cmd.Output()
	if err != nil {
		return nil, Error(args, stderr.String(), cmp.Or(ctx.Err(), err))
	}
	return out, nil
}

// Error says why a git subcommand failed: in git's own first line if it wrote one.
func Error(args []string, stderr string, cause error) error {
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return fmt.Errorf("git %s: %s", args[0], cmp.Or(first, cause.Error()))
}
