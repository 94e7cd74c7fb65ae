package wire

import (
	"context"
	"io"
	"time"

	"smith.example/smith/internal/wait"
)

const (
	// readPause is how long a fast stream's events are left to gather in the socket. Waking for each one costs
	// several times as much as decoding it, and no screen is drawn more often than this.
	readPause = 16 * time.Millisecond
	// unpacedTime is how long a reply is read with no pause, so that a short one ends no later.
	unpacedTime = 250 * time.Millisecond
	// A read that is quicker than minEventGap found its data waiting, so the reader is behind and must not pause.
	// One that is slower than maxEventGap is of a stream in which a pause would gather too little.
	minEventGap = 200 * time.Microsecond
	maxEventGap = readPause / 3
)

// A pacedReader reads a long, fast stream in batches.
type pacedReader struct {
	ctx  context.Context
	body io.Reader
	// first is when the first read returned, and due is set if the next one pauses.
	first time.Time
	due   bool
}

func (r *pacedReader) Read(p []byte) (int, error) {
	if r.due {
		_ = wait.Sleep(r.ctx, readPause) // The body reports a cancellation.
	}
	start := time.Now()
	n, err := r.body.Read(p)
	end := time.Now()
	if r.first.IsZero() {
		r.first = end
	}
	gap := end.Sub(start)
	r.due = end.Sub(r.first) > unpacedTime && gap > minEventGap && gap < maxEventGap
	return n, err
}
