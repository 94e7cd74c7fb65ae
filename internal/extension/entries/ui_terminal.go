package entries

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// RunOptions are the options of smith.ui.run.
type RunOptions struct {
	Stdin   []byte `json:"stdin,omitempty" doc:"Its input, in place of the keyboard. A program such as fzf still reads keys from /dev/tty."`
	Capture bool   `json:"capture,omitempty" doc:"Returns its standard output, in place of showing it."`
}

// RunResult is the end of a program that had the terminal.
type RunResult struct {
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout" doc:"Empty without capture."`
}

// ScreenInfo describes the terminal UI.
type ScreenInfo struct {
	Width  int               `json:"width"`
	Height int               `json:"height"`
	Theme  string            `json:"theme" doc:"The theme's name."`
	Colors map[string]string `json:"colors" doc:"Each role's colour as #rrggbb. A role that has the terminal's own colour is absent."`
}

func terminalEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "ui.run", Params: []string{"command string|string[]", "options?"}, Needs: api.Terminal,
			Fails: true, Func: runOnTerminal,
			Doc: "Hands the terminal to a shell line, or a program with its arguments, until it ends. It runs " +
				"outside the sandbox, and undo does not see it. A command that fails is a result; nil means that " +
				"it could not run. Not for untrusted plugins.",
		},
		{
			Name: "ui.get_screen", Untrusted: api.UI, Func: describeScreen,
			Doc: "Returns the window's size and the theme's colours, or nil if there is no UI.",
		},
		{
			Name: "ui.alert", Params: []string{"text"}, Untrusted: api.UI,
			Doc: "Rings the bell or sends a desktop notification, as the setting `notify` says, unless the " +
				"terminal has the focus.",
			Func: func(c *api.Call, text string) { c.Show(session.Display{Slot: ui.AlertSlot, Once: true}, text) },
		},
	}
}

func runOnTerminal(c *api.Call, given any, o RunOptions) (RunResult, error) {
	if err := mayLeaveSandbox(c); err != nil {
		return RunResult{}, err
	}
	program := &ui.Program{Stdin: o.Stdin, Capture: o.Capture}
	if api.Decode(c.Plugin, given, &program.Line) != nil {
		if api.Decode(c.Plugin, given, &program.Args) != nil || len(program.Args) == 0 {
			return RunResult{}, errors.New("a command is a string or a list of strings")
		}
		program.Line = `"$@"`
	}
	if err := approveIfEditable(c, program); err != nil {
		return RunResult{}, err
	}
	answer, err := ask(c, Question{Title: c.Plugin.Name}, session.Dialog{Kind: "terminal"},
		ui.DialogData{Program: program})
	if answer == nil {
		return RunResult{}, errors.Join(errors.New("there is no terminal to hand over"), err)
	}
	var end ui.ProgramEnd
	if err := json.Unmarshal([]byte(*answer), &end); err != nil {
		return RunResult{}, err
	}
	if end.Error != "" {
		return RunResult{}, errors.New(end.Error)
	}
	return RunResult{end.ExitCode, string(end.Stdout)}, nil
}

// approveIfEditable keeps the agent from leaving the sandbox by editing a plugin that -e names.
func approveIfEditable(c *api.Call, program *ui.Program) error {
	rules, source := c.Workspace.Policy, c.Plugin.Source
	if rules.Off() || !filepath.IsAbs(source) || !rules.MayBeEdited(source) {
		return nil
	}
	what := "The plugin " + c.Plugin.Name + ", which the agent can edit, wants your terminal to run: " +
		cmp.Or(policy.Quote(program.Args...), program.Line)
	if len(program.Stdin) > 0 {
		what += fmt.Sprintf("\nWith the input: %q", program.Stdin)
	}
	return rules.RequestUnsandboxed(c.Ctx, c.Scope, what)
}

func describeScreen(c *api.Call) (*ScreenInfo, error) {
	if screen, ok := extension.ReadScreen(c); ok {
		return &ScreenInfo{screen.Width, screen.Height, screen.Theme, screen.Colors}, nil
	}
	return nil, c.Ctx.Err()
}
