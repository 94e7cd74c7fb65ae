// Package resource finds and reads Markdown files with front matter: skills,
// prompt templates, and whatever else a plugin keeps in that form.
package resource

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// Resource is a Markdown file with front matter.
type Resource struct {
	Name   string         `json:"name" doc:"The file's name without .md or, for a marker file, its name field or else its folder's name."`
	Path   string         `json:"path" doc:"Absolute."`
	Fields map[string]any `json:"fields" doc:"The front matter, by names in lower case."`
	Body   string         `json:"body" doc:"The text after it. In a list, only the first line."`
}

// Read reads one file.
func Read(path string) (Resource, error) {
	text, err := config.ReadText(path)
	if err != nil {
		return Resource{}, err
	}
	return parse(path, text)
}

// headBytes holds nearly any front matter, and a small part of most skills.
const headBytes = 2048

// readHead reads a file as far as the first line of its body.
func readHead(path string) (Resource, error) {
	head := make([]byte, headBytes)
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0) // a third of os.Open's system calls
	if err != nil {
		return Read(path)
	}
	n, _ := syscall.Read(file, head)
	_ = syscall.Close(file)
	// Whatever is not plain from the head, an error included, is left to a whole reading.
	head = head[:bytes.LastIndexByte(head[:max(n, 0)], '\n')+1]
	if text, err := config.DecodeText(path, head); err == nil && bytes.IndexByte(head, 0) < 0 {
		if r, err := parse(path, text); err == nil && r.Body != "" {
			return r, nil
		}
	}
	return Read(path)
}

func parse(path, text string) (r Resource, err error) {
	r = Resource{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Path: path}
	if r.Fields, r.Body, err = FrontMatter(text); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// ResourceQuery says where to look besides the usual places, and for what.
type ResourceQuery struct { //nolint:revive // the plugin API shows the name without its package
	Paths  []string `json:"paths,omitempty" doc:"Files and folders that come before all others."`
	Only   bool     `json:"only,omitzero" doc:"Look in these paths alone."`
	Marker string   `json:"marker,omitempty" doc:"A name such as SKILL.md. A folder at any depth that has this file counts too."`
}

// FoundResources is the outcome of a search.
type FoundResources struct {
	Found    []Resource `json:"found" doc:"Sorted by name. Of two with one name, only the stronger."`
	Problems []string   `json:"problems" doc:"What was skipped and why, a line each."`
}

type finder struct {
	FoundResources
	marker   string
	excluded []string
	allowed  func(resolved string) error
	names    map[string]bool
	visited  map[string]bool
}

// Find lists the resources of a kind, such as "skills". It reads no file whose
// path, free of symlinks, is refused by allowed.
func Find(c *config.Config, kind string, q ResourceQuery, allowed func(resolved string) error) (FoundResources, error) {
	f := finder{marker: q.Marker, allowed: allowed, names: map[string]bool{}, visited: map[string]bool{}}
	for _, path := range q.Paths {
		f.follow(c.Path(path), 0, true)
	}
	if !q.Only {
		places, excluded, err := c.ResourcePlaces(kind)
		if err != nil {
			return FoundResources{}, err
		}
		f.excluded = excluded
		for _, place := range places {
			f.follow(place.Path, 0, place.Named)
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

// follow visits a path that may lead through symlinks. One that the user named
// is missed if it is absent.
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
	case depth <= 1 && (depth == 0 || isMarkdown(path)) || strings.EqualFold(filepath.Base(path), f.marker):
		f.file(path, resolved)
	}
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

func (f *finder) folder(path, resolved string, depth int) {
	if depth > 0 && f.marker == "" || !f.first(path, resolved) {
		return
	}
	if info, err := os.Lstat(filepath.Join(path, f.marker)); err == nil && info.Mode().IsRegular() { // quicker than a listing
		f.file(filepath.Join(path, f.marker), filepath.Join(resolved, f.marker))
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		f.problem(err)
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), f.marker) }); i >= 0 {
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
		case !entry.Type().IsRegular():
		case depth == 0 && isMarkdown(name) || strings.EqualFold(name, f.marker):
			f.file(child, filepath.Join(resolved, name))
		}
	}
}

// first reports whether a path is wanted, and met for the first time.
func (f *finder) first(path, resolved string) bool {
	if f.visited[resolved] || len(f.visited) > limits.ResourcePaths {
		return false
	}
	if f.visited[resolved] = true; len(f.visited) > limits.ResourcePaths {
		f.problem(fmt.Errorf("%s and all after it: the search stops at %d files and folders", path, limits.ResourcePaths))
		return false
	}
	return !slices.ContainsFunc(f.excluded, func(pattern string) bool { return pattern == path || doublestar.MatchUnvalidated(pattern, path) })
}

func (f *finder) file(path, resolved string) {
	if !f.first(path, resolved) {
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
	marked := strings.EqualFold(filepath.Base(path), f.marker)
	if marked {
		r.Name = filepath.Base(filepath.Dir(path))
	} else if f.marker != "" && r.Fields["description"] == nil {
		return // a README among the folders
	}
	if name, _ := r.Fields["name"].(string); f.marker != "" && name != "" {
		r.Name = name
	}
	if !f.names[r.Name] {
		f.names[r.Name] = true
		line, _, _ := strings.Cut(r.Body, "\n")
		r.Body = strings.Clone(line)
		f.Found = append(f.Found, r)
	}
}
