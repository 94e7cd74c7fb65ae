package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
)

// editExternally opens the draft in the user's editor. If it fails, the draft stays.
func (a *app) editExternally() {
	text, _ := a.composer.Content()
	edited, err := a.runEditor(text)
	if !a.report(err) {
		a.composer.SetText(edited)
		a.completion.dismissed = a.composer.Before()
		a.edited()
	}
}

func (a *app) runEditor(text string) (string, error) {
	file, err := os.CreateTemp("", "smith-*.md")
	if err != nil {
		return "", fmt.Errorf("cannot start the editor: %w", err)
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("cannot start the editor: %w", err)
	}
	program := cmp.Or(a.settings.ExternalEditor, a.config.Getenv("VISUAL"), a.config.Getenv("EDITOR"), "vi")
	// As for git, the setting is a command line and the file is its last argument.
	// The trap keeps the shell waiting for an editor that handles Ctrl+C.
	cmd := exec.Command("/bin/sh", "-c", "trap : INT QUIT; "+program+` "$1"`, "sh", file.Name())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env, cmd.Dir = a.config.Environ(), a.config.Dir
	a.takeOverInterrupts()
	err = a.term.WithNormalMode(cmd.Run)
	a.editorEnded = time.Now()
	if err != nil {
		return "", fmt.Errorf("the editor %q failed (%w), so the draft is unchanged; set $EDITOR to choose another",
			program, err)
	}
	edited, err := config.ReadText(file.Name())
	return strings.TrimSuffix(edited, "\n"), err
}

// ErrInterrupted is what [Run] returns for a SIGINT that comes after an external
// editor has run. Until then the signal is left to the program's own listener.
var ErrInterrupted = errors.New("interrupted")

// takeOverInterrupts makes the UI the only listener for SIGINT, since Ctrl+C in
// an editor sends it to smith too.
func (a *app) takeOverInterrupts() {
	signal.Ignore(syscall.SIGINT) // This drops the other listeners.
	signal.Notify(a.signals, syscall.SIGINT)
}

// signalled ends the UI on SIGQUIT or SIGINT, unless the signal was meant for the editor.
func (a *app) signalled(received os.Signal) {
	if time.Since(a.editorEnded) < limits.SignalEcho {
		return
	}
	switch received {
	case syscall.SIGQUIT:
		a.quitting = true
	case syscall.SIGINT:
		a.fail(ErrInterrupted)
	}
}
