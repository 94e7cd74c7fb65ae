package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/compat/pi/piimport"
	"smith.example/smith/internal/plain"
)

func importCommand() command {
	return command{
		name:    "import",
		args:    "FILE | pi [DIR]",
		summary: "bring over a session of Pi's, or your setup of Pi",
		help: `FILE is a session file of Pi's, or - for standard input. It becomes the latest
session of the working directory. Lines that cannot be read are reported.

pi adds the settings, models, MCP servers, skills, prompts and themes of
~/.pi/agent, or of DIR, to smith's. It replaces nothing, and lists what it
could not bring.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			keys := flags.Bool("keys", false, "copy Pi's API keys without asking; --keys=false leaves them")
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(ctx context.Context, args []string) error {
				if len(args) == 0 {
					return usagef("name a session file of Pi's, or run `smith import pi` for your settings")
				}
				if args[0] != "pi" {
					return in.importSession(ctx, args)
				}
				if err := atMost(2, args); err != nil {
					return err
				}
				items, err := app.ImportPiSetup(in.options, argument(args, 1), func(holders []string) bool {
					if flags.Changed("keys") {
						return *keys
					}
					return in.askForKeys(ctx, holders)
				})
				if err != nil {
					return err
				}
				return in.report(append([]piimport.Item{}, items...), describeItems(items))
			}
		},
	}
}

func (in *invocation) askForKeys(ctx context.Context, holders []string) bool {
	if !isTerminal(in.stdin) || !isTerminal(in.stderr) {
		return false
	}
	agreed := in.confirm(ctx, "These may hold keys: "+plain.Line(strings.Join(holders, ", "))+
		".\nCopy the keys, to files that only you can read?")
	if ctx.Err() != nil {
		os.Exit(in.exit(context.Cause(ctx))) // nothing has been written yet
	}
	return agreed
}

func describeItems(items []piimport.Item) string {
	var brought, left strings.Builder
	for _, item := range items {
		line := item.Name
		if item.Note != "" {
			line += ": " + item.Note
		}
		list := &left
		if item.Brought {
			list = &brought
		}
		fmt.Fprintf(list, "  %s\n", plain.Line(line))
	}
	var text string
	if brought.Len() > 0 {
		text += "Brought over:\n" + brought.String()
	}
	if left.Len() > 0 {
		text += "Not brought:\n" + left.String()
	}
	return cmp.Or(text, "Pi's directory has nothing to bring over\n")
}

func (in *invocation) importSession(ctx context.Context, args []string) error {
	if err := atMost(1, args); err != nil {
		return err
	}
	r, err := in.importFile(ctx, args[0])
	if err != nil {
		return err
	}
	text := fmt.Sprintf("imported %d entries into %s\n", r.Entries, r.Path)
	if here, _ := os.Getwd(); r.PiDir != "" && r.PiDir != here {
		text += fmt.Sprintf("in Pi it ran in %s; here it belongs to %s\n", plain.Line(r.PiDir), here)
	}
	if unknown := plain.Line(strings.Join(r.UnknownProviders, " or ")); unknown != "" {
		text += fmt.Sprintf("smith has no provider %s, so the session continues with another model\n", unknown)
	}
	return in.report(r, text+"continue with: smith --session "+r.ID+"\n")
}

// importFile imports a session of Pi's, and warns of its problems.
func (in *invocation) importFile(ctx context.Context, path string) (r smith.Imported, err error) {
	file := in.stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return r, fmt.Errorf("cannot import: %w", err)
		}
		defer file.Close()
	}
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	bar := in.progress("importing", size)
	r, err = smith.Import(ctx, in.options, io.TeeReader(file, bar))
	bar.clear()
	if err != nil {
		return r, fmt.Errorf("cannot import %s: %w", path, err)
	}
	for _, problem := range r.Problems {
		in.warn("%s:%d: %s", path, problem.Line, problem.Text)
	}
	if r.MoreProblems > 0 {
		in.warn("%s: %d more lines have problems", path, r.MoreProblems)
	}
	return r, nil
}
