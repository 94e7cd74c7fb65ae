package host

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Background implements [plugin.Scope].
func (s *scope) Background(
	ctx context.Context, name, args string, fn func(context.Context, plugin.Scope) (string, error),
) (session.Receipt, error) {
	// To its caller, admitting the work is an effect like any other.
	settle, err := s.Intend(ctx, session.Effect{Kind: string(session.BackgroundWork), Target: cmp.Or(args, name)})
	if err != nil {
		return session.Receipt{}, err
	}
	h := s.host
	result, err := h.commit(&kernel.Began{Kind: session.BackgroundWork, Name: name, Args: args})
	if err != nil {
		settle(session.NotApplied)
		return session.Receipt{}, err
	}
	settle(session.Applied)
	h.mu.Lock()
	if h.life.Err() != nil {
		h.mu.Unlock()
		return session.Receipt{}, session.ErrClosed
	}
	life, stop := h.backgroundContext()
	h.background[result.Work] = stop
	h.execute(func() { h.runBackground(life, result.Work, fn) })
	h.mu.Unlock()
	return h.acknowledge(result, nil)
}

// backgroundContext ends with the host, and then has [session.ErrClosed] in its cause, unlike after a stop.
func (h *Host) backgroundContext() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(h.life))
	unlink := context.AfterFunc(h.life, func() { cancel(fmt.Errorf("%w: %w", context.Canceled, session.ErrClosed)) })
	return ctx, func() {
		unlink()
		cancel(nil)
	}
}

func (h *Host) runBackground(
	ctx context.Context, id session.WorkID, fn func(context.Context, plugin.Scope) (string, error),
) {
	scope := &scope{host: h, work: id}
	text, err := fn(ctx, scope)
	finished := scope.finish(abortError(ctx, "background work "+id.String(), err))
	finished.Text = text[:min(len(text), limits.ResultBytes/2)]
	finished.Aborted = ctx.Err() != nil
	if h.life.Err() != nil {
		finished.Text = "Background work " + id.String() + " ended when smith exited.\n" + finished.Text
	}
	if note := cmp.Or(finished.Text, finished.Error); note != "" {
		finished.Entries = []session.Entry{
			{Kind: session.NoteEntry, Type: "background", Message: llm.TextMessage(llm.User, note)},
		}
	}
	_ = h.answer(finished) // a failure has reached observers, and the next open recovers
	h.mu.Lock()
	defer h.mu.Unlock()
	h.background[id]()
	delete(h.background, id)
}

func (h *Host) stopBackground(id session.WorkID) (session.Receipt, error) {
	h.mu.Lock()
	stop, state, shells := h.background[id], h.state, maps.Clone(h.shells)
	h.mu.Unlock()
	for task, stopShell := range shells {
		task.mu.Lock()
		found := id != 0 && task.work == id
		task.mu.Unlock()
		if found {
			stopShell()
			return h.finishedReceipt(), nil
		}
	}
	if stop != nil {
		stop()
	} else if state.Find(id) != nil {
		return session.Receipt{}, session.Errorf(session.ErrInvalid,
			"%s is not background work; an abort stops the rest", id)
	}
	return h.durableReceipt(id)
}
