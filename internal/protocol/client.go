package protocol

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// Dial connects to the server that has a session. The connection must outlast
// ctx. An error of the kind [session.ErrInvalid] is final; any other is retried.
type Dial func(ctx context.Context, target Target) (Conn, error)

// Client is a session on a server. When its connection is lost it makes another,
// and sends again whatever is safe to repeat. Closing it stops no work.
type Client struct {
	dial Dial
	info session.Info
	life context.Context
	end  context.CancelFunc
	// current holds the link, except while a call looks at it or replaces it.
	current chan *link
	// lost is when the link was found to have failed. It belongs to whoever holds the link.
	lost time.Time
}

// Attach connects to a session. It fails at once if the server cannot be reached.
func Attach(ctx context.Context, dial Dial, target Target) (*Client, error) {
	l, info, err := open(ctx, dial, target)
	if err != nil {
		return nil, err
	}
	c := &Client{dial: dial, info: info, current: make(chan *link, 1)}
	c.life, c.end = context.WithCancel(context.Background())
	c.current <- l
	return c, nil
}

// List returns a server's sessions, the latest first.
func List(ctx context.Context, dial Dial) (infos []session.Info, err error) {
	conn, err := dial(ctx, Target{})
	if err != nil {
		return nil, err
	}
	l := newLink(conn)
	defer l.close()
	_, err = l.call(ctx, command{Type: listCommand}, &infos)
	return infos, err
}

func open(ctx context.Context, dial Dial, target Target) (_ *link, info session.Info, err error) {
	conn, err := dial(ctx, target)
	if err != nil {
		return nil, info, session.Errorf(errLost, "%w", err)
	}
	l := newLink(conn)
	if _, err = l.call(ctx, command{Type: openCommand, Target: target}, &info); err != nil {
		l.close()
		return nil, info, err
	}
	return l, info, nil
}

// The pauses between attempts to reconnect.
const (
	firstPause   = 20 * time.Millisecond
	longestPause = 2 * time.Second
)

// connected returns a link that has not failed, making one if need be.
func (c *Client) connected(ctx context.Context) (*link, error) {
	var l *link
	select {
	case l = <-c.current:
		defer func() { c.current <- l }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l.failure() == nil {
		return l, nil
	}
	fresh, err := c.reconnect(ctx)
	if err == nil {
		l = fresh
	} else if c.life.Err() != nil {
		err = session.ErrClosed
	}
	return fresh, err
}

// reconnect tries until [limits.ReconnectFor] after the loss. Later it makes one attempt.
func (c *Client) reconnect(ctx context.Context) (*link, error) {
	if c.lost.IsZero() {
		c.lost = time.Now()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := wait.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		l, err := c.reopen(ctx)
		switch {
		case err == nil:
			c.lost = time.Time{}
			return l, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case isFinal(err) || time.Since(c.lost) > limits.ReconnectFor:
			return nil, fmt.Errorf("cannot reach the server again: %w", err)
		}
	}
}

// isFinal is false for an error that may pass, such as a server that has yet to let go of the file.
func isFinal(err error) bool {
	return errors.Is(err, session.ErrInvalid) || errors.Is(err, session.ErrNoSession) ||
		errors.Is(err, session.ErrReadOnly)
}

// reopen asks for the session by its exact id, which finds one that has no file yet too.
func (c *Client) reopen(ctx context.Context) (*link, error) {
	l, info, err := open(ctx, c.dial, Target{SessionID: c.info.ID})
	if err == nil && info.Dir != c.info.Dir {
		l.close()
		return nil, session.Errorf(session.ErrNoSession, "the server at that address now serves %s, not %s", info.Dir,
			c.info.Dir)
	}
	return l, err
}

// maxResends is how many times an attached client sends one command. If the connection is lost each time, the
// command is the cause, as with a proxy that finds it too large.
const maxResends = 20

// call sends a command, and if it is safe to repeat, sends it until it is answered.
func (c *Client) call(ctx context.Context, cmd command, into any) (*exchange, error) {
	for sent := 1; ; sent++ {
		l, err := c.connected(ctx)
		if err != nil {
			return nil, err
		}
		x, err := l.call(ctx, cmd, into)
		switch {
		case !errors.Is(err, errLost):
			return x, err
		case c.life.Err() != nil:
			return nil, session.ErrClosed
		case !cmd.isRepeatable() || sent == maxResends:
			return nil, fmt.Errorf("%w; look whether that took effect before you try again", err)
		case cmd.Submission != nil:
			cmd.Submission.KeyIsNew = false // the server may have recorded it
		}
	}
}

// isRepeatable reports whether sending the command twice does no more than sending
// it once. A prompt has a key for that, but an action has none.
func (c *command) isRepeatable() bool {
	switch c.Type {
	case submitCommand:
		return c.Submission.Action == nil
	case inspectCommand:
		return c.Query.Plugins == nil || c.Query.Plugins.IsRepeatable()
	}
	return c.Type == observeCommand || c.Type == abortCommand
}

// Submit implements [session.Session]. A prompt that has no key is given one,
// so that sending it again cannot double it. An action is sent only once.
func (c *Client) Submit(ctx context.Context, s session.Submission) (receipt session.Receipt, err error) {
	keyed := s.Key != ""
	if s.Action == nil && !keyed {
		s.Key, s.KeyIsNew = rand.Text(), true
	}
	_, err = c.call(ctx, command{Type: submitCommand, Submission: &s}, &receipt)
	receipt.Repeated = receipt.Repeated && keyed // to the caller, sending it again is no repeat
	return receipt, err
}

// Inspect implements [session.Session].
func (c *Client) Inspect(ctx context.Context, q session.Query) (view session.View, err error) {
	_, err = c.call(ctx, command{Type: inspectCommand, Query: &q}, &view)
	return view, err
}

// Abort implements [session.Session].
func (c *Client) Abort(ctx context.Context) error {
	_, err := c.call(ctx, command{Type: abortCommand}, nil)
	return err
}

// Fork implements [session.Session]. The fork has a connection of its own.
func (c *Client) Fork(ctx context.Context, at session.EntryID) (session.Session, error) {
	var info session.Info
	if _, err := c.call(ctx, command{Type: forkCommand, Entry: at}, &info); err != nil {
		return nil, err
	}
	forked, err := Attach(ctx, c.dial, Target{Session: info.ID})
	if err != nil {
		return nil, err
	}
	return forked, nil
}

// Close implements [session.Session]. The session's work continues.
func (c *Client) Close() error {
	c.end()
	l := <-c.current
	l.close()
	c.current <- l
	return nil
}
