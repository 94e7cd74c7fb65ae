package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/undo"
)

func gcCommand() command {
	const day = 24 * time.Hour
	const maxDays = int(limits.UndoAge / day)
	return command{
		name:    "gc",
		summary: "report and trim the copies that undo keeps",
		help: `Drops old operations, and contents that nothing refers to, from the undo log of
every project. smith also does this by itself. Sessions are not touched, and may
be running.`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			days := flags.Int("keep-days", maxDays, "keep the operations of the last `N` days; 0 drops all")
			dryRun := flags.BoolP("dry-run", "n", false, "only report")
			in.jsonFlag(flags)
			return func(ctx context.Context, _ []string) error {
				if *days < 0 || *days > maxDays {
					return usagef("--keep-days is from 0 to %d; smith keeps nothing for longer", maxDays)
				}
				var usages []undo.Usage
				var err error
				if *dryRun {
					usages, err = app.MeasureUndo(in.options)
				} else {
					usages, err = app.TrimUndo(ctx, in.options, time.Duration(*days)*day)
				}
				if err != nil {
					return err
				}
				return in.report(usages, describeUsages(usages))
			}
		},
	}
}

func describeUsages(usages []undo.Usage) string {
	mib := func(bytes int64) float64 { return float64(bytes) / (1 << 20) }
	var text strings.Builder
	var total, freed int64
	for _, u := range usages {
		fmt.Fprintf(&text, "%9.1f MiB  freed %.1f MiB  used %s  %s\n", mib(u.Bytes), mib(u.Freed),
			u.Used.Format(time.DateOnly), filepath.Base(u.Path))
		total += u.Bytes
		freed += u.Freed
	}
	fmt.Fprintf(&text,
		"%9.1f MiB  freed %.1f MiB  in all; the caps are %d GiB a project, %d GiB in all, and %.0f days\n", mib(total),
		mib(freed), limits.UndoProjectBytes>>30, limits.UndoStoreBytes>>30, limits.UndoAge.Hours()/24)
	return text.String()
}
