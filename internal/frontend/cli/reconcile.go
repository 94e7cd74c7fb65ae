package cli

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

// decision is a flag of reconcile, and the action that it stands for.
type decision struct {
	flag, usage string
	action      session.Action
}

func decisions() []decision {
	return []decision{
		{
			"applied",
			"record that what is unknown did take effect",
			session.Action{Kind: session.Decide, Evidence: session.Applied},
		},
		{"not-applied", "record that it did not", session.Action{Kind: session.Decide, Evidence: session.NotApplied}},
		{
			"unknown",
			"continue without knowing; the model is told so",
			session.Action{Kind: session.Decide, Evidence: session.Unknown},
		},
		{"look-up", "ask each call's tool for a receipt", session.Action{Kind: session.LookUp}},
		{"rebind", "continue under the plugins that are loaded now", session.Action{Kind: session.Rebind}},
		{"abandon", "end the work that was cut off", session.Action{Kind: session.Abandon}},
	}
}

func reconcileCommand() command {
	const help = `A command that was running at a crash has an unknown outcome, and smith never
runs it again by itself. With no flag, this lists what became of each call.
Check what happened, record it, and continue with smith -c -p.`
	return sessionCommand("reconcile", "settle work that a crash cut off", help,
		func(in *invocation, flags *pflag.FlagSet) action {
			decisionFlags(flags)
			plugins := flags.StringArrayP("extension", "e", nil, "load the plugin at `PATH`, as the run did")
			return func(ctx context.Context, _ []string) error {
				action, err := chosenAction(flags)
				if err != nil {
					return err
				}
				in.options.Plugins.Paths = *plugins
				s, err := in.openExisting(ctx, action == nil)
				if err != nil {
					return err
				}
				return cmp.Or(in.reconcile(ctx, s, action), s.Close())
			}
		})
}

// decisionFlags defines the flags that [chosenAction] reads.
func decisionFlags(flags *pflag.FlagSet) {
	for _, d := range decisions() {
		flags.Bool(d.flag, false, d.usage)
	}
	flags.String("work", "", "decide only on the work with this `ID`")
	flags.String("receipt", "", "record `TEXT` as the evidence, such as a deployment's id")
}

// chosenAction returns what the flags ask for, or nil if they ask for nothing.
func chosenAction(flags *pflag.FlagSet) (*session.Action, error) {
	var names []string
	var chosen *session.Action
	for _, d := range decisions() {
		names = append(names, d.flag)
		if given, _ := flags.GetBool(d.flag); given {
			chosen = &d.action
		}
	}
	if err := cmp.Or(exclusive(flags, names...), notEmpty(flags, "work")); err != nil {
		return nil, err
	}
	if !flags.Changed("work") && !flags.Changed("receipt") {
		return chosen, nil
	}
	if chosen == nil || chosen.Kind != session.Decide {
		return nil, usagef("--work and --receipt go with --applied, --not-applied or --unknown")
	}
	chosen.Text = flags.Lookup("receipt").Value.String()
	if work := flags.Lookup("work"); work.Changed {
		return chosen, chosen.Work.UnmarshalText([]byte(work.Value.String()))
	}
	return chosen, nil
}

func (in *invocation) reconcile(ctx context.Context, s session.Session, action *session.Action) error {
	if action != nil {
		if _, err := session.Act(ctx, s, *action); err != nil {
			return err
		}
	}
	snapshot, err := session.Now(ctx, s)
	if err != nil {
		return err
	}
	in.warnAll(snapshot.Warnings)
	unfinished, err := transcript.FindUnfinished(ctx, s, snapshot)
	if err != nil {
		return err
	}
	err = in.report(unfinished, cmp.Or(unfinished.String()+nextStep(unfinished), "nothing is unfinished\n"))
	if err == nil && action != nil && action.Kind == session.LookUp && unfinished.NeedsDecision() {
		return session.Errorf(session.ErrNeedsDecision, "the tools could not tell what became of every call")
	}
	return err
}

// nextStep says what a user can do about work that was cut off.
func nextStep(u transcript.Unfinished) string {
	switch {
	case u.NeedsDecision():
		return "Check what happened, then run `smith reconcile` with --applied, --not-applied or --unknown; " +
			"or give a new prompt.\n"
	case u.Blocked != "":
		return plain.Line(u.Blocked) + "\n"
	case u.CutOff:
		return "Run `smith -c -p` to finish it, or give a new prompt.\n"
	}
	return ""
}
