package undo

import (
	"context"
	"slices"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

// recoverDead ends the operations of smiths that have died, by what is on the disk.
func (l *Log) recoverDead(ctx context.Context) error {
	var commands []operation
	err := l.locked(ctx, func() error {
		for _, op := range slices.Clone(l.running) {
			if l.diedAt(op) == 0 {
				continue
			}
			if op.Kind == Exec {
				commands = append(commands, *op)
			} else if err := l.recoverPlan(*op); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, op := range commands {
		op.Caveat = "smith stopped during it, and a file that was written after that is not counted as its doing"
		err := l.scan(ctx, op.Scope, func() (bool, error) { return l.conclude(op) })
		if err != nil && ctx.Err() == nil {
			op.Caveat = "smith stopped during it, and its changes were not recorded"
			err = l.locked(ctx, func() error { return l.end(op, nil) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) recoverPlan(op operation) error {
	looker := looker{log: l}
	defer looker.close()
	var done []change
	for _, c := range op.Plan {
		files.RemoveStaged(l.path(c.Path))
		now, _ := looker.look(c.Path)
		if now.Version.Hash == c.After.Hash && now.Version.isDir() == c.After.isDir() && now.Version.Gap == 0 {
			c.After = now.Version // the mode of a new file was a guess
		} else if !now.Version.exists() && c.Before.isDir() != c.After.isDir() && c.After.exists() {
			c.After = version{} // half way from a file to a directory, or back
		}
		if now.Version != c.Before {
			done = append(done, c)
		}
	}
	if op.Kind == Restore && len(done) < len(op.Plan) {
		op.Caveat = "smith stopped part of the way through it"
	}
	return l.end(op, done)
}

// Reconcile tells what became of a restore that a crash cut off.
func (l *Log) Reconcile(intent session.Effect) session.Evidence {
	evidence := session.Unknown
	_ = l.locked(context.Background(), func() error {
		if op := l.operations[intent.Operation]; op == nil {
			evidence = session.NotApplied
		} else if op.Owner == "" && op.Caveat == "" {
			evidence = session.Applied
		}
		return nil
	})
	return evidence
}
