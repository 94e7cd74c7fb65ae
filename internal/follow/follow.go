// Package follow is the loop of a frontend that has no event loop of its own: it
// hands each of a session's updates to one goroutine, and lets the others wait
// until all that has happened has been shown.
package follow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"sync"
	"time"

	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// Follower is a session, and one observation of it.
type Follower struct {
	session.Session
	// First is the snapshot that the updates follow.
	First session.Snapshot

	updates iter.Seq2[session.Update, error]
	cancel  context.CancelFunc

	mu    sync.Mutex
	seq   uint64 // of the last commit that has been handled
	open  map[session.WorkID]bool
	fault string         // why commits are failing
	ended error          // why no more will be handled
	moved wait.Broadcast // notified when any of these changes
}

// New observes s until ctx ends or Stop is called. The updates wait for Run.
func New(ctx context.Context, s session.Session, watch session.Watch) (*Follower, error) {
	ctx, cancel := context.WithCancel(ctx)
	first, updates, err := s.Observe(ctx, watch)
	if err != nil {
		cancel()
		return nil, err
	}
	f := &Follower{Session: s, First: first, updates: updates, cancel: cancel, seq: first.Cursor.Seq, open: map[session.WorkID]bool{}}
	for _, work := range first.Work {
		f.open[work.ID] = true
	}
	return f, nil
}

// Run hands each update to handle, and returns why there are no more. Call it once.
func (f *Follower) Run(handle func(*session.Update)) error {
	ended := session.ErrClosed
	for update, err := range Paced(f.updates) {
		if err != nil {
			ended = err
			break
		}
		handle(&update)
		if update.Cursor.Seq != 0 || update.Fault != "" {
			f.change(func() { f.note(&update) })
		}
	}
	f.change(func() { f.fault, f.ended = "", ended })
	return ended
}

// change applies a change under the lock, and wakes those who wait.
func (f *Follower) change(apply func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	apply()
	f.moved.Notify()
}

func (f *Follower) note(update *session.Update) {
	f.seq = max(f.seq, update.Cursor.Seq)
	f.fault = update.Fault
	for _, event := range update.Events {
		switch event.Type {
		case session.WorkOpened:
			f.open[event.Work.ID] = true
		case session.WorkClosed:
			delete(f.open, event.Work.ID)
		}
	}
}

// Stop ends the observation, so that Run returns soon. It stops no work.
func (f *Follower) Stop() { f.cancel() }

// CatchUp returns a snapshot, once the commits up to it have been handled.
func (f *Follower) CatchUp(ctx context.Context) (*session.Snapshot, error) {
	now, err := f.Now(ctx)
	if err != nil {
		return nil, err
	}
	return now, f.Await(ctx, now.Cursor.Seq)
}

// Await waits until the commit with a sequence number has been handled.
func (f *Follower) Await(ctx context.Context, seq uint64) error {
	return f.until(ctx, func() bool { return f.seq >= seq })
}

// Wait is [session.Wait] without a second observation, which on a server would
// bring every commit over the connection again.
func (f *Follower) Wait(ctx context.Context, r session.Receipt) (session.Outcome, error) {
	if r.Outcome != nil {
		return *r.Outcome, nil
	}
	var fault string
	err := f.until(ctx, func() bool {
		fault = f.fault
		return f.seq >= r.Cursor.Seq && !f.open[r.ID] || fault != ""
	})
	if err != nil {
		return session.Outcome{}, err
	}
	view, err := f.Inspect(ctx, session.Query{Receipt: r.ID})
	switch {
	case err != nil:
		return session.Outcome{}, err
	case view.Receipt.Outcome == nil:
		return session.Outcome{}, session.Errorf(session.ErrStorage, "%s", fault)
	}
	return *view.Receipt.Outcome, nil
}

// until waits for a condition, which it tests under the lock.
func (f *Follower) until(ctx context.Context, met func() bool) error {
	for {
		f.mu.Lock()
		done, ended, moved := met(), f.ended, f.moved.Next()
		f.mu.Unlock()
		if done {
			return nil
		} else if ended != nil {
			return ended
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Now returns a snapshot.
func (f *Follower) Now(ctx context.Context) (*session.Snapshot, error) { return session.Now(ctx, f) }

// Act submits an action.
func (f *Follower) Act(ctx context.Context, action session.Action) (session.Receipt, error) {
	return session.Act(ctx, f, action)
}

// Reply answers a dialog. It fails if the dialog has ended meanwhile.
func (f *Follower) Reply(ctx context.Context, answer session.Answer) error {
	_, err := f.Act(ctx, session.Action{Kind: session.Reply, Answer: &answer})
	return err
}

// Ask puts a question to the plugins, and decodes their answer.
func (f *Follower) Ask(ctx context.Context, method string, params, into any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	view, err := f.Inspect(ctx, session.Query{Plugins: &session.PluginQuery{Method: method, Params: encoded}})
	if err != nil {
		return err
	}
	return json.Unmarshal(view.Plugins, into)
}

// Failure returns why work did not get done, or nil if it did.
func Failure(outcome session.Outcome) error {
	if outcome.Result == session.Done || outcome.Result == "" {
		return nil
	}
	return errors.New(cmp.Or(outcome.Error, "the work was "+string(outcome.Result)))
}

const (
	// deltaPause is how long a reply's deltas are left to merge. A record for each
	// would cost far more than the text that it carries.
	deltaPause = 2 * time.Millisecond
	// unpacedDeltas is how many of a block's deltas come with no pause. Only one
	// block's can merge, so pausing for short ones would just put the reader behind.
	unpacedDeltas = 8
)

// Paced returns the same updates, with a short pause between a long block's deltas.
func Paced(updates iter.Seq2[session.Update, error]) iter.Seq2[session.Update, error] {
	return func(yield func(session.Update, error) bool) {
		var streamed time.Time // when the last delta was yielded
		var block, deltas int
		for update, err := range updates {
			if !yield(update, err) {
				return
			}
			if update.Delta == nil {
				deltas = 0
				continue
			}
			if update.Delta.Block != block {
				block, deltas = update.Delta.Block, 0
			}
			if deltas++; deltas > unpacedDeltas {
				time.Sleep(deltaPause - time.Since(streamed))
			}
			streamed = time.Now()
		}
	}
}
