// Package config knows where smith's files are, what the settings say, and
// whether a project's own configuration is trusted. It also holds the one way
// to read a configuration file, and the one way to change one.
package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/limits"
)

// Config is the configuration of one working directory, as it was when loaded.
// It is safe for concurrent use.
type Config struct {
	// Dir is the working directory: absolute, with symbolic links resolved.
	Dir string
	// Project is the root of the repository that holds Dir, or else Dir.
	Project string
	// Origin is the project whose configuration and trust apply: Project, unless that is a separate tree of another.
	Origin string
	Home   string
	// These are smith's own XDG directories. They may not exist yet.
	ConfigDir, DataDir, CacheDir, StateDir string
	// Trust says whether the project's own configuration is in effect.
	Trust Trust
	// Settings is the defaults, overridden by the user's file, a trusted project's, and then the options.
	Settings Settings

	table         table
	defaults      map[string]any
	env           []string
	overrides     map[string]any
	trustFlag     *bool
	expiredGuards []string
	others        []OtherFile
	layers        []layer   // weakest first
	cached        *sync.Map // for [Keep]

	mu       sync.Mutex
	warnings []string
}

// Load reads the configuration for dir. An empty dir and a nil env mean the
// process's own. The overrides take precedence over the settings files, and trust, if set, replaces the saved decision
// on the project. Load writes nothing.
func Load(dir string, env []string, overrides map[string]any, trust *bool) (*Config, error) {
	if env == nil {
		env = os.Environ()
	}
	c := &Config{env: env, overrides: overrides, trustFlag: trust, table: Table(), cached: &sync.Map{}}
	c.defaults = c.table.defaults()
	for _, s := range c.table {
		s.Store(&c.Settings, s.Default)
	}
	if err := c.findProject(dir); err != nil {
		return nil, err
	}
	if err := c.findUserDirs(); err != nil {
		return nil, err
	}
	c.findOrigin()
	if err := c.addSettingsFile(c.SettingsPath(), false); err != nil {
		return nil, err
	}
	// Trust is decided now, so that only the user's settings affect it.
	if err := c.decideTrust(); err != nil {
		return nil, err
	}
	if c.Trust == Trusted {
		if err := c.addProjectSettings(); err != nil {
			return nil, err
		}
	}
	if err := c.addOverrides(overrides); err != nil {
		return nil, err
	}
	return c, nil
}

// Reload reads the files again, and checks the project's trust again.
func (c *Config) Reload() (*Config, error) { return Load(c.Dir, c.env, c.overrides, c.trustFlag) }

// Keep calls read once for each key, and from then on returns what it gave.
// Plugins' code is read through it: c trusts the files as they were when it was
// loaded, so a later change to them must not be picked up.
func Keep[T any](c *Config, key string, read func() (T, error)) (T, error) {
	first, _ := c.cached.LoadOrStore(key, sync.OnceValues(read))
	return first.(func() (T, error))()
}

func (c *Config) findProject(dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot use the working directory: %w", err)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot use the working directory: %s is not a directory", dir)
	}
	c.Dir, c.Project = dir, dir
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git")) || exists(filepath.Join(at, ".jj")) {
			c.Project = at
			break
		}
	}
	return nil
}

func (c *Config) findUserDirs() error {
	c.Home = c.Getenv("HOME")
	if !filepath.IsAbs(c.Home) {
		account, err := user.Current()
		if err != nil || !filepath.IsAbs(account.HomeDir) {
			return errors.New("cannot find the home directory; set HOME")
		}
		c.Home = account.HomeDir
	}
	c.Home = filepath.Clean(c.Home)
	xdg := func(variable, fallback string) string {
		// The XDG specification says to ignore a relative path.
		if base := c.Getenv(variable); filepath.IsAbs(base) {
			return filepath.Join(base, "smith")
		}
		return filepath.Join(c.Home, fallback, "smith")
	}
	c.ConfigDir = xdg("XDG_CONFIG_HOME", ".config")
	c.DataDir = xdg("XDG_DATA_HOME", ".local/share")
	c.CacheDir = xdg("XDG_CACHE_HOME", ".cache")
	c.StateDir = xdg("XDG_STATE_HOME", ".local/state")
	if dir := c.Getenv("SMITH_CONFIG_DIR"); dir != "" {
		c.ConfigDir = c.Path(dir)
	}
	return nil
}

// Getenv returns the value of an environment variable, or "".
func (c *Config) Getenv(name string) string {
	for _, pair := range slices.Backward(c.env) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// Environ returns a copy of the environment, as "KEY=value" pairs.
func (c *Config) Environ() []string { return slices.Clone(c.env) }

// Path makes a path that a user wrote absolute: ~ is the home directory, and a
// relative path starts at Dir.
func (c *Config) Path(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(c.Home, path[1:])
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}

// Roots lists the folders that hold configuration, weakest first: the user's,
// then a trusted project's .pi/, if it has one, and .smith/.
func (c *Config) Roots() []string {
	roots := []string{c.ConfigDir}
	if c.Trust != Trusted {
		return roots
	}
	if pi := filepath.Join(c.Origin, piFolder); c.Origin != c.Home && exists(pi) {
		roots = append(roots, pi)
	}
	return append(roots, filepath.Join(c.Origin, smithFolder))
}

// ProjectKey names the project in a directory name.
func (c *Config) ProjectKey() string { return key(c.Project) }

// DirKey names the working directory in a directory name.
func (c *Config) DirKey() string { return key(c.Dir) }

// key is the path's last element, for people, and a hash that makes it unique.
func key(path string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, filepath.Base(path))
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%.40s-%x", name, sum[:8])
}

// Warn records something that the user should be told, as one line with the
// cause and the next step. A repeat is dropped.
func (c *Config) Warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.warnings) < limits.Warnings && !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// Warnings returns the warnings so far, oldest first.
func (c *Config) Warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warnings)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isNotExist(err error) bool { return errors.Is(err, fs.ErrNotExist) }
