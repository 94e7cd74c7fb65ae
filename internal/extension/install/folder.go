package install

import (
	"crypto/sha256"
	"encoding/hex"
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

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/plugin"
)

// dataFile is a file of a plugin that is not code. It is kept byte for byte.
type dataFile struct {
	hash       string
	executable bool
	stamp      filestamp.Stamp
	// content is nil if the plugin was read only in order to be loaded.
	content []byte
}

func (p *Package) readFolder(c *config.Config) error {
	modulePath := filepath.Join(p.Path, moduleFile)
	r := folderReader{Package: p, forWASM: files.Exists(modulePath)}
	if r.forWASM && files.Exists(filepath.Join(p.Path, entryFile)) {
		return fmt.Errorf("%s has both %s and %s; a plugin is one or the other", p.Path, entryFile, moduleFile)
	}
	if err := r.read("."); err != nil {
		return err
	}
	if !r.forWASM && !p.HasLua() && len(p.ResourceKinds()) == 0 {
		return fmt.Errorf("%s is not a plugin: it has no %s, no skills, prompts or themes, "+
			"and no %s has been built there", p.Path, entryFile, moduleFile)
	}
	if text, ok := p.files[manifestFile]; ok {
		if err := p.readManifest(text); err != nil {
			return err
		}
	}
	if err := p.hashData(c); err != nil || !r.forWASM {
		return err
	}
	if err := p.checkWithin(modulePath); err != nil {
		return err
	}
	return p.readModule(c, modulePath)
}

// HasLua reports whether the plugin runs Lua.
func (p *Package) HasLua() bool {
	_, found := p.files[entryFile]
	return found
}

type folderReader struct {
	*Package
	forWASM              bool
	entries              int
	codeBytes, dataBytes int64
}

// cacheTag marks a folder of build products, such as Cargo's target/.
const cacheTag = "CACHEDIR.TAG"

func (r *folderReader) read(dir string) error {
	entries, err := os.ReadDir(filepath.Join(r.Path, dir))
	if err != nil {
		return err
	}
	if dir != "." && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == cacheTag }) {
		r.LeftOut = append(r.LeftOut, dir)
		return nil
	}
	r.entries += len(entries)
	if r.entries > limits.PluginFiles {
		return fmt.Errorf("%s holds over %d files; give the plugin a folder of its own", r.Path, limits.PluginFiles)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case name == ".git", name == moduleFile:
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "__pycache__": // running a script makes that
			r.LeftOut = append(r.LeftOut, name)
		case entry.IsDir():
			err = r.read(name)
		case strings.EqualFold(name, manifestFile):
			err = r.readCode(entry, name, manifestFile)
		case r.forWASM || !isLua(name):
			err = r.addData(entry, name)
		case strings.EqualFold(name, entryFile):
			err = r.readCode(entry, name, entryFile)
		default:
			err = r.readCode(entry, name, name[:len(name)-len(".lua")]+".lua")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) readCode(entry fs.DirEntry, name, as string) error {
	full := filepath.Join(r.Path, name)
	if entry.Type()&fs.ModeSymlink != 0 {
		if err := r.checkWithin(full); err != nil {
			return err
		}
	}
	data, err := readRegular(full, limits.PluginSourceBytes-r.codeBytes,
		fmt.Errorf("%s holds over %d MiB of Lua, which is the limit for a plugin",
			r.Path, limits.PluginSourceBytes>>20))
	if err != nil {
		return err
	}
	r.codeBytes += int64(len(data))
	r.files[as], err = config.DecodeText(full, data)
	return err
}

// readRegular makes few system calls, which count since each launch reads every Lua file.
func readRegular(path string, room int64, tooLarge error) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	} else if info.Size() > room {
		return nil, tooLarge
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// addData notes a file for [Package.hashData]. A link to a file within the folder counts as that file.
func (r *folderReader) addData(entry fs.DirEntry, name string) error {
	full := filepath.Join(r.Path, name)
	var stat unix.Stat_t
	if entry.Type()&fs.ModeSymlink != 0 && !leadsWithin(r.Path, full) || unix.Stat(full, &stat) != nil ||
		stat.Mode&unix.S_IFMT != unix.S_IFREG {
		r.LeftOut = append(r.LeftOut, name)
		return nil
	}
	if r.dataBytes += stat.Size; r.dataBytes > limits.PluginDataBytes {
		return r.tooMuchData()
	}
	r.data[name] = dataFile{executable: stat.Mode&0o100 != 0, stamp: filestamp.Of(&stat)}
	return nil
}

func (p *Package) tooMuchData() error {
	return fmt.Errorf("%s holds over %d MiB besides its code, which is the limit for a plugin",
		p.Path, limits.PluginDataBytes>>20)
}

// hashData reads the data files. That would slow every launch, so with a configuration their hashes are cached for as
// long as all are untouched.
func (p *Package) hashData(c *config.Config) error {
	names := slices.Sorted(maps.Keys(p.data))
	var cache api.Cache = api.NoCache{}
	if c != nil && len(names) > 0 &&
		!slices.ContainsFunc(names, func(name string) bool { return p.data[name].stamp.IsZero() }) {
		stamps := sha256.New()
		for _, name := range names {
			fmt.Fprintf(stamps, "%q %v\n", name, p.data[name].stamp)
		}
		cache = cacheFile{p.cache(c, "data").path, string(stamps.Sum(nil))}
	}
	sums, cached := cache.Get()
	for i, name := range names {
		file := p.data[name]
		if !cached {
			content, err := readRegular(filepath.Join(p.Path, name), limits.PluginDataBytes, p.tooMuchData())
			if err != nil {
				return err
			}
			sum := sha256.Sum256(content)
			if sums = append(sums[:i*sha256.Size], sum[:]...); c == nil {
				file.content = content
			}
		}
		file.hash = hex.EncodeToString(sums[i*sha256.Size:][:sha256.Size])
		p.data[name] = file
	}
	if !cached {
		cache.Put(sums)
	}
	return nil
}

// checkWithin refuses a link that leads out of the plugin's folder.
func (p *Package) checkWithin(link string) error {
	if !leadsWithin(p.Path, link) {
		return fmt.Errorf("%s must be a file within the plugin's folder, and is a link that leads elsewhere", link)
	}
	return nil
}

func leadsWithin(folder, link string) bool {
	folder, errFolder := filepath.EvalSymlinks(folder)
	target, errTarget := filepath.EvalSymlinks(link)
	return errFolder == nil && errTarget == nil && strings.HasPrefix(target, folder+string(filepath.Separator))
}

// ResourceKinds lists which of the folders skills, prompts and themes are in effect. The first two tell the agent what
// to do, so a WASM plugin needs the capability control for them.
func (p *Package) ResourceKinds() (kinds []string) {
	steers := !p.Sandboxed() || slices.Contains(p.Capabilities, string(api.Control))
	for name := range p.data {
		kind, _, inFolder := strings.Cut(name, "/")
		switch strings.ToLower(kind) {
		case "skills", "prompts":
			inFolder = inFolder && steers
		case "themes":
		default:
			continue
		}
		if inFolder && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (p *Package) resources() (r plugin.Resources) {
	lists := map[string]*[]string{"skills": &r.SkillPaths, "prompts": &r.PromptPaths, "themes": &r.ThemePaths}
	for _, kind := range p.ResourceKinds() {
		list := lists[strings.ToLower(kind)]
		*list = append(*list, filepath.Join(p.Path, kind))
	}
	return r
}
