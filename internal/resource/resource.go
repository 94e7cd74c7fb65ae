// Package resource finds and reads Markdown files with front matter: skills,
// prompt templates, and whatever else a plugin keeps in that form.
package resource

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"smith.example/smith/internal/config"
)

// Resource is a Markdown file with front matter.
type Resource struct {
	Name   string         `json:"name" doc:"The file's name without .md or, for a marker file, its name field or else its folder's name."`
	Path   string         `json:"path" doc:"Absolute."`
	Fields map[string]any `json:"fields" doc:"The front matter, by names in lower case."`
	Body   string         `json:"body" doc:"The text after it. In a list, only the first line."`
	Format string         `json:"format,omitempty" doc:"In a list, claude or codex if it is in a folder of that agent's."`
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
	if filepath.Ext(path) == ".toml" {
		return Read(path)
	}
	head := make([]byte, headBytes)
	// This takes a third of os.Open's system calls.
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return Read(path)
	}
	n, _ := syscall.Read(file, head)
	_ = syscall.Close(file)
	// If the head is not enough, or has an error, the whole file is read.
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
	if filepath.Ext(path) == ".toml" { // one of Codex's profiles
		err = toml.Unmarshal([]byte(text), &r.Fields)
		r.Body, _ = r.Fields["developer_instructions"].(string)
		r.Body = strings.TrimSpace(r.Body)
		maps.DeleteFunc(r.Fields, func(_ string, value any) bool { _, isText := value.(string); return !isText })
	} else {
		r.Fields, r.Body, err = frontMatter(text)
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}
