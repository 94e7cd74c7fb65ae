package rpc

import (
	"context"
	"errors"
	"sync"

	"smith.example/smith/internal/follow"
	"smith.example/smith/session"
)

// stream follows one session, and sends its events.
type stream struct {
	*follow.Follower
	running sync.WaitGroup

	mu     sync.Mutex
	events *events
}

// newStream observes a session. Nothing is sent until start.
func newStream(ctx context.Context, s session.Session, watch session.Watch) (*stream, error) {
	f, err := follow.New(context.WithoutCancel(ctx), s, watch)
	if err != nil {
		return nil, err
	}
	return &stream{Follower: f}, nil
}

// start has the events sent. The updates that are not a run's go to other:
// dialogs, displays and the progress of tasks.
func (st *stream) start(ctx context.Context, send func(object), other func(*session.Update)) {
	st.events = newEvents(context.WithoutCancel(ctx), st, &st.First, send)
	st.running.Go(func() {
		ended := st.Run(func(update *session.Update) {
			if !st.tell(update) {
				other(update)
			}
		})
		st.mu.Lock()
		defer st.mu.Unlock()
		if !errors.Is(ended, context.Canceled) {
			st.events.Interrupt(ended)
		}
	})
}

// tell sends an update's events, and reports whether it is one that has any.
func (st *stream) tell(update *session.Update) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.events.Update(update)
	if update.Fault != "" {
		st.events.emit("storage_error", "error", update.Fault)
	}
	if p := update.Progress; p != nil && p.CallID == "" {
		// A client's command runs as a task, which is not opened until it has an effect.
		work := st.events.Work(p.Work)
		return work.ID != 0 && work.Kind != session.TaskWork
	}
	return update.Dialog == nil && update.Display == nil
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
		return follow.Failure(last)
	}
	return nil
}

func (st *stream) stop() {
	st.Stop()
	st.running.Wait()
}
