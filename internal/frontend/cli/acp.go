package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/frontend/acp"
	"smith.example/smith/internal/version"
)

// notForEditors are the flags whose values the editor chooses.
const notForEditors = "continue resume session session-id fork name request-key models list-models"

func acpCommand() command {
	return command{
		name:    "acp",
		summary: "serve an editor over the Agent Client Protocol",
		help:    "Zed, JetBrains IDEs and Neovim start this command themselves. The flags apply to all their sessions.",
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			borrowed := in.borrowFlags(flags, func(group, name string) bool {
				return group != "Mode" && !slices.Contains(strings.Fields(notForEditors), name)
			})
			return func(ctx context.Context, args []string) error {
				if len(args) > 0 {
					return usagef("smith acp takes no argument; the editor sends the prompts")
				}
				if _, err := borrowed(); err != nil {
					return err
				}
				if isTerminal(in.stdin) {
					in.warn("waiting for an editor on standard input; `smith docs acp` shows how to set one up")
				}
				return acp.Serve(ctx,
					acp.Options{
						Session: in.options, Version: version.Current(), In: in.stdin, Out: in.stdout, Log: in.stderr,
					})
			}
		},
	}
}
