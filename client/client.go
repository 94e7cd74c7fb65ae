// Package client does what every frontend needs of a session: it follows the
// updates, waits for a submission and all that it starts, and switches to the
// session that a command such as /new or /fork names.
//
// Every mode of the smith command uses it. A program that only sends prompts to
// one session can use [session.Do] instead.
package client

import (
	"context"
	"errors"
	"iter"
	"sync"

	"smith.example/smith/session"
)

// Options say how a [Client] follows and switches sessions. All are optional.
type Options struct {
	// Open opens the session to switch to, or a new one if path is empty.
	Open func(ctx context.Context, path string) (session.Session, error)
	// Watch says which updates the handlers get.
	Watch session.Watch
	// Follow is called for each session that becomes current, and returns its handler.
	// It must not call the client.
	Follow func(*Follower) Handler
	// Exit is called once, when a plugin asks the frontend to exit.
	Exit func()
	// Shared says that the sessions have other clients too, as on a server. Their
	// submissions are not waited for, and their commands do not make this one exit.
	Shared bool
	// Warm connects to each session's model at once, so that the first prompt need not wait for that.
	Warm bool
}

// Handler takes one session's updates, on a goroutine of its own. Its functions are
// optional, and must not call the client or wait on the [Follower].
type Handler struct {
	// Begin runs before the first update.
	Begin  func()
	Update func(*session.Update)
	// End receives the reason why there are no more updates: nil if the session
	// has closed, and [context.Canceled] if the client has stopped following it.
	End func(error)
}

// Client follows one session at a time. Its methods are safe for concurrent use.
type Client struct {
	life    context.Context
	options Options
	exit    func()

	// mu is held for the whole of a switch.
	mu      sync.Mutex
	current *Follower
	closed  bool
}

// New follows s, and each session after it, until ctx ends or [Client.Close].
// The client owns the sessions, and closes s if it fails.
func New(ctx context.Context, s session.Session, o Options) (*Client, error) {
	c := &Client{life: ctx, options: o, exit: func() {}}
	if o.Exit != nil {
		c.exit = sync.OnceFunc(o.Exit)
	}
	if err := c.Replace(s); err != nil {
		return nil, err
	}
	return c, nil
}

// Current returns the session to use now. If a command that was waited for has named
// another, it switches first. With an error it returns whichever session it is left in.
func (c *Client) Current(ctx context.Context) (*Follower, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var next *session.Successor
	f := c.current
	f.change(func() { next, f.next = f.next, nil })
	if next == nil {
		return f, nil
	}
	err := c.switchTo(ctx, next)
	return c.current, err
}

// Switch opens the session at a path, or a new one if that is empty, and closes the
// current one. Unlike a command it gives plugins no say, and works in a read-only session.
func (c *Client) Switch(ctx context.Context, path string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.switchTo(ctx, &session.Successor{Path: path})
}

// Replace follows a session that is open already, and closes the current one.
func (c *Client) Replace(s session.Session) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replace(s, "")
}

func (c *Client) switchTo(ctx context.Context, next *session.Successor) error {
	if c.options.Open == nil {
		return session.Errorf(session.ErrInvalid, "this client cannot switch sessions; set Open in its options")
	}
	s, err := c.options.Open(ctx, next.Path)
	if err != nil {
		return err
	}
	if next.Path == "" {
		if err := copyModel(ctx, c.current, s); err != nil {
			return errors.Join(err, s.Close())
		}
	}
	if err := c.replace(s, next.EditorText); err != nil {
		return err
	}
	f := c.current
	for _, prompt := range next.Prompts {
		receipt, err := f.Session.Submit(ctx, prompt)
		if err == nil {
			err = f.waitForCommit(ctx, receipt.Cursor.Seq)
		}
		if err != nil {
			return err
		}
		f.change(func() { f.expect(receipt.ID) })
	}
	return nil
}

// copyModel gives a new session the model and thinking level of the one that it replaces.
func copyModel(ctx context.Context, from, to session.Session) error {
	old, err := session.Now(ctx, from)
	if err != nil || old.ReadOnly || old.Model.ID == "" {
		return err
	}
	now, err := session.Now(ctx, to)
	if err != nil || now.Settings.Model == old.Settings.Model && now.Settings.Thinking == old.Settings.Thinking {
		return err
	}
	settings := session.Settings{Model: old.Settings.Model, Thinking: old.Settings.Thinking}
	_, err = session.Act(ctx, to, session.Action{Kind: session.Configure, Settings: &settings})
	return err
}

// replace makes s the current session. The caller holds c.mu.
func (c *Client) replace(s session.Session, editorText string) error {
	if c.closed {
		return errors.Join(session.ErrClosed, s.Close())
	}
	ctx, cancel := context.WithCancel(c.life)
	first, updates, err := s.Observe(ctx, c.options.Watch)
	if err != nil {
		cancel()
		return errors.Join(err, s.Close())
	}
	f := &Follower{
		Session: s, First: first, EditorText: editorText, client: c, cancel: cancel, done: make(chan struct{}),
		seq: first.Cursor.Seq, open: map[session.WorkID]session.Work{},
	}
	for _, work := range first.Work {
		f.open[work.ID] = work
	}
	old := c.current
	if old != nil {
		old.Stop()
	}
	var handler Handler
	if c.options.Follow != nil {
		handler = c.options.Follow(f)
	}
	c.current = f
	go f.run(ctx, handler, updates)
	if old == nil {
		return nil
	}
	return old.Close()
}

// Do submits s and waits for it, and for all that it starts. It returns the first outcome
// that is not [session.Done], or else the last. By then any switch of sessions is made.
func (c *Client) Do(ctx context.Context, s session.Submission) (last session.Outcome, err error) {
	f, err := c.Current(ctx)
	if err != nil {
		return last, err
	}
	receipt, err := f.Submit(ctx, s)
	if err != nil {
		return last, err
	}
	for last, err = range c.Outcomes(ctx, f, receipt) {
		if err != nil {
			return last, err
		} else if last.Err() != nil {
			break
		}
	}
	_, err = c.Current(ctx)
	return last, err
}

// Outcomes waits for a submission to f and yields its outcome, and then those of the
// prompts and commands that have started meanwhile, such as a plugin's follow-up. It
// switches sessions only if the next one has prompts to run: see [Client.Current].
func (c *Client) Outcomes(ctx context.Context, f *Follower, r session.Receipt) iter.Seq2[session.Outcome, error] {
	return func(yield func(session.Outcome, error) bool) {
		for {
			outcome, err := f.Wait(ctx, r)
			if err == nil {
				_, err = f.CatchUp(ctx)
			}
			if !yield(outcome, err) || err != nil {
				return
			}
			r = session.Receipt{ID: f.nextStarted(r.ID)}
			if r.ID == 0 && f.hasPromptsForNext() {
				if f, err = c.Current(ctx); err != nil {
					yield(session.Outcome{}, err)
					return
				}
				r.ID = f.nextStarted(0)
			}
			if r.ID == 0 {
				return
			}
		}
	}
}

func (f *Follower) hasPromptsForNext() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.next != nil && len(f.next.Prompts) > 0
}

// Close closes the current session, and waits for its handler to return.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	defer c.current.Stop()
	return c.current.Close()
}
