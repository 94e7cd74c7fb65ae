package app

import "smith.example/smith/options"

// Options and its parts have the names that package smith gives them.
//
//nolint:revive // package options documents each
type (
	Options          = options.Options   // which session to open, and what it runs on
	ModelOptions     = options.Models    // where models and their keys come from
	WorkspaceOptions = options.Workspace // what commands, file tools and plugins may touch
	PluginOptions    = options.Plugins   // which plugins, tools and prompts a session has
	MCPServer        = options.MCPServer // one server, as mcp.json defines it
	Target           = options.Target    // a session of a server or a pool
	Branch           = options.Branch    // a path through a session's history
)
