package tui

import (
	"context"
	"errors"
	"time"

	smithapp "smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/tui/transcript"
	"smith.example/smith/session"
)

// link is the open session, and what the UI knows of it. Jobs may use ctx and
// session, which never change. Before the first session opens, session is nil.
type link struct {
	ctx     context.Context
	cancel  context.CancelFunc
	session session.Session

	snapshot session.Snapshot
	plugins  plugins
	displays map[string]map[string]shown // by slot and key
	dialogs  []*dialog
	activity activity
	branch   string
	// parting is a request to leave the session, which waits for commandsOpen to be zero.
	parting      *session.Display
	commandsOpen int
	// loaded is set once the history is in the transcript.
	loaded bool

	leaving        bool // another session is being opened
	switchFailed   bool // one could not be
	paging         bool // earlier history is being read
	rendererFailed bool // and the user has been told
}

func newLink(ctx context.Context, s session.Session) *link {
	l := &link{session: s, displays: map[string]map[string]shown{}}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

func (l *link) perform(action session.Action) error {
	_, err := session.Act(l.ctx, l.session, action)
	return err
}

// open opens a session, and leaves the one that is shown if that works.
func (a *app) open(options smithapp.Options, prompts []session.Submission) {
	a.leaving = true
	a.outbox.held = true
	a.spawn(func() func() {
		s, err := a.options.Open(a.ctx, options)
		if err != nil {
			return func() { a.openFailed(err) }
		}
		l := newLink(a.ctx, s)
		snapshot, updates, err := s.Observe(l.ctx, session.Watch{Answers: true})
		if err != nil {
			return func() { a.openFailed(errors.Join(err, s.Close())) }
		}
		a.post(func() { a.attach(l, snapshot, prompts) })
		a.follow(l, snapshot, updates)
		<-l.ctx.Done()
		_ = s.Close() // For a session that opened too late to be shown; leave reports on the others.
		return nil
	})
}

func (a *app) openFailed(err error) {
	if a.session == nil {
		a.fail(err)
		return
	}
	a.report(err)
	a.leaving = false
	a.switchFailed = true
	a.release(&a.outbox)
}

// switchTo opens the session at a path, or a new one on the same model if that is empty.
func (a *app) switchTo(path string, prompts []session.Submission) {
	if a.leaving {
		return
	}
	o := a.options.Session.SwitchedTo(path)
	switch {
	case a.session == nil: // The command line's model is for the first session.
		o.Model, o.Thinking = a.options.Session.Model, a.options.Session.Thinking
	case path == "" && a.snapshot.Model.ID != "" && !a.snapshot.ReadOnly:
		o.Model, o.Thinking = a.snapshot.Model.Ref(), a.snapshot.Settings.Thinking
	}
	a.open(o, prompts)
}

// attach puts a session that has opened in the place of the one that is shown.
func (a *app) attach(l *link, snapshot session.Snapshot, prompts []session.Submission) {
	if old := a.link; old.session != nil {
		a.retireTranscript()
		l.plugins = old.plugins
		a.spawn(func() func() {
			err := a.leave(old)
			return func() { a.report(err) }
		})
	}
	l.snapshot = snapshot
	a.link = l
	a.release(&a.outbox)
	a.spawn(request(a, func(l *link) (any, error) { return nil, l.runPrompts(prompts) }, nil))
}

// runPrompts sends each prompt once the one before has ended well.
func (l *link) runPrompts(prompts []session.Submission) error {
	for _, prompt := range prompts {
		outcome, err := session.Do(l.ctx, l.session, prompt)
		if err != nil || outcome.Error != "" || outcome.Result == session.Aborted {
			return err
		}
	}
	return nil
}

// retireTranscript finishes the transcript that is shown, and starts an empty one.
func (a *app) retireTranscript() {
	a.transcript.Settle()
	if !a.fullscreen() {
		a.view.unprinted = append(a.view.unprinted, a.transcript.Take(a.look())...)
	}
	a.transcript = transcript.New(a)
	a.resetViewport()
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

// partIfAsked switches sessions or exits, once the command that asked for it has ended.
func (a *app) partIfAsked() {
	if a.parting == nil || a.commandsOpen > 0 {
		return
	}
	next := session.SuccessorIn(*a.parting)
	if a.parting.Slot == session.ShutdownSlot {
		a.quitting = true
	}
	a.parting = nil
	if next != nil && !a.leaving {
		a.restore(next.EditorText)
		a.switchTo(next.Path, next.Prompts)
	}
}
