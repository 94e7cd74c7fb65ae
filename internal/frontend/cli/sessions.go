package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

const sessionHelp = `SESSION is an id, the start of an id, or a path. It defaults to the latest
session of the working directory.`

// sessionCommand makes a subcommand that takes one session, and has --json.
// Its action finds the session named in the options.
func sessionCommand(name, summary, help string, setup func(*invocation, *pflag.FlagSet) action) command {
	return command{
		name: name, args: "[SESSION]", summary: summary, help: help + "\n\n" + sessionHelp,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			run := setup(in, flags)
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(ctx context.Context, args []string) error {
				if err := in.chooseSession(args); err != nil {
					return err
				}
				return run(ctx, nil)
			}
		},
	}
}

// chooseSession has the options name the session in args, if there is one.
func (in *invocation) chooseSession(args []string) error {
	if len(args) > 0 && args[0] == "" {
		return usagef("the session's name is empty")
	}
	in.options.Session = argument(args, 0)
	return atMost(1, args)
}

func sessionsCommand() command {
	return command{
		name:    "sessions",
		args:    "[DIR]",
		summary: "list this directory's sessions, latest first",
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(_ context.Context, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				in.options.Dir = argument(args, 0)
				infos, err := app.Sessions(in.options)
				switch {
				case err != nil:
					return err
				case in.asJSON:
					return in.printJSON(append([]session.Info{}, infos...))
				case len(infos) == 0:
					in.warn("this directory has no sessions yet")
					return nil
				}
				return in.listSessions(infos)
			}
		},
	}
}

func (in *invocation) listSessions(infos []session.Info) error {
	return in.write(columns("ID\tMODIFIED\tENTRIES\tTITLE", infos, func(info session.Info) []string {
		title := plain.Excerpt(cmp.Or(info.Name, info.Title), 60)
		switch {
		case info.Damage != "":
			title = "[damaged] " + title
		case info.Unfinished:
			title = "[unfinished] " + title
		}
		return []string{info.ID, timestamp(info.Modified), fmt.Sprint(info.Entries), title}
	}))
}

func timestamp(millis int64) string { return time.UnixMilli(millis).Format("2006-01-02 15:04") }
