package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/frontend/acp"
)

// notForEditors are the flags that an editor settles, or that every command has anyway.
const notForEditors = "continue resume session session-id fork name request-key models list-models approve no-approve agent-dir"

func acpCommand() command {
	return command{
		name:    "acp",
		summary: "serve an editor over the Agent Client Protocol",
		help:    "Zed, JetBrains IDEs and Neovim start this command themselves. The flags hold for all their sessions.",
		setup: func(flags *pflag.FlagSet) action {
			given := &invocation{}
			f := given.agentFlags()
			for _, group := range f.groups {
				group.flags.VisitAll(func(flag *pflag.Flag) {
					if group.title != "Mode" && !slices.Contains(strings.Fields(notForEditors), flag.Name) {
						flags.AddFlag(flag)
					}
				})
			}
			return func(ctx context.Context, in *invocation, args []string) error {
				if len(args) > 0 {
					return usagef("smith acp takes no argument; the editor sends the prompts")
				}
				if err := given.applyAgentFlags(f); err != nil {
					return err
				}
				if given.options.Trust, given.options.Env = in.options.Trust, in.options.Env; isTerminal(in.stdin) {
					in.warn("waiting for an editor on standard input; `smith plugin docs acp` shows how to set one up")
				}
				return acp.Serve(ctx, acp.Options{Session: given.options, Version: version(), In: in.stdin, Out: in.stdout, Log: in.stderr})
			}
		},
	}
}
