package tui

import (
	"context"
	"fmt"
	"strings"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/session"
)

// commandWait is how long what is typed after a command waits for it, since the
// command may switch to the session that the next prompt is meant for.
const commandWait = 500 * time.Millisecond

// submit sends what is in the editor: a prompt, a command, or a line for the shell.
func (a *app) submit(delivery session.Delivery) {
	c := &a.composer
	if strings.HasSuffix(c.Before(), `\`) { // Some terminals have no other Shift+Enter.
		c.ReplaceBefore(1, "\n")
		return
	}
	text, images := c.Content()
	text = strings.TrimRight(text, " \t\n")
	if text == "" {
		if !a.busy() && len(a.snapshot.Work) > 0 {
			a.continueWork()
		}
		return
	}
	c.Reset()
	c.remember(text)
	a.complete()
	a.pager.close()
	a.keyboard.expecting = text[0] == '/'
	name, args, _ := strings.Cut(text, " ")
	switch local := a.localCommand(name, args); {
	case local != nil:
		local(strings.TrimSpace(args))
		c.save()
	case text[0] == '!':
		a.runShell(text)
		c.save()
	default:
		c.sending = append(c.sending, text)
		a.send(session.Submission{Text: text, Images: images, Delivery: delivery}, func(err error) {
			c.sending = c.sending[1:]
			if err != nil {
				c.restore(text, images...)
			}
			c.save()
		})
	}
}

// send submits text in its turn. If it is refused, the reason is shown.
func (a *app) send(s session.Submission, done func(error)) {
	a.inTurn(&a.outbox, func() job {
		if a.leaveReadOnly(s.Text) {
			done(nil)
			return only(nil)
		}
		l, c := a.link, a.config
		return func() func() {
			receipt, err := l.submitTyped(c, s)
			switches := err == nil && strings.HasPrefix(s.Text, "/") && l.endsInSwitch(receipt)
			return func() {
				a.report(a.suggestCommand(s.Text, err))
				done(err)
				if switches && l == a.link && !l.switchFailed {
					a.outbox.held = true
				}
			}
		}
	})
}

// submitTyped sends a command as it is, and a prompt with the images that it names.
func (l *link) submitTyped(c *config.Config, s session.Submission) (receipt session.Receipt, err error) {
	name, _, _ := strings.Cut(s.Text, " ")
	if isCommand := strings.LastIndexByte(name, '/') == 0; !isCommand {
		if s.Images, err = withNamedImages(c, s.Text, s.Images); err != nil {
			return receipt, err
		}
	}
	return l.session.Submit(l.ctx, s)
}

// runCommand runs one of the session's slash commands.
func (a *app) runCommand(text string) { a.send(session.Submission{Text: text}, func(error) {}) }

// leaveReadOnly runs /new and /resume for a session that can run no command itself.
func (a *app) leaveReadOnly(text string) bool {
	name, target, _ := strings.Cut(text, " ")
	target = strings.TrimSpace(target)
	leaves := a.snapshot.ReadOnly && !a.options.Attached && (text == "/new" || name == "/resume" && target != "")
	if leaves {
		a.switchTo(target, nil)
	}
	return leaves
}

// endsInSwitch waits briefly for a command, and reports whether it has asked for another session.
func (l *link) endsInSwitch(receipt session.Receipt) bool {
	ctx, cancel := context.WithTimeout(l.ctx, commandWait)
	defer cancel()
	if _, err := session.Wait(ctx, l.session, receipt); err != nil {
		return false
	}
	now, err := session.Now(ctx, l.session)
	return err == nil && session.SuccessorIn(now.Displays...) != nil
}

// runShell runs "!command", or "!!command", whose output no model sees.
func (a *app) runShell(text string) {
	command, hidden := strings.CutPrefix(text[1:], "!")
	command = strings.TrimSpace(command)
	if command == "" {
		a.view.flash = "type a command after the !"
		return
	}
	a.inTurn(&a.outbox, func() job {
		l := a.link
		ctx, cancel := context.WithCancel(l.ctx)
		l.activity.shell, l.activity.stopShell = command, cancel
		l.activity.begin()
		return func() func() {
			defer cancel()
			_, err := askPlugins[any](ctx, l.session, "user_bash", map[string]any{"command": command, "exclude_from_context": hidden})
			stopped := ctx.Err() != nil
			return func() {
				l.activity.shell, l.activity.stopShell = "", nil
				l.activity.progress = ""
				if !l.snapshot.Busy() {
					l.activity = activity{}
				}
				if stopped {
					a.transcript.Notice("info", "Stopped.")
				} else if err != nil {
					a.report(fmt.Errorf("%s: %w", text, err))
				}
			}
		}
	})
}
