package host

import (
	"context"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Abort implements [session.Session].
func (h *Host) Abort(ctx context.Context) error { return h.abort(ctx, 0) }

// AbortOthers is Abort for the command with this scope, which goes on.
func AbortOthers(ctx context.Context, command plugin.Scope) error {
	if s, ok := command.(*scope); ok {
		return s.host.abort(ctx, s.work)
	}
	return command.Session().Abort(ctx)
}

func (h *Host) abort(ctx context.Context, spared session.WorkID) error {
	stoppable := func(w *session.Work) bool {
		return w.ID != spared && kernel.IsActive(w) && w.Kind != session.TaskWork && w.Kind != session.ChildWork && w.Kind != session.BackgroundWork
	}
	if !h.file.ReadOnly() && h.current().First(stoppable) == nil {
		return nil
	}
	h.mu.Lock()
	h.spared = spared
	h.mu.Unlock()
	result, err := h.commitSynced(&kernel.AbortAsked{})
	h.mu.Lock()
	if err != nil {
		h.stop() // the effects must stop even if the wish cannot be recorded
	}
	h.spared = 0
	h.mu.Unlock()
	if err != nil {
		return err
	}
	stopping := result.State.All(stoppable)
	return h.hub.waitFor(ctx, func(state *kernel.State) bool {
		return !slices.ContainsFunc(stopping, func(work session.Work) bool { return state.Find(work.ID) != nil })
	})
}

// stop cancels the effects under way. The caller holds h.mu.
func (h *Host) stop() {
	for id, cancel := range h.commands {
		if id != h.spared {
			cancel()
		}
	}
	h.stopRun()
	h.run, h.stopRun = context.WithCancel(h.life)
}

// explainAbort replaces an error that only passes on the end of ctx. It looks at
// the text, since an error that has come through a plugin wraps nothing.
func explainAbort(ctx context.Context, work string, err error) error {
	if err != nil && ctx.Err() != nil && strings.HasSuffix(err.Error(), ctx.Err().Error()) {
		return errors.New(work + " was aborted")
	}
	return err
}
