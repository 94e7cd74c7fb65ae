package rpc

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"smith.example/smith/session"
)

// stream observes one session, and sends its events.
type stream struct {
	session session.Session
	info    session.Info
	cancel  context.CancelFunc
	done    chan struct{}

	mu     sync.Mutex
	events *events
	seq    uint64
	moved  chan struct{} // closed and replaced after each commit
}

// deltaPause is how long a reply's deltas are left to merge. An event for each
// would cost far more than the text that it carries.
const deltaPause = 2 * time.Millisecond

// follow starts a stream. begin runs before the first event, and other gets the
// updates that are not a run's: dialogs, displays and the progress of tasks.
func follow(ctx context.Context, s session.Session, watch session.Watch, send func(object), begin func(*session.Snapshot), other func(session.Update)) (*stream, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	snapshot, updates, err := s.Observe(ctx, watch)
	if err != nil {
		cancel()
		return nil, err
	}
	begin(&snapshot)
	st := &stream{
		session: s, info: snapshot.Info, cancel: cancel, done: make(chan struct{}),
		events: newEvents(ctx, s, &snapshot, send), seq: snapshot.Cursor.Seq, moved: make(chan struct{}),
	}
	go func() {
		defer close(st.done)
		var paused time.Time
		for update, err := range updates {
			if err != nil {
				if !errors.Is(err, context.Canceled) {
					st.cutOff(err)
				}
				return
			}
			if !st.tell(&update) {
				other(update)
			}
			if update.Delta != nil {
				time.Sleep(deltaPause - time.Since(paused))
				paused = time.Now()
			}
		}
		st.cutOff(session.ErrClosed)
	}()
	return st, nil
}

// tell sends an update's events, and reports whether it is one that has any.
func (st *stream) tell(update *session.Update) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case update.Delta != nil:
		st.events.delta(update.Delta)
	case update.Progress != nil && update.Progress.CallID != "":
		st.events.progress(update.Progress)
	case update.Fault != "":
		st.events.emit("storage_error", "error", update.Fault)
	case update.Cursor.Seq != 0:
		st.events.commit(update)
		st.seq = update.Cursor.Seq
		close(st.moved)
		st.moved = make(chan struct{})
	default:
		return false
	}
	return true
}

// cutOff ends a run that the session can say no more of.
func (st *stream) cutOff(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.events.working() {
		st.events.last = session.Outcome{Result: session.Interrupted, Error: err.Error()}
		st.events.settle()
	}
}

// catchUp waits until the events of all that has happened have been sent, and
// returns a snapshot of that.
func (st *stream) catchUp(ctx context.Context) (*session.Snapshot, error) {
	view, err := st.session.Inspect(ctx, session.Query{Snapshot: true})
	for err == nil {
		st.mu.Lock()
		seq, moved := st.seq, st.moved
		st.mu.Unlock()
		if seq >= view.Snapshot.Cursor.Seq {
			return view.Snapshot, nil
		}
		select {
		case <-moved:
		case <-st.done:
			err = session.ErrClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return nil, err
}

// failure returns why the latest run failed, if it did.
func (st *stream) failure() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if last := st.events.last; last.Result == session.Failed || last.Result == session.Interrupted {
		return errors.New(cmp.Or(last.Error, "the work failed"))
	}
	return nil
}

func (st *stream) stop() {
	st.cancel()
	<-st.done
}
