package host

import (
	"cmp"
	"context"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// permit checks the end of a move or a fork, and asks the plugins.
func (h *Host) permit(ctx context.Context, state *kernel.State, change TreeChange) error {
	if change.To != 0 && change.To != session.Root {
		if _, err := h.entry(state, change.To); err != nil {
			return err
		}
	}
	if h.config.Plugins == nil {
		return nil
	}
	return h.runHook(ctx, "tree", func(ctx context.Context, generation Generation, scope plugin.Scope) error {
		return generation.Permit(ctx, scope, change)
	})
}

// move returns the input that makes another entry the leaf.
func (h *Host) move(ctx context.Context, action session.Action) (kernel.Record, error) {
	state := h.current()
	if action.Entry == 0 {
		return nil, session.Errorf(session.ErrInvalid, "a move needs an entry to go to; `smith show --tree` lists them")
	}
	if err := agent.CheckIdle(state); err != nil {
		return nil, err
	}
	if err := h.permit(ctx, state, TreeChange{From: state.Leaf, To: action.Entry}); err != nil {
		return nil, err
	}
	moved := &kernel.Moved{}
	if action.Entry != session.Root {
		// An entry's context and branch state are those that its own commit left.
		then, err := read(h.file, func(log store.Log) (store.Folded, error) { return log.StateAt(action.Entry.Seq()) })
		if err != nil {
			return nil, err
		}
		moved = &kernel.Moved{
			Leaf:    action.Entry,
			Context: kernel.NewRefs(then.ContextUpTo(action.Entry)),
			Values:  then.Values.List(kernel.OnBranch),
		}
	}
	if state.First(kernel.IsWaiting) != nil {
		// The branch that is left must say what became of its calls.
		if _, err := h.commit(&kernel.Abandoned{}); err != nil {
			return nil, err
		}
	}
	if !action.Summarize {
		return moved, nil
	}
	var err error
	moved.Notes, err = h.summarizeBranch(ctx, moved.Leaf, action.Text)
	return moved, err
}

// Fork implements [session.Session].
func (h *Host) Fork(ctx context.Context, at session.EntryID) (session.Session, error) {
	if h.life.Err() != nil {
		return nil, session.ErrClosed
	}
	if err := cmp.Or(h.flush(), h.follow(ctx)); err != nil {
		return nil, err
	}
	state, _ := h.hub.acknowledged()
	if err := h.permit(ctx, state, TreeChange{Fork: true, From: state.Leaf, To: at}); err != nil {
		return nil, err
	}
	return h.config.Fork(ctx, func(to store.Target) error {
		if state.Seq == 0 { // there is no file, and nothing to copy
			return store.Log{}.Fork(state, 0, to)
		}
		return h.file.withLog(func(log store.Log) error { return log.Fork(state, at, to) })
	})
}
