package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

const sessionHelp = `SESSION is an id, the start of an id, or a path. It defaults to the latest
session of the working directory.`

// sessionAction is a subcommand's work on the session in the file at path.
type sessionAction func(ctx context.Context, in *invocation, path string, asJSON bool) error

// sessionCommand makes a subcommand that takes one session, and has --json.
func sessionCommand(name, summary, help string, setup func(*pflag.FlagSet) sessionAction) command {
	return command{
		name: name, args: "[SESSION]", summary: summary, help: help + "\n\n" + sessionHelp,
		setup: func(flags *pflag.FlagSet) action {
			run, asJSON, dir := setup(flags), jsonFlag(flags), sessionDirFlag(flags)
			return func(ctx context.Context, in *invocation, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				in.options.SessionDir = *dir
				path, err := in.locate(append(args, "")[0])
				if err != nil {
					return err
				}
				return run(ctx, in, path, *asJSON)
			}
		},
	}
}

func sessionDirFlag(flags *pflag.FlagSet) *string {
	return flags.String("session-dir", "", "look for sessions in `DIR`")
}

func (in *invocation) locate(name string) (string, error) {
	o := in.options
	o.Session = name
	return smith.Locate(o)
}

func (in *invocation) open(ctx context.Context, path string, readOnly bool) (session.Session, error) {
	o := in.options
	o.Session, o.ReadOnly = path, readOnly
	return smith.Open(ctx, o)
}

func sessionsCommand() command {
	return command{
		name:    "sessions",
		args:    "[DIR]",
		summary: "list this directory's sessions, latest first",
		setup: func(flags *pflag.FlagSet) action {
			asJSON, dir := jsonFlag(flags), sessionDirFlag(flags)
			return func(_ context.Context, in *invocation, args []string) error {
				if err := atMost(1, args); err != nil {
					return err
				}
				in.options.Dir, in.options.SessionDir = append(args, "")[0], *dir
				infos, err := smith.Sessions(in.options)
				switch {
				case err != nil:
					return err
				case *asJSON:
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
	out := bufio.NewWriter(in.stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tMODIFIED\tENTRIES\tTITLE")
	for _, info := range infos {
		title := plain.Excerpt(cmp.Or(info.Name, info.Title), 60)
		switch {
		case info.Damage != "":
			title = "[damaged] " + title
		case info.Unfinished:
			title = "[unfinished] " + title
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", plain.Line(info.ID), timestamp(info.Modified), info.Entries, title)
	}
	return cmp.Or(table.Flush(), out.Flush())
}

func timestamp(millis int64) string { return time.UnixMilli(millis).Format("2006-01-02 15:04") }
