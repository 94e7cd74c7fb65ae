package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"smith.example/smith/internal/frontend/tui"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// The exit codes. A signal gives 128 plus its number, as in a shell.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitDecision = 3
	exitSignal   = 128
)

// usagef reports a command line that cannot be right.
func usagef(format string, args ...any) error {
	return session.Errorf(session.ErrInvalid, format, args...)
}

// exitStatus ends a command that has already reported its result.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exit reports err, and returns the exit code for it.
func (in *invocation) exit(err error) int {
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return exitDone
	case isBrokenStdout(err):
		return exitSignal + int(syscall.SIGPIPE)
	case errors.Is(err, tui.ErrInterrupted):
		return exitSignal + int(syscall.SIGINT)
	}
	in.warn("%v", err)
	switch {
	case errors.Is(err, session.ErrInvalid):
		return exitUsage
	case errors.Is(err, session.ErrNeedsDecision):
		return exitDecision
	}
	return exitFailed
}

// isBrokenStdout reports whether err is from writing to a closed standard output.
func isBrokenStdout(err error) bool {
	failed, ok := errors.AsType[*os.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(err, syscall.EPIPE)
}

// watchSignals returns a context that the first signal ends, with the exit
// status as its cause. A second signal, or the end of grace, exits at once.
// The watch lasts as long as the process.
func watchSignals(grace time.Duration) context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// With a listener, a closed pipe is an error to clean up after and not the
	// end of the process. If the signal were ignored, commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		status := exitSignal + int((<-signals).(syscall.Signal))
		cancel(exitStatus(status))
		time.AfterFunc(grace, func() { os.Exit(status) })
		first := time.Now()
		for range signals {
			if time.Since(first) > limits.SignalEcho {
				os.Exit(status)
			}
		}
	}()
	return ctx
}
