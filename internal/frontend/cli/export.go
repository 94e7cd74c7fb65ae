package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/session"
)

func exportCommand() command {
	return command{
		name:    "export",
		args:    "[SESSION] [FILE]",
		summary: "write a session as Markdown, a web page, a session of Pi's or ATIF",
		help: `The format is FILE's extension: md or json for the current branch, html for one
page with every branch, or jsonl for a session that Pi opens. FILE must be new.
Without one, the export goes to standard output. --format atif writes the
branch as a trajectory for the Harbor benchmark runner.

` + sessionHelp,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			format := flags.String("format", "", "the `FORMAT`: md (the default), html, jsonl, json or atif")
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(ctx context.Context, args []string) error {
				var path string
				if len(args) == 2 || len(args) == 1 && in.namesOutput(args[0], *format) {
					path = args[len(args)-1]
					args = args[:len(args)-1]
				}
				if err := in.chooseSession(args); err != nil {
					return err
				}
				defaultFormat := "md"
				if in.asJSON && path == "" {
					defaultFormat = "json"
				}
				return in.export(ctx, path, cmp.Or(strings.ToLower(*format), extension(path), defaultFormat))
			}
		},
	}
}

// namesOutput reports whether a lone argument is the file to write, and not the session.
func (in *invocation) namesOutput(arg, format string) bool {
	switch ext := extension(arg); {
	case ext == "" || ext == "smith":
		return false
	case ext == "jsonl" && format != "": // it may be a session of Pi's
		_, err := os.Stat(arg)
		return err != nil
	case export.Check(ext) == nil:
		return true
	}
	o := in.options
	o.Session = arg // an id may have a dot in it
	_, err := app.Locate(o)
	return errors.Is(err, session.ErrNoSession)
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// exportPage is Pi's --export SESSION [FILE].
func (in *invocation) exportPage(ctx context.Context, f *agentFlags) error {
	if err := cmp.Or(notEmpty(f.all, "export"), atMost(1, f.all.Args())); err != nil {
		return err
	}
	in.options.Session = f.export
	stem := strings.TrimSuffix(filepath.Base(f.export), filepath.Ext(f.export))
	return in.export(ctx, cmp.Or(f.all.Arg(0), "smith-session-"+stem+".html"), "html")
}

func (in *invocation) export(ctx context.Context, path, format string) error {
	if err := export.Check(format); err != nil {
		return err
	}
	if extension(in.options.Session) == "jsonl" {
		// A Pi session is first imported into a temporary folder.
		scratch, err := os.MkdirTemp("", "smith-export-")
		if err != nil {
			return fmt.Errorf("cannot make a scratch directory: %w", err)
		}
		defer os.RemoveAll(scratch)
		in.options.SessionDir = scratch
		imported, err := in.importFile(ctx, in.options.Session)
		if err != nil {
			return err
		}
		in.options.Session = imported.Path
	}
	s, err := in.openExisting(ctx, true)
	if err != nil {
		return err
	}
	defer s.Close()
	if snapshot, err := session.Now(ctx, s); err == nil && snapshot.Info.Damage != "" {
		in.warn("exporting what can be read: %s", snapshot.Info.Damage)
	}
	if path == "" || path == "-" {
		return smith.Export(ctx, in.stdout, s, format)
	}
	if err := exportToFile(ctx, path, s, format); err != nil {
		return err
	}
	return in.report(map[string]string{"path": path, "format": format}, "wrote "+path+"\n")
}

// exportToFile writes a new file, as private as the session, and leaves none if it fails.
func exportToFile(ctx context.Context, path string, s session.Session, format string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name, or remove it first", path)
	}
	if err != nil {
		return fmt.Errorf("cannot write the export: %w", err)
	}
	if err := cmp.Or(smith.Export(ctx, file, s, format), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
