package install

import (
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
)

// ReadOnce reads a plugin for the user to approve. Each call of its result makes the plugin that was read,
// with what it declares, whatever has become of its files.
func ReadOnce(c *config.Config, path string) (func() *api.Plugin, error) {
	p, err := Read(path)
	if err != nil {
		return nil, err
	}
	if !p.Sandboxed() {
		err = p.source().Check()
	}
	return func() *api.Plugin {
		plugin := p.isolate(c, pluginLimits(c))
		plugin.Required = true
		return plugin
	}, err
}
