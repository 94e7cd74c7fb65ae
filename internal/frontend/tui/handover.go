package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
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
	return a.lend(cmd.Run)
}

// lend leaves the terminal to a function until it returns.
func (a *app) lend(use func() error) error {
	a.takeOverInterrupts()
	err := a.term.WithNormalMode(use)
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

// lendTerminal runs the program that a plugin's dialog names, and answers with its end.
func (a *app) lendTerminal(d session.Dialog) {
	if d.ID == a.lentTo || a.snapshot.ReadOnly { // It may come in the snapshot, and again as an update.
		return
	}
	a.lentTo = d.ID
	end, err := a.runProgram(d.Data)
	if err != nil {
		end.Error = err.Error()
	}
	value, _ := json.Marshal(end) // It is a plain struct.
	a.answer(session.Answer{Dialog: d.ID, Value: string(value)})
}

func (a *app) runProgram(encoded json.RawMessage) (end ui.ProgramEnd, err error) {
	var data ui.DialogData
	switch {
	case a.options.Attached:
		return end, errors.New("the terminal is attached to a server, whose plugins cannot run programs on it")
	case slices.ContainsFunc(a.focus.dialogs, func(d *dialog) bool { return d.unexpected }):
		return end, errors.New("the terminal cannot be handed over while an approval is waiting")
	case json.Unmarshal(encoded, &data) != nil || data.Program == nil:
		return end, errors.New("the request for the terminal names no program")
	}
	program := data.Program
	cmd := a.shellCommand(program.Line, program.Args...)
	cmd.Dir = a.dir()
	if program.Stdin != nil {
		cmd.Stdin = bytes.NewReader(program.Stdin)
	}
	if program.Capture {
		cmd.Stdout = (*captured)(&end.Stdout)
	}
	cmd.WaitDelay = time.Second // A process that it leaves behind may hold its pipes open.
	if err = a.handOver(cmd); cmd.ProcessState == nil {
		return end, fmt.Errorf("cannot start the program: %w", err)
	}
	end.ExitCode = cmd.ProcessState.ExitCode()
	if len(end.Stdout) > limits.CapturedBytes {
		return ui.ProgramEnd{}, fmt.Errorf("the program printed more than %d bytes", limits.CapturedBytes)
	}
	return end, nil
}

// captured keeps a program's output, until that is past the limit.
type captured []byte

func (c *captured) Write(data []byte) (int, error) {
	if len(*c) <= limits.CapturedBytes {
		*c = append(*c, data...)
	}
	return len(data), nil
}
