package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/session"
)

// stopTimeout is how long Close waits for code that has been told to stop.
const stopTimeout = 10 * time.Second

var errStuck = errors.New("a plugin, tool or provider did not stop when told to, and may still be running; " +
	"the session is saved and closed without it")

// Close implements [session.Session].
func (h *Host) Close() error { return h.closeOnce() }

// close leaves behind whatever ignores its context. That can commit nothing
// more, so the next open finds its work as it would after a crash.
func (h *Host) close() error {
	h.mu.Lock()
	h.endLife()
	h.mu.Unlock()
	stuck := waitWithTimeout(stopTimeout, h.executors.Wait)
	unfinished := make(chan error, 1)
	if h.config.Plugins != nil {
		_ = h.flush() // a failure comes up again below
		ctx, cancel := context.WithTimeout(context.Background(), h.config.ShutdownTimeout)
		shutDown := func() { unfinished <- h.config.Plugins.Shutdown(ctx) }
		stuck = cmp.Or(waitWithTimeout(h.config.ShutdownTimeout+stopTimeout, shutDown), stuck)
		cancel()
	}
	h.mu.Lock()
	h.broken = session.ErrClosed
	if stuck == nil {
		for _, pin := range h.pins {
			pin.release()
		}
	}
	h.mu.Unlock()
	err := h.flush()
	h.hub.end(nil)
	h.syncing <- struct{}{}
	err = errors.Join(err, h.file.Close())
	<-h.syncing
	if errors.Is(err, journal.ErrPoisoned) {
		err = h.storageError(err)
	}
	if len(unfinished) > 0 {
		err = errors.Join(err, <-unfinished)
	}
	state, _ := h.hub.acknowledged()
	return errors.Join(err, stuck, h.config.Release(h.file.Info(state)))
}

// waitWithTimeout runs fn, and gives up on it after timeout.
func waitWithTimeout(timeout time.Duration, fn func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	select {
	case <-done:
		return nil
	case <-time.After(timeout):
		return errStuck
	}
}
