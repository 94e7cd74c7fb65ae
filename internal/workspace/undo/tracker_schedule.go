package undo

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A touch is settled after a quiet spell that grows with how long commands have been busy, so that a build's
// short-lived files are not copied. A file that stays open is looked at less and less often.
const (
	shortestQuiet = 2 * time.Millisecond
	longestQuiet  = 30 * time.Millisecond
	longestPause  = 500 * time.Millisecond
	// Spent links wait for a pause in the calls, or until there are many, so that they share a sync and delay nothing.
	linkDelay = 300 * time.Millisecond
	mostSpent = 5000
	// settleBatch is how many touches share a record.
	settleBatch = 256
)

// schedule says when the tracker next works in the background.
type schedule struct {
	timer *time.Timer
	// due is zero unless the timer is set.
	due time.Time
	// These are set while the timer's goroutine is at that work, so that no second one queues behind it.
	settlingNow, unlinkingNow bool
	busySince, lastCall       time.Time
}

func (s *schedule) quiet() time.Duration {
	return min(max(s.lastCall.Sub(s.busySince)/8, shortestQuiet), longestQuiet)
}

// reschedule sets the timer, or lets go of the segment if nothing is left to do. The caller holds t.mu.
func (t *tracker) reschedule(afterCall bool) {
	if t.segment == nil {
		return
	}
	now := time.Now()
	if afterCall {
		if now.Sub(t.lastCall) > longestPause {
			t.busySince = now
		}
		t.lastCall = now
	}
	var delay time.Duration
	switch {
	case t.settlingNow:
		return
	case len(t.touches) > 0:
		delay = min(max(now.Sub(t.lastCall)/4, t.quiet()), longestPause)
	case t.unlinkingNow:
		return
	case len(t.spent) > 0:
		delay = linkDelay - now.Sub(t.lastCall)
	case t.busy == 0:
		t.letGo()
		return
	default:
		return
	}
	if due := now.Add(delay); t.due.IsZero() || due.Before(t.due) {
		t.due = due
		if t.timer == nil {
			t.timer = time.AfterFunc(delay, t.tick)
		} else {
			t.timer.Reset(delay)
		}
	}
}

func (t *tracker) letGo() {
	_ = unix.Rmdir(t.segment.heldDir()) // any link that is left is recovered
	t.segment, t.reader, t.touches, t.held = nil, nil, nil, nil
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	t.log.release()
}

func (t *tracker) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.due = (time.Time{}); t.settlingNow {
		return
	}
	quietSince := time.Now().Add(-t.quiet())
	t.inBackground(&t.settlingNow, func() {
		t.settle(false, func(touched *touch) bool { return !touched.last.After(quietSince) })
	})
	if !t.unlinkingNow && (len(t.spent) > mostSpent || len(t.spent) > 0 && time.Since(t.lastCall) >= linkDelay) {
		t.inBackground(&t.unlinkingNow, t.unlinkSpent)
	}
}

// inBackground does some work without t.mu, which the caller holds.
func (t *tracker) inBackground(flag *bool, work func()) {
	*flag = true
	t.mu.Unlock()
	work()
	t.mu.Lock()
	*flag = false
	t.reschedule(false)
}

// flush records all that commands have changed so far, at some paths or at all.
func (t *tracker) flush(names ...string) {
	t.settle(true, func(touched *touch) bool { return names == nil || slices.Contains(names, touched.Path) })
}

// finish records all that a command has changed, and frees what only a running command needs.
func (t *tracker) finish(c *monitoredCommand) {
	t.settle(true, func(touched *touch) bool { return touched.command == c })
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log.mu.Lock()
	c.op.Exited, c.unrecorded = true, true
	t.log.mu.Unlock()
	if t.commit(c, record{}) != nil && c.op.Caveat != "" {
		t.log.notify("this command cannot be undone, since the undo log cannot be written")
	}
	c.results, c.linked, c.folders = nil, nil, rebuildFolders{}
	for _, touched := range t.touches {
		if touched.command == c {
			return
		}
	}
	c.uncopied.Clear()
}

// close leaves whatever cannot be recorded to recovery.
func (t *tracker) close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.flush()
	t.unlinkSpent()
	t.settling.Lock()
	defer t.settling.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.segment != nil {
		t.letGo()
	}
}
