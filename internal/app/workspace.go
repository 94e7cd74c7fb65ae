package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/options"
	"smith.example/smith/session"
)

func (e *Env) openWorkspace() (*workspace.Workspace, error) {
	c := e.Config
	commands := shell.Config{
		Env:       e.commandEnv(),
		Secrets:   sync.OnceValue(func() []string { return provider.KeyVariables(c) }),
		OutputDir: outputDir(c),
		CacheDir:  c.CacheDir,
		Executor:  e.executor(),
		Sandbox:   sandbox.Options{Keep: e.Options.Workspace.Keep},
		PassEnv:   c.Settings.Sandbox.PassEnv,
		Program:   c.Settings.ShellPath,
		Prefix:    c.Settings.ShellCommandPrefix,
	}
	commands.RemoteUser = e.Replicated
	if filepath.Dir(commands.Program) != "." { // a bare name is looked for on PATH
		commands.Program = c.Path(commands.Program)
	}
	p, err := policy.New(e.PolicyConfig())
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", err)
	}
	if e.inherits != nil {
		p.Inherit(e.inherits)
	}
	commands.Policy = p
	if e.borrowsFromPool() {
		commands.Shared, commands.Undo = e.pool.shared.Shell, e.pool.shared.Undo
	} else if c.Settings.Undo.Enabled {
		commands.Undo = e.newUndoLog(p)
	}
	w := &workspace.Workspace{
		Dir:     p.Dir(),
		Root:    p.Root(),
		Policy:  p,
		Shell:   shell.New(commands),
		Undo:    commands.Undo,
		Borrows: e.borrowsFromPool(),
	}
	if err := e.addTrees(w); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// executor adapts the program's own executor, if it has one.
func (e *Env) executor() func(context.Context, sandbox.Process) (sandbox.Exit, error) {
	execute := e.Options.Workspace.Executor
	if execute == nil {
		return nil
	}
	return func(ctx context.Context, p sandbox.Process) (sandbox.Exit, error) {
		exit, err := execute(ctx, options.Process{
			Argv: p.Argv, Dir: p.Dir, Env: p.Env, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr,
		})
		return sandbox.Exit(exit), err
	}
}

// withWorkspace opens a workspace that belongs to no session, for as long as use runs.
func (e *Env) withWorkspace(use func(*workspace.Workspace) error) error {
	w, err := e.openWorkspace()
	if err != nil {
		return err
	}
	return errors.Join(use(w), w.Close())
}

// Enforcement is what the sandbox enforces, on this machine and in this project.
type Enforcement struct {
	// Namespaces, Landlock (its version, or zero) and Seatbelt are the means that
	// passed their probes. Missing says why each of the others cannot be used.
	Namespaces bool     `json:"namespaces"`
	Landlock   int      `json:"landlock"`
	Seatbelt   bool     `json:"seatbelt"`
	Missing    []string `json:"missing,omitempty"`
	// Monitor is set if undo sees each change that a command makes. Otherwise it walks the project, and NoMonitor
	// says why.
	Monitor   bool   `json:"monitor"`
	NoMonitor string `json:"no_monitor,omitempty"`
	// Guarding is set if the monitor does the work of the missing namespaces.
	Guarding bool `json:"monitor_guards"`
	// Races are like gaps, but open only to a program that races the monitor. No rule is asked for.
	Races []string `json:"races,omitempty"`
	// Gaps complete the sentence "A command could ...". If there are any,
	// commands wait for the rule "partial".
	Gaps []string `json:"gaps,omitempty"`
	// Fixes are ways to close them, of which one is enough.
	Fixes    []string `json:"fixes,omitempty"`
	Writable []string `json:"writable"`
	Hidden   []string `json:"hidden"`
	// Withheld names the variables that commands do not get.
	Withheld   []string       `json:"withheld"`
	Grants     []policy.Grant `json:"grants"`
	GrantsFile string         `json:"grants_file"`
	OutputDir  string         `json:"output_dir"`
}

