// Package claude reads the files that set up Claude Code and Codex, where they are: instructions, permission rules,
// hooks and MCP servers. Package config decides which of a project's are trusted.
package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"smith.example/smith/internal/config"
)

// Finding says what became of a file, or of a part of one.
type Finding struct {
	Path string `json:"path"`
	// Loaded says what was taken from it, or else Skipped what was not, and why.
	Loaded  string `json:"loaded,omitempty"`
	Skipped string `json:"skipped,omitempty"`
}

// Setup is what the files of settings hold.
type Setup struct {
	Findings []Finding
	// Problems are the findings that the user is warned of.
	Problems []string

	rules    []writtenRule
	hooks    []Hook
	servers  []Server
	disabled []string
	env      map[string]string
	noHooks  map[string]bool
}

// source is a file to read.
type source struct {
	config.OtherFile
	path string
	// dir is the folder that it sets up, relative to the project. It is empty for a file of the user's.
	dir string
}

func (s source) trusted() bool { return s.Trust == config.Trusted }

// Load reads the files once for each configuration, so that a later change to them is not taken as trusted.
func Load(c *config.Config) *Setup {
	s, _ := config.Keep(c, "other agents", func() (*Setup, error) {
		s := &Setup{env: map[string]string{}, noHooks: map[string]bool{}}
		for _, from := range sources(c) {
			s.read(c, from)
		}
		s.keepRestrictions(c)
		for _, problem := range s.Problems {
			c.Warn("%s", problem)
		}
		return s, nil
	})
	return s
}

// sources lists the files, weakest first.
func sources(c *config.Config) (list []source) {
	for _, user := range [][2]string{
		{config.Codex, "config.toml"}, {config.Codex, "hooks.json"}, {config.Codex, "rules"},
		{config.Claude, "settings.json"},
	} {
		if dir := c.OtherDir(user[0]); dir != "" {
			file := config.OtherFile{Format: user[0], Trust: config.Trusted}
			list = append(list, source{OtherFile: file, path: filepath.Join(dir, user[1])})
		}
	}
	for _, file := range c.OtherFiles() {
		dir := filepath.Dir(file.Name)
		if filepath.Base(file.Name) != ".mcp.json" {
			dir = filepath.Dir(dir)
		}
		list = append(list, source{file, filepath.Join(c.Origin, file.Name), dir})
	}
	return list
}

func (s *Setup) read(c *config.Config, from source) {
	if _, given := c.TrustFlag(); given && !from.trusted() {
		s.skip(from, "all of it: this run ignores the project's configuration")
		return
	}
	if !from.trusted() {
		s.skip(from, "all but deny and ask rules: its trust is %q; see `smith trust --status`", from.Trust)
	}
	rules, hooks := len(s.rules), len(s.hooks)
	var err error
	switch filepath.Base(from.path) {
	case "settings.json", "settings.local.json", "hooks.json":
		err = s.readSettings(from)
	case "rules":
		err = s.readPrefixRules(from)
	case "config.toml":
		err = s.readCodexConfig(c, from)
	case ".mcp.json":
		err = s.readProjectServers(c, from)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problem(from, "%s", strings.TrimLeft(strings.TrimPrefix(err.Error(), from.path), ": "))
	}
	if rules, hooks = len(s.rules)-rules, len(s.hooks)-hooks; rules+hooks > 0 {
		s.Findings = append(s.Findings,
			Finding{Path: from.path, Loaded: fmt.Sprintf("permission rules: %d, hooks: %d", rules, hooks)})
	}
}

// skip notes something that smith has no use for.
func (s *Setup) skip(from source, format string, args ...any) {
	s.Findings = append(s.Findings, Finding{Path: from.path, Skipped: fmt.Sprintf(format, args...)})
}

// problem notes something that the user can fix, or may be relying on.
func (s *Setup) problem(from source, format string, args ...any) {
	s.skip(from, format, args...)
	s.Problems = append(s.Problems, "skipped in "+from.path+": "+fmt.Sprintf(format, args...))
}

// settings has the members of a file, each decoded by itself so that one mistake does not lose the others.
type settings map[string]json.RawMessage

// take decodes a member, if it is there, and removes it.
func (s *Setup) take(from source, all settings, key string, into any) {
	if text := all[key]; text != nil && json.Unmarshal(text, into) != nil {
		s.problem(from, "part of %q, which has a value of the wrong type", key)
	}
	delete(all, key)
}

func (s *Setup) skipRest(from source, prefix string, rest settings) {
	delete(rest, "$schema")
	if keys := slices.Sorted(maps.Keys(rest)); len(keys) > 0 && from.trusted() {
		s.skip(from, "%s%s: not used by smith", prefix, strings.Join(keys, ", "+prefix))
	}
}

func (s *Setup) readSettings(from source) error {
	var all, permissions settings
	if err := config.ReadJSON(from.path, &all); err != nil {
		return err
	}
	s.take(from, all, "permissions", &permissions)
	for _, list := range []string{deny, ask, allow} {
		var texts []string
		s.take(from, permissions, list, &texts)
		for _, text := range texts {
			s.addRule(from, list, text)
		}
	}
	s.skipRest(from, "permissions.", permissions)
	if !from.trusted() {
		return nil
	}
	var disabled []string
	var env map[string]any
	off := s.noHooks[from.Format]
	s.take(from, all, "disabledMcpjsonServers", &disabled)
	s.take(from, all, "env", &env)
	s.take(from, all, "disableAllHooks", &off)
	s.disabled, s.noHooks[from.Format] = append(s.disabled, disabled...), off
	if maps.Copy(s.env, texts(env)); len(env) > 0 {
		s.skip(from, "env, for the model's commands: only hooks get it")
	}
	s.readHooks(from, all)
	s.skipRest(from, "", all)
	return nil
}

func (s *Setup) readCodexConfig(c *config.Config, from source) error {
	if !from.trusted() {
		return nil
	}
	text, err := config.ReadText(from.path)
	if err != nil {
		return err
	}
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		if wrong, is := errors.AsType[*toml.DecodeError](err); is {
			line, _ := wrong.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	all := settings{}
	for key, value := range values {
		all[key], _ = json.Marshal(value) // only nan and inf fail, which no member that is used may be
	}
	if features, _ := values["features"].(map[string]any); features["hooks"] != nil {
		s.noHooks[config.Codex] = features["hooks"] == false
	}
	s.readHooks(from, all)
	s.readCodexServers(c, from, all)
	s.skipRest(from, "", all)
	return nil
}

// texts takes numbers and booleans as text, as people write them in a map of variables.
func texts(values map[string]any) map[string]string {
	all := make(map[string]string, len(values))
	for name, value := range values {
		text, isText := value.(string)
		if !isText && value != nil {
			encoded, _ := json.Marshal(value) // it was decoded from JSON
			text = string(encoded)
		}
		all[name] = text
	}
	return all
}
