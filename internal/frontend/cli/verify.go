package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith"
)

func verifyCommand() command {
	const help = "On damage, or an unfinished write at the end, it gives the offset and exits 1."
	return sessionCommand("verify", "check every byte of a session's file", help,
		func(in *invocation, _ *pflag.FlagSet) action {
			return func(_ context.Context, _ []string) error {
				v, err := smith.Verify(in.options)
				if err != nil {
					return err
				}
				return in.reportCheck(v, describeVerification(v), v.Sound())
			}
		})
}

func describeVerification(v smith.Verification) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d bytes, %d commits that verify\n", v.Path, v.Size, v.Commits)
	for _, damage := range v.Damage {
		fmt.Fprintf(&text, "damaged at offset %d (%d bytes)\n", damage.Offset, damage.Length)
	}
	if v.Torn != nil {
		fmt.Fprintf(&text, "torn or cut at offset %d (%d bytes); continuing the session sets these bytes aside\n",
			v.Torn.Offset, v.Torn.Length)
	}
	switch {
	case len(v.Damage) > 0:
		text.WriteString("`smith repair` copies all the rest into a new session\n")
	case v.Sound():
		text.WriteString("ok: no damage\n")
	}
	return text.String()
}

func repairCommand() command {
	const help = `The new session belongs to the working directory, and has a note wherever
commits are lost. The old file is left as it is.`
	return sessionCommand("repair", "copy what can be read of a damaged session into a new one", help,
		func(in *invocation, _ *pflag.FlagSet) action {
			return func(_ context.Context, _ []string) error {
				r, err := smith.Repair(in.options)
				if err != nil {
					return err
				}
				text := fmt.Sprintf(
					"kept %d commits and lost %d; %s is unchanged\nwrote %s\ncontinue with: smith --session %s\n",
					r.Kept, r.Lost, r.From, r.Path, r.ID)
				return in.report(r, text)
			}
		})
}
