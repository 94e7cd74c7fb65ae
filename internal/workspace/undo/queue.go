package undo

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// afterScan is what a caller commits right after a scan. It says whether the log must then be synced.
type afterScan func() (durable bool, err error)

// waiter is a caller of scan. Whoever has the turn may serve it.
type waiter struct {
	dir    string
	then   afterScan
	served bool
	err    error
}

// queue holds the waiters that no scan has begun for.
type queue struct {
	mu      sync.Mutex
	waiters []*waiter
}

func (q *queue) add(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiters = append(q.waiters, w)
}

func (q *queue) take(wanted func(*waiter) bool) (taken []*waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiters = slices.DeleteFunc(q.waiters, func(w *waiter) bool {
		if wanted(w) {
			taken = append(taken, w)
		}
		return wanted(w)
	})
	return taken
}

func (w *walker) takeTurn(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// wait returns once a scan that is under way has ended.
func (w *walker) wait(ctx context.Context) error {
	err := w.takeTurn(ctx)
	if err == nil {
		<-w.turn
	}
	return err
}

// scan brings the tree up to date for a directory, and runs then under the same lock. Callers that wait together
// share one walk and one sync. Each has acquired the segment.
func (w *walker) scan(ctx context.Context, dir string, then afterScan) error {
	me := &waiter{dir: dir, then: then}
	w.queue.add(me)
	isMe := func(other *waiter) bool { return other == me }
	if err := w.takeTurn(ctx); err != nil {
		if w.queue.take(isMe) != nil {
			return err
		}
		w.turn <- struct{}{} // it is being served
	}
	defer func() { <-w.turn }()
	if me.served {
		return me.err
	}
	w.queue.take(isMe)
	batch := append(w.queue.take(func(other *waiter) bool { return other.dir == dir }), me)
	err := w.serve(ctx, dir, batch)
	return cmp.Or(err, me.err)
}

// serve leaves the waiters to scan for themselves if it fails.
func (w *walker) serve(ctx context.Context, dir string, batch []*waiter) error {
	w.scanBegan.Store(time.Now().UnixNano())
	findings, err := w.find(ctx, dir)
	if err != nil {
		return err
	}
	return w.log.locked(func() error {
		if err := w.log.absorb(findings); err != nil {
			return err
		}
		var toSync []*waiter
		for _, waiting := range batch {
			durable, err := waiting.then()
			waiting.served, waiting.err = true, err
			if durable && err == nil {
				toSync = append(toSync, waiting)
			}
		}
		if toSync != nil {
			err = w.log.own.sync()
		}
		for _, waiting := range toSync {
			waiting.err = err
		}
		return nil
	})
}
