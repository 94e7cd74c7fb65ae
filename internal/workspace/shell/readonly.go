package shell

import (
	"context"
	"errors"
	"sync"
	"syscall"

	"smith.example/smith/internal/workspace/monitor"
)

var errReadOnlyBegan = errors.New("read-only mode began, and it could have changed files")

// writablePeriod is the time until read-only mode next begins.
type writablePeriod struct {
	mu  sync.Mutex
	ctx context.Context
	end context.CancelFunc
}

func (w *writablePeriod) current() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx == nil {
		w.ctx, w.end = context.WithCancel(context.Background())
	}
	return w.ctx
}

// SetReadOnly turns read-only mode on or off. A process keeps the sandbox that it began in and the files that it has
// open, so turning the mode on ends every process of this shell's commands. It reports whether there was one.
func (s *Shell) SetReadOnly(on bool) (ended bool) {
	w := &s.writable
	w.mu.Lock()
	defer w.mu.Unlock()
	if on && !s.config.Policy.ReadOnly() && w.ctx != nil {
		w.end()
		w.ctx = nil
		ended = s.sandbox.EndGroup(s.group) // first, so that they can still remove their lock files
	}
	s.config.Policy.SetReadOnly(on)
	return ended
}

// guardReadOnly stops a process that is older than read-only mode and was not ended, such as one in a separate tree.
func (o *observer) guardReadOnly(_ *monitor.Call, change monitor.Change) syscall.Errno {
	if o.readOnly || !o.policy.ReadOnly() {
		return 0
	}
	for _, path := range [...]string{change.Path, change.To} {
		if zone := o.confinement.Holder(path + "/"); path != "" && !zone.Shared && zone.Path != "/dev" {
			o.deny(Denial{Reason: path + " cannot be written in read-only mode"})
			return syscall.EROFS
		}
	}
	return 0
}
