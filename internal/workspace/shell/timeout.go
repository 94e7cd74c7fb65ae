package shell

import (
	"sync"
	"time"
)

// countdown is a timer that stands still while smith is suspended, since a command then waits for smith.
type countdown struct {
	mu    sync.Mutex
	timer *time.Timer // nil once it has been stopped
	// pauses counts those under way, and paused says that the current step has had one.
	pauses int
	paused bool
}

// afterRunning calls expire once smith has run for that long. It counts in steps, and leaves out one that ends late.
func afterRunning(left time.Duration, expire func()) *countdown {
	const longestStep, late = time.Second, time.Second / 2
	c := &countdown{}
	c.mu.Lock()
	defer c.mu.Unlock()
	step, began := min(left, longestStep), time.Now()
	c.timer = time.AfterFunc(step, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(began) < step+late && !c.paused {
			left -= step
		}
		c.paused = c.pauses > 0
		switch {
		case c.timer == nil:
		case left <= 0:
			expire()
		default:
			step, began = min(left, longestStep), time.Now()
			c.timer.Reset(step)
		}
	})
	return c
}

// pause holds the countdown, which may be nil, until resume is called.
func (c *countdown) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses, c.paused = c.pauses+1, true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
	}
}

// Stop keeps the countdown from expiring. A nil one is already stopped.
func (c *countdown) Stop() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}
