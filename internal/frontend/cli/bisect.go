package cli

import (
	"context"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/workspace/policy"
)

func bisectCommand() command {
	return command{
		name:    "bisect",
		args:    "-- COMMAND...",
		summary: "find the call of a session that made a test fail",
		help: `Runs the test in the sandbox, in a scratch copy of the project as it was at some
of the latest session's steps. One argument is a line for the shell. The exit code
is 1 if no call is to blame: the test passes, fails from the start, or is flaky.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			revert := flags.Bool("revert", false, "revert the call that is found, or with no COMMAND was found last")
			tree := flags.String("worktree", "", "bisect a session of the tree with this `NAME`")
			borrowed := in.borrowFlags(flags, func(_, name string) bool { return isSessionCommandFlag(name) })
			return func(ctx context.Context, args []string) error {
				f, err := borrowed()
				if err != nil {
					return err
				} else if len(args) == 0 && !*revert {
					return usagef("give the test to run, as in: smith bisect -- go test ./...")
				}
				if *tree != "" {
					if in.options.Dir, err = app.TreeDir(in.options, *tree); err != nil {
						return err
					}
				}
				if in.options.Session, err = app.Locate(in.options); err != nil {
					return err
				}
				line, test := "/bisect -- ", argument(args, 0)
				if *revert {
					line = "/bisect --revert -- "
				}
				if len(args) > 1 {
					test = policy.Quote(args...)
				}
				return in.runSlashCommand(ctx, f, line+test)
			}
		},
	}
}