// Blocked reports whether commands would wait for the user to accept the gaps.
func (e *Enforcement) Blocked() bool {
	acceptsGaps := func(g policy.Grant) bool { return g.Rule == policy.Partial }
	return len(e.Gaps) > 0 && !slices.ContainsFunc(e.Grants, acceptsGaps)
}

// SandboxLikelyComplete costs next to nothing. If it is false, only [CheckSandbox] can tell.
func SandboxLikelyComplete() bool { return sandbox.LikelyComplete() }

// CheckSandbox probes the sandbox that a session with these options would get.
func CheckSandbox(o Options) (found Enforcement, err error) {
	e, err := Load(o)
	if err != nil {
		return found, err
	}
	err = e.withWorkspace(func(w *workspace.Workspace) (err error) {
		found, err = enforcementOf(w, e.Config)
		return err
	})
	return found, err
}

func enforcementOf(w *workspace.Workspace, c *config.Config) (Enforcement, error) {
	m, gaps, err := w.Shell.Enforcement()
	e := Enforcement{
		Namespaces: m.Namespaces, Landlock: m.Landlock, Seatbelt: m.Seatbelt, Missing: m.Missing, Gaps: gaps,
		Grants: w.Policy.Grants(), GrantsFile: w.Policy.GrantsFile(), OutputDir: outputDir(c),
	}
	e.Guarding = m.Monitor && !m.Namespaces && m.Landlock > 0
	if e.Races = w.Shell.Races(); len(gaps) > 0 {
		e.Fixes = sandbox.Fixes()
	}
	if e.Monitor = w.Shell.Monitored(); !e.Monitor && w.Undo != nil {
		e.NoMonitor = cmp.Or(m.NoMonitor, "commands run outside the sandbox")
	}
	for _, zone := range w.Policy.Confinement(nil).Zones {
		switch _, err := os.Lstat(zone.Path); {
		case err != nil || zone.Mode == policy.ReadOnly || zone.Mode == policy.Overlay:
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

// PolicyConfig returns the rules that the options and the settings give a workspace.
func (e *Env) PolicyConfig() policy.Config {
	o, c := &e.Options, e.Config
	sealed := []string{c.DataDir, c.StateDir, filepath.Join(c.ConfigDir, "auth.json")}
	if o.SessionDir != "" && !policy.Within(c.Dir, o.SessionDir) {
		sealed = append(sealed, o.SessionDir)
	}
	if filepath.Ext(o.Session) == ".smith" {
		if _, err := os.Stat(c.Path(o.Session)); err == nil {
			sealed = append(sealed, c.Path(o.Session))
		}
	}
	codex := c.OtherDirPath(config.Codex)
	return policy.Config{
		Dir: c.Dir, Root: c.Project, Origin: c.Origin, Env: append(c.Environ(), "HOME="+c.Home),
		Sealed: sealed, LinkedPlugins: func() []string { return install.Links(c) },
		Fixed: []string{
			c.ConfigDir, c.CacheDir, filepath.Join(c.OtherDirPath(config.Claude), "settings.json"),
			filepath.Join(codex, "hooks.json"), filepath.Join(codex, "rules"),
		},
		// These may hold keys, but the user may want help with them.
		Hidden: slices.Concat(c.Settings.Sandbox.Hide, e.inOrigin(c.Settings.Sandbox.Hide),
			[]string{filepath.Join(c.ConfigDir, "models.json"), filepath.Join(c.ConfigDir, "mcp.json")},
			[]string{c.ClaudeStatePath(), filepath.Join(codex, "config.toml")}),
		Allow:      slices.Concat(c.Settings.Sandbox.Allow, o.Workspace.Allow),
		GrantsFile: filepath.Join(c.DataDir, "grants", c.OriginKey()),
		CopiesDir:  filepath.Join(c.CacheDir, "settings"),
		Off:        o.Workspace.NoSandbox,
	}
}
