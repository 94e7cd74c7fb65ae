// Package mcp is smith's client for the Model Context Protocol: a pool of
// servers that a session shares with its children, and the built-in plugin that
// makes tools and commands of what they offer.
package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/compat/claude"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/options"
)

const configFile = "mcp.json"

type (
	// Definition is one entry of mcp.json.
	Definition options.MCPServer
	// OAuth is what a sign-in needs where the server's own metadata is not enough.
	OAuth = options.OAuth
)

const (
	definitionKeys = "type command args env cwd url headers oauth enabled description timeout exposure toolExposure"
	oauthKeys      = "clientId clientSecret clientName clientMetadataUrl callbackPort callbackUrl scope grant"
)

// entry is a definition with its name and file.
type entry struct {
	Definition
	name, source string
	// problem is why it cannot be used.
	problem error
}

// readEntries merges the files and then extra. A file that cannot be read gives an error, and the other files' entries
// are still returned.
func readEntries(c *config.Config, extra map[string]options.MCPServer) (list []entry, err error) {
	entries := map[string]entry{}
	others, err := claude.Servers(c)
	for _, s := range others {
		e := entry{Definition(s.MCPServer), s.Name, s.Source, s.Problem}
		if base, known := entries[s.Name]; known && e.Command == "" && e.URL == "" {
			e = base.withOverrides(e)
		}
		entries[s.Name] = e
	}
	for _, root := range c.Roots() {
		err = errors.Join(err, readFile(c, filepath.Join(root, configFile), entries))
	}
	for name, d := range extra {
		entries[name] = entry{Definition: Definition(d), name: name, source: "the session's options"}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		e.problem = cmp.Or(e.problem, e.check())
		for _, other := range list {
			if a, b := toolPrefix(name), toolPrefix(other.name); strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
				e.problem = fmt.Errorf("its tools would be named like those of %s; rename one", other.name)
			}
		}
		list = append(list, e)
	}
	return list, err
}

func readFile(c *config.Config, file string, entries map[string]entry) error {
	var content struct {
		Servers   map[string]json.RawMessage `json:"mcpServers"`
		Misplaced json.RawMessage            `json:"servers"`
	}
	if err := config.ReadJSON(file, &content); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for name, text := range content.Servers {
		e := entry{name: name, source: file}
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, &e.Definition)); is {
			e.problem = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
		}
		warnAboutUnknownKeys(c, file+": "+name, text, definitionKeys)
		e.expandVariables(c)
		if filepath.Dir(file) != c.ConfigDir {
			claude.StartIn((*options.MCPServer)(&e.Definition), c.Project)
		}
		if base, known := entries[name]; known && e.Command == "" && e.URL == "" {
			e = base.withOverrides(e)
		}
		entries[name] = e
	}
	if content.Misplaced != nil {
		return fmt.Errorf(`%s: servers belong under "mcpServers", not "servers"`, file)
	}
	return nil
}

// expandVariables fills in ${NAME} in the fields that are not secrets. A name that the server's own env sets is left
// for a shell among the arguments.
func (e *entry) expandVariables(c *config.Config) {
	fields := []*string{&e.Command, &e.URL, &e.Cwd}
	for i := range e.Args {
		fields = append(fields, &e.Args[i])
	}
	for _, field := range fields {
		text, unset := claude.ExpandVariables(*field, func(name string) string {
			if _, own := e.Env[name]; own {
				return "${" + name + "}"
			}
			return c.Getenv(name)
		})
		if *field = text; unset != "" {
			c.Warn("%s: %s: ${%s} is passed as it is, since that variable is not set", e.source, e.name, unset)
		}
	}
}

// Findings says where each server is defined, and why any is not used.
func (p *Pool) Findings() (found []claude.Finding) {
	for _, s := range p.all() {
		finding := claude.Finding{Path: s.source}
		switch what := "MCP server " + s.name; {
		case s.problem != nil:
			finding.Skipped = what + ": " + s.problem.Error()
		case !s.usable():
			finding.Skipped = what + ": it is disabled"
		default:
			finding.Loaded = what
		}
		found = append(found, finding)
	}
	return found
}

