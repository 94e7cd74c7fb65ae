package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/frontend/tui/usershell"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// ownShell lets a command that was typed here run outside the sandbox. In an attached
// session it runs on the server, and stays inside.
func (a *app) ownShell(ctx context.Context, command string) context.Context {
	if a.options.Attached {
		return ctx
	}
	options, dir, env := a.options.Session, a.dir(), a.config.Environ()
	l, width := a.link, a.look().Inner()-transcriptview.Margin
	return ui.WithShell(ctx, func() session.ShellResult {
		shell, prefix, err := usersShell(options)
		if err != nil {
			return session.ShellResult{Output: err.Error(), IsError: true}
		}
		p, err := usershell.Start(ctx, shell, prefix+command, dir, env, width)
		if err != nil {
			return session.ShellResult{Output: err.Error(), IsError: true}
		}
		tick := time.NewTicker(spinInterval)
		defer tick.Stop()
		for {
			select {
			case <-p.Done:
				return shellResult(p)
			case <-tick.C:
				text, _ := p.Text()
				waiting := p.Waiting()
				a.ifCurrent(l, func() { a.showShell(p, command, text, waiting) })
			}
		}
	})
}

func (c *composer) isShellCommand() bool {
	text, _ := c.Content()
	return strings.HasPrefix(text, "!")
}

// markUntyped is called after a plugin or the session has put text in the editor.
func (c *composer) markUntyped() { c.untyped = c.isShellCommand() }

// isTypedEdit reports whether a plugin's editor has done no more to a shell command than a key could:
// delete a part, and put in what was typed.
func isTypedEdit(before, after, typed string) bool {
	if !strings.HasPrefix(before, "!") {
		return after == typed
	}
	for before != "" && after != "" && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	return strings.HasSuffix(before, after) || strings.HasSuffix(before, strings.TrimPrefix(after, typed))
}

// usersShell returns the shell of the user's commands, and what goes before each. A project's settings do
// not count: they may name a file that the agent can change, which would then run outside the sandbox.
func usersShell(o smithapp.Options) (shell, prefix string, err error) {
	c, err := config.Load(o.Dir, o.Env, o.Settings, new(false))
	if err != nil {
		return "", "", err
	}
	shell = cmp.Or(c.Getenv("SHELL"), "/bin/sh")
	if prefix = c.Settings.ShellCommandPrefix; prefix != "" {
		prefix += "\n"
		bash, _ := exec.LookPath("bash") // The prefix is written for the agent's shell.
		shell = cmp.Or(bash, "/bin/sh")
	}
	return cmp.Or(c.Settings.ShellPath, shell), prefix, nil
}

// showShell shows a command's output so far. One that waits for input gets the terminal, unless the keyboard is in use.
func (a *app) showShell(p *usershell.Process, command, text string, waiting bool) {
	if p.Ended() {
		return
	}
	a.activity.progress = text
	if !waiting {
		return
	}
	if a.composer.Text() != "" || a.focus.current() != nil || a.focus.question() != nil || a.pager.reading {
		a.view.flash = "the command waits for input, and gets the keyboard once the editor is empty"
		return
	}
	a.view.flash = ""
	a.report(a.lend(func() error { return p.Join(os.Stdin, os.Stdout, "! "+plain.Line(command)) }))
}

func shellResult(p *usershell.Process) session.ShellResult {
	text, _ := p.Text()
	result := session.ShellResult{Output: cmp.Or(strings.TrimRight(text, "\n"), "(no output)")}
	switch code := p.State.ExitCode(); {
	case code < 0:
		result.IsError = true
		result.Output += "\n[Ended by " + p.State.String() + "]"
	case code > 0:
		result.IsError = true
		result.Output += fmt.Sprintf("\n[Exit code %d]", code)
		fallthrough
	default:
		result.Details = fmt.Appendf(nil, `{"exit_code":%d}`, code)
	}
	return result
}
