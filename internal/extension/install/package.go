// Package install knows the plugins on disk: where they are found, what their
// manifests declare, what the user has granted them, and what is cached of them.
package install

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/limits"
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
	// Hash covers the files' names and text.
	Hash string

	single bool
	// main is the file that runs first, when that is a test's and not init.lua.
	main string
	// files holds the Lua files and the manifest, as UTF-8 with LF line ends.
	// In the place of a module it holds that module's hash.
	files map[string]string
	// module is set for a WASM plugin.
	module *module
}

// Read reads the plugin at an absolute path: a Lua or WASM file, or a folder with
// an init.lua or a plugin.wasm.
func Read(at string) (*Package, error) { return read(nil, at) }

// read is [Read], but with a configuration it may take a module's hash from the cache.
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
	p := &Package{Path: at, single: !info.IsDir(), files: map[string]string{}}
	p.Name = filepath.Base(at)
	switch {
	case info.IsDir() && exists(filepath.Join(at, moduleFile)):
		err = p.readModuleFolder(c)
	case info.IsDir():
		err = p.readFolder()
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
	p.Hash = hashFiles(p.files)
	return p, checkName(p.Name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isLua(name string) bool { return strings.EqualFold(path.Ext(name), ".lua") }

func (p *Package) readFolder() error {
	r := folderReader{Package: p}
	if err := r.read("."); err != nil {
		return err
	}
	if _, ok := p.files[entryFile]; !ok {
		return fmt.Errorf("%s is not a plugin: it has no %s, and no %s has been built there",
			p.Path, entryFile, moduleFile)
	}
	if text, ok := p.files[manifestFile]; ok {
		return p.readManifest(text)
	}
	return nil
}

type folderReader struct {
	*Package
	entries, bytes int
}

func (r *folderReader) read(dir string) error {
	entries, err := os.ReadDir(filepath.Join(r.Path, dir))
	if err != nil {
		return err
	}
	r.entries += len(entries)
	if r.entries > limits.PluginFiles {
		return fmt.Errorf("%s holds over %d files; give the plugin a folder of its own", r.Path, limits.PluginFiles)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			err = r.read(name)
		case strings.EqualFold(name, manifestFile), strings.EqualFold(name, entryFile):
			err = r.readFile(entry, name, strings.ToLower(name))
		case isLua(name):
			err = r.readFile(entry, name, name[:len(name)-len(".lua")]+".lua")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) readFile(entry fs.DirEntry, name, as string) error {
	full := filepath.Join(r.Path, name)
	if entry.Type()&fs.ModeSymlink != 0 {
		if err := r.checkWithin(full); err != nil {
			return err
		}
	}
	// Unlike config.ReadText, this makes few system calls, which count since each launch reads every file.
	file, err := os.OpenFile(full, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", full)
	}
	r.bytes += int(info.Size())
	if r.bytes > limits.PluginSourceBytes {
		return fmt.Errorf("%s holds over %d MiB of Lua, which is the limit for a plugin",
			r.Path, limits.PluginSourceBytes>>20)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return fmt.Errorf("%s: %w", full, err)
	}
	r.files[as], err = config.DecodeText(full, data)
	return err
}

// checkWithin refuses a link that leads out of the plugin's folder.
func (p *Package) checkWithin(link string) error {
	folder, errFolder := filepath.EvalSymlinks(p.Path)
	target, errTarget := filepath.EvalSymlinks(link)
	if errFolder != nil || errTarget != nil || !strings.HasPrefix(target, folder+string(filepath.Separator)) {
		return fmt.Errorf("%s must be a file within the plugin's folder, and is a link that leads elsewhere", link)
	}
	return nil
}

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
