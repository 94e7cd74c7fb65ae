package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/plain"
	"smith.example/smith/plugins"
)

func pluginCommand() command {
	return command{
		name:    "plugin",
		args:    "new|test|install|update|list|remove|docs",
		summary: "write, test and install plugins",
		help: `  new NAME         write a small working plugin into a new folder
  test [PATH]      load a plugin, and run its *_test.lua files
  install SOURCE   copy one in from a path or a git URL[//FOLDER][#REF], pinned by its hash
  install          install the plugins that the project pins
  update [NAME]    fetch one, or all, again, and show what changed
  list             show the installed plugins, and what they may do
  remove NAME      delete one, with its grants, logins and storage
  docs [PAGE]      print the guide, or the page "packages", "events", "api", "types",
                   "event-types" or "wasm"

To try a plugin without installing it: smith -e PATH`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			var o installFlags
			flags.BoolVarP(&o.yes, "yes", "y", false, "with install or update, grant what the plugin asks for")
			flags.StringVar(&o.hash, "hash", "", "with install, refuse a plugin that has another `HASH`")
			flags.BoolVar(&o.link, "link", false, "with install, run it from where it is, so that edits take effect")
			flags.BoolVar(&o.project, "project", false, "with install, update or remove, change the project's pins")
			force := flags.Bool("force", false, "with remove, delete a plugin that was written or changed by hand")
			wasm := flags.Bool("wasm", false, "with new, write it in Go, to be built as a WASM module")
			rust := flags.Bool("rust", false, "with new, write it in Rust, to be built as a WASM module")
			in.jsonFlag(flags)
			return func(ctx context.Context, args []string) error {
				if len(args) > 2 {
					return usagef("unexpected argument %q; smith plugin %s takes at most one", args[2], args[0])
				}
				verb, arg := argument(args, 0), argument(args, 1)
				needs := map[string]string{"new": "a name", "remove": "a name"}
				if o.link || o.project || o.hash != "" {
					needs["install"] = "a path or a git URL"
				}
				if arg == "" && needs[verb] != "" {
					return usagef("smith plugin %s needs %s", verb, needs[verb])
				}
				switch verb {
				case "new":
					return in.newPlugin(arg, *wasm, *rust)
				case "test":
					return in.testPlugin(ctx, cmp.Or(arg, "."))
				case "install":
					return in.installPlugin(ctx, arg, o)
				case "update":
					return in.updatePlugins(ctx, arg, o)
				case "list", "":
					return in.listPlugins()
				case "remove":
					return in.removePlugin(arg, *force, o.project)
				case "docs":
					return in.showManual(cmp.Or(arg, "plugins"))
				}
				return usagef("smith plugin takes new, test, install, update, list, remove or docs, not %q", verb)
			}
		},
	}
}

func (in *invocation) newPlugin(dir string, wasm, rust bool) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	language, file, next := install.Lua, "init.lua", "smith plugin test %[1]s"
	if rust {
		language, file = install.Rust, "src/lib.rs"
		next = "(cd %[1]s && cargo build --release --target wasm32-unknown-unknown &&\n" +
			"    cp target/wasm32-unknown-unknown/release/plugin.wasm .)"
	} else if wasm {
		language, file = install.Go, "main.go"
		next = "GOOS=wasip1 GOARCH=wasm go build -C %[1]s -buildmode=c-shared -o plugin.wasm"
	}
	if err := install.New(plugins.FS, c.Path(dir), language); err != nil {
		return err
	}
	return in.say("Wrote %[1]s/%[2]s. Next:\n  "+next+"\n  smith -e %[1]s -p /greet\n"+
		"  smith plugin install --link %[1]s", dir, file)
}

func (in *invocation) testPlugin(ctx context.Context, path string) error {
	report, err := app.TestPlugin(ctx, in.options, path)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s loads, and registers %s\n", report.Name,
		cmp.Or(strings.Join(report.Registers, ", "), "no tool or command"))
	failed := 0
	for _, test := range report.Tests {
		if test.Failure == "" {
			fmt.Fprintf(&text, "ok    %s\n", test.Name)
		} else {
			fmt.Fprintf(&text, "FAIL  %s\n      %s\n", test.Name, test.Failure)
			failed++
		}
		for _, printed := range test.Printed {
			fmt.Fprintf(&text, "      %s\n", printed)
		}
	}
	if len(report.Tests) == 0 {
		text.WriteString("It has no *_test.lua file.\n")
	} else {
		fmt.Fprintf(&text, "%d passed, %d failed\n", len(report.Tests)-failed, failed)
	}
	return in.reportCheck(report, text.String(), failed == 0)
}

// installedPlugin is a row of smith plugin list.
type installedPlugin struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Path        string `json:"path"`
	// Source is the path or URL that it was copied from, and Commit the URL's commit.
	Source string `json:"source,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Hash covers its files.
	Hash         string   `json:"hash,omitempty"`
	Capabilities []string `json:"capabilities"`
	// WASM says that it can reach only what its capabilities grant, the conversation included.
	WASM bool `json:"wasm,omitempty"`
	// Link says that it runs from Source, and Pinned that the project lists it.
	Link   bool `json:"link,omitempty"`
	Pinned bool `json:"pinned,omitempty"`
	// Problem says why it is not loaded.
	Problem string `json:"problem,omitempty"`
}

func describeInstalled(f install.Found) installedPlugin {
	p := installedPlugin{
		Name:         f.Name,
		Version:      f.Version,
		Description:  f.Description,
		Path:         f.Path,
		WASM:         f.Sandboxed(),
		Source:       f.Record.Source,
		Commit:       f.Record.Commit,
		Hash:         f.Hash,
		Link:         f.IsLink(),
		Pinned:       f.Pin != nil,
		Capabilities: append([]string{}, f.Capabilities...),
	}
	if f.Problem != nil {
		p.Problem = f.Problem.Error()
	}
	return p
}

func (in *invocation) listPlugins() error {
	c, err := in.config() // with its warning about an untrusted project
	if err != nil {
		return err
	}
	found, err := install.List(c)
	installed := api.Collect(found, describeInstalled)
	switch {
	case err != nil:
		return err
	case in.asJSON:
		return in.printJSON(installed)
	case len(installed) == 0:
		return in.say("No plugin is installed. `smith plugin new NAME` starts one.")
	}
	err = in.write(columns("NAME\tVERSION\tCAPABILITIES\tHASH\tFROM", installed, func(p installedPlugin) []string {
		from := cmp.Or(p.Source, p.Path)
		if p.Link {
			from += " (link)"
		} else if p.Pinned {
			from += " (pinned by the project)"
		}
		return []string{
			p.Name,
			plain.Excerpt(cmp.Or(p.Version, "-"), 20),
			cmp.Or(strings.Join(p.Capabilities, ","), "-"),
			fmt.Sprintf("%.12s", cmp.Or(p.Hash, "-")),
			plain.Line(from),
		}
	}))
	for _, p := range installed {
		if p.Problem != "" {
			in.warn("%s is not loaded: %s", p.Name, p.Problem)
		}
	}
	return err
}

func (in *invocation) removePlugin(name string, force, project bool) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	if project {
		if err := install.RemovePin(c, name); err != nil {
			return err
		}
		return in.say("Took %s off the project's list.\n%s", name, pinsChanged)
	}
	removed, deleted, err := install.Remove(c, name, force)
	if err != nil {
		return err
	}
	if !deleted {
		return in.say("Revoked the grants of %s. It is the project's, so its files stay.", removed.Path)
	}
	return in.say("Removed %s", removed.Path)
}
