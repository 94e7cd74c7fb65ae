package install

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua/interp"
	"smith.example/smith/internal/extension/lua/isolate"
	"smith.example/smith/internal/extension/wasm"
	"smith.example/smith/session"
)

// Options say which plugins to find.
type Options struct {
	// BuiltIn holds a folder of Lua files for each built-in plugin.
	BuiltIn fs.FS
	// Shared, if set, is given to every session that is to share their code.
	Shared *Shared
	// Paths are plugins that must load, and if they are Lua, are granted what they declare.
	Paths []string
	// Approved are hashes. A WASM plugin in Paths that has one is granted what it declares too.
	Approved []string
	// NoInstalled leaves out the user's and the project's plugins folders.
	NoInstalled bool
	// ReadOnly says that no tool will run, so no plugin is needed as a guard.
	ReadOnly bool
}

// Discover returns the plugins for one session, none of them started: the
// built-in ones, then the user's, a trusted project's, and those of Paths. A
// plugin replaces an earlier one of its name, unless that is built in. The
// files are read once for c, so a sub-agent gets what its parent has.
func Discover(c *config.Config, o Options) ([]*api.Plugin, error) {
	d := discovery{Options: o, config: c, blocked: map[string]error{}}
	var err error
	if d.plugins, err = cmp.Or(o.Shared, &Shared{}).plugins(c, o.BuiltIn); err != nil {
		return nil, err
	}
	d.limits = pluginLimits(c)
	if !o.NoInstalled {
		if err := d.addInstalled(); err != nil {
			return nil, err
		}
	}
	for _, path := range o.Paths {
		if err := d.addNamed(path); err != nil {
			return nil, fmt.Errorf("cannot load the plugin %s: %w", path, err)
		}
	}
	if len(d.blocked) > 0 && !o.ReadOnly {
		return nil, d.blocked[slices.Min(slices.Collect(maps.Keys(d.blocked)))]
	}
	return d.plugins, nil
}

type discovery struct {
	Options
	config  *config.Config
	limits  api.Limits
	plugins []*api.Plugin
	// blocked holds the guards that cannot run, and that nothing has replaced.
	blocked map[string]error
}

// addInstalled adds the user's and the project's plugins.
func (d *discovery) addInstalled() error {
	c := d.config
	found, err := config.Keep(c, "plugins", func() ([]Found, error) { return List(c) })
	if err != nil {
		return err
	}
	for _, f := range found {
		guards := !d.ReadOnly && (f.guards() || f.Problem != nil && f.Record.Guards)
		if f.Problem == nil {
			plugin := f.isolate(c, d.limits)
			plugin.Guards, plugin.Origin = guards, f.origin
			f.Problem = d.add(plugin)
		}
		if f.Problem != nil && guards {
			d.blocked[f.Name] = api.GuardError(f.Name, fmt.Errorf("cannot load the plugin %s: %w", f.Name, f.Problem))
		} else if f.Problem != nil {
			c.Warn("skipped the plugin %s: %v", f.Name, f.Problem)
		}
	}
	for _, name := range c.ExpiredGuards() {
		d.blocked[name] = session.Errorf(session.ErrNeedsDecision,
			"this project's configuration has changed since you trusted it, and smith does not continue "+
				"without its plugin %s, which checks tool calls: review it and run `smith trust`, or skip it with -na",
			name)
	}
	return nil
}

func (d *discovery) addNamed(path string) error {
	c := d.config
	p, err := config.Keep(c, "plugin "+path, func() (*Package, error) { return readNamed(c, c.Path(path), d.Approved) })
	if err != nil {
		return err
	}
	plugin := p.isolate(c, d.limits)
	plugin.Required = true
	return d.add(plugin)
}

func readNamed(c *config.Config, path string, approved []string) (*Package, error) {
	if strings.HasSuffix(path, testSuffix) {
		return readForTest(path)
	}
	p, err := read(c, path)
	if err != nil || slices.Contains(approved, p.Hash) {
		return p, err
	}
	return p, p.checkGranted(c)
}

func (d *discovery) add(p *api.Plugin) error {
	if i := slices.IndexFunc(d.plugins, func(other *api.Plugin) bool { return other.Name == p.Name }); i >= 0 {
		earlier := d.plugins[i]
		if earlier.Tier == api.BuiltIn {
			return nameTaken(p.Name)
		}
		if p.Tier > earlier.Tier { // it would have the other's state and settings, and switch off its checks
			return fmt.Errorf("the plugin at %s is named %q; give this one another name", earlier.Source, p.Name)
		}
		d.plugins = slices.Delete(d.plugins, i, i+1)
	}
	d.plugins = append(d.plugins, p)
	delete(d.blocked, p.Name)
	return nil
}

func nameTaken(name string) error {
	return fmt.Errorf("a built-in plugin is named %q; give this one another name", name)
}

// isolate makes a plugin that has what it declares, and a process or a memory of its own.
func (p *Package) isolate(c *config.Config, limits api.Limits) *api.Plugin {
	plugin := &api.Plugin{
		Name:      p.Name,
		Source:    p.Path,
		Hash:      p.Hash,
		Grants:    p.Capabilities,
		Cache:     p.cache(c, "registrations"),
		Resources: p.resources(),
	}
	if p.Sandboxed() {
		plugin.Tier, plugin.Engine = api.Untrusted, wasm.New(p.moduleSource(c), limits)
	} else {
		plugin.Tier, plugin.Engine = api.User, isolate.New(p.source(), p.Hash, p.cache(c, "code"), limits)
	}
	return plugin
}

// Confine returns an engine for a plugin of one file that shares its process with no other.
func Confine(c *config.Config, source string) api.Engine {
	code := &interp.Source{Name: "script", Files: map[string]string{entryFile: source}, Single: true}
	return isolate.New(code, rand.Text(), api.NoCache{}, pluginLimits(c))
}

func pluginLimits(c *config.Config) api.Limits {
	set := c.Settings.PluginLimits
	return api.Limits{Compute: time.Duration(set.ComputeSeconds * float64(time.Second)), Memory: set.MemoryMiB << 20}
}
