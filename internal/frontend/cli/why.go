package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/plain"
)

func whyCommand() command {
	return command{
		name:    "why",
		args:    "FILE:LINE",
		summary: "show the call, prompt and reasoning that wrote a line",
		help: `Follows the line back through later edits, moves and undos, in all of the
project's sessions, for as far as the undo log reaches.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(_ context.Context, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				// Compilers and grep add a column or a colon.
				place := regexp.MustCompile(`^(.+?):([1-9]\d{0,8})(?::\d+)?:?$`).FindStringSubmatch(argument(args, 0))
				if place == nil {
					return usagef("give a file and a line from 1, such as `smith why main.go:12`")
				}
				line, _ := strconv.Atoi(place[2])
				x, err := app.Why(in.options, place[1], line)
				if err != nil {
					return err
				}
				return in.report(x, fmt.Sprintf("%s:%d: %s\n\n%s", place[1], line, x.Text, describeOrigin(&x)))
			}
		},
	}
}

func describeOrigin(x *app.Explanation) string {
	switch {
	case x.Unknown != "":
		return "It is not known who wrote this line. An earlier version of the file is needed, and " + x.Unknown + ".\n"
	case x.Since == 0:
		return "The undo log has no record of the agent in this project, so it did not write this line lately.\n"
	case x.Operation == "":
		return "The agent did not write this line, as far back as the undo log goes (" + timestamp(x.Since) + ").\n"
	}
	var text strings.Builder
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%-10s %s\n", label, strings.ReplaceAll(value, "\n", "\n"+strings.Repeat(" ", 11)))
		}
	}
	row("written", fmt.Sprintf("%s, as %s:%d (operation %s)", timestamp(x.Time), x.Path, x.Line, x.Operation))
	if x.Presumed {
		row("", "It appeared while this command ran, so it may also be your own.")
	}
	if x.Tree != "" {
		row("", "It was merged from the tree "+filepath.Base(x.Tree)+".")
	}
	row("prompt", strings.TrimSpace(x.Prompt))
	row("reasoning", x.Reasoning)
	switch {
	case x.Call != nil:
		row("call", plain.Call(x.Call.Name, x.Call.Text))
		row("model", x.Model)
		row("session", fmt.Sprintf("smith show %s --at %s --full", x.Session, x.Result))
	case x.Session != "":
		row("session", "smith show "+x.Session+" (a slash command or a plugin wrote it, or a call that did not end)")
	default:
		row("session", "It was not saved, or has been deleted.")
	}
	return text.String()
}
