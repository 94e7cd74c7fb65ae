package rpc

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"smith.example/smith/client"
	"smith.example/smith/session"
)

// stream follows one session, and sends its events.
type stream struct {
	*client.Follower

	mu     sync.Mutex
	events *events
}

func newStream(ctx context.Context, f *client.Follower, send func(object)) *stream {
	return &stream{Follower: f, events: newEvents(context.WithoutCancel(ctx), f, &f.First, send)}
}

// update sends an update's events.
func (st *stream) update(update *session.Update) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.events.Update(update)
	if update.Fault != "" {
		st.events.emit("storage_error", "error", update.Fault)
	}
}

// end ends the run that is open, since the session can say no more about it.
func (st *stream) end(cause error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if !errors.Is(cause, context.Canceled) {
		st.events.Interrupt(cmp.Or(cause, session.ErrClosed))
	}
}

func (st *stream) waitsToRetry() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.events.WaitsToRetry()
}

// failure returns why the latest run failed, if it did.
func (st *stream) failure() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if last := st.events.Outcome(); last.Result == session.Failed || last.Result == session.Interrupted {
		return last.Err()
	}
	return nil
}
