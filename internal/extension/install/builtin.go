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
}

func (s *Shared) plugins(c *config.Config, root fs.FS) (plugins []*api.Plugin, err error) {
	s.once.Do(func() { s.makers, s.err = builtIn(c, root) })
	for _, maker := range s.makers {
		plugins = append(plugins, maker())
	}
	return plugins, s.err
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
		p, err := readBuiltIn(root, folder.Name())
		if err != nil {
			return nil, err
		}
		if _, ok := p.files[entryFile]; !ok {
			continue
		}
		engine := lua.InHost(sharedBinding, p.source(), p.cache(c, "code"))
		makers = append(makers, func() *api.Plugin {
			return &api.Plugin{
				Name: builtInName(p.Name), Source: builtInSource, Tier: api.BuiltIn, Hash: p.Hash, Required: true,
				Engine: engine(), Cache: p.cache(c, "registrations"),
			}
		})
	}
	return makers, nil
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
