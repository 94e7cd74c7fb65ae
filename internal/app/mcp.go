package app

import (
	"context"
	"slices"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/native"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/options"
)

// MCPOptions say which MCP servers a session has. The zero value uses those of mcp.json.
type MCPOptions struct {
	// Servers are further servers, by name.
	Servers map[string]MCPServer
	// Off leaves out every server.
	Off bool
}

type (
	// MCPServer is a server as mcp.json defines one, with a field for each key:
	// Command, Args and Env, or URL and Headers, and so on.
	MCPServer = options.MCPServer
	// MCPStatus is how a server is doing: its Name, Source, State and Error, its
	// Exposure, and the names of its Tools and Prompts.
	MCPStatus = mcp.Status
)

func newServers(o *Options, c *config.Config, w *workspace.Workspace) *mcp.Pool {
	keys := sync.OnceValue(func() []string { return keyVariables(c) })
	return &mcp.Pool{
		Extra: o.MCP.Servers, OutputDir: outputDir(c),
		Withholds: func(name string) bool { return slices.Contains(keys(), name) || w.Shell.Withholds(name) },
	}
}

// withMCP puts the plugin of the session's servers after the other built-in ones.
func (o *Options) withMCP(c *config.Config, plugins []*api.Plugin) []*api.Plugin {
	servers := &mcp.Pool{} // if no session is being opened, none will be started
	if o.family != nil {
		servers = o.family.servers
	}
	// A child takes the servers as they are: the files may have changed since they were trusted.
	if !o.MCP.Off && !o.isChild {
		_ = servers.Configure(c) // it warns
	}
	p := native.New(servers.Plugin(o.family))
	p.Tier, p.Source, p.Grants = api.BuiltIn, "built-in", nil
	at := len(plugins)
	for at > 0 && plugins[at-1].Tier != api.BuiltIn {
		at--
	}
	return slices.Insert(plugins, at, p)
}

// MCPServers is the servers that a session would have, apart from any session.
type MCPServers struct {
	pool *mcp.Pool
	// Warnings name what was skipped, and Broken says that a whole file was.
	Warnings []string
	Broken   bool
}

// OpenMCP reads the configuration, and starts no server yet.
func OpenMCP(o Options) (*MCPServers, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	w, err := openWorkspace(&o, c)
	if err != nil {
		return nil, err
	}
	pool := newServers(&o, c, w)
	broken := pool.Configure(c) != nil
	return &MCPServers{pool, c.Warnings(), broken}, w.Close()
}

// Check connects to every server that is enabled, and says how each is doing.
func (m *MCPServers) Check(ctx context.Context) []MCPStatus { return m.pool.Statuses(ctx) }

// Login signs in to a server with OAuth, and saves the tokens. It opens a
// browser, and has visit show the address too. Visit may wait until its ctx
// ends, or return the address that a browser elsewhere was sent on to.
func (m *MCPServers) Login(ctx context.Context, name string, visit func(ctx context.Context, address string) (string, error)) error {
	return m.pool.Login(ctx, name, visit)
}

// Logout deletes a server's tokens.
func (m *MCPServers) Logout(name string) error { return m.pool.Logout(name) }

// Close stops the servers.
func (m *MCPServers) Close() { m.pool.Close() }
