package app

import (
	"context"
	"fmt"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/plugins"
)

// InstalledPlugin is a plugin in the user's or a trusted project's plugins folder.
type InstalledPlugin struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Path        string `json:"path"`
	// Source is the path or URL that it was copied from, and Commit the URL's commit.
	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Hash covers its code and manifest.
	Hash         string   `json:"hash,omitempty"`
	Capabilities []string `json:"capabilities"`
	// WASM says that it can reach only what its capabilities grant, the conversation included.
	WASM bool `json:"wasm,omitempty"`
	// Problem says why it is not loaded.
	Problem string `json:"problem,omitempty"`
}

func describeInstalled(f *install.Found) InstalledPlugin {
	p := InstalledPlugin{
		Name: f.Name, Version: f.Version, Description: f.Description, Path: f.Path, WASM: f.Sandboxed(),
		Source: f.Record.Source, Commit: f.Record.Commit, Hash: f.Hash, Capabilities: append([]string{}, f.Capabilities...),
	}
	if f.Problem != nil {
		p.Problem = f.Problem.Error()
	}
	return p
}

// InstalledPlugins lists the plugins that [Open] would find, in load order.
func InstalledPlugins(o Options) ([]InstalledPlugin, error) {
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	found, err := install.List(e.Config)
	list := make([]InstalledPlugin, len(found))
	for i := range found {
		list[i] = describeInstalled(&found[i])
	}
	return list, err
}

// InstallOptions say what to install.
type InstallOptions struct {
	// Source is a path, or a git URL with an optional "#branch", "#tag" or "#commit".
	Source string
	// Hash, if set, is the hash that the plugin must have.
	Hash string
	// Grant is asked when the plugin wants capabilities that it has not been
	// granted before. It refuses with an error; a nil Grant refuses too.
	Grant func(name string, asked []PluginCapability) error
}

// PluginCapability is something that a plugin asks to be allowed, and what that means.
type PluginCapability struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// InstallPlugin copies a plugin into the user's plugins folder, pinned by its
// hash. One that is in a plugins folder already stays there, and is granted
// what it asks for.
func InstallPlugin(ctx context.Context, o Options, request InstallOptions) (InstalledPlugin, error) {
	e, err := Load(o)
	if err != nil {
		return InstalledPlugin{}, err
	}
	pending, err := install.Prepare(ctx, e.Config, plugins.FS, request.Source)
	if err == nil {
		err = request.approve(pending)
	}
	if err != nil {
		return InstalledPlugin{}, err
	}
	installed, err := pending.Commit()
	if err != nil {
		return InstalledPlugin{}, err
	}
	return describeInstalled(installed), nil
}

func (request InstallOptions) approve(pending *install.Installation) error {
	if request.Hash != "" && !strings.EqualFold(request.Hash, pending.Hash) {
		return fmt.Errorf("%s has the hash %s, not the one asked for; nothing was installed", pending.Name, pending.Hash)
	}
	if len(pending.Asks) == 0 {
		return nil
	}
	if request.Grant == nil {
		return fmt.Errorf("%s asks for %s, and there is nobody to grant that", pending.Name, strings.Join(pending.Asks, ", "))
	}
	asked := make([]PluginCapability, len(pending.Asks))
	for i, name := range pending.Asks {
		asked[i] = PluginCapability{name, api.DescribeGrant(name)}
	}
	return request.Grant(pending.Name, asked)
}

// RemovePlugin deletes a plugin from the user's plugins folder, with its
// grants. One that was written or changed there needs force. A project's plugin
// is not deleted, and only loses its grants. Its state stays in sessions.
func RemovePlugin(o Options, name string, force bool) (path string, deleted bool, err error) {
	e, err := Load(o)
	if err != nil {
		return "", false, err
	}
	removed, deleted, err := install.Remove(e.Config, name, force)
	if err != nil {
		return "", false, err
	}
	return removed.Path, deleted, nil
}

// ScaffoldPlugin writes a small working plugin into a new folder: Lua with tests, or
// with wasm set, Go that builds to a WASM module.
func ScaffoldPlugin(o Options, dir string, wasm bool) error {
	e, err := Load(o)
	if err != nil {
		return err
	}
	return install.New(plugins.FS, e.Config.Path(dir), wasm)
}
