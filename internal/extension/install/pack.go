package install

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// contents is a plugin apart from any folder: what its hash covers, and its name.
type contents struct {
	Name   string
	Single bool
	Files  map[string]string
	// Executable names those of the files that are programs.
	Executable []string `cbor:",omitempty"`
}

func (p *Package) contents() (contents, error) {
	c := contents{Name: p.Name, Single: p.single, Files: maps.Clone(p.files)}
	for _, name := range slices.Sorted(maps.Keys(p.data)) {
		file := p.data[name]
		if file.content == nil {
			return c, fmt.Errorf("the file %s of %s has not been read", name, p.Name)
		}
		if c.Files[name] = string(file.content); file.executable {
			c.Executable = append(c.Executable, name)
		}
	}
	if !p.Sandboxed() {
		return c, nil
	}
	module, err := p.module.read()
	c.Files[moduleFile] = string(module)
	return c, err
}

// write puts the plugin in a folder, and returns its path there.
func (c contents) write(dir string) (string, error) {
	path := filepath.Join(dir, c.Name)
	if !c.Single {
		err := writeFiles(path, c.Files)
		for _, name := range c.Executable {
			if _, held := c.Files[name]; held && err == nil {
				err = os.Chmod(filepath.Join(path, name), 0o755)
			}
		}
		return path, err
	}
	for name, text := range c.Files {
		file := c.Name + filepath.Ext(name)
		return filepath.Join(dir, file), writeFiles(dir, map[string]string{file: text})
	}
	return "", errors.New("the plugin has no file")
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Pack returns the plugin as bytes for [Unpack].
func (p *Package) Pack() ([]byte, error) {
	c, err := p.contents()
	if err != nil {
		return nil, err
	}
	return api.Marshal(c)
}

// Unpack writes a packed plugin, which may be untrusted, into an empty folder
// and reads it from there. Its hash is for the caller to check.
func Unpack(data []byte, dir string) (*Package, error) {
	if len(data) > limits.WASMModuleBytes+limits.PluginSourceBytes+limits.PluginDataBytes {
		return nil, fmt.Errorf("a packed plugin of %d MiB is over the limit", len(data)>>20)
	}
	var c contents
	if err := api.Unmarshal(data, &c); err != nil {
		return nil, fmt.Errorf("not a packed plugin: %w", err)
	}
	if err := checkName(c.Name); err != nil {
		return nil, err
	}
	if len(c.Files) > limits.PluginFiles || c.Single && len(c.Files) != 1 {
		return nil, fmt.Errorf("the packed plugin %s cannot have %d files", c.Name, len(c.Files))
	}
	for name := range c.Files {
		if !filepath.IsLocal(name) || strings.Contains("/"+name, "/.") { // the hash would not cover a hidden file
			return nil, fmt.Errorf("the packed plugin %s cannot have the file %.100q", c.Name, name)
		}
	}
	path, err := c.write(dir)
	if err != nil {
		return nil, err
	}
	return Read(path)
}
