package app

import (
	"slices"
	"sync"

	"smith.example/smith/internal/compat/claude"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/extension/native"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/workspace"
)

func (e *Env) newServers(w *workspace.Workspace) *mcp.Pool {
	keys := sync.OnceValue(func() []string { return provider.KeyVariables(e.Config) })
	return &mcp.Pool{
		Extra: e.Options.MCP.Servers, OutputDir: outputDir(e.Config),
		Mask:      func(text string) string { return w.Shell.Filter(nil).Mask(text) },
		Withholds: func(name string) bool { return slices.Contains(keys(), name) || w.Shell.Withholds(name) },
	}
}

// withMCP inserts the plugin for the session's servers after the other built-in plugins.
func (e *Env) withMCP(c *config.Config, shared *sharedResources, plugins []*api.Plugin) []*api.Plugin {
	claude.Load(c) // now, while the files are as they were trusted and warnings are still shown
	// A sub-agent takes the servers as they are: the files may have changed since they were trusted.
	if !e.Options.MCP.Off && e.parent == nil {
		_ = shared.servers.Configure(c) // it warns
	}
	p := native.New(shared.servers.Plugin(shared, c.Project))
	p.Tier, p.Source, p.Grants = api.BuiltIn, "built-in", nil
	at := len(plugins)
	for at > 0 && plugins[at-1].Tier != api.BuiltIn {
		at--
	}
	install.ShortenNames(plugins) // the list is complete only here
	return slices.Insert(plugins, at, p)
}

// MCPServers are the servers that a session would have. Close stops them.
type MCPServers struct {
	*mcp.Pool
	// Warnings name what was skipped, and Broken says that a whole file was.
	Warnings []string
	Broken   bool
}

// OpenMCP reads the configuration, and starts no server yet.
func OpenMCP(o Options) (servers *MCPServers, err error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	err = e.withWorkspace(func(w *workspace.Workspace) error {
		pool := e.newServers(w)
		broken := pool.Configure(e.Config) != nil
		servers = &MCPServers{pool, e.Config.Warnings(), broken}
		return nil
	})
	return servers, err
}
