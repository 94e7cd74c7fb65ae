package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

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
	shell, dir, env := cmp.Or(a.config.Getenv("SHELL"), "/bin/sh"), a.dir(), a.config.Environ()
	l, width := a.link, a.look().Inner()-transcriptview.Margin
	return ui.WithShell(ctx, func() session.ShellResult {
		p, err := usershell.Start(ctx, shell, command, dir, env, width)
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
