package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/config"
	"smith.example/smith/options"
)

// Server is an MCP server, as smith's own mcp.json would define it.
type Server struct {
	options.MCPServer
	Name, Source string
	// Problem is why it cannot be used.
	Problem error
}

// Servers lists the MCP servers, weakest first: the user's, the project's, and the user's own for this project.
func Servers(c *config.Config) (servers []Server, err error) {
	s := Load(c)
	path := c.ClaudeStatePath()
	var state gjson.Result
	if c.Settings.OtherAgents && (c.Getenv("CLAUDE_CONFIG_DIR") == "" || c.OtherDir(config.Claude) != "") {
		state, err = readState(path)
	}
	add := func(all gjson.Result, dir string) {
		for name, value := range all.Get("mcpServers").ForEach {
			servers = append(servers, claudeServer(c, path, name.Str, []byte(value.Raw), dir))
		}
	}
	add(state, "")
	servers = append(servers, s.servers...)
	disabled := slices.Clone(s.disabled)
	if project := state.Get("projects." + gjson.Escape(c.Origin)); project.Exists() {
		add(project, c.Project)
		for _, key := range []string{"disabledMcpServers", "disabledMcpjsonServers"} {
			for _, name := range project.Get(key).Array() {
				disabled = append(disabled, name.Str)
			}
		}
	}
	for i := range servers {
		if slices.Contains(disabled, servers[i].Name) {
			servers[i].Enabled, servers[i].Problem = new(false), nil
		}
	}
	return servers, err
}

// readState does not decode the file, which holds Claude Code's history too and grows to many megabytes.
func readState(path string) (gjson.Result, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return gjson.Result{}, nil
	}
	if err == nil && !gjson.ValidBytes(data) { // it was edited by hand
		var value json.RawMessage
		err = config.ReadJSON(path, &value)
		data = value
	}
	return gjson.ParseBytes(data), err
}

func (s *Setup) readProjectServers(c *config.Config, from source) error {
	if !from.trusted() {
		return nil
	}
	var all, servers settings
	if err := config.ReadJSON(from.path, &all); err != nil {
		return err
	}
	s.take(from, all, "mcpServers", &servers)
	if len(servers) == 0 && len(all) > 0 {
		s.problem(from, `its servers, which belong under "mcpServers"`)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		s.servers = append(s.servers,
			claudeServer(c, from.path, name, servers[name], filepath.Join(c.Project, from.dir)))
	}
	return nil
}

func claudeServer(c *config.Config, source, name string, text []byte, dir string) Server {
	var written struct {
		Type, Command, URL, Cwd string
		Args                    []string
		Env, Headers            map[string]any
		OAuth                   options.OAuth
		Timeout                 float64
		Disabled                bool
	}
	s := Server{Name: name, Source: source, Problem: decode(text, &written)}
	expand := func(text string) string {
		text, unset := ExpandVariables(text, func(name string) string {
			if name == "CLAUDE_PROJECT_DIR" {
				return cmp.Or(dir, c.Project)
			}
			return c.Getenv(name)
		})
		if unset != "" && !written.Disabled {
			s.Problem = cmp.Or(s.Problem, fmt.Errorf("it needs the variable %s, which is not set", unset))
		}
		return text
	}
	s.MCPServer = options.MCPServer{
		Type: written.Type, Command: expand(written.Command), URL: expand(written.URL), Cwd: expand(written.Cwd),
		Env: literals(written.Env, expand), Headers: literals(written.Headers, expand),
		OAuth: written.OAuth, Timeout: written.Timeout / 1000, Enabled: new(!written.Disabled),
	}
	s.OAuth.ClientSecret = config.Literal(expand(s.OAuth.ClientSecret))
	for _, arg := range written.Args {
		s.Args = append(s.Args, expand(arg))
	}
	StartIn(&s.MCPServer, dir)
	return s
}

func (s *Setup) readCodexServers(c *config.Config, from source, all settings) {
	var servers settings
	s.take(from, all, "mcp_servers", &servers)
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := codexServer(c, servers[name])
		server.Name, server.Source = name, from.path
		if from.dir != "" {
			StartIn(&server.MCPServer, filepath.Join(c.Project, from.dir))
		}
		s.servers = append(s.servers, server)
	}
}

// codexServer takes every value as it is, since Codex expands nothing.
func codexServer(c *config.Config, text []byte) Server {
	var written struct {
		Command, URL, Cwd string
		Args              []string
		Env               map[string]any
		Enabled           *bool
		Variables         []any             `json:"env_vars"`
		Headers           map[string]any    `json:"http_headers"`
		HeaderVariables   map[string]string `json:"env_http_headers"`
		TokenVariable     string            `json:"bearer_token_env_var"`
		Timeout           float64           `json:"tool_timeout_sec"`
		EnabledTools      []string          `json:"enabled_tools"`
		DisabledTools     []string          `json:"disabled_tools"`
	}
	s := Server{Problem: decode(text, &written)}
	same := func(text string) string { return text }
	s.MCPServer = options.MCPServer{
		Command: written.Command, Args: written.Args, URL: written.URL, Cwd: written.Cwd, Enabled: written.Enabled,
		Env: literals(written.Env, same), Headers: literals(written.Headers, same), Timeout: written.Timeout,
	}
	for _, variable := range written.Variables {
		if table, isTable := variable.(map[string]any); isTable {
			variable = table["name"]
		}
		if name, _ := variable.(string); c.Getenv(name) != "" && s.Env[name] == "" {
			s.Env[name] = "${" + name + "}"
		}
	}
	for header, name := range written.HeaderVariables {
		if c.Getenv(name) != "" {
			s.Headers[header] = "${" + name + "}"
		}
	}
	if written.TokenVariable != "" {
		s.Headers["Authorization"] = "Bearer ${" + written.TokenVariable + "}"
	}
	exposure := map[string]string{}
	if written.EnabledTools != nil {
		exposure["*"] = "hidden"
	}
	for _, tool := range written.EnabledTools {
		exposure[tool] = ""
	}
	for _, tool := range written.DisabledTools {
		exposure[tool] = "hidden"
	}
	if len(exposure) > 0 {
		s.ToolExposure, _ = json.Marshal(exposure) // a map of strings
	}
	return s
}

func decode(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s cannot be a %s", strings.ToLower(cmp.Or(wrong.Field, "it")), wrong.Value)
	}
	return err
}

// literals keeps smith from taking a value's $ for a variable, or its ! for a command.
func literals(values map[string]any, expand func(string) string) map[string]string {
	all := texts(values)
	for name, text := range all {
		all[name] = config.Literal(expand(text))
	}
	return all
}

// StartIn makes a server's relative paths start at dir, unless that is empty.
func StartIn(s *options.MCPServer, dir string) {
	isRelative := func(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") }
	if dir == "" || s.Command == "" || !isRelative(s.Cwd) {
		return
	}
	if s.Cwd = filepath.Join(dir, s.Cwd); strings.Contains(s.Command, "/") && isRelative(s.Command) {
		s.Command = filepath.Join(s.Cwd, s.Command)
	}
}

// ExpandVariables replaces ${NAME} and ${NAME:-DEFAULT}. A variable with no value stays as it is, and is returned.
func ExpandVariables(text string, getenv func(name string) string) (expanded, unset string) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inner, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text, unset
		}
		name, fallback, hasDefault := strings.Cut(inner, ":-")
		value := cmp.Or(getenv(name), fallback)
		if value == "" && !hasDefault {
			value, unset = "${"+inner+"}", cmp.Or(unset, name)
		}
		out.WriteString(before + value)
		text = after
	}
}
