package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/plain"
)

func trustCommand() command {
	return command{
		name:    "trust",
		args:    "[DIR]",
		summary: "let a project's own settings and plugins take effect",
		help: `A project's .smith/, .pi/ and .agents/skills/ can run code and widen the sandbox,
and its .claude/, .codex/ and .mcp.json can run code, so
read them first. The decision holds until a file in them changes.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			status := flags.Bool("status", false, "show the decision and change nothing")
			never := flags.Bool("never", false, "skip this project's configuration without a warning")
			forget := flags.Bool("forget", false, "remove the decision")
			in.jsonFlag(flags)
			return func(_ context.Context, args []string) error {
				if err := cmp.Or(atMost(1, args), exclusive(flags, "status", "never", "forget")); err != nil {
					return err
				}
				in.options.Dir = argument(args, 0)
				if !*status {
					if err := in.decideTrust(*never, *forget); err != nil {
						return err
					}
				}
				return in.showTrust()
			}
		},
	}
}

func (in *invocation) decideTrust(never, forget bool) error {
	// A project's broken settings must not prevent distrusting it.
	in.options.Trust = new(false)
	c, err := in.quietConfig()
	switch {
	case err != nil:
		return err
	case never:
		return c.SaveTrust(false)
	case forget || c.OverallTrust() == config.NothingToTrust:
		return c.ForgetTrust()
	}
	return c.SaveTrust(true, install.ProjectGuards(c)...)
}

func (in *invocation) showTrust() error {
	in.options.Trust = nil
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	files := append([]string{}, c.ProjectFiles()...)
	status := map[config.Trust]string{
		config.NothingToTrust: "has no configuration of its own in .smith/ or .pi/",
		config.Undecided:      "is not trusted; `smith trust` lets these take effect:",
		config.Changed:        "has changed since you trusted it; `smith trust` lets these take effect again:",
		config.Refused:        "is not trusted, and these are skipped without a warning:",
		config.Trusted:        "is trusted, and these take effect:",
	}[c.OverallTrust()]
	lines := []string{plain.Line(c.Origin) + " " + status}
	for _, file := range files {
		if file == ".pi/extensions/" {
			file += " (never run: they are TypeScript, and smith's plugins are Lua)"
		}
		lines = append(lines, plain.Line(file))
	}
	return in.report(map[string]any{"project": c.Origin, "trust": c.OverallTrust(), "files": files},
		strings.Join(lines, "\n  ")+"\n")
}
