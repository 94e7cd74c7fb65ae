package options

import (
	"encoding/json"

	"smith.example/smith/plugin"
)

// Plugins say which plugins, tools and prompts a session has. The zero
// value loads the built-in plugins and those that the user has installed.
type Plugins struct {
	// Plugins are Go plugins, and Tools are Go tools that need no plugin of
	// their own. They load last.
	Plugins []plugin.Plugin
	Tools   []plugin.Tool
	// Paths are plugins to load. One in Lua is granted what it declares, and one
	// in WASM what it was granted when it was installed from that path.
	Paths []string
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

// MCP say which MCP servers a session has. The zero value uses those of mcp.json.
type MCP struct {
	// Servers are further servers, by name.
	Servers map[string]MCPServer
	// Off leaves out every server.
	Off bool
}

// MCPServer is one entry of mcp.json. It has a Command or a URL. The values of
// Env and Headers may hold ${VARIABLE}, or be !COMMAND.
type MCPServer struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   OAuth             `json:"oauth,omitzero"`

	Enabled     *bool  `json:"enabled,omitempty"`
	Description string `json:"description,omitempty"`
	// Timeout is in seconds.
	Timeout  float64 `json:"timeout,omitzero"`
	Exposure string  `json:"exposure,omitempty"`
	// ToolExposure is an object of exposures by name or glob, whose order counts.
	ToolExposure json.RawMessage `json:"toolExposure,omitempty"`
}

// OAuth is what a sign-in needs where the server's own metadata is not enough.
type OAuth struct {
	ClientID          string `json:"clientId,omitempty"`
	ClientSecret      string `json:"clientSecret,omitempty"`
	ClientName        string `json:"clientName,omitempty"`
	ClientMetadataURL string `json:"clientMetadataUrl,omitempty"`
	CallbackPort      int    `json:"callbackPort,omitzero"`
	CallbackURL       string `json:"callbackUrl,omitempty"`
	Scope             string `json:"scope,omitempty"`
	// Grant is empty, for a user's sign-in, or "client_credentials".
	Grant string `json:"grant,omitempty"`
}
