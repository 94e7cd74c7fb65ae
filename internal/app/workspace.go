package app

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// Process is a program for a [WorkspaceOptions.Executor] to run: Argv, in Dir
	// and with Env. Stdin is all of its input, as bytes. Stdout and Stderr are
	// writers; if Stderr is nil, both streams go to Stdout.
	Process = sandbox.Process
	// Exit is how a [Process] ended: its Code, which is 128 plus the signal's
	// number if a Signal, such as "SIGKILL", ended it.
	Exit = sandbox.Exit
)

func runWorkspaceHelper() { sandbox.RunHelper() }

func openWorkspace(o *Options, c *config.Config) (*workspace.Workspace, error) {
	commands := shell.Config{
		Env:       c.Environ(),
		Secrets:   sync.OnceValue(func() []string { return keyVariables(c) }),
		OutputDir: outputDir(c),
		Executor:  o.Workspace.Executor,
		PassEnv:   c.Settings.Sandbox.PassEnv,
		Program:   c.Settings.ShellPath,
		Prefix:    c.Settings.ShellCommandPrefix,
	}
	if filepath.Dir(commands.Program) != "." { // a bare name is looked for on PATH
		commands.Program = c.Path(commands.Program)
	}
	p, err := policy.New(policyConfig(o, c))
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", err)
	}
	commands.Policy = p
	if o.pool != nil {
		commands.Shared, commands.Undo = o.pool.shared.Shell, o.pool.shared.Undo
	} else if c.Settings.Undo.Enabled {
		commands.Undo = newUndoLog(o, c, p)
	}
	return &workspace.Workspace{Dir: p.Dir(), Root: p.Root(), Policy: p, Shell: shell.New(commands), Undo: commands.Undo, Borrows: o.pool != nil}, nil
}

// Enforcement is what the sandbox holds commands to, on this machine and in
// this project.
type Enforcement struct {
	// Namespaces, Landlock (its version, or zero) and Seatbelt are the means that
	// passed their probes. Missing says why each of the others cannot be used.
	Namespaces bool     `json:"namespaces"`
	Landlock   int      `json:"landlock"`
	Seatbelt   bool     `json:"seatbelt"`
	Missing    []string `json:"missing,omitempty"`
	// Gaps complete the sentence "A command could ...". If there are any,
	// commands wait for the rule "partial".
	Gaps     []string `json:"gaps,omitempty"`
	Writable []string `json:"writable"`
	Hidden   []string `json:"hidden"`
	// Withheld names the variables that commands do not get.
	Withheld   []string `json:"withheld"`
	Grants     []Grant  `json:"grants"`
	GrantsFile string   `json:"grants_file"`
	OutputDir  string   `json:"output_dir"`
}

// Grant is a Rule that the user has allowed, and its Span: "session" or "project".
type Grant = policy.Grant

// CheckSandbox probes the sandbox that a session with these options would get.
func CheckSandbox(o Options) (e Enforcement, err error) {
	c, err := o.loadConfig()
	if err != nil {
		return e, err
	}
	w, err := openWorkspace(&o, c)
	if err != nil {
		return e, err
	}
	defer w.Close()
	m, gaps, err := w.Shell.Enforcement()
	e = Enforcement{
		Namespaces: m.Namespaces, Landlock: m.Landlock, Seatbelt: m.Seatbelt, Missing: m.Missing, Gaps: gaps,
		Grants: w.Policy.Grants(), GrantsFile: w.Policy.GrantsFile(), OutputDir: outputDir(c),
	}
	for _, zone := range w.Policy.Confinement(nil).Zones {
		switch _, err := os.Lstat(zone.Path); {
		case err != nil || zone.Mode == policy.ReadOnly:
		case zone.Mode == policy.Writable:
			e.Writable = append(e.Writable, zone.Path)
		case zone.Path != "/dev" && zone.Path != "/proc": // replaced, rather than hidden
			e.Hidden = append(e.Hidden, zone.Path)
		}
	}
	for _, pair := range c.Environ() {
		if name, _, _ := strings.Cut(pair, "="); w.Shell.Withholds(name) {
			e.Withheld = append(e.Withheld, name)
		}
	}
	return e, err
}

func outputDir(c *config.Config) string { return filepath.Join(c.CacheDir, "output") }

func policyConfig(o *Options, c *config.Config) policy.Config {
	sealed := []string{c.DataDir, c.StateDir, filepath.Join(c.ConfigDir, "auth.json")}
	sessions := cmp.Or(o.SessionDir, c.Settings.SessionDir)
	if sessions != "" && !policy.Within(c.Dir, c.Path(sessions)) {
		sealed = append(sealed, c.Path(sessions))
	}
	if filepath.Ext(o.Session) == ".smith" {
		if _, err := os.Stat(c.Path(o.Session)); err == nil {
			sealed = append(sealed, c.Path(o.Session))
		}
	}
	return policy.Config{
		Dir: c.Dir, Root: c.Project, Env: append(c.Environ(), "HOME="+c.Home),
		Sealed: sealed,
		Fixed:  []string{c.ConfigDir, c.CacheDir},
		// These two may hold keys, but the user may want help with them.
		Hidden: slices.Concat(c.Settings.Sandbox.Hide,
			[]string{filepath.Join(c.ConfigDir, "models.json"), filepath.Join(c.ConfigDir, "mcp.json")}),
		Allow:      slices.Concat(c.Settings.Sandbox.Allow, o.Workspace.Allow),
		GrantsFile: filepath.Join(c.DataDir, "grants", c.ProjectKey()),
		Off:        o.Workspace.NoSandbox,
	}
}
