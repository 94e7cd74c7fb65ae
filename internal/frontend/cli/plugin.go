package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

func pluginCommand() command {
	return command{
		name:    "plugin",
		args:    "new|test|install|list|remove|docs",
		summary: "write, test and install plugins",
		help: `  new NAME         write a small working plugin into a new folder
  test [PATH]      load a plugin, and run its *_test.lua files
  install SOURCE   copy one in from a path or a git URL[#REF], pinned by its hash
  list             show the installed plugins, and what they may do
  remove NAME      delete one, and its grants
  docs [PAGE]      print the guide, or the page "events", "api", "types" or "wasm"

To try a plugin without installing it: smith -e PATH`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			yes := flags.BoolP("yes", "y", false, "with install, grant what the plugin asks for")
			hash := flags.String("hash", "", "with install, refuse a plugin that has another `HASH`")
			force := flags.Bool("force", false, "with remove, delete a plugin that was written or changed by hand")
			wasm := flags.Bool("wasm", false, "with new, write it in Go, to be built as a WASM module")
			in.jsonFlag(flags)
			return func(ctx context.Context, args []string) error {
				if len(args) > 2 {
					return usagef("unexpected argument %q; smith plugin %s takes at most one", args[2], args[0])
				}
				verb, arg := argument(args, 0), argument(args, 1)
				needs := map[string]string{"new": "a name", "install": "a path or a git URL", "remove": "a name"}
				if arg == "" && needs[verb] != "" {
					return usagef("smith plugin %s needs %s", verb, needs[verb])
				}
				switch verb {
				case "new":
					return in.newPlugin(arg, *wasm)
				case "test":
					return in.testPlugin(ctx, cmp.Or(arg, "."))
				case "install":
					return in.installPlugin(ctx, app.InstallOptions{Source: arg, Hash: *hash}, *yes)
				case "list", "":
					return in.listPlugins()
				case "remove":
					return in.removePlugin(arg, *force)
				case "docs":
					return in.showManual(cmp.Or(arg, "plugins"))
				}
				return usagef("smith plugin takes new, test, install, list, remove or docs, not %q", verb)
			}
		},
	}
}

func (in *invocation) newPlugin(dir string, wasm bool) error {
	if err := app.ScaffoldPlugin(in.options, dir, wasm); err != nil {
		return err
	}
	if wasm {
		return in.say("Wrote %s/main.go. Next:\n  GOOS=wasip1 GOARCH=wasm go build -C %[1]s -buildmode=c-shared -o plugin.wasm\n"+
			"  smith -e %[1]s -p /greet\n  smith plugin install %[1]s", dir)
	}
	return in.say("Wrote %s/init.lua. Next:\n  smith plugin test %[1]s\n  smith -e %[1]s -p /greet\n  smith plugin install %[1]s", dir)
}

func (in *invocation) testPlugin(ctx context.Context, path string) error {
	report, err := app.TestPlugin(ctx, in.options, path)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s loads, and registers %s\n", report.Name, cmp.Or(strings.Join(report.Registers, ", "), "no tool or command"))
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

func (in *invocation) installPlugin(ctx context.Context, install app.InstallOptions, yes bool) error {
	install.Grant = func(name string, asked []app.PluginCapability) error {
		fmt.Fprintf(in.stderr, "%s asks to:\n", name)
		for _, capability := range asked {
			fmt.Fprintln(in.stderr, "  "+plain.Line(capability.Meaning+" ("+capability.Name+")"))
		}
		switch {
		case !yes && !isTerminal(in.stdin):
			return session.Errorf(session.ErrNeedsDecision, "nothing was installed; to grant that, add --yes")
		case !yes && !in.confirm(ctx, "Grant that?"):
			return errors.New("nothing was installed")
		}
		return nil
	}
	p, err := app.InstallPlugin(ctx, in.options, install)
	if err != nil {
		return err
	}
	access := "It is Lua, so it can read and steer your sessions."
	if p.WASM {
		access = "It is WASM, and reaches only what it was granted: " + cmp.Or(strings.Join(p.Capabilities, ", "), "nothing") + "."
	}
	return in.say("Installed %s at %s\nHash: %s\n%s\nOpen sessions load it at /reload.", p.Name, p.Path, p.Hash, access)
}

func (in *invocation) listPlugins() error {
	if _, err := in.config(); err != nil { // for its warning about an untrusted project
		return err
	}
	installed, err := app.InstalledPlugins(in.options)
	switch {
	case err != nil:
		return err
	case in.asJSON:
		return in.printJSON(installed)
	case len(installed) == 0:
		return in.say("No plugin is installed. `smith plugin new NAME` starts one.")
	}
	err = in.write(columns("NAME\tVERSION\tCAPABILITIES\tHASH\tFROM", installed, func(p app.InstalledPlugin) []string {
		return []string{p.Name, plain.Excerpt(cmp.Or(p.Version, "-"), 20), cmp.Or(strings.Join(p.Capabilities, ","), "-"),
			fmt.Sprintf("%.12s", cmp.Or(p.Hash, "-")), cmp.Or(p.Source, p.Path)}
	}))
	for _, p := range installed {
		if p.Problem != "" {
			in.warn("%s is not loaded: %s", p.Name, p.Problem)
		}
	}
	return err
}

func (in *invocation) removePlugin(name string, force bool) error {
	path, deleted, err := app.RemovePlugin(in.options, name, force)
	if err != nil {
		return err
	}
	if !deleted {
		return in.say("Revoked the grants of %s. It is the project's, so its files stay.", path)
	}
	return in.say("Removed %s", path)
}
