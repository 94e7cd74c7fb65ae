package wire

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// steadyStream has a byte ready after each gap, and gives one at a time, as TLS gives one record.
type steadyStream struct {
	next        time.Time
	gap         time.Duration
	left, waits int
}

func (s *steadyStream) Read([]byte) (int, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	if s.next = s.next.Add(s.gap); time.Until(s.next) > 0 {
		s.waits++
		time.Sleep(time.Until(s.next))
	}
	s.left--
	return 1, nil
}

func TestOnlyLongFastStreamsAreReadInBatches(t *testing.T) {
	for name, c := range map[string]struct {
		events, maxWaits int
		gap, maxDelay    time.Duration
	}{
		"long and fast": {5000, 600, time.Millisecond, readPause},
		"short":         {200, 200, time.Millisecond, 0},
		"slow":          {200, 200, 10 * time.Millisecond, 0},
		"all at once":   {5000, 0, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) { // Its clock is simulated.
			stream := &steadyStream{next: time.Now(), gap: c.gap, left: c.events}
			n, err := io.Copy(io.Discard, &pacedReader{ctx: t.Context(), body: stream})
			delay := time.Since(stream.next)
			if err != nil || int(n) != c.events || stream.waits > c.maxWaits || delay > c.maxDelay {
				t.Errorf("%s: %d events after %d waits, %v late: %v", name, n, stream.waits, delay, err)
			}
		})
	}
}
