package tui

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"smith.example/smith/internal/config"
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
	program := a.editorProgram()
	// As for git, the setting is a command line and the file is its last argument.
	if err := a.handOver(a.shellCommand(program+` "$1"`, file.Name())); err != nil {
		return "", fmt.Errorf("the editor %q failed (%w), so the draft is unchanged; set $EDITOR to choose another",
			program, err)
	}
	edited, err := config.ReadText(file.Name())
	return strings.TrimSuffix(edited, "\n"), err
}
