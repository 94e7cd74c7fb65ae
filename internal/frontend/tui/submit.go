package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/client"
	"smith.example/smith/internal/config"
	"smith.example/smith/session"
)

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
		switch {
		case a.isHoldingInput():
			a.awaited.stopWaiting()
		case a.busy():
		case a.turn.failed && !slices.ContainsFunc(a.snapshot.Work, isUnstarted):
			a.retry()
		case len(a.snapshot.Work) > 0:
			a.continueWork()
		}
		return
	}
	if text == "/" {
		a.completion.dismissed = ""
		a.complete()
		a.view.flash = "choose a command, or type its name"
		return
	}
	untyped := c.untyped
	c.Reset()
	c.refill.shown, c.untyped = "", false
	c.putBack()
	c.remember(text)
	a.complete()
	a.pager.close()
	a.keyboard.expecting = text[0] == '/'
	name, args, _ := strings.Cut(text, " ")
	switch local := a.localCommand(name); {
	case local != nil:
		local(strings.TrimSpace(args))
		c.save()
	case text == "/resume":
		a.pickSession()
		c.save()
	case text[0] == '!':
		a.runShell(text, untyped)
		c.save()
	case a.mayPick(text):
		a.pick(text[1:], "", func(args string) {
			a.sendDraft(session.Submission{Text: strings.TrimSpace(text + " " + args), Delivery: delivery})
		})
		c.save()
	default:
		a.sendDraft(session.Submission{Text: text, Images: images, Delivery: delivery})
	}
}

func isUnstarted(work session.Work) bool { return work.IsQueued() || work.Status == session.Waiting }

// sendDraft sends what the user wrote. It stays in the saved draft until the
// session accepts it, and returns to the editor if it is refused.
func (a *app) sendDraft(s session.Submission) {
	c := &a.composer
	c.sending = append(c.sending, s.Text)
	a.send(s, func(err error) {
		at := slices.Index(c.sending, s.Text)
		c.sending = slices.Delete(c.sending, at, at+1)
		if err != nil {
			c.restore(s.Text, s.Images...)
		}
		c.save()
	})
}

// send submits text in its turn. If it is refused, the reason is shown.
func (a *app) send(s session.Submission, done func(error)) {
	defer a.showAwaited()
	a.inTurn(&a.outbox, func() job {
		c, config := a.client, a.config
		s.Text = a.withoutCustomPrefix(s.Text)
		name, target, _ := strings.Cut(s.Text, " ")
		target = strings.TrimSpace(target)
		// A read-only session can run no command, so the client leaves it by itself.
		if a.snapshot.ReadOnly && !a.options.Attached && (s.Text == "/new" || name == "/resume" && target != "") {
			done(nil)
			return func() func() { return a.reporting(c.Switch(a.ctx, target)) }
		}
		return func() func() {
			f, receipt, err := submitTyped(a.ctx, c, config, s)
			a.post(func() {
				a.report(a.suggestCommand(s.Text, err))
				done(err)
			})
			if err != nil || !strings.HasPrefix(name, "/") {
				return nil
			}
			return a.awaitCommand(c, f, s.Text, receipt)
		}
	})
}

// submitTyped sends a command as it is, and a prompt with the images that it names.
func submitTyped(
	ctx context.Context, c *client.Client, config *config.Config, s session.Submission,
) (f *client.Follower, receipt session.Receipt, err error) {
	name, _, _ := strings.Cut(s.Text, " ")
	if isCommand := strings.LastIndexByte(name, '/') == 0; !isCommand {
		if s.Images, err = withNamedImages(config, s.Text, s.Images); err != nil {
			return nil, receipt, err
		}
	}
	if f, err = c.Current(ctx); err == nil {
		receipt, err = f.Submit(ctx, s)
	}
	return f, receipt, err
}

// awaitedCommand is a running command that holds back the outbox.
type awaitedCommand struct {
	name string
	// stopWaiting lets the outbox continue while the command runs.
	stopWaiting context.CancelFunc
}

// awaitCommand is the rest of a command's job in the outbox. It holds back what is typed
// next, which may be meant for the session that the command switches to.
func (a *app) awaitCommand(c *client.Client, f *client.Follower, text string, receipt session.Receipt) func() {
	name, _, _ := strings.Cut(text, " ")
	finish := func() func() {
		outcome, err := f.Wait(a.ctx, receipt)
		if err != nil {
			return nil // The session's updates have the same error, or it has been left.
		} else if outcome.Err() == nil {
			a.post(func() { a.rememberCommand(text) })
		}
		_, err = c.Current(a.ctx)
		return a.reporting(err)
	}
	ctx, stopWaiting := context.WithCancel(a.ctx)
	defer stopWaiting()
	a.post(func() {
		a.awaited = &awaitedCommand{name, stopWaiting}
		a.showAwaited()
	})
	if ended, _ := f.WaitUnlessBusy(ctx, receipt); ended {
		a.post(finish())
	} else {
		a.spawn(finish)
	}
	return func() {
		if a.awaited = nil; strings.HasPrefix(a.view.flash, "waiting for "+name) {
			a.view.flash = ""
		}
	}
}

// isHoldingInput reports whether something that was typed waits for a command to end.
func (a *app) isHoldingInput() bool { return a.awaited != nil && len(a.outbox.waiting) > 0 }

// showAwaited says why what was typed has not been sent.
func (a *app) showAwaited() {
	if a.isHoldingInput() {
		a.view.flash = "waiting for " + a.awaited.name + " to end · " + a.keys.Hints("tui.input.submit", "send now")
	}
}

// runCommand runs one of the session's slash commands.
func (a *app) runCommand(text string) { a.send(session.Submission{Text: text}, func(error) {}) }

// runShell runs "!command", or "!!command", whose output no model sees. An untyped one stays in the sandbox.
func (a *app) runShell(text string, untyped bool) {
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
		if !untyped {
			ctx = a.ownShell(ctx, command)
		}
		return func() func() {
			defer cancel()
			shell := &session.ShellCommand{Command: command, ExcludeFromContext: hidden}
			_, err := l.session.Act(ctx, session.Action{Kind: session.RunShell, Shell: shell})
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
