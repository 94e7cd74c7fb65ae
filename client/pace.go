package client

import (
	"iter"
	"time"

	"smith.example/smith/session"
)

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
