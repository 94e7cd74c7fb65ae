package host

import (
	"fmt"
	"runtime/debug"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// pin holds a round to one generation, from its plan to its last result.
type pin struct {
	Generation
	release func()
	plan    Plan
}

// dispatch starts a commit's effects. The caller holds h.mu.
func (h *Host) dispatch(result agent.Result) {
	for closed := range kernel.Each[*kernel.Closed](result.Commit) {
		if pin := h.pins[closed.ID]; pin != nil {
			pin.release()
			delete(h.pins, closed.ID)
		}
	}
	if h.life.Err() != nil {
		return
	}
	for _, effect := range result.Effects {
		ctx := h.run
		switch e := effect.(type) {
		case agent.Stop:
			h.stop()
		case agent.Plan:
			pin := h.pin(e.Round)
			h.execute(func() { h.plan(ctx, pin, e) })
		case agent.Request:
			pin := h.pin(e.Round)
			h.execute(func() { h.request(ctx, pin, e, result.Commit.Seq) })
		case agent.RunCalls:
			pin := h.pin(e.Round)
			h.execute(func() { h.runCalls(ctx, pin, e.Calls) })
		case agent.RunCommand:
			h.startCommand(e.Work)
		case agent.Settle:
			pin := h.pin(e.Work.ID)
			h.execute(func() { h.settle(ctx, pin, e) })
		case agent.Compact:
			pin := h.pin(e.Work.ID)
			h.execute(func() { h.compact(ctx, pin, e.Work, result.State) })
		}
	}
}

// execute runs an effect on a goroutine that Close waits for. A panic in it, as
// in an embedder's provider, ends this session as a crash would, and no other.
func (h *Host) execute(effect func()) {
	h.executors.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.fail(fmt.Errorf("the session stopped on a bug; it is saved, and `smith -c` continues it: %v\n%s",
					cause, debug.Stack()))
			}
		}()
		effect()
	})
}

func (h *Host) pin(work session.WorkID) *pin {
	if h.pins[work] == nil {
		generation, release := h.config.Plugins.Current()
		h.pins[work] = &pin{Generation: generation, release: release}
	}
	return h.pins[work]
}

// report commits how work ended, unless it was only Close that ended it.
func (h *Host) report(finished *kernel.Finished) {
	if finished.Aborted && h.life.Err() != nil {
		return
	}
	_ = h.answer(finished) // a failure has reached observers, and the next open recovers
}
