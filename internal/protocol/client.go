package protocol

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// Dial connects to the server that has a session. The connection must outlast
// ctx. An error of the kind [session.ErrInvalid] is final; any other is retried.
type Dial func(ctx context.Context, target Target) (Conn, error)

// Client is a session on a server. When its connection is lost it makes another,
// and sends again whatever is safe to repeat. Closing it stops no work.
type Client struct {
	dial Dial
	id   string
	life context.Context
	end  context.CancelFunc
	// current holds the link, except while a call looks at it or replaces it.
	current chan *link
}

// Attach connects to a session. It fails at once if the server cannot be reached.
func Attach(ctx context.Context, dial Dial, target Target) (*Client, error) {
	l, info, err := open(ctx, dial, target)
	if err != nil {
		return nil, err
	}
	c := &Client{dial: dial, id: info.ID, current: make(chan *link, 1)}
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
	_, err = l.call(ctx, command{Type: listCommand}, &infos, 0)
	return infos, err
}

func open(ctx context.Context, dial Dial, target Target) (_ *link, info session.Info, err error) {
	conn, err := dial(ctx, target)
	if err != nil {
		return nil, info, session.Errorf(errLost, "%w", err)
	}
	l := newLink(conn)
	if _, err = l.call(ctx, command{Type: openCommand, Target: target}, &info, 0); err != nil {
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for began, pause := time.Now(), firstPause; ctx.Err() == nil && c.life.Err() == nil; pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			continue
		}
		// By its exact id, a session that has no file yet is found again too.
		fresh, _, err := open(ctx, c.dial, Target{SessionID: c.id})
		switch {
		case err == nil:
			l = fresh
			return l, nil
		case ctx.Err() != nil:
		case !errors.Is(err, errLost) || errors.Is(err, session.ErrInvalid) || time.Since(began) > limits.ReconnectFor:
			return nil, fmt.Errorf("cannot reach the server again: %w", err)
		}
	}
	if c.life.Err() != nil {
		return nil, session.ErrClosed
	}
	return nil, ctx.Err()
}

// call sends a command, and if it is safe to repeat, sends it until it is answered.
func (c *Client) call(ctx context.Context, cmd command, into any, room int, repeatable bool) (*exchange, error) {
	for {
		l, err := c.connected(ctx)
		if err != nil {
			return nil, err
		}
		x, err := l.call(ctx, cmd, into, room)
		switch {
		case !errors.Is(err, errLost):
			return x, err
		case c.life.Err() != nil:
			return nil, session.ErrClosed
		case !repeatable:
			return nil, fmt.Errorf("%w; look whether that took effect before you try again", err)
		}
	}
}

func checkSize(message []byte) error {
	if len(message) > limits.RPCCommandBytes {
		return session.Errorf(session.ErrInvalid, "the command has %d MiB, and the limit is %d", len(message)>>20, limits.RPCCommandBytes>>20)
	}
	return nil
}

// Submit implements [session.Session]. A prompt that has no key is given one,
// so that sending it again cannot double it. An action is sent only once.
func (c *Client) Submit(ctx context.Context, s session.Submission) (receipt session.Receipt, err error) {
	keyed := s.Key != ""
	if s.Action == nil {
		s.Key = cmp.Or(s.Key, rand.Text())
	}
	if _, err = c.call(ctx, command{Type: submitCommand, Submission: &s}, &receipt, 0, s.Action == nil); !keyed {
		receipt.Repeated = false
	}
	return receipt, err
}

// Inspect implements [session.Session]. A question to the plugins may have
// effects, so it is sent only once.
func (c *Client) Inspect(ctx context.Context, q session.Query) (view session.View, err error) {
	_, err = c.call(ctx, command{Type: inspectCommand, Query: &q}, &view, 0, q.Plugins == nil)
	return view, err
}

// Abort implements [session.Session].
func (c *Client) Abort(ctx context.Context) error {
	_, err := c.call(ctx, command{Type: abortCommand}, nil, 0, true)
	return err
}

// Fork implements [session.Session]. The fork has a connection of its own.
func (c *Client) Fork(ctx context.Context, at session.EntryID) (session.Session, error) {
	var info session.Info
	if _, err := c.call(ctx, command{Type: forkCommand, Entry: at}, &info, 0, false); err != nil {
		return nil, err
	}
	forked, err := Attach(ctx, c.dial, Target{Session: info.ID})
	if err != nil {
		return nil, err
	}
	return forked, nil
}

// Close implements [session.Session]. The session's work goes on.
func (c *Client) Close() error {
	c.end()
	l := <-c.current
	l.close()
	c.current <- l
	return nil
}
