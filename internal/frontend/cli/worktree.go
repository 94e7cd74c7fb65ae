package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

func worktreeCommand() command {
	return command{
		name:    "worktree",
		args:    "[list | diff NAME | merge NAME | remove NAME]",
		summary: "list the project's separate trees, or review, merge or remove one",
		help: `smith --worktree NAME makes a tree. A merge is recorded in this directory's latest
session, or in a new one if that is open, so smith -c -p /undo takes it back. If
anything conflicts, nothing changes.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			force := flags.Bool("force", false, "remove a tree even if it has unmerged work")
			in.jsonFlag(flags)
			borrowed := in.borrowFlags(flags, func(_, name string) bool { return isSessionCommandFlag(name) })
			return func(ctx context.Context, args []string) error {
				f, err := borrowed()
				action := argument(args, 0)
				lists := len(args) == 0 || len(args) == 1 && action == "list"
				switch {
				case err != nil:
					return err
				case !lists && (len(args) != 2 || !slices.Contains([]string{"diff", "merge", "remove"}, action)):
					return usagef("give list, or else diff, merge or remove and the name of a tree")
				case *force && action != "remove", in.asJSON && !lists:
					return usagef("--force is for remove, and --json for list")
				case in.asJSON:
					trees, err := app.Trees(ctx, in.options)
					if err != nil {
						return err
					}
					return in.report(trees, "")
				case *force:
					args = append(args, "--force")
				}
				in.options.NoSession = action != "merge" && !in.continues()
				in.options.Continue = action == "merge" && in.options.Session == ""
				return in.runSlashCommand(ctx, f, "/worktree "+strings.Join(args, " "))
			}
		},
	}
}

// isSessionCommandFlag picks the agent's flags that matter to a subcommand which runs a slash command.
func isSessionCommandFlag(name string) bool {
	return slices.Contains([]string{"session", "session-dir", "allow", "no-sandbox"}, name)
}

// runSlashCommand is print mode for one command.
func (in *invocation) runSlashCommand(ctx context.Context, f *agentFlags, line string) error {
	open := func(ctx context.Context, o app.Options) (session.Session, error) {
		s, err := app.Open(ctx, o)
		if !app.IsOpenElsewhere(err) {
			return s, err
		} else if o.Continue { // any session will do
			return app.Open(ctx, o.SwitchedTo(""))
		}
		name, _, _ := strings.Cut(line, " ")
		return nil, fmt.Errorf("the session is open in another smith; use %s there", name)
	}
	return in.runPrompts(ctx, f, print.Options{Open: open, Prompts: []session.Submission{{Text: line}}})
}

// enterTree makes the tree that --worktree names the working directory, if there is one.
func (in *invocation) enterTree(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	o := &in.options
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	t, dir, created, err := app.EnterTree(ctx, *o, name)
	if err != nil {
		return fmt.Errorf("--worktree: %w", err)
	}
	if created {
		branch := "with no branch, since the project has no git commit"
		if t.Branch != "" {
			branch = "on the branch " + t.Branch
		}
		in.warn("made the tree %s at %s, %s; `smith worktree merge %[1]s` brings its work back",
			name, plain.Line(t.Root), branch)
	}
	makePathsAbsolute(o, c)
	o.Dir = dir
	return nil
}
