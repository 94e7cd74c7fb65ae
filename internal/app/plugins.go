package app

import (
	"context"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/extension/native"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

// PluginFlag is a long flag of the smith command that a plugin has registered.
type PluginFlag struct {
	Name string `json:"name"`
	// Type is "boolean" or "string".
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Plugin      string `json:"plugin"`
}

// PluginFlags lists the flags of the plugins that [Open] would load.
func PluginFlags(o Options) (flags []PluginFlag, err error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	err = e.withPlugins(nil, func(plugins *extension.Runtime) error {
		for _, flag := range plugins.Flags() {
			flags = append(flags, PluginFlag{flag.Name, flag.Type, flag.Description, flag.Plugin})
		}
		return nil
	})
	return flags, err
}

// withPlugins loads the plugins outside any session, for as long as use runs. It starts no MCP server.
func (e *Env) withPlugins(models llm.Registry, use func(*extension.Runtime) error) error {
	return e.withWorkspace(func(w *workspace.Workspace) error {
		plugins, err := e.openPlugins(&sharedResources{models: models, workspace: w, servers: &mcp.Pool{}})
		if err != nil {
			return err
		}
		defer plugins.Close()
		return use(plugins)
	})
}

func (e *Env) openPlugins(shared *sharedResources) (*extension.Runtime, error) {
	return extension.New(extension.Options{
		API:    entries.API(),
		Config: e.Config, Workspace: shared.workspace, Models: shared.models, Clock: e.Options.Clock,
		Discover:    func(c *config.Config) ([]*api.Plugin, error) { return e.discover(c, shared) },
		Read:        install.ReadOnce,
		Open:        e.openOther,
		Sessions:    e.otherSessions,
		Confine:     install.Confine,
		ChildLimits: e.child.limits,
		User:        e.Options.Plugins,
		Role:        e.child.role,
	})
}

func (e *Env) discover(c *config.Config, shared *sharedResources) ([]*api.Plugin, error) {
	p := &e.Options.Plugins
	found, err := install.Discover(c, install.Options{
		BuiltIn:     plugins.FS,
		Shared:      e.BuiltIn,
		Paths:       p.Paths,
		Approved:    e.ApprovedPlugins,
		NoInstalled: p.NoInstalled,
		ReadOnly:    e.Options.ReadOnly,
	})
	if err != nil {
		return nil, err
	}
	for _, goPlugin := range p.Plugins {
		found = append(found, native.New(goPlugin))
	}
	if len(p.Tools) > 0 {
		found = append(found, native.New(toolsPlugin(p.Tools)))
	}
	return e.withMCP(c, shared, found), nil
}

// toolsPlugin is the plugin that holds Options.Plugins.Tools.
type toolsPlugin []plugin.Tool

func (toolsPlugin) Info() plugin.Info      { return plugin.Info{Name: "sdk"} }
func (t toolsPlugin) Tools() []plugin.Tool { return t }

// openOther opens the session that a command switches to, which becomes the latest.
func (e *Env) openOther(ctx context.Context, target string, like session.Settings) (session.Session, error) {
	o, next := e.Options.SwitchedTo(target), Target{Session: target, Model: like.Model, Thinking: like.Thinking}
	if tree := e.Config.Tree(); tree != "" && target == "" { // a new session stays in the tree
		o.Dir, next.Worktree = e.Config.Dir, tree
	}
	if e.Task != nil {
		return nil, e.Task.ErrSwitch
	} else if e.pool != nil {
		return e.pool.switchTo(ctx, next)
	}
	o.NoSession = o.NoSession && target == ""
	o.Model, o.Thinking = like.Model, like.Thinking
	return e.openWith(ctx, o)
}

// otherSessions lists nothing for a fleet's task, whose node holds other people's sessions.
func (e *Env) otherSessions() ([]session.Info, error) {
	if e.Task != nil {
		return nil, nil
	}
	return e.sessions()
}
