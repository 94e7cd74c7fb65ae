package cli

import (
	"context"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/version"
)

func versionCommand() command {
	return command{
		name:    "version",
		summary: "show the version",
		setup: func(in *invocation, _ *pflag.FlagSet) action {
			return func(_ context.Context, _ []string) error {
				return in.printVersion()
			}
		},
	}
}

func (in *invocation) printVersion() error {
	text := version.Current()
	if text == version.Untagged {
		text += " (commit unknown: built with -buildvcs=false, or outside a clone)"
	}
	return in.say("smith %s", text)
}
