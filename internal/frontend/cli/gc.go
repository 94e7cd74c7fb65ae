package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/limits"
)

func gcCommand() command {
	const day = 24 * time.Hour
	return command{
		name:    "gc",
		summary: "report and trim the copies that undo keeps",
		help: `Drops old operations, and contents that nothing refers to, from the undo log of
every project. smith also does this by itself. Sessions are not touched, and may
be running.`,
		setup: func(flags *pflag.FlagSet) action {
			days := flags.Uint16("keep-days", uint16(limits.UndoAge/day), "keep the operations of the last `N` days; 0 drops all")
			dryRun := flags.BoolP("dry-run", "n", false, "only report")
			asJSON := jsonFlag(flags)
			return func(ctx context.Context, in *invocation, args []string) error {
				if err := atMost(0, args); err != nil {
					return err
				}
				usages, err := smith.MeasureUndo(in.options)
				if err == nil && !*dryRun {
					usages, err = smith.TrimUndo(ctx, in.options, time.Duration(min(*days, uint16(limits.UndoAge/day)))*day)
				}
				if err != nil {
					return err
				}
				return in.report(usages, *asJSON, describeUsages(usages), true)
			}
		},
	}
}

func describeUsages(usages []smith.UndoUsage) string {
	mib := func(bytes int64) float64 { return float64(bytes) / (1 << 20) }
	var text strings.Builder
	var total, freed int64
	for _, u := range usages {
		fmt.Fprintf(&text, "%9.1f MiB  freed %.1f MiB  used %s  %s\n", mib(u.Bytes), mib(u.Freed), u.Used.Format(time.DateOnly), filepath.Base(u.Path))
		total, freed = total+u.Bytes, freed+u.Freed
	}
	fmt.Fprintf(&text, "%9.1f MiB  freed %.1f MiB  in all; the caps are %d GiB a project, %d GiB in all, and %.0f days\n",
		mib(total), mib(freed), limits.UndoProjectBytes>>30, limits.UndoStoreBytes>>30, limits.UndoAge.Hours()/24)
	return text.String()
}

// describeChanges writes each file's counts and patch.
func describeChanges(changes smith.FileChanges) string {
	var text strings.Builder
	for _, f := range changes.Files {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%s %s +%d -%d  %s", f.Status, f.Path, f.Added, f.Removed, f.Note)))
		text.WriteString(f.Patch)
	}
	for _, caveat := range changes.Caveats {
		fmt.Fprintln(&text, "not known in full:", caveat)
	}
	return text.String()
}

// showFiles prints what a branch did to the files, or one file as it left it.
func (in *invocation) showFiles(ctx context.Context, f showFlags, asJSON bool) (err error) {
	branch := smith.Branch{Session: in.options.Session}
	if f.at != "" {
		if err := branch.Entry.UnmarshalText([]byte(f.at)); err != nil {
			return err
		}
	}
	if f.files {
		changes, err := smith.Files(ctx, in.options, branch)
		if err != nil {
			return err
		}
		return in.report(changes, asJSON, cmp.Or(describeChanges(changes), "no file was changed\n"), true)
	}
	data, err := smith.File(ctx, in.options, branch, f.file)
	if err != nil {
		return err
	} else if asJSON || isTerminal(in.stdout) {
		return in.report(map[string]any{"path": f.file, "base64": data}, asJSON, string(data), true)
	}
	_, err = in.stdout.Write(data)
	return err
}
