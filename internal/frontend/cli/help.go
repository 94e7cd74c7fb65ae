package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/plain"
)

const usage = `smith is a coding agent for the terminal.

Usage: smith [flags] [@FILE...] [MESSAGE...]
       smith COMMAND [flags] [ARGUMENTS]

Examples:
  smith                                  work in the terminal UI
  smith -p "fix the failing test"        work, print the answer, and exit
  git diff | smith -p "review this"      piped input and @FILE join the prompt
  smith -c -p "now add a test"           go on with the latest session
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
	_, err := fmt.Fprint(in.stdout, plain.Text(text.String()+exitCodes))
	return err
}

func helpCommand() command {
	return command{
		name:    "help",
		args:    "[COMMAND]",
		summary: "show this help, or a command's",
		setup: func(*pflag.FlagSet) action {
			return func(ctx context.Context, in *invocation, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				return in.dispatch(ctx, append(args, "--help"))
			}
		},
	}
}

func versionCommand() command {
	return command{
		name:    "version",
		summary: "show the version",
		setup: func(*pflag.FlagSet) action {
			return func(_ context.Context, in *invocation, args []string) error {
				if err := atMost(0, args); err != nil {
					return err
				}
				return in.printVersion()
			}
		},
	}
}

func (in *invocation) printVersion() error {
	_, err := fmt.Fprintln(in.stdout, "smith", version())
	return err
}

// release is the version of a build that the Go tool knows nothing about.
const release = "0.1.0-dev"

func version() string {
	info, ok := debug.ReadBuildInfo()
	switch {
	case !ok || !strings.HasPrefix(info.Main.Version, "v"):
		return release
	case strings.HasPrefix(info.Main.Version, "v0.0.0-"): // no tag: a time and a commit
		return release + "+" + strings.ReplaceAll(info.Main.Version[strings.LastIndexByte(info.Main.Version, '-')+1:], "+", ".")
	}
	return info.Main.Version[1:]
}
