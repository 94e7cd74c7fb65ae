package undo

import (
	"context"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/session"
)

// Command describes a command that is about to run.
type Command struct {
	Intent session.Effect
	// Monitored is set if it will run under the monitor, and Lasting if it may run for hours.
	Monitored, Lasting bool
	// Scratch lists the temp and cache folders, whose changes are not the project's.
	Scratch []string
	// Permit is asked, while the command waits, before it destroys something that cannot be saved.
	Permit func(ctx context.Context, why string) error
	// Confirm, if set, is asked before the first walked command, if there are files that the walk cannot restore.
	Confirm func(ctx context.Context, why string) error
}

// follower is a way to find out what a command does: the monitor, or the walk.
type follower interface {
	// start is called before the command runs. A command that cannot be followed still runs, and its operation says so.
	start(ctx context.Context)
	// finish records what the command has changed. It returns why a change was refused, if one was.
	finish(ctx context.Context) (refusal error)
}

// Recording is a command that is being followed.
type Recording struct {
	// Observer is nil unless the command is to run under the monitor.
	Observer monitor.Observer
	// End settles the command's intent. It returns why a change was refused, if one was.
	End func(session.Evidence) (refusal error)
}

// Command records a command's intent, and begins to follow it. A nil log only records the intent.
func (l *Log) Command(ctx context.Context, recorder files.Recorder, c Command) (r Recording, err error) {
	if l == nil {
		settle, err := recorder.Intend(ctx, c.Intent)
		return Recording{End: func(e session.Evidence) error { settle(e); return nil }}, err
	}
	op := newOperation(ctx, Exec, c.Intent.Target)
	c.Intent.Operation = op.ID
	var f follower = &walkedCommand{log: l, op: op, lasting: c.Lasting}
	if c.Monitored {
		m := &monitoredCommand{log: l, op: op, Command: c}
		f, r.Observer = m, m
	} else if err := l.walker.wait(ctx); err != nil { // so that it has not begun, should smith be killed meanwhile
		return r, err
	}
	started := make(chan struct{})
	go func() { // while the intent is synced
		defer close(started)
		f.start(ctx)
	}()
	settle, err := recorder.Intend(ctx, c.Intent)
	<-started
	if walk, walked := f.(*walkedCommand); walked && err == nil && c.Confirm != nil {
		if why := walk.unconfirmedGaps(); why != "" {
			// The command begins anew afterwards, or what the user changes meanwhile would count as its work.
			_ = f.finish(context.WithoutCancel(ctx))
			settle(session.NotApplied)
			if err := l.walker.confirm(ctx, c.Confirm, why); err != nil {
				return Recording{}, err
			}
			return l.Command(ctx, recorder, c)
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		_ = f.finish(ctx)
		return Recording{}, err
	}
	r.End = func(evidence session.Evidence) error {
		refusal := f.finish(ctx)
		settle(evidence)
		l.keepWithinLimits(ctx)
		return refusal
	}
	return r, nil
}

// Job records, for the work that starts a job, an id that stands for all that the job will do. The job runs under a
// context that has been through join. A nil log records nothing.
func (l *Log) Job(ctx context.Context, recorder files.Recorder, title string) (
	join func(context.Context) context.Context, err error,
) {
	if l == nil {
		return func(ctx context.Context) context.Context { return ctx }, nil
	}
	id, inJob := ctx.Value(jobKey{}).(string)
	if !inJob {
		id = newID()
		settle, err := recorder.Intend(ctx, session.Effect{Kind: "job", Target: title, Operation: id})
		if err != nil {
			return nil, err
		}
		settle(session.Applied)
	}
	return func(ctx context.Context) context.Context { return context.WithValue(ctx, jobKey{}, id) }, nil
}
