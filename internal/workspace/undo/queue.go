package undo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
)

// sequel is what a caller commits right after a scan. It says whether the log must then be synced.
type sequel func() (durable bool, err error)

// waiter is a caller of scan. Whoever has the turn may serve it.
type waiter struct {
	dir    string
	then   sequel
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

func (l *Log) takeTurn(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// scan brings the tree up to date for a directory, and commits the sequel in
// the same breath. Callers that wait together share one walk and one sync.
func (l *Log) scan(ctx context.Context, dir string, then sequel) (err error) {
	me := &waiter{dir: dir, then: then}
	l.queue.add(me)
	isMe := func(w *waiter) bool { return w == me }
	if err := l.takeTurn(ctx); err != nil {
		if l.queue.take(isMe) != nil {
			return err
		}
		l.turn <- struct{}{} // it is being served
	}
	defer func() { <-l.turn }()
	if me.served {
		return me.err
	}
	l.queue.take(isMe)
	batch := append(l.queue.take(func(w *waiter) bool { return w.dir == dir }), me)
	const attempts = 3 // another smith's trim can take away contents before they are committed
	for range attempts {
		if err = l.serve(ctx, dir, batch); !errors.Is(err, errLost) {
			break
		}
	}
	return cmp.Or(err, me.err)
}

// serve leaves the waiters to scan for themselves if it fails.
func (l *Log) serve(ctx context.Context, dir string, batch []*waiter) error {
	findings, err := l.find(ctx, dir)
	if err != nil {
		return err
	}
	return l.locked(ctx, func() error {
		if err := l.absorb(findings); err != nil {
			return err
		}
		var toSync []*waiter
		for _, w := range batch {
			durable, err := w.then()
			w.served, w.err = true, err
			if durable && err == nil {
				toSync = append(toSync, w)
			}
		}
		if toSync == nil {
			return nil
		}
		err := l.pack.sync()
		for _, w := range toSync {
			w.err = err
		}
		l.keepWithinCap(ctx)
		return nil
	})
}
