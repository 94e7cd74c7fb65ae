package app

import (
	"context"
	"iter"

	"smith.example/smith/session"
)

// dialogSupport is which dialogs a client can answer. A greater one includes the lesser.
type dialogSupport int

const (
	answersNothing dialogSupport = iota
	answersText
	answersAll
)

func dialogSupportOf(w session.Watch) dialogSupport {
	switch {
	case !w.Answers:
		return answersNothing
	case w.TextOnly:
		return answersText
	}
	return answersAll
}

// poolClient is one client's handle on a session of a [Pool].
type poolClient struct {
	session.Session
	pool   *Pool
	hosted *pooledSession
	close  func() error

	dialogs dialogSupport // guarded by hosted.mu
}

func (c *poolClient) Close() error { return c.close() }

func (c *poolClient) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action == nil {
		if err := c.claimWork(ctx); err != nil {
			return session.Receipt{}, err
		}
	}
	if s.Action == nil || s.Action.Kind != session.Warm { // which a client that only looks sends too
		c.keepDialogs()
	}
	return c.Session.Submit(ctx, s)
}

// claimWork notes that the next work is this client's. A dialog waits for a user
// who has disconnected, but work that a script starts must not wait for an earlier client.
func (c *poolClient) claimWork(ctx context.Context) error {
	h := c.hosted
	h.mu.Lock()
	keepsTooMuch := h.kept > c.dialogs
	h.mu.Unlock()
	if !keepsTooMuch {
		return nil
	}
	now, err := session.Now(ctx, c.Session)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !now.Busy() {
		h.stopKeepingDialogs()
	}
	return nil
}

// keepDialogs adds an observer on the client's behalf, so that the dialogs which
// it can answer stay open when it disconnects.
func (c *poolClient) keepDialogs() {
	h := c.hosted
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept >= c.dialogs || h.session == nil {
		return
	}
	ctx, cancel := context.WithCancel(c.pool.life)
	_, updates, err := c.Session.Observe(ctx, session.Watch{Answers: true, TextOnly: c.dialogs == answersText})
	if err != nil { // the client's own call fails in the same way
		cancel()
		return
	}
	h.stopKeepingDialogs()
	h.kept = c.dialogs
	h.stopKeeping = func() {
		cancel()
		for range updates { // nobody reads them; this only waits for the observer to leave
			continue
		}
	}
}

// stopKeepingDialogs is called with h.mu held.
func (h *pooledSession) stopKeepingDialogs() {
	if h.kept != answersNothing {
		h.stopKeeping()
		h.kept = answersNothing
	}
}

func (c *poolClient) Observe(
	ctx context.Context, w session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	snapshot, updates, err := c.Session.Observe(ctx, w)
	if err != nil {
		return snapshot, nil, err
	}
	if w.Answers && w.Child == "" {
		c.hosted.mu.Lock()
		c.dialogs = max(c.dialogs, dialogSupportOf(w))
		c.hosted.mu.Unlock()
		c.keepDialogs()
	}
	return snapshot, updates, nil
}
