package client

import (
	"context"

	"smith.example/smith/session"
)

// Interrupt does what a user means by "stop": it aborts the work, and stops any
// client's [session.RunShell] commands among the work that the user saw.
func Interrupt(ctx context.Context, s session.Session, seen []session.Work) error {
	for _, work := range seen {
		if work.Kind == session.TaskWork && work.Name == session.ShellType && work.Status == session.Running {
			// It fails if the command has just ended, or else the abort fails too.
			_, _ = session.Act(ctx, s, session.Action{Kind: session.Stop, Work: work.ID})
		}
	}
	return s.Abort(ctx)
}
