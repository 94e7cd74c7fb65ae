package ui

import (
	"context"

	"smith.example/smith/session"
)

// Shell runs the command that the user has typed at this process's own terminal, outside the sandbox.
type Shell func() session.ShellResult

type shellKey struct{}

// WithShell has a [session.RunShell] action run by the terminal UI. It travels in the
// context, so that no message, and so no other client or plugin, can carry it.
func WithShell(ctx context.Context, run Shell) context.Context {
	return context.WithValue(ctx, shellKey{}, run)
}

// TakeShell returns the context's [Shell], or nil, and the context without it.
func TakeShell(ctx context.Context) (context.Context, Shell) {
	run, _ := ctx.Value(shellKey{}).(Shell)
	return WithShell(ctx, nil), run
}
