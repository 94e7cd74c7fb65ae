package host

import (
	"context"
	"errors"
	"slices"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Abort implements [session.Session].
func (h *Host) Abort(ctx context.Context) error { return h.abort(ctx, 0) }

// AbortOthers is Abort for the command with this scope, which continues.
func AbortOthers(ctx context.Context, command plugin.Scope) error {
	if s, ok := command.(*scope); ok {
		return s.host.abort(ctx, s.work)
	}
	return command.Session().Abort(ctx)
}

func (h *Host) abort(ctx context.Context, except session.WorkID) error {
	stoppable := func(w *session.Work) bool {
		return w.ID != except && kernel.IsActive(w) && w.Kind != session.TaskWork && w.Kind != session.ChildWork &&
			w.Kind != session.BackgroundWork
	}
	h.mu.Lock()
	h.waking.allowed = false
	h.mu.Unlock()
	if !h.file.ReadOnly() && h.current().First(stoppable) == nil {
		return nil
	}
	result, err := h.commitAbort(except)
	if err == nil {
		err = h.sync(result.Commit.Seq)
	}
	if err != nil {
		return err
	}
	stopping := result.State.All(stoppable)
	return h.hub.waitFor(ctx, func(state *kernel.State) bool {
		return !slices.ContainsFunc(stopping, func(work session.Work) bool { return state.Find(work.ID) != nil })
	})
}

// commitAbort records an abort and cancels every command but one, as one step.
func (h *Host) commitAbort(except session.WorkID) (agent.Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, cancel := range h.commands {
		if id != except {
			cancel()
		}
	}
	result, err := h.commitLocked(&kernel.AbortAsked{})
	if err != nil {
		h.stop() // the effects must stop even if the abort cannot be recorded
	}
	return result, err
}

// stop cancels the effects of the run. The caller holds h.mu.
func (h *Host) stop() {
	h.stopRun()
	h.run, h.stopRun = context.WithCancel(h.life)
}

// abortError replaces the error of work whose context has ended. Such an error
// only reports the cancellation, in whatever words a plugin passed on.
func abortError(ctx context.Context, work string, err error) error {
	if err != nil && ctx.Err() != nil {
		return errors.New(work + " was aborted")
	}
	return err
}
