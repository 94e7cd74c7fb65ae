package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/spf13/pflag"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// taskFlags are the flags by which smith attach reaches a fleet.
type taskFlags struct {
	*natsFlags
	readOnly *bool
}

func newTaskFlags(flags *pflag.FlagSet) taskFlags {
	return taskFlags{
		newNATSFlags(flags),
		flags.Bool("read-only", false, "with --nats, only watch the task, which needs no node"),
	}
}

// chosen reports whether a fleet is meant. A server in this directory takes precedence over the variable.
func (t taskFlags) chosen(in *invocation, server string) (bool, error) {
	if t.url != "" && server != "" {
		return false, usagef("--nats and --server cannot be used together; drop one")
	}
	socket, err := app.DefaultSocket(in.options)
	_, absent := os.Stat(socket)
	chosen := t.url != "" || server == "" && absent != nil && os.Getenv(natsVariable) != ""
	if *t.readOnly && !chosen {
		return false, usagef("--read-only goes with --nats; a server has a read-only token for that")
	}
	return chosen, err
}

// attachToTask is smith attach for a fleet.
func (in *invocation) attachToTask(
	ctx context.Context, servers taskFlags, f *agentFlags, messages []string, list bool,
) (err error) {
	r := &fleetRun{invocation: in}
	var onScreen atomic.Bool
	log := func(format string, args ...any) {
		if !onScreen.Load() { // the TUI reports a lost connection itself
			in.warn(format, args...)
		}
	}
	if r.fleet, err = servers.connect(ctx, log); err != nil {
		return err
	}
	defer r.fleet.Close()
	o := &in.options
	switch name := cmp.Or(o.Session, o.SessionID); {
	case list:
		return r.listTasks(ctx)
	case o.Continue:
		tasks, err := r.fleet.Tasks(ctx)
		if err != nil || len(tasks) == 0 {
			return cmp.Or(err,
				session.Errorf(session.ErrNoSession, "the fleet has no task; `smith fleet submit` queues one"))
		}
		o.Session, o.Continue = tasks[0].ID, false
	case name != "":
		name, child, _ := strings.Cut(name, "/")
		task, err := r.fleet.Find(ctx, name)
		if err != nil {
			return err
		}
		if o.Session, o.SessionID = task.ID, ""; child != "" && child != task.ID {
			if len(messages) > 0 {
				return usagef("a sub-agent takes prompts only from its parent; give this to the task %s", task.ID)
			}
			o.Session, *servers.readOnly = task.ID+"/"+child, true
		}
	case !f.pick:
		return usagef("name a task, or use -c or -r; `smith fleet submit` starts one")
	}
	if f.print && f.mode == "text" && f.outputSchema == "" && len(messages) == 0 && o.Session != "" {
		if strings.Contains(o.Session, "/") {
			return r.childAnswer(ctx, o.Session)
		}
		return r.answer(ctx, o.Session)
	}
	interactive := !f.headless() && in.interactive()
	if interactive && o.Session != "" && !*servers.readOnly {
		// The wait for a home may be long, and the TUI would not say what it waits for.
		first, err := r.attach(ctx, app.Target{Session: o.Session})
		if err != nil {
			return err
		}
		defer first.Close()
	}
	onScreen.Store(interactive)
	return in.attachTo(ctx, f, messages,
		remote{sessions: r.sessions, attach: func(ctx context.Context, t app.Target) (session.Session, error) {
			if *servers.readOnly {
				return r.fleet.Watch(ctx, t.Session, in.options)
			}
			return r.attach(ctx, t)
		}})
}

// childAnswer waits for a sub-agent's prompt to end, and prints its answer.
func (r *fleetRun) childAnswer(ctx context.Context, name string) error {
	s, err := r.fleet.Watch(ctx, name, r.options)
	if err != nil {
		return err
	}
	defer s.Close()
	snapshot, err := session.Now(ctx, s)
	if err != nil {
		return err
	}
	_, updates, err := s.Observe(ctx, session.Watch{From: session.Cursor{Session: snapshot.Info.ID}})
	if err != nil {
		return err
	}
	for update, err := range updates {
		if err != nil {
			return err
		}
		for _, e := range update.Events {
			if e.Type != session.WorkClosed || e.Work.Kind != session.PromptWork {
				continue
			}
			view, err := s.Inspect(ctx, session.Query{Receipt: e.Work.ID})
			if err != nil {
				return err
			}
			outcome := cmp.Or(view.Receipt.Outcome, e.Work.Outcome)
			return cmp.Or(outcome.Err(), r.say("%s", strings.TrimRight(outcome.Text, "\n")))
		}
	}
	return ctx.Err()
}

func (r *fleetRun) attach(ctx context.Context, t app.Target) (session.Session, error) {
	s, err := r.fleet.Attach(ctx, t.Session)
	if errors.Is(err, fleet.ErrNoNode) {
		return nil, fmt.Errorf("%w; --read-only needs none", err)
	}
	if err == nil && (t.Model != "" || t.Thinking != "") {
		change := session.Settings{Model: t.Model, Thinking: t.Thinking}
		if _, err := session.Act(ctx, s, session.Action{Kind: session.Configure, Settings: &change}); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, err
}

func (r *fleetRun) sessions(ctx context.Context) (infos []session.Info, err error) {
	tasks, err := r.fleet.Tasks(ctx)
	for _, t := range tasks {
		infos = append(infos, session.Info{
			ID:         t.ID,
			Path:       t.ID,
			Dir:        t.Repo,
			Name:       t.Title,
			Created:    t.Submitted,
			Modified:   t.Updated,
			Unfinished: !t.State.AtRest() || t.State == fleet.Waiting,
		})
	}
	return infos, err
}
