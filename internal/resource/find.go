package resource

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// ResourceQuery says where to look besides the default locations, and for what.
type ResourceQuery struct { //nolint:revive // the plugin API shows the name without its package
	Paths  []string `json:"paths,omitempty" doc:"Files and folders that come before all others."`
	Only   bool     `json:"only,omitzero" doc:"Look in these paths alone."`
	Marker string   `json:"marker,omitempty" doc:"A name such as SKILL.md. A folder at any depth that has this file counts too."`
}

// FoundResources is the outcome of a search.
type FoundResources struct {
	Found    []Resource `json:"found" doc:"Sorted by name. Of two with one name, only the stronger."`
	Problems []string   `json:"problems" doc:"What was skipped and why, a line each."`
	// Shadowed are those that gave way to another of their name.
	Shadowed []Resource `json:"-"`
}

type finder struct {
	FoundResources
	kind     string
	location config.Location
	marker   string
	excluded []string
	allowed  func(resolved string) error
	names    map[string]bool
	visited  map[string]bool
}

// Find lists the resources of a kind, such as "skills". It reads no file whose
// path, free of symlinks, is refused by allowed.
func Find(c *config.Config, kind string, q ResourceQuery, allowed func(resolved string) error) (FoundResources, error) {
	f := finder{kind: kind, marker: q.Marker, allowed: allowed, names: map[string]bool{}, visited: map[string]bool{}}
	for _, path := range q.Paths {
		f.follow(c.Path(path), 0, true)
	}
	if !q.Only {
		locations, excluded := c.ResourceLocations(kind)
		f.excluded = excluded
		for _, location := range locations {
			f.location = location
			f.follow(location.Path, 0, location.Named)
		}
	}
	slices.SortFunc(f.Found, func(a, b Resource) int { return cmp.Compare(a.Name, b.Name) })
	return f.FoundResources, nil
}

func (f *finder) problem(err error) {
	if len(f.Problems) < limits.Warnings {
		f.Problems = append(f.Problems, err.Error())
	}
}

// follow visits a path that may lead through symlinks, depth levels below a location. Its absence is a problem only if
// the user named it.
func (f *finder) follow(path string, depth int, named bool) {
	info, err := os.Stat(path)
	var resolved string
	if err == nil {
		resolved, err = filepath.EvalSymlinks(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && named:
		f.problem(fmt.Errorf("%s does not exist", path))
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		f.problem(err)
	case info.IsDir():
		f.folder(path, resolved, depth)
	case !info.Mode().IsRegular():
		f.problem(fmt.Errorf("%s is not a regular file", path))
	case depth == 0 || f.wants(filepath.Base(path), depth):
		f.file(path, resolved)
	}
}

// wants reports whether a file is a resource: a marker at any depth, or Markdown directly in a location.
func (f *finder) wants(name string, depth int) bool {
	if f.location.Format == config.Codex && f.kind == "agents" {
		return filepath.Ext(name) == ".toml"
	}
	return f.isMarker(name) || (depth == 1 || f.nests()) && strings.EqualFold(filepath.Ext(name), ".md")
}

// nests reports whether the files in subfolders count, as Claude Code's commands and profiles do.
func (f *finder) nests() bool { return f.location.Format == config.Claude && f.marker == "" }

func (f *finder) isMarker(name string) bool { return strings.EqualFold(name, f.marker) }

func (f *finder) folder(path, resolved string, depth int) {
	if depth > 0 && f.marker == "" && !f.nests() || !f.firstVisit(path, resolved) {
		return
	}
	if info, err := os.Lstat(filepath.Join(path, f.marker)); err == nil &&
		info.Mode().IsRegular() { // quicker than a listing
		f.file(filepath.Join(path, f.marker), filepath.Join(resolved, f.marker))
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		f.problem(err)
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return f.isMarker(e.Name()) }); i >= 0 {
		entries = entries[i : i+1] // all else in the folder belongs to it
	}
	for _, entry := range entries {
		name := entry.Name()
		switch child := filepath.Join(path, name); {
		case name[0] == '.' || name == "node_modules":
		case entry.Type()&fs.ModeSymlink != 0:
			f.follow(child, depth+1, depth == 0)
		case entry.IsDir():
			f.folder(child, filepath.Join(resolved, name), depth+1)
		case entry.Type().IsRegular() && f.wants(name, depth+1):
			f.file(child, filepath.Join(resolved, name))
		}
	}
}

// firstVisit reports whether a path is wanted, and seen for the first time.
func (f *finder) firstVisit(path, resolved string) bool {
	if f.visited[resolved] || len(f.visited) > limits.ResourcePaths {
		return false
	}
	f.visited[resolved] = true
	if len(f.visited) > limits.ResourcePaths {
		f.problem(
			fmt.Errorf("%s and all after it: the search stops at %d files and folders", path, limits.ResourcePaths))
		return false
	}
	return !slices.ContainsFunc(f.excluded,
		func(pattern string) bool { return pattern == path || doublestar.MatchUnvalidated(pattern, path) })
}

func (f *finder) file(path, resolved string) {
	if !f.firstVisit(path, resolved) {
		return
	}
	var r Resource
	err := f.allowed(resolved)
	if err == nil {
		r, err = readHead(path)
	}
	if err != nil {
		f.problem(err)
		return
	}
	if f.isMarker(filepath.Base(path)) {
		r.Name = filepath.Base(filepath.Dir(path))
	} else if f.marker != "" && r.Fields["description"] == nil {
		return // a README among the folders
	}
	r.Format = f.location.Format
	isProfile := r.Format != "" && f.kind == "agents"
	if name, _ := r.Fields["name"].(string); (f.marker != "" || isProfile) && name != "" {
		r.Name = name
	} else if isProfile && r.Fields["description"] == nil {
		return
	} else if f.nests() {
		r.Name = strings.ReplaceAll(strings.TrimSuffix(path[len(f.location.Path)+1:], filepath.Ext(path)), "/", ":")
	}
	if f.names[r.Name] {
		f.Shadowed = append(f.Shadowed, Resource{Name: r.Name, Path: path})
	} else {
		f.names[r.Name] = true
		line, _, _ := strings.Cut(r.Body, "\n")
		r.Body = strings.Clone(line)
		f.Found = append(f.Found, r)
	}
}
