// Package wait has the ways of waiting that the standard library lacks: a sleep
// that can be cancelled, and a signal and a broadcast that a select can wait for.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d, or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Signal leaves a token in a channel that holds one, unless it has it already.
func Signal(tokens chan<- struct{}) {
	select {
	case tokens <- struct{}{}:
	default:
	}
}

// Broadcast wakes all that wait for some state to change. The lock that guards
// that state must be held for both methods. The zero value is ready to use.
type Broadcast struct{ next chan struct{} }

// Next returns a channel that the next [Broadcast.Notify] closes.
func (b *Broadcast) Next() <-chan struct{} {
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

// Notify wakes those who wait.
func (b *Broadcast) Notify() {
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
