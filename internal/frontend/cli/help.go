package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/docs"
	"smith.example/smith/internal/plain"
)

const usage = `smith is a coding agent for the terminal.

Usage: smith [flags] [@FILE...] [MESSAGE...]
       smith COMMAND [flags] [ARGUMENTS]

Examples:
  smith                                  work in the terminal UI
  smith -p "fix the failing test"        work, print the answer, and exit
  git diff | smith -p "review this"      piped input and @FILE join the prompt
  smith -c -p "now add a test"           continue the latest session
  smith -c -p                            finish work that was cut off
`

const exitCodes = `
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 a decision is needed, 130 interrupted.
Run smith COMMAND --help for a command's own flags.
`

func (in *invocation) printHelp(f *agentFlags) error {
	var text strings.Builder
	text.WriteString(usage + "\nCommands:\n")
	for _, c := range commands() {
		text.WriteString(helpRow(c.name, c.summary))
	}
	for _, group := range f.groups {
		if group.flags.HasFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", group.title, flagTable(group.flags))
		}
	}
	return in.write(text.String() + exitCodes)
}

func (in *invocation) printCommandHelp(c command, flags *pflag.FlagSet) error {
	text := "Usage: " + strings.TrimSpace(flags.Name()+" [flags] "+c.args) + "\n\n"
	text += strings.ToUpper(c.summary[:1]) + c.summary[1:] + ".\n"
	if c.help != "" {
		text += "\n" + strings.Trim(c.help, "\n") + "\n"
	}
	return in.write(text + "\nFlags:\n" + flagTable(flags))
}

// flagTable lists flags for the help, one a line.
func flagTable(flags *pflag.FlagSet) string {
	var table strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + value)
		if short := shortOf(flag); short != "" {
			spelling = "-" + short + ", " + spelling
		}
		table.WriteString(helpRow(spelling, usage))
	})
	return table.String()
}

func helpRow(name, meaning string) string { return fmt.Sprintf("  %-28s %s\n", name, meaning) }

func helpCommand() command {
	return command{
		name:    "help",
		args:    "[COMMAND]",
		summary: "show this help, or a command's",
		setup: func(in *invocation, _ *pflag.FlagSet) action {
			return func(ctx context.Context, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				if _, ok := findCommand(args); !ok && len(args) > 0 {
					return usagef("%q is not a command%s",
						args[0], cmp.Or(plain.Suggest(args[0], commandNames()), "; see `smith --help`"))
				}
				return in.dispatch(ctx, append(args, "--help"))
			}
		},
	}
}

func docsCommand() command {
	return command{
		name:    "docs",
		args:    "[PAGE]",
		summary: "print a page of the manual",
		help:    "The default page is cli. A page that does not exist gets a list of those that do.",
		setup: func(in *invocation, _ *pflag.FlagSet) action {
			return func(_ context.Context, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				return in.showManual(cmp.Or(argument(args, 0), "cli"))
			}
		},
	}
}

// showManual prints a guide or a page of the reference. A name needs no folder, and no "plugin-" before it.
func (in *invocation) showManual(page string) error {
	page = path.Base(strings.TrimSuffix(strings.ToLower(page), ".md"))
	guides, _ := fs.Glob(docs.FS, "*.md")
	reference, _ := fs.Glob(docs.FS, "reference/*.md")
	files := map[string]string{}
	for _, file := range append(guides, reference...) {
		files[strings.TrimSuffix(path.Base(file), ".md")] = file
	}
	text, err := docs.FS.ReadFile(cmp.Or(files[page], files["plugin-"+page]))
	if err != nil {
		return usagef("there is no page %q; there are %s", page, strings.Join(slices.Sorted(maps.Keys(files)), ", "))
	}
	_, err = in.stdout.Write(text)
	return err
}
