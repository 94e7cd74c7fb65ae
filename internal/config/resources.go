package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Location is a file or folder that may hold resources.
type Location struct {
	Path string
	// Named is set if a setting names it, so it should exist.
	Named bool
	// Format is [Claude] or [Codex] for a folder of theirs.
	Format string
}

// ResourceLocations lists where resources of a kind, such as "skills", are kept,
// strongest first, and the patterns of the paths that the settings leave out.
func (c *Config) ResourceLocations(kind string) (locations []Location, excluded []string) {
	for _, l := range slices.Backward(c.layers) {
		entries, _ := l.values[kind].([]any)
		for _, item := range entries {
			entry, ok := item.(string)
			if !ok {
				continue // a kind that a plugin made up is not in the table, so nothing has checked it
			}
			pattern := c.resourcePattern(l, entry)
			if strings.HasPrefix(entry, "!") || strings.HasPrefix(entry, "-") {
				excluded = append(excluded, pattern)
				continue
			}
			paths, _ := doublestar.FilepathGlob(pattern)
			if len(paths) == 0 { // it may be a plain path with odd characters, or a missing one
				paths = []string{pattern}
			}
			for _, path := range paths {
				locations = append(locations, Location{Path: path, Named: true})
			}
		}
	}
	return append(locations, c.defaultLocations(kind)...), excluded
}

// resourcePattern makes an absolute pattern of an entry in a list of resources.
// It starts at the folder of its settings file, but a bare !NAME matches anywhere.
func (c *Config) resourcePattern(l layer, entry string) string {
	path := strings.TrimLeft(entry, "+-!")
	switch {
	case strings.HasPrefix(entry, "!") && !strings.Contains(path, "/"):
		return "/**/" + path
	case l.doc != nil && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~"):
		return filepath.Join(filepath.Dir(l.doc.path), path)
	}
	return c.Path(path)
}

// defaultLocations lists the folders that are searched without a setting: the project's, then the user's.
func (c *Config) defaultLocations(kind string) (locations []Location) {
	add := func(path ...string) { locations = append(locations, Location{Path: filepath.Join(path...)}) }
	for _, projectRoot := range slices.Backward(c.Roots()[1:]) {
		add(projectRoot, kind)
	}
	if kind == "skills" && c.Trust == Trusted {
		for _, folder := range c.sharedSkills() {
			add(c.Origin, folder)
		}
	}
	project, user := c.otherLocations(kind)
	locations = append(locations, project...)
	add(c.ConfigDir, kind)
	if kind == "skills" {
		add(c.Home, skillsFolder)
	}
	return append(locations, user...)
}

// sharedSkills lists the project's folders of skills that other agents read too,
// from the working directory up, relative to the project.
func (c *Config) sharedSkills() (folders []string) {
	for at := c.Dir; ; at = filepath.Dir(at) {
		folder := strings.TrimPrefix(filepath.Join(at, skillsFolder)[len(c.Project):], "/")
		if at != c.Home && exists(filepath.Join(c.Origin, folder)) {
			folders = append(folders, folder)
		}
		if at == c.Project {
			return folders
		}
	}
}
