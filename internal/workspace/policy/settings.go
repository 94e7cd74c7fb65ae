package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/secrets"
)

// ToolSettings is a file in which the user's tools keep their settings and their tokens together. Commands get a
// copy without the tokens, until the rule token:PATH is granted.
type ToolSettings struct {
	Path string
	// Tools are the programs that read it, separated by spaces.
	Tools string
	// Redirect is NAME=VALUE, with %s for a path. It leads the tools to the copy, where that cannot be mounted in the
	// file's place. It is empty if they have no such variable.
	Redirect string
}

// Token is the rule that gives commands the file itself. Its values stay masked.
func (s ToolSettings) Token() Rule { return Rule("token:" + s.Path) }

func (p *Policy) findSettings() (all []ToolSettings) {
	if p.home == "" {
		return nil
	}
	add := func(tools, redirect string, paths ...string) {
		for _, path := range paths {
			path = realPath(path)
			isKnown := slices.ContainsFunc(all, func(s ToolSettings) bool { return s.Path == path })
			if path != "" && !isKnown && (!Within(path, p.config.Root) || p.holdsHome(p.config.Root)) {
				all = append(all, ToolSettings{path, tools, redirect})
			}
		}
	}
	home, config := p.home, p.envPath("XDG_CONFIG_HOME", p.home, ".config")
	native := config
	if runtime.GOOS == "darwin" {
		native = home + "/Library/Application Support"
	}
	cargo := p.envPath("CARGO_HOME", home, ".cargo")
	add("npm npx pnpm yarn bun", "npm_config_userconfig=%s",
		p.envPath("npm_config_userconfig", p.envPath("NPM_CONFIG_USERCONFIG", home, ".npmrc")))
	add("yarn", "", home+"/.yarnrc.yml")
	add("bun", "", home+"/.bunfig.toml")
	add("pip pip3 pipx", "PIP_CONFIG_FILE=%s", home+"/.pip/pip.conf", config+"/pip/pip.conf", native+"/pip/pip.conf",
		p.envPath("PIP_CONFIG_FILE"))
	add("uv uvx", "", p.envPath("UV_CONFIG_FILE", config, "uv/uv.toml"))
	add("poetry", "", native+"/pypoetry/auth.toml")
	add("twine", "", home+"/.pypirc")
	add("cargo", "", cargo+"/config.toml", cargo+"/config", cargo+"/credentials.toml", cargo+"/credentials")
	add("mvn mvnw", "MAVEN_ARGS=--settings %s", home+"/.m2/settings.xml")
	add("gradle gradlew", "", p.envPath("GRADLE_USER_HOME", home, ".gradle")+"/gradle.properties")
	add("dotnet nuget", "", home+"/.nuget/NuGet/NuGet.Config")
	add("composer", "", config+"/composer/auth.json")
	add("go", "GOENV=%s", p.envPath("GOENV", native, "go/env"))
	add("", "NETRC=%s", p.envPath("NETRC", home, ".netrc"))
	return all
}

// CoveredSettings is a file of [ToolSettings] that a command does not get as it is.
type CoveredSettings struct {
	ToolSettings
	// Text is the file's own, and HasTokens says that the copy's is less.
	Text      string
	HasTokens bool
	// Copy is the path of the copy, or "" if none could be made.
	Copy string
}

// settingsCopies makes each copy once.
type settingsCopies struct {
	mu   sync.Mutex
	made map[string]settingsCopy
}

type settingsCopy struct {
	stamp filestamp.Stamp
	CoveredSettings
}

// current returns what is known of a file now, and whether it exists.
func (c *settingsCopies) current(s ToolSettings, dir string, isHidden bool) (CoveredSettings, bool) {
	stamp, exists := secrets.Stamp(s.Path)
	if !exists {
		return CoveredSettings{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.made[s.Path]; stamp.Matches(old.stamp) {
		if _, kept := secrets.Stamp(cmp.Or(old.Copy, s.Path)); kept {
			return old.CoveredSettings, true
		}
	}
	now := CoveredSettings{ToolSettings: s, Text: files.Head(s.Path, limits.ToolSettingsBytes)}
	clean := secrets.WithoutTokens(s.Path, now.Text)
	now.HasTokens = clean != now.Text
	if dir != "" && (now.HasTokens || isHidden) {
		// It is named for its content, so that a copy which a command has mounted never changes.
		path := fmt.Sprintf("%s/%.8x/%s", dir, sha256.Sum256([]byte(clean)), filepath.Base(s.Path))
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // or else the write fails
		if _, kept := secrets.Stamp(path); kept || renameio.WriteFile(path, []byte(clean), 0o600) == nil {
			now.Copy = path
		}
	}
	if c.made == nil {
		c.made = map[string]settingsCopy{}
	}
	c.made[s.Path] = settingsCopy{stamp, now}
	return now, true
}

// coverSettings hides each file of settings that has tokens behind its copy. The caller holds the lock.
func (p *Policy) coverSettings(c *Confinement, work Asker) {
	if p.config.Off {
		return
	}
	for _, s := range p.settings() {
		at, exists := slices.BinarySearchFunc(c.Zones, s.Path, func(z Zone, path string) int {
			return strings.Compare(z.Path, path)
		})
		isHidden := exists && c.Zones[at].Mode == Hidden
		covered, ok := p.copies.current(s, p.config.CopiesDir, isHidden)
		if !ok || !covered.HasTokens && !isHidden || c.Holder(s.Path).Mode == Hidden || p.userHides(s.Path) ||
			p.grantCovers(work, Read, s.Path, s.Path) {
			continue
		}
		zone := Zone{Path: s.Path, Mode: ReadOnly}
		if !slices.Contains(slices.Collect(p.rules(work)), s.Token()) {
			zone.Mode, zone.Copy = Hidden, covered.Copy
			c.Covered = append(c.Covered, covered)
		}
		if exists {
			c.Zones[at] = zone
		} else {
			c.Zones = slices.Insert(c.Zones, at, zone)
		}
	}
}

func (p *Policy) userHides(path string) bool {
	return slices.ContainsFunc(p.config.Hidden, func(hidden string) bool {
		resolved, _ := p.Resolve(hidden)
		return resolved == path
	})
}

// parseToken checks the path of a rule token:PATH.
func (p *Policy) parseToken(text, path string) (Rule, error) {
	path, _ = p.Resolve(path)
	for _, s := range p.settings() {
		if s.Path == path && !p.userHides(path) {
			return s.Token(), nil
		}
	}
	return "", fmt.Errorf("cannot allow %q: that is not where a known tool keeps its tokens; use read:PATH", text)
}
