package smith

import (
	"path/filepath"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// WorkspaceOptions say what commands, file tools and plugins may touch.
type WorkspaceOptions struct {
	// Allow grants rules such as "net", "port:5432" or "write:/srv/out".
	Allow []string
	// NoSandbox lifts every limit on files and the network.
	NoSandbox bool
}

func runWorkspaceHelper() {}

func openWorkspace(o *Options, c *config.Config) (*workspace.Workspace, error) {
	p, err := policy.New(policy.Config{
		Dir: c.Dir, Root: c.Project, Env: c.Environ(),
		Sealed: []string{c.DataDir, c.StateDir, filepath.Join(c.ConfigDir, "auth.json")},
		Fixed:  []string{c.ConfigDir, c.CacheDir},
		Allow:  o.Workspace.Allow, Off: o.Workspace.NoSandbox,
	})
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "%v", err)
	}
	return &workspace.Workspace{Dir: p.Dir(), Root: p.Root(), Policy: p}, nil
}
