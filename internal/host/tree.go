package host

import (
	"cmp"
	"context"
	"slices"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/store"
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
	return h.consult(ctx, "tree", func(ctx context.Context, generation Generation, scope plugin.Scope) error {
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
		moved.Leaf, moved.Context, moved.Values = action.Entry, kernel.NewRefs(then.ContextUpTo(action.Entry)), then.Values.List(kernel.OnBranch)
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

// summarizeBranch sums up the part of the context that a move to an entry leaves.
func (h *Host) summarizeBranch(ctx context.Context, to session.EntryID, instructions string) ([]session.Entry, error) {
	state := h.current()
	if state.Leaf == 0 {
		return nil, nil
	}
	common, err := read(h.file, func(log store.Log) (session.EntryID, error) { return log.CommonAncestor(state.Leaf, to) })
	left := slices.DeleteFunc(slices.Clone(state.Context), func(e *session.Entry) bool { return e.ID <= common })
	if err != nil || !slices.ContainsFunc(left, func(e *session.Entry) bool { return e.Message != nil }) {
		return nil, err
	}
	var entry session.Entry
	err = h.consult(ctx, "branch summary", func(ctx context.Context, generation Generation, s plugin.Scope) (err error) {
		entry, err = summarize(ctx, generation, s, SummaryRequest{Reason: "branch", Instructions: instructions, Entries: left}, session.BranchPreface)
		return err
	})
	entry.Kind, entry.Target, entry.FirstKept = session.BranchSummaryEntry, state.Leaf, 0
	return []session.Entry{entry}, err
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
		if state.Seq == 0 {
			return store.Log{}.Fork(state, 0, to)
		}
		_, err := read(h.file, func(log store.Log) (struct{}, error) { return struct{}{}, log.Fork(state, at, to) })
		return err
	})
}
