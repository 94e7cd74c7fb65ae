package host

import (
	"context"
	"errors"
	"iter"
	"time"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// Observe implements [session.Session].
func (h *Host) Observe(
	ctx context.Context, watch session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	if watch.Child != "" {
		return h.observeChild(ctx, watch)
	}
	if err := errors.Join(h.follow(ctx), h.checkCursor(watch.From)); err != nil {
		return session.Snapshot{}, nil, err
	}
	watch.Live = watch.Live || watch.Answers
	o := &observer{watch: watch, wake: make(chan struct{}, 1)}
	state, snapshot := h.hub.join(o)
	stop := context.AfterFunc(ctx, func() { h.hub.leave(o) })

	seen := state.Seq
	if watch.From != (session.Cursor{}) {
		seen = watch.From.Seq
	}
	shown := ui.ShownIn(&snapshot)
	return h.describe(state, snapshot), func(yield func(session.Update, error) bool) {
		defer h.hub.leave(o)
		defer stop()
		err := h.feed(ctx, o, seen, &shown, func(update session.Update) bool {
			shown.Apply(&update)
			return yield(update, nil)
		})
		if err != nil {
			yield(session.Update{}, err)
		}
	}, nil
}

func (h *Host) checkCursor(from session.Cursor) error {
	_, now := h.hub.acknowledged()
	start := session.Cursor{Session: now.Session}
	known := from == session.Cursor{} || from == start || from == now
	if !known && from.Session == now.Session && from.Seq > 0 && from.Seq < now.Seq {
		frame, err := read(h.file, func(log store.Log) (journal.Frame, error) { return log.Get(from.Seq) })
		if err != nil {
			return err
		}
		known = frame.Hash.String() == from.Hash
	}
	if !known {
		return session.Errorf(session.ErrForeignCursor,
			"the cursor is not from the history of session %s; observe again without one", now.Session)
	}
	return nil
}

// pollEvery is how often an observer of another process's session looks at the file.
const pollEvery = 50 * time.Millisecond

// feed yields an observer's updates after commit seen, until yield returns false.
func (h *Host) feed(
	ctx context.Context, o *observer, seen uint64, shown *ui.Shown, yield func(session.Update) bool,
) error {
	var poll <-chan time.Time
	if h.file.ReadOnly() {
		ticker := time.NewTicker(pollEvery)
		defer ticker.Stop()
		poll = ticker.C
	}
	for ctx.Err() == nil {
		next := h.hub.takeBacklog(o)
		if more, err := h.catchUp(ctx, seen, next.behind, yield); !more {
			return err
		}
		seen = max(seen, next.behind)
		for _, item := range next.queue {
			if item.Delta != nil {
				item.Delta.Text = string(item.text)
			}
			seen = max(seen, item.Cursor.Seq)
			if !yield(item.Update) {
				return nil
			}
		}
		if next.now != nil {
			for _, update := range shown.Missed(next.now) {
				if !yield(update) {
					return nil
				}
			}
		}
		if next.ended {
			return next.failure
		}
		select {
		case <-o.wake:
		case <-ctx.Done():
		case <-poll:
			if err := h.follow(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// catchUpBatch is how many commits are read back at a time, so that the file is
// never held while waiting for a slow observer.
const catchUpBatch = 64

func (h *Host) catchUp(
	ctx context.Context, seen, through uint64, yield func(session.Update) bool,
) (more bool, err error) {
	for seen < through && ctx.Err() == nil {
		last := min(seen+catchUpBatch, through)
		updates, err := read(h.file, func(log store.Log) (updates []session.Update, err error) {
			for c, err := range log.Commits(seen+1, last) {
				if err != nil {
					return nil, err
				}
				updates = append(updates, session.Update{Cursor: h.file.cursorOf(c), Events: c.Events()})
			}
			return updates, nil
		})
		if err != nil {
			return false, err
		}
		for _, update := range updates {
			if !yield(update) {
				return false, nil
			}
		}
		seen = last
	}
	return ctx.Err() == nil, ctx.Err()
}

// follow publishes what another process has committed to a read-only session.
func (h *Host) follow(ctx context.Context) error {
	if !h.file.ReadOnly() || h.life.Err() != nil {
		return nil
	}
	release, err := acquire(ctx, h.admitting)
	if err != nil {
		return err
	}
	defer release()
	return h.file.withLog(func(log store.Log) error {
		if err := log.Refresh(); err != nil {
			return err
		}
		state := h.current()
		for c, err := range log.Commits(state.Seq+1, log.Last().Seq) {
			if err != nil {
				return err
			}
			state = state.Next(c.Time)
			if err := log.Fold(state, c.Commit); err != nil {
				return err
			}
			h.mu.Lock()
			h.state = state
			h.mu.Unlock()
			h.hub.publish([]commit{{c.Commit, c.Frame.Hash, state}})
		}
		return nil
	})
}
