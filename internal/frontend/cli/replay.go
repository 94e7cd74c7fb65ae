package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith"
	"smith.example/smith/internal/app"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func replayCommand() command {
	return command{
		name:    "replay",
		args:    "[SESSION] | --compare A B",
		summary: "reproduce a session with no model, or compare two",
		help: `Runs the recorded inputs through the agent again, with no model, plugin or
effect, and exits 1 at the first record that differs.

With --compare, shows where two sessions diverge, and exits 1 if they do. Write a
branch as SESSION@ENTRY, with an id from smith show --tree.

` + sessionHelp,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			compare := flags.Bool("compare", false, "compare two sessions or branches")
			requests := flags.Bool("requests", false, "print each rebuilt request as a line of JSON")
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return func(ctx context.Context, args []string) error {
				if err := exclusive(flags, "compare", "requests"); err != nil {
					return err
				}
				if *compare {
					return in.compare(ctx, args)
				}
				if err := in.chooseSession(args); err != nil {
					return err
				}
				return in.replay(ctx, *requests)
			}
		},
	}
}

func (in *invocation) replay(ctx context.Context, requests bool) error {
	lines := json.NewEncoder(in.stdout)
	r, err := smith.Replay(in.options, func(seq uint64, request *llm.Request) error {
		if ctx.Err() != nil || !requests {
			return ctx.Err()
		}
		return lines.Encode(map[string]any{"seq": seq, "request": request})
	})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("reproduced %d commits, %d records and %d requests\n", r.Commits, r.Records, r.Requests)
	if d := r.Divergence; d != nil {
		recorded, replayed := shortenAtDifference(d.Recorded, d.Replayed)
		text += fmt.Sprintf("diverged at commit %d (%s)\n- recorded: %s\n+ replayed: %s\n",
			d.Seq, d.Input, recorded, replayed)
	}
	if requests {
		in.stdout = in.stderr // standard output has only the requests
	}
	return in.reportCheck(r, text, r.Divergence == nil)
}

// shortenAtDifference shortens two records, which may be megabytes long, to their
// beginning and their first difference. --json has them whole.
func shortenAtDifference(a, b string) (string, string) {
	const margin = 80
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	shorten := func(text string) string {
		if len(text) > same+2*margin {
			text = text[:same+2*margin] + "…"
		}
		if same > 2*margin {
			text = text[:margin] + "…" + text[same-margin:]
		}
		return strings.ToValidUTF8(text, "")
	}
	return shorten(a), shorten(b)
}

func (in *invocation) compare(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return usagef("--compare takes two sessions or branches, such as: smith replay --compare 3f2a 3f2a@57")
	}
	a, b := parseBranch(args[0]), parseBranch(args[1])
	c, err := smith.Compare(in.options, a, b)
	if err != nil {
		return err
	}
	changes, err := app.CompareFiles(ctx, in.options, a, b)
	if err != nil {
		return err
	}
	same := true
	text := fmt.Sprintf("they are the same: %d entries\n", c.Shared)
	if c.A != 0 || c.B != 0 {
		same = false
		text = fmt.Sprintf("they share %d entries; then %s, and %s\n%s",
			c.Shared, describeNext(args[0], c.A), describeNext(args[1], c.B), c.Diff)
	}
	if len(changes.Files) > 0 {
		same = false
		text += "what they did to the files differs:\n" + describeChanges(changes)
	}
	result := struct {
		smith.Comparison
		Files []undo.FileDiff `json:"files,omitempty"`
	}{c, changes.Files}
	return in.reportCheck(result, text, same)
}

func describeNext(branch string, next session.EntryID) string {
	if next == 0 {
		return branch + " ends"
	}
	return fmt.Sprintf("%s continues with entry %s", branch, next)
}

// parseBranch reads SESSION@ENTRY. A path may hold an @ of its own.
func parseBranch(name string) app.Branch {
	var entry session.EntryID
	if at := strings.LastIndexByte(name, '@'); at >= 0 && entry.UnmarshalText([]byte(name[at+1:])) == nil {
		name = name[:at]
	}
	return app.Branch{Session: name, Entry: entry}
}
