package install

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/lua"
	"smith.example/smith/internal/extension/lua/interp"
)

const builtInSource = "built-in"

var sharedBinding = sync.OnceValue(func() *lua.Binding { return lua.Bind(entries.Table()) })

// Shared holds the built-in plugins' code, which is most of what an open session costs.
type Shared struct {
	once   sync.Once
	makers []func() *api.Plugin
	err    error
	// vim reads that plugin, the first time that a session has it switched on.
	vim func() (func() *api.Plugin, error)
}

// vimFolder holds the one built-in plugin that is not even read until a setting asks for it.
const vimFolder = "vim"

// Preload does the work that [Discover] and the first plugin to start would do, so that it can overlap other work.
func (s *Shared) Preload(c *config.Config, root fs.FS) {
	s.read(c, root)
	sharedBinding()
}

func (s *Shared) read(c *config.Config, root fs.FS) {
	s.once.Do(func() {
		s.makers, s.err = builtIn(c, root)
		s.vim = sync.OnceValues(func() (func() *api.Plugin, error) { return builtInMaker(c, root, vimFolder) })
	})
}

func (s *Shared) plugins(c *config.Config, root fs.FS) (plugins []*api.Plugin, err error) {
	s.read(c, root)
	for _, maker := range s.makers {
		plugins = append(plugins, maker())
	}
	if c.Settings.EditorMode != "vim" || root == nil || s.err != nil {
		return plugins, s.err
	}
	maker, err := s.vim()
	if maker != nil {
		plugins = append(plugins, maker())
	}
	return plugins, err
}

func builtIn(c *config.Config, root fs.FS) (makers []func() *api.Plugin, err error) {
	if root == nil {
		return nil, nil
	}
	folders, err := fs.ReadDir(root, ".")
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		if folder.Name() == vimFolder {
			continue
		}
		maker, err := builtInMaker(c, root, folder.Name())
		if err != nil {
			return nil, err
		}
		if maker != nil {
			makers = append(makers, maker)
		}
	}
	return makers, nil
}

// builtInMaker reads a folder, and returns nil if it is no plugin.
func builtInMaker(c *config.Config, root fs.FS, name string) (func() *api.Plugin, error) {
	files, hash, err := hashBuiltIn(root, name)
	if err != nil || !slices.Contains(files, entryFile) {
		return nil, err
	}
	cache := func(kind string) api.Cache {
		return builtInCache{cacheFile{filepath.Join(c.CacheDir, "plugins", name+"."+kind), interp.Version + hash}}
	}
	// Most files are for a command or a tool, so each is compiled, or read from the cache, only when it is required.
	code := sync.OnceValue(func() *interp.Code {
		return interp.OpenLazily(name, files, func(file string) []byte {
			compiled := cache(file + ".code")
			bundle, found := compiled.Get()
			if !found {
				text, _ := fs.ReadFile(root, name+"/"+file) // it is embedded, and has been hashed
				bundle = (&interp.Source{Name: name, Files: map[string]string{file: string(text)}}).Compile()
				compiled.Put(bundle)
			}
			return bundle
		})
	})
	return func() *api.Plugin {
		return &api.Plugin{
			Name: builtInName(name), Source: builtInSource, Tier: api.BuiltIn, Hash: hash, Required: true,
			Engine: lua.InHost(sharedBinding, code), Cache: cache("registrations"),
		}
	}, nil
}

// hashBuiltIn lists and hashes a folder's files, without copying them to the heap.
func hashBuiltIn(root fs.FS, name string) (files []string, hash string, err error) {
	children, err := fs.ReadDir(root, name)
	if err != nil {
		return nil, "", err
	}
	sum, buffer := sha256.New(), make([]byte, 512)
	for _, child := range children {
		file, err := root.Open(name + "/" + child.Name())
		if err != nil {
			return nil, "", err
		}
		size, err := io.CopyBuffer(sum, file, buffer)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, "", err
		}
		fmt.Fprintf(sum, "%q %d\n", child.Name(), size)
		files = append(files, child.Name())
	}
	return files, hex.EncodeToString(sum.Sum(nil)), nil
}
