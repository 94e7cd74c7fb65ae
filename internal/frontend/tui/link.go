package tui

import (
	"context"
	"time"

	"smith.example/smith/client"
	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// link is the open session, and what the UI knows of it. Jobs may use ctx and
// session, which never change. Before the first session opens, session is nil.
type link struct {
	ctx     context.Context
	cancel  context.CancelFunc
	session *client.Follower

	snapshot session.Snapshot
	plugins  plugins
	displays displays
	activity activity
	turn     turn
	branch   string
	// loaded is set once the history is in the transcript.
	loaded bool

	lentTo         uint64 // the last dialog that was given the terminal
	paging         bool   // earlier history is being read
	rendererFailed bool   // and the user has been told
}

func newLink(ctx context.Context, s *client.Follower) *link {
	l := &link{session: s, displays: displays{}}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

func (l *link) perform(action session.Action) error {
	_, err := session.Act(l.ctx, l.session, action)
	return err
}

// open opens a session and runs prompts in it. It leaves the one that is shown if that works.
func (a *app) open(options smithapp.Options, prompts []session.Submission) {
	a.outbox.held = true
	c := a.client
	a.spawn(func() func() {
		s, err := a.options.Open(a.ctx, options)
		if err == nil && c != nil {
			err = c.Replace(s)
		} else if err == nil {
			c, err = a.newClient(s)
		}
		return func() {
			if c == nil {
				a.fail(err)
				return
			}
			a.client = c
			a.release(&a.outbox)
			if !a.report(err) {
				a.spawn(func() func() { return a.reporting(runPrompts(a.ctx, c, prompts)) })
			}
		}
	})
}

// newClient follows the first session and those after it, until the UI's jobs are stopped.
func (a *app) newClient(first session.Session) (*client.Client, error) {
	c, err := client.New(a.ctx, first, client.Options{
		Open: func(ctx context.Context, path string) (session.Session, error) {
			return a.options.Open(ctx, a.options.Session.SwitchedTo(path))
		},
		Watch:  session.Watch{Answers: true, Screen: true, Wakes: true},
		Follow: a.follow,
		Exit:   func() { a.post(func() { a.quitting = true }) },
		Shared: a.options.Attached,
	})
	if err == nil {
		a.spawn(func() func() {
			<-a.ctx.Done()
			_ = c.Close() // For a session that opened too late to be shown; leave reports on the one that is.
			return nil
		})
	}
	return c, err
}

// reporting returns a job's last step, which shows its error if it has one.
func (a *app) reporting(err error) func() { return func() { a.report(err) } }

// openPicked opens the first session from its path. The command line's model applies to it.
func (a *app) openPicked(path string) {
	o := a.options.Session.SwitchedTo(path)
	o.Model, o.Thinking = a.options.Session.Model, a.options.Session.Thinking
	a.open(o, a.options.Prompts)
}

// attach shows a session in place of the one that was shown.
func (a *app) attach(l *link) {
	if old := a.link; old.session != nil {
		old.cancel()
		a.focus.dismissAll()
		a.retireTranscript()
		l.plugins = old.plugins
	}
	l.snapshot = l.session.First
	a.link = l
	if text := l.session.EditorText; text != "" {
		a.composer.restore(text)
	}
}

// runPrompts sends each prompt once the one before has succeeded.
func runPrompts(ctx context.Context, c *client.Client, prompts []session.Submission) error {
	for _, prompt := range prompts {
		if outcome, err := c.Do(ctx, prompt); err != nil || outcome.Err() != nil {
			return err
		}
	}
	return nil
}

// retireTranscript finishes the transcript that is shown, and starts an empty one.
func (a *app) retireTranscript() {
	a.closeAgent()
	a.transcript.Settle()
	if !a.pager.isOpen() {
		a.view.unprinted = append(a.view.unprinted, a.transcript.TakePassages(a.look())...)
	}
	a.transcript = a.newTranscript()
	a.pager.reset(a.transcript)
}

// exitTimeout is how long the terminal UI waits, as it exits, for aborted work to end. What has not ended by
// then is found unfinished at the next start.
const exitTimeout = 3 * time.Second

// leave stops a session's work and closes it.
func (a *app) leave(l *link) error {
	defer l.cancel()
	if l.session == nil {
		return nil
	}
	if a.options.Attached {
		return l.session.Close()
	}
	ctx, cancel := context.WithTimeout(l.ctx, exitTimeout)
	defer cancel()
	if now, err := session.Now(ctx, l.session); err == nil && now.Busy() {
		_ = l.session.Abort(ctx) // Work that will not stop is left unfinished, which the next start shows.
	}
	return l.session.Close()
}
