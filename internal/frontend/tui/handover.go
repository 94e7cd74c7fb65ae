package tui

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
)

// shellCommand prepares a line for the shell, with the user's environment and no sandbox.
func (a *app) shellCommand(line string, args ...string) *exec.Cmd {
	// The trap keeps the shell waiting for a program that handles Ctrl+C.
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap : INT QUIT; " + line, "sh"}, args...)...)
	cmd.Env, cmd.Dir = a.config.Environ(), a.config.Dir
	return cmd
}

// handOver gives the terminal to a program until it ends, as each stream that
// cmd has not set. The UI neither draws nor reads keys in that time.
func (a *app) handOver(cmd *exec.Cmd) error {
	cmd.Stdin = cmp.Or[io.Reader](cmd.Stdin, os.Stdin)
	cmd.Stdout = cmp.Or[io.Writer](cmd.Stdout, os.Stdout)
	cmd.Stderr = cmp.Or[io.Writer](cmd.Stderr, os.Stderr)
	a.takeOverInterrupts()
	err := a.term.WithNormalMode(cmd.Run)
	a.handedBack = time.Now()
	// Keys that were meant for the program must not answer a question that came while it ran.
	a.keyboard.last, a.keyboard.expecting = a.handedBack, false
	a.focus.delayDialog(dialogQuietTime)
	return err
}

// ErrInterrupted is what [Run] returns for a SIGINT that comes after another
// program has had the terminal. Until then the signal is left to the program's own listener.
var ErrInterrupted = errors.New("interrupted")

// takeOverInterrupts makes the UI the only listener for SIGINT, since Ctrl+C in
// another program sends it to smith too.
func (a *app) takeOverInterrupts() {
	signal.Ignore(syscall.SIGINT) // This drops the other listeners.
	signal.Notify(a.signals, syscall.SIGINT)
}

// signalled ends the UI on SIGQUIT or SIGINT, unless the signal was meant for another program.
func (a *app) signalled(received os.Signal) {
	if time.Since(a.handedBack) < limits.SignalEcho {
		return
	}
	switch received {
	case syscall.SIGQUIT:
		a.quitting = true
	case syscall.SIGINT:
		a.fail(ErrInterrupted)
	}
}
