package install

import (
	"io/fs"
	"sync"
	"unsafe"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/internal/extension/lua"
)

const builtInSource = "built-in"

var sharedBinding = sync.OnceValue(func() *lua.Binding { return lua.Bind(entries.Table()) })

// Shared holds the built-in plugins' source and code, which is most of what an open session costs.
type Shared struct {
	once   sync.Once
	makers []func() *api.Plugin
	err    error
	// vim reads that plugin, the first time that a session has it switched on.
	vim func() (func() *api.Plugin, error)
}

// vimFolder holds the one built-in plugin that is not even read until a setting asks for it.
const vimFolder = "vim"

func (s *Shared) plugins(c *config.Config, root fs.FS) (plugins []*api.Plugin, err error) {
	s.once.Do(func() {
		s.makers, s.err = builtIn(c, root)
		s.vim = sync.OnceValues(func() (func() *api.Plugin, error) { return builtInMaker(c, root, vimFolder) })
	})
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
	p, err := readBuiltIn(root, name)
	if err != nil {
		return nil, err
	}
	if _, ok := p.files[entryFile]; !ok {
		return nil, nil
	}
	engine := lua.InHost(sharedBinding, p.source(), p.cache(c, "code"))
	return func() *api.Plugin {
		return &api.Plugin{
			Name: builtInName(p.Name), Source: builtInSource, Tier: api.BuiltIn, Hash: p.Hash, Required: true,
			Engine: engine(), Cache: p.cache(c, "registrations"),
		}
	}, nil
}

func readBuiltIn(root fs.FS, name string) (*Package, error) {
	children, err := fs.ReadDir(root, name)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range children {
		data, err := fs.ReadFile(root, name+"/"+entry.Name())
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = unsafe.String(unsafe.SliceData(data), len(data)) // every launch would copy it again
	}
	return &Package{Manifest: Manifest{Name: name}, Path: builtInSource, Hash: hashFiles(files), files: files}, nil
}
