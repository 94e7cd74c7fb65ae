package app

import (
	"bytes"
	"context"
	"crypto/rand"
	"iter"
	"slices"
	"strings"

	"smith.example/smith/internal/ui"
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

	// hosted.mu guards the rest.
	ability ability
	// stale holds the displays from before its latest command.
	stale []session.Display
}

func (l *lease) Close() error { return l.close() }

func (l *lease) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action == nil {
		if s.Key == "" {
			s.Key = rand.Text() // by which other clients tell it from what a plugin sends
		}
		if err := l.claimWork(ctx, strings.HasPrefix(s.Text, "/")); err != nil {
			return session.Receipt{}, err
		}
	}
	l.keepDialogs()
	return l.Session.Submit(ctx, s)
}

// claimWork notes that the next work is this client's. A question waits for a user
// who has gone, but work that a script begins must not wait for one who will never come.
func (l *lease) claimWork(ctx context.Context, isCommand bool) error {
	h := l.hosted
	h.mu.Lock()
	keepsTooMuch := h.kept > l.ability
	h.mu.Unlock()
	if !isCommand && !keepsTooMuch {
		return nil
	}
	now, err := session.Now(ctx, l.Session)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if isCommand {
		h.commander, l.stale = l, now.Displays
	}
	if keepsTooMuch && !now.Busy() {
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
	done := make(chan struct{})
	go func() {
		defer close(done)
		for update := range updates {
			// This kind asks about a screen, and is no use once that has gone.
			if d := update.Dialog; d != nil && d.Kind == ui.StateDialog && !d.Closed && h.screens.Load() == 0 {
				reply := session.Action{Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Cancelled: true}}
				_, _ = session.Act(ctx, l.Session, reply) // it may have ended by itself
			}
		}
	}()
	h.stopKeepingDialogs()
	h.kept = l.ability
	h.stopKeeping = func() {
		cancel()
		<-done
	}
}

// stopKeepingDialogs is called with h.mu held.
func (h *hosted) stopKeepingDialogs() {
	if h.kept != answersNothing {
		h.stopKeeping()
		h.kept = answersNothing
	}
}

// hides reports whether a display tells some other client to leave the session.
func (l *lease) hides(display session.Display) bool {
	if display.Slot != session.SwitchSlot && display.Slot != session.ShutdownSlot {
		return false
	}
	l.hosted.mu.Lock()
	defer l.hosted.mu.Unlock()
	return l.hosted.commander != l || slices.ContainsFunc(l.stale, func(old session.Display) bool {
		return old.Slot == display.Slot && bytes.Equal(old.Value, display.Value)
	})
}

func (l *lease) Inspect(ctx context.Context, q session.Query) (session.View, error) {
	view, err := l.Session.Inspect(ctx, q)
	if view.Snapshot != nil {
		view.Snapshot.Displays = slices.DeleteFunc(view.Snapshot.Displays, l.hides)
	}
	return view, err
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
	if abilityOf(w) == answersAll {
		l.hosted.screens.Add(1)
		context.AfterFunc(ctx, func() { l.hosted.screens.Add(-1) })
	}
	snapshot.Displays = slices.DeleteFunc(snapshot.Displays, l.hides)
	return snapshot, func(yield func(session.Update, error) bool) {
		for update, err := range updates {
			if update.Display != nil && l.hides(*update.Display) {
				continue
			}
			if !yield(update, err) {
				return
			}
		}
	}, nil
}
