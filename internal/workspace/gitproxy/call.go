package gitproxy

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// call is one request that is being served.
type call struct {
	Command
	request
	ctx     context.Context
	dir     string
	streams []*os.File
	config  userConfig
}

func (c *call) run() (answer reply, err error) {
	if c.config, err = readUserConfig(c.ctx, c.Policy); err != nil {
		return answer, err
	}
	switch c.Stub {
	case sshStub:
		err = c.ssh()
	case credentialStub:
		answer.Output, err = c.credential()
	case gpgStub:
		answer.Output, err = c.signWithGPG()
	case sshKeygenStub:
		answer.Output, err = c.signWithSSH()
	default:
		err = c.unexpected()
	}
	return answer, err
}

func (c *call) unexpected() error {
	return fmt.Errorf("only what git itself sends is run outside the sandbox, not %.300q", c.Args)
}

// command prepares a program to run outside. It has no terminal, and starts where a relative path finds nothing
// that a command wrote.
func (c *call) command(name string, args ...string) (*exec.Cmd, error) {
	env := c.Policy.OutsideEnv()
	program, found := sandbox.LookPath(name, env)
	if !found {
		return nil, fmt.Errorf("there is no program %q on PATH", name)
	}
	cmd := exec.CommandContext(c.ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", env, c.streams[2], time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd, nil
}

// userConfig is git's config as it applies in the project.
type userConfig struct {
	// own has the system's and the user's settings, as keys and values. It alone decides what program runs.
	own [][2]string
	// signingKey may also be the repository's.
	signingKey string
}

func outsideGit(p *policy.Policy, dir string) git.Runner {
	env := p.OutsideEnv()
	program, _ := sandbox.LookPath("git", env)
	return git.Runner{Program: program, Dir: dir, Env: env}.With("GIT_TERMINAL_PROMPT=0")
}

func readUserConfig(ctx context.Context, p *policy.Policy) (config userConfig, err error) {
	out, err := outsideGit(p, p.Root()).Run(ctx, nil, "config", "--list", "--show-scope", "-z")
	for fields := bytes.Split(out, []byte{0}); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(string(fields[1]), "\n")
		if !hasValue {
			value = "true"
		}
		if key == "user.signingkey" {
			config.signingKey = value
		}
		if scope := string(fields[0]); scope != "local" && scope != "worktree" && !strings.HasPrefix(key, "include") {
			config.own = append(config.own, [2]string{key, value})
		}
	}
	return config, err
}

// get returns the last value of any of the keys.
func (u userConfig) get(keys ...string) (value string) {
	for _, setting := range u.own {
		if slices.Contains(keys, setting[0]) {
			value = setting[1]
		}
	}
	return value
}

// git returns a runner that has these settings and no others.
func (u userConfig) git(p *policy.Policy) git.Runner {
	env := []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(u.own)),
	}
	for i, setting := range u.own {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return outsideGit(p, "/").Without("GIT_CONFIG", "GIT_DIR=").With(env...)
}
