package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"smith.example/smith/options"
	"smith.example/smith/session"
)

// keptIdle is how soon a helper goes after the last process that was left running.
const keptIdle = time.Second

// await returns a request's next reply. If ctx ends first, it has the command killed, unless the cause is that its
// session closes and processes are kept. Then it returns a reply that says nothing.
func (s *Sandbox) await(ctx context.Context, sent submitted) (r reply, ok bool) {
	select {
	case r, ok = <-sent.replies:
		return r, ok
	case <-ctx.Done():
	}
	if s.options.Keep != nil && errors.Is(context.Cause(ctx), session.ErrClosed) {
		return reply{}, true
	}
	sent.kill()
	r, ok = <-sent.replies
	return r, ok
}

// UnlessLeft calls fn unless the processes have been handed to [Options.Keep], which waits for it. An observer uses
// it for what is closed with the workspace.
func (s *Sandbox) UnlessLeft(fn func()) {
	s.closing.RLock()
	defer s.closing.RUnlock()
	if !s.left {
		fn()
	}
}

// leave lets the processes keep running, and reports whether there are any. This process still serves their monitor,
// their network and their output, so they are as confined as before, and end with it.
func (s *Sandbox) leave() (kept options.Leftovers, found bool) {
	s.closing.Lock()
	repeated := s.left
	s.left = true
	s.closing.Unlock()
	if repeated {
		return kept, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	var staying []*connection
	for _, helper := range s.helpers {
		var r reply
		if sent, err := helper.submit(request{Leave: true}, nil, nil); err == nil {
			r = <-sent.replies
		}
		if len(r.Running) == 0 {
			helper.close()
			continue
		}
		staying = append(staying, helper)
		kept.Commands, kept.Ports = append(kept.Commands, r.Running...), append(kept.Ports, r.Ports...)
		kept.Ports = append(kept.Ports, helper.gateway.PublishAll()...)
	}
	slices.Sort(kept.Commands)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, helper := range staying {
			<-helper.gone
		}
	}()
	kept.Ended, kept.Stop = ended, s.endAll
	return kept, len(staying) > 0
}

// leave lists what still runs, opens its ports to the machine, and has the helper go soon after the last process.
func (h *helper) leave(id uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID, h.idleAfter = id, keptIdle
	h.idle.Reset(keptIdle)
	h.reply(reply{ID: id, Running: h.machine.describeRunning(), Ports: h.machine.openPorts()})
}
