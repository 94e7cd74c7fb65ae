package app

import (
	"context"

	"smith.example/smith/internal/workspace"
	"smith.example/smith/internal/workspace/shell"
)

// RunCommand runs one command that belongs to no session, in the sandbox that a session would get.
// What it leaves running ends with it.
func (e *Env) RunCommand(ctx context.Context, work shell.Work, c shell.Command) (result shell.Result, err error) {
	err = e.withWorkspace(func(w *workspace.Workspace) (err error) {
		result, err = w.Shell.Run(ctx, work, c)
		return err
	})
	return result, err
}