// withOverrides applies a later file's entry that has no command or URL of its own.
func (e entry) withOverrides(later entry) entry {
	e.Enabled = cmp.Or(later.Enabled, e.Enabled)
	e.Exposure = cmp.Or(later.Exposure, e.Exposure)
	e.problem = cmp.Or(later.problem, e.problem)
	if later.ToolExposure != nil {
		e.ToolExposure = later.ToolExposure
	}
	return e
}

func warnAboutUnknownKeys(c *config.Config, location string, text json.RawMessage, known string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(text, &members) // a value that is not an object gets a type error elsewhere
	keys := strings.Fields(known)
	for key, value := range members {
		if key == "oauth" {
			warnAboutUnknownKeys(c, location+".oauth", value, oauthKeys)
		} else if !slices.ContainsFunc(keys, func(name string) bool { return strings.EqualFold(name, key) }) {
			c.Warn("%s: ignored the unknown key %q%s", location, key, plain.Suggest(key, keys))
		}
	}
}

func (e *entry) check() error {
	address, err := url.Parse(e.URL)
	switch kind := strings.ToLower(e.Type); {
	case e.name == "" || len(e.name) > limits.MCPServerNameChars ||
		Identifier(e.name) != strings.ReplaceAll(e.name, "-", "_"):
		return fmt.Errorf("a server's name is at most %d letters, digits, _ and -", limits.MCPServerNameChars)
	case (e.Command == "") == (e.URL == ""):
		return errors.New("it needs a command or a url, and not both")
	case kind == "sse":
		return errors.New("the old SSE transport is not supported; " +
			"use the server's streamable HTTP address, often /mcp in place of /sse")
	case !slices.Contains([]string{"", "stdio", "http", "streamable-http"}, kind):
		return fmt.Errorf("the type is stdio or http, not %q", e.Type)
	case e.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("the url must begin with https:// or http:// and a host")
	case !(e.Timeout >= 0 && e.Timeout <= 24*60*60):
		return errors.New("the timeout is in seconds, and at most a day")
	case e.OAuth.Grant != "" && (e.OAuth.Grant != clientCredentials || e.OAuth.ClientID == "" ||
		e.OAuth.ClientSecret == ""):
		return errors.New("oauth.grant can only be client_credentials, with a clientId and a clientSecret")
	}
	rules, err := e.exposureRules()
	for _, rule := range rules {
		if !slices.Contains([]string{"", direct, deferred, codemode, hidden}, rule.exposure) {
			return fmt.Errorf("an exposure is direct, deferred, codemode or hidden, not %q", rule.exposure)
		}
	}
	return err
}

func (d *Definition) timeout(otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(d.Timeout*float64(time.Second)), otherwise)
}

func configPath(c *config.Config, local bool) string {
	if local {
		return filepath.Join(c.Origin, ".smith", configFile)
	}
	return filepath.Join(c.ConfigDir, configFile)
}

// Add writes a new server to the user's file, or if local the project's, and returns that file.
func Add(c *config.Config, name string, d options.MCPServer, local bool) (string, error) {
	if err := (&entry{Definition: Definition(d), name: name}).check(); err != nil {
		return "", err
	}
	file := configPath(c, local)
	return file, config.UpdateJSON(file, 0o600, func(doc *config.Document) error {
		if doc.Delete("mcpServers", name) {
			return fmt.Errorf("%s has a server %s already; remove it first", file, name)
		}
		return doc.Set(d, "mcpServers", name)
	})
}

// Remove takes a server out of the user's file, or if local the project's, and returns that file.
func Remove(c *config.Config, name string, local bool) (string, error) {
	file, entries := configPath(c, local), map[string]entry{}
	err := readFile(c, file, entries)
	e, found := entries[name]
	if !found {
		return "", cmp.Or(err,
			fmt.Errorf("%s has no server %q%s", file, name, plain.Suggest(name, slices.Sorted(maps.Keys(entries)))))
	}
	err = config.UpdateJSON(file, 0o600, func(doc *config.Document) error {
		doc.Delete("mcpServers", name)
		return nil
	})
	return file, errors.Join(err, tokensOf(c, &e).forget())
}
