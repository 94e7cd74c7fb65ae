package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The formats of other agents' files. Each is also the name of the agent's folder, after a dot.
const (
	Claude = "claude"
	Codex  = "codex"
)

// OtherDir returns the user's folder of another agent, or "" if there is none to read.
func (c *Config) OtherDir(format string) string {
	dir, _ := Keep(c, "folder of "+format, func() (string, error) {
		dir := c.OtherDirPath(format)
		// The agent can write in the project, so what is there counts only as the project's.
		inProject := strings.HasPrefix(dir+"/", c.Origin+"/") && !strings.HasPrefix(c.Home+"/", c.Origin+"/")
		if inProject || !exists(dir) {
			return "", nil
		}
		return dir, nil
	})
	if !c.Settings.OtherAgents {
		return ""
	}
	return dir
}

// OtherDirPath is where another agent keeps the user's files, whether or not it exists.
func (c *Config) OtherDirPath(format string) string {
	variable := "CODEX_HOME"
	if format == Claude {
		variable = "CLAUDE_CONFIG_DIR"
	}
	if dir := c.Getenv(variable); dir != "" {
		return c.Path(dir)
	}
	return filepath.Join(c.Home, "."+format)
}

// ClaudeStatePath is the file in which Claude Code keeps the user's MCP servers.
func (c *Config) ClaudeStatePath() string {
	if c.Getenv("CLAUDE_CONFIG_DIR") != "" {
		return filepath.Join(c.OtherDirPath(Claude), ".claude.json")
	}
	return filepath.Join(c.Home, ".claude.json")
}

// OtherFile is a file or folder of the project that was written for another agent, and needs trust. Each is trusted
// separately, since those agents rewrite some of them all the time.
type OtherFile struct {
	// Name is relative to the project.
	Name   string
	Format string
	Trust  Trust
}

// OtherFiles lists them from the project's root down to the working directory.
func (c *Config) OtherFiles() []OtherFile {
	if !c.Settings.OtherAgents {
		return nil
	}
	return c.others
}

// TrustFlag returns the decision that was given for this run alone, if there is one.
func (c *Config) TrustFlag() (trusted, given bool) {
	return c.trustFlag != nil && *c.trustFlag, c.trustFlag != nil
}

// RestrictionsPath is the file that remembers what the project's files for other agents have forbidden. Any decision
// on the project's trust removes it.
func (c *Config) RestrictionsPath() string {
	return filepath.Join(c.DataDir, "restrictions", c.OriginKey()+".json")
}

// OverallTrust is the state of all the project's configuration: that of the part which most needs a decision.
func (c *Config) OverallTrust() Trust {
	states := []Trust{c.Trust}
	for _, file := range c.OtherFiles() {
		states = append(states, file.Trust)
	}
	for _, state := range []Trust{Changed, Undecided, Refused, Trusted} {
		if slices.Contains(states, state) {
			return state
		}
	}
	return NothingToTrust
}

func (c *Config) findOthers() (files []OtherFile) {
	if !c.Settings.OtherAgents {
		return nil
	}
	for at := c.Dir; ; at = filepath.Dir(at) {
		var here []OtherFile
		for _, group := range []struct{ format, folder, names string }{
			{Codex, ".codex", "config.toml hooks.json rules skills prompts agents"},
			{Claude, ".claude", "settings.json settings.local.json skills commands agents"},
			{Claude, "", ".mcp.json"},
		} {
			folder := strings.TrimPrefix(filepath.Join(at[len(c.Project):], group.folder), "/")
			if group.folder != "" && (at == c.Home || !exists(filepath.Join(c.Origin, folder))) {
				continue
			}
			for name := range strings.FieldsSeq(group.names) {
				if name = filepath.Join(folder, name); exists(filepath.Join(c.Origin, name)) {
					here = append(here, OtherFile{Name: name, Format: group.format})
				}
			}
		}
		if files = append(here, files...); at == c.Project {
			return files
		}
	}
}

// decideOthers is apart from the decision on .smith/, which these files therefore never end.
func (c *Config) decideOthers(saved decision, decided bool) {
	c.others = c.findOthers()
	var skipped []string
	why := "not trusted"
	for i := range c.others {
		file := &c.others[i]
		switch trusted, given := c.TrustFlag(); {
		case trusted:
			file.Trust = Trusted
		case given, decided && !saved.Trusted:
			file.Trust = Refused
		case saved.Others[file.Name] == "":
			file.Trust = c.defaultTrust()
		default:
			file.Trust = Trusted
			if hash, _ := c.hashFolders(file.Name); hash != saved.Others[file.Name] {
				file.Trust, why = Changed, "changed since you trusted it"
			}
		}
		if file.Trust == Undecided || file.Trust == Changed {
			skipped = append(skipped, file.Name)
		}
	}
	if len(skipped) > 0 {
		c.Warn("skipped %s, but for deny and ask rules: %s; %s", strings.Join(skipped, ", "), why, trustAdvice)
	}
}

// hashOthers adds the hashes of the files as they are now to those from other working directories.
func (c *Config) hashOthers(earlier map[string]string) (hashes map[string]string, err error) {
	if hashes = earlier; hashes == nil {
		hashes = map[string]string{}
	}
	for _, file := range c.findOthers() {
		hash, failure := c.hashFolders(file.Name)
		if hashes[file.Name] = hash; failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot trust %s: %w", file.Name, failure))
		}
	}
	return hashes, err
}

func (c *Config) forgetRestrictions() error {
	if err := os.Remove(c.RestrictionsPath()); !isNotExist(err) {
		return err
	}
	return nil
}

// otherLocations lists other agents' folders for a kind of resource, strongest first.
func (c *Config) otherLocations(kind string) (project, user []Location) {
	if kind != "skills" && kind != "prompts" && kind != "agents" {
		return nil, nil
	}
	folder := func(format string) string {
		if format == Claude && kind == "prompts" {
			return "commands"
		}
		return kind
	}
	for _, file := range slices.Backward(c.OtherFiles()) {
		if file.Trust == Trusted && filepath.Base(file.Name) == folder(file.Format) {
			project = append(project, Location{Path: filepath.Join(c.Origin, file.Name), Format: file.Format})
		}
	}
	for _, format := range []string{Claude, Codex} {
		if dir := c.OtherDir(format); dir != "" {
			user = append(user, Location{Path: filepath.Join(dir, folder(format)), Format: format})
		}
	}
	return project, user
}
