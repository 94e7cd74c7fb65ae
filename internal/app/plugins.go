package app

import (
	"context"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/extension/native"
	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/plugins"
	"smith.example/smith/session"
)

// PluginOptions say which plugins, tools and prompts a session has. The zero
// value loads the built-in plugins and those that the user has installed.
type PluginOptions struct {
	// Plugins are Go plugins, and Tools are Go tools that need no plugin of
	// their own. They load last.
	Plugins []plugin.Plugin
	Tools   []plugin.Tool
	// Paths are plugins to load. One in Lua is granted what it declares, and one
	// in WASM what it was granted when it was installed from that path.
	Paths []string
	// approved are the hashes of WASM plugins in Paths that get what they declare.
	approved []string
	// NoInstalled leaves out the plugins that the user and the project have installed.
	NoInstalled bool
	// Flags are the values of flags that plugins register, by name.
	Flags map[string]string
	// FlagTaken, if set, tells which flags the program has itself. A plugin that
	// registers one of them does not load.
	FlagTaken func(name string) bool

	// Select and Exclude are tools' names or globs, with commas between. Select
	// is the whole set ("read,grep") unless it adjusts it ("+fetch,-bash").
	Select, Exclude string
	// NoBuiltinTools and NoTools rule out the tools that Select does not name.
	NoBuiltinTools, NoTools bool

	// SystemPrompt replaces smith's own instructions, and AppendSystemPrompt
	// follows all else. Each is a text, or the path of a file.
	SystemPrompt       string
	AppendSystemPrompt []string
	// NoContextFiles leaves AGENTS.md and the like out of the prompt.
	NoContextFiles bool
	// Resources are further places for skills, templates and themes.
	Resources plugin.Resources
	// NoSkills and NoTemplates leave out all but those of Resources.
	NoSkills, NoTemplates bool
}

// PluginFlag is a long flag of the smith command that a plugin has registered.
type PluginFlag struct {
	Name string `json:"name"`
	// Type is "boolean" or "string".
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Plugin      string `json:"plugin"`
}

// PluginFlags lists the flags of the plugins that [Open] would load.
func PluginFlags(o Options) ([]PluginFlag, error) {
	c, err := o.loadConfig()
	if err != nil {
		return nil, err
	}
	w, err := openWorkspace(&o, c)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	runtime, err := openPlugins(&o, c, w, nil)
	if err != nil {
		return nil, err
	}
	defer runtime.Close()
	var flags []PluginFlag
	for _, flag := range runtime.Flags() {
		flags = append(flags, PluginFlag{flag.Name, flag.Type, flag.Description, flag.Plugin})
	}
	return flags, nil
}

func runPluginHelper() {
	isolate.RunHelper(entries.Table)
	wasm.RunHelper()
}

func openPlugins(o *Options, c *config.Config, w *workspace.Workspace, models llm.Registry) (*extension.Runtime, error) {
	options, p := *o, o.Plugins
	return extension.New(extension.Options{
		API:    entries.API(),
		Config: c, Workspace: w, Models: models, Clock: o.Clock,
		Discover:    options.discover,
		Open:        options.openOther,
		Sessions:    options.otherSessions,
		Confine:     install.Confine,
		ChildLimits: o.child.heritage,
		Tools:       extension.ToolChoice{Select: p.Select, Exclude: p.Exclude, NoBuiltIn: p.NoBuiltinTools, None: p.NoTools},
		Prompt:      extension.PromptChoice{System: p.SystemPrompt, Append: p.AppendSystemPrompt, Role: o.child.role, NoContextFiles: p.NoContextFiles, NoSkills: p.NoSkills, NoTemplates: p.NoTemplates},
		Flags:       p.Flags,
		FlagTaken:   p.FlagTaken,
		Resources:   p.Resources,
	})
}

func (o *Options) discover(c *config.Config) ([]*api.Plugin, error) {
	p := &o.Plugins
	found, err := install.Discover(c, install.Options{BuiltIn: plugins.FS, Shared: o.builtIn, Paths: p.Paths, Approved: p.approved, NoInstalled: p.NoInstalled, ReadOnly: o.ReadOnly})
	if err != nil {
		return nil, err
	}
	for _, goPlugin := range p.Plugins {
		found = append(found, native.New(goPlugin))
	}
	if len(p.Tools) > 0 {
		found = append(found, native.New(looseTools(p.Tools)))
	}
	return o.withMCP(c, found), nil
}

// looseTools is the plugin that holds [PluginOptions.Tools].
type looseTools []plugin.Tool

func (looseTools) Info() plugin.Info      { return plugin.Info{Name: "sdk"} }
func (t looseTools) Tools() []plugin.Tool { return t }

// openOther opens the session that a command switches to, set up as this one is.
func (o Options) openOther(ctx context.Context, target string, like session.Settings) (session.Session, error) {
	if o.stay != nil {
		return nil, fleet.ErrOneSession
	} else if o.pool != nil {
		return o.pool.Open(ctx, Target{Session: target, Model: like.Model, Thinking: like.Thinking})
	}
	o.Session, o.SessionID, o.Continue = target, "", false
	o.NoSession = o.NoSession && target == ""
	o.Model, o.Thinking = like.Model, like.Thinking
	return Open(ctx, o)
}

// otherSessions lists nothing for a fleet's task, whose node holds other people's sessions.
func (o Options) otherSessions() ([]session.Info, error) {
	if o.stay != nil {
		return nil, nil
	}
	return Sessions(o)
}
