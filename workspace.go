package smith

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

// WorkspaceOptions say what commands, file tools and plugins may touch.
type WorkspaceOptions struct {
	// Allow grants rules such as "net", "port:5432" or "write:/srv/out".
	Allow []string
	// NoSandbox lifts every limit on files and the network.
	NoSandbox bool
	// Executor runs commands in place of the sandbox, say in a container, and
	// ends one when ctx ends. Confining them is then its job. They are still
	// recorded, bounded and kept from secret variables.
	Executor func(ctx context.Context, p Process) (Exit, error)
}

type (
	// Process is a program for a [WorkspaceOptions.Executor] to run.
	Process = sandbox.Process
	// Exit is how a [Process] ended.
	Exit = sandbox.Exit
)

func runWorkspaceHelper() { sandbox.RunHelper() }

func openWorkspace(o *Options, c *config.Config) (*workspace.Workspace, error) {
	rules, err := policyConfig(o, c)
	commands := shell.Config{
		Env:       c.Environ(),
		Secrets:   sync.OnceValue(func() []string { return keyVariables(c) }),
		OutputDir: outputDir(c),
		Executor:  o.Workspace.Executor,
	}
	passed, passErr := config.EachSetting[[]string](c, "sandbox.passEnv")
	err = errors.Join(err, passErr, c.Setting("shellPath", &commands.Program), c.Setting("shellCommandPrefix", &commands.Prefix))
	if err != nil {
		return nil, err
	}
	if commands.PassEnv = slices.Concat(passed...); filepath.Dir(commands.Program) != "." {
		commands.Program = c.Path(commands.Program)
	}
	p, err := policy.New(rules)
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", err)
	}
	commands.Policy = p
	return &workspace.Workspace{Dir: p.Dir(), Root: p.Root(), Policy: p, Shell: shell.New(commands)}, nil
}

func outputDir(c *config.Config) string { return filepath.Join(c.CacheDir, "output") }

func policyConfig(o *Options, c *config.Config) (policy.Config, error) {
	allowed, allowErr := config.EachSetting[[]string](c, "sandbox.allow")
	hidden, hideErr := config.EachSetting[[]string](c, "sandbox.hide")
	var sessions string
	err := errors.Join(allowErr, hideErr, c.Setting("sessionDir", &sessions))

	sealed := []string{c.DataDir, c.StateDir, filepath.Join(c.ConfigDir, "auth.json")}
	if sessions = cmp.Or(o.SessionDir, sessions); sessions != "" && !policy.Within(c.Dir, c.Path(sessions)) {
		sealed = append(sealed, c.Path(sessions))
	}
	return policy.Config{
		Dir: c.Dir, Root: c.Project, Env: append(c.Environ(), "HOME="+c.Home),
		Sealed: sealed,
		Fixed:  []string{c.ConfigDir, c.CacheDir},
		// These two may hold keys, but the user may want help with them.
		Hidden:     append(slices.Concat(hidden...), filepath.Join(c.ConfigDir, "models.json"), filepath.Join(c.ConfigDir, "mcp.json")),
		Allow:      append(slices.Concat(allowed...), o.Workspace.Allow...),
		GrantsFile: filepath.Join(c.DataDir, "grants", c.ProjectKey()),
		Off:        o.Workspace.NoSandbox,
	}, err
}
