package config

import (
	"os"
	"path/filepath"
	"strings"
)

const treesFolder = "trees"

// TreesDir holds the project's separate trees, each in a folder of its name.
func (c *Config) TreesDir() string { return filepath.Join(c.DataDir, treesFolder, c.OriginKey()) }

// OriginKey names the user's own project in a directory name, from any of its trees too.
func (c *Config) OriginKey() string { return key(c.Origin) }

// Tree returns the name of the separate tree that Project is, or "".
func (c *Config) Tree() string {
	if c.Project == c.Origin {
		return ""
	}
	return filepath.Base(c.Project)
}

// TreeOf returns the root of the separate tree that holds a resolved directory, and the project that the tree is of.
// Both are empty if there is none. The tree itself may have been removed.
func (c *Config) TreeOf(dir string) (root, origin string) {
	if !strings.Contains(dir, "/"+treesFolder+"/") {
		return "", ""
	}
	all, err := filepath.EvalSymlinks(filepath.Join(c.DataDir, treesFolder))
	rest, found := strings.CutPrefix(dir, all+"/")
	parts := strings.SplitN(rest, "/", 3)
	if err != nil || !found || len(parts) < 2 {
		return "", ""
	}
	if origin, err = os.Readlink(filepath.Join(all, parts[0], ".project")); err != nil {
		return "", ""
	}
	return filepath.Join(all, parts[0], parts[1]), origin
}

// findOrigin makes a separate tree the project, whether or not it is a repository.
func (c *Config) findOrigin() {
	c.Origin = c.Project
	if root, origin := c.TreeOf(c.Dir); root != "" && (c.Project == c.Dir || len(c.Project) <= len(root)) {
		c.Project, c.Origin = root, origin
	}
}

// InTree returns the same configuration for a directory of one of the project's separate trees. Nothing is read again,
// so it trusts no more than c does.
func (c *Config) InTree(root, dir string) *Config {
	return &Config{
		Dir: dir, Project: root, Origin: c.Origin, Home: c.Home,
		ConfigDir: c.ConfigDir, DataDir: c.DataDir, CacheDir: c.CacheDir, StateDir: c.StateDir,
		Trust: c.Trust, Settings: c.Settings,
		table: c.table, defaults: c.defaults, env: c.env, overrides: c.overrides, trustFlag: c.trustFlag,
		expiredGuards: c.expiredGuards, layers: c.layers, cached: c.cached, warnings: c.Warnings(),
		others: c.others,
	}
}
