// Package install knows the plugins on disk: where they are found, what their
// manifests declare, what the user has granted them, and what is cached of them.
package install

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
)

const (
	entryFile    = interp.EntryFile
	manifestFile = "plugin.json"
	testSuffix   = "_test.lua"
)

// Package is a plugin as it was read. What runs is what was hashed: the files
// are not read again.
type Package struct {
	Manifest
	// Path is the plugin's folder, or its one file.
	Path string
	// Hash covers the names and content of all its files.
	Hash string
	// LeftOut names what is in its folder and is no part of it.
	LeftOut []string

	single bool
	// main is the file that runs first, when that is a test's and not init.lua.
	main string
	// files holds the Lua files and the manifest, as UTF-8 with LF line ends.
	// In the place of a module it holds that module's hash.
	files map[string]string
	// data holds every other file.
	data map[string]dataFile
	// module is set for a WASM plugin.
	module *module
}

// Read reads the plugin at an absolute path: a Lua or WASM file, or a folder with
// an init.lua, a plugin.wasm, or just skills, prompts or themes.
func Read(at string) (*Package, error) { return read(nil, at) }

// read is [Read], but with a configuration it may take the hashes of large files from the cache.
// With an error it may return the part that it has read.
func read(c *config.Config, at string) (*Package, error) {
	if base := filepath.Base(at); base == entryFile || base == manifestFile || base == moduleFile {
		at = filepath.Dir(at)
	}
	info, err := os.Stat(at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; give the path of a plugin's folder, .lua file or .wasm file", at)
	} else if err != nil {
		return nil, err
	}
	p := &Package{Path: at, single: !info.IsDir(), files: map[string]string{}, data: map[string]dataFile{}}
	p.Name = filepath.Base(at)
	switch {
	case info.IsDir():
		err = p.readFolder(c)
	case isWASM(at):
		p.Name = p.Name[:len(p.Name)-len(".wasm")]
		err = p.readModule(c, at)
	case isLua(at):
		p.Name = p.Name[:len(p.Name)-len(".lua")]
		p.files[entryFile], err = config.ReadText(at)
	default:
		err = fmt.Errorf("%s is not a plugin, which is a .lua or .wasm file, or a folder with an %s or a %s",
			at, entryFile, moduleFile)
	}
	if err != nil {
		return p, err
	}
	if p.Sandboxed() {
		p.files[moduleFile] = p.module.hash
	}
	p.Hash = hashFiles(p.hashed())
	return p, checkName(p.Name)
}

func isLua(name string) bool { return strings.EqualFold(path.Ext(name), ".lua") }

// checkName allows what is safe as a file's name and as a module's.
func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if name == "" || len(name) > 64 || strings.Trim(name, allowed) != "" || strings.ContainsAny(name[:1], ".-") {
		return fmt.Errorf(
			"%q cannot name a plugin; use up to 64 letters, digits, dots, - and _, starting with a letter or digit",
			name)
	}
	return nil
}

// hashed returns what the hash covers, by each file's name.
func (p *Package) hashed() map[string]string {
	if len(p.data) == 0 {
		return p.files
	}
	all := maps.Clone(p.files)
	for name, file := range p.data {
		all[name] = fmt.Sprint(file.hash, file.executable)
	}
	return all
}

func hashFiles(files map[string]string) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text := files[name]
		fmt.Fprintf(sum, "%q %d\n", name, len(text))
		sum.Write(unsafe.Slice(unsafe.StringData(text), len(text)))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// source is the plugin's code, without its tests unless they are being run.
func (p *Package) source() *interp.Source {
	files := maps.Clone(p.files)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return name == manifestFile || p.main == "" && strings.HasSuffix(name, testSuffix)
	})
	if _, hasCode := files[entryFile]; !hasCode {
		files[entryFile] = "return function() end"
	}
	return &interp.Source{Name: p.Name, Files: files, Single: p.single, Main: p.main}
}

// guards reports whether the plugin may check tool calls. It looks at the source text, because it must work for plugins
// that cannot run.
func (p *Package) guards() bool {
	if p.Sandboxed() {
		return slices.Contains(p.Capabilities, string(api.Control))
	}
	for name, text := range p.files {
		checks := slices.ContainsFunc([]string{"register_policy", `"tool_call"`, "'tool_call'"},
			func(sign string) bool { return strings.Contains(text, sign) })
		if checks && isLua(name) && !strings.HasSuffix(name, testSuffix) {
			return true
		}
	}
	return false
}
