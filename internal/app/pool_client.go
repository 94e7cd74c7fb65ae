package app

import (
	"context"
	"iter"

	"smith.example/smith/session"
)

// ability is which dialogs a client can answer. A greater one includes the lesser.
type ability int

const (
	answersNothing ability = iota
	answersText
	answersAll
)

func abilityOf(w session.Watch) ability {
	switch {
	case !w.Answers:
		return answersNothing
	case w.TextOnly:
		return answersText
	}
	return answersAll
}

// lease is one client's hold on a session of a [Pool].
type lease struct {
	session.Session
	pool   *Pool
	hosted *hosted
	close  func() error

	ability ability // guarded by hosted.mu
}

func (l *lease) Close() error { return l.close() }

func (l *lease) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action == nil {
		if err := l.claimWork(ctx); err != nil {
			return session.Receipt{}, err
		}
	}
	l.keepDialogs()
	return l.Session.Submit(ctx, s)
}

// claimWork notes that the next work is this client's. A question waits for a user
// who has gone, but work that a script begins must not wait for one who will never come.
func (l *lease) claimWork(ctx context.Context) error {
	h := l.hosted
	h.mu.Lock()
	keepsTooMuch := h.kept > l.ability
	h.mu.Unlock()
	if !keepsTooMuch {
		return nil
	}
	now, err := session.Now(ctx, l.Session)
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

// keepDialogs observes in the client's stead, so that no dialog which it can
// answer is withdrawn when it leaves.
func (l *lease) keepDialogs() {
	h := l.hosted
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept >= l.ability || h.session == nil {
		return
	}
	ctx, cancel := context.WithCancel(l.pool.life)
	_, updates, err := l.Session.Observe(ctx, session.Watch{Answers: true, TextOnly: l.ability == answersText})
	if err != nil { // the client's own call fails in the same way
		cancel()
		return
	}
	h.stopKeepingDialogs()
	h.kept = l.ability
	h.stopKeeping = func() {
		cancel()
		for range updates { // nobody reads them; this only waits for the observer to leave
			continue
		}
	}
}

// stopKeepingDialogs is called with h.mu held.
func (h *hosted) stopKeepingDialogs() {
	if h.kept != answersNothing {
		h.stopKeeping()
		h.kept = answersNothing
	}
}

func (l *lease) Observe(ctx context.Context, w session.Watch) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	snapshot, updates, err := l.Session.Observe(ctx, w)
	if err != nil {
		return snapshot, nil, err
	}
	if w.Answers {
		l.hosted.mu.Lock()
		l.ability = max(l.ability, abilityOf(w))
		l.hosted.mu.Unlock()
		l.keepDialogs()
	}
	return snapshot, updates, nil
}
