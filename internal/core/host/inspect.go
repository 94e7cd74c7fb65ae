package host

import (
	"cmp"
	"context"
	"slices"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// Inspect implements [session.Session].
func (h *Host) Inspect(ctx context.Context, q session.Query) (view session.View, err error) {
	if q.Child != "" {
		return h.inspectChild(ctx, q)
	}
	if q.Plugins != nil {
		if h.config.Plugins == nil {
			return view, h.file.readOnlyErr
		}
		view.Plugins, err = h.config.Plugins.Query(ctx, *q.Plugins)
		if nothingElse := (q == session.Query{Plugins: q.Plugins}); nothingElse || err != nil {
			return view, err
		}
	}
	// If the sync fails, what was acknowledged before it can still be seen.
	_ = h.flush()
	if err := h.follow(ctx); err != nil {
		return view, err
	}
	state, snapshot := h.hub.snapshot()
	if q.Snapshot {
		view.Snapshot = new(h.describe(state, snapshot))
	}
	if q.Context {
		view.Context = slices.Clone(state.Context)
	}
	if q.Instructions {
		view.System, view.Tools = state.RoundConfig.System, slices.Clone(state.RoundConfig.Tools)
	}
	if q.Models && h.config.Models != nil {
		view.Models = h.config.Models.Models()
	}
	if q.Receipt != 0 {
		view.Receipt = new(session.Receipt)
		*view.Receipt, err = h.receipt(state, q.Receipt)
	}
	if q.Entries != nil && err == nil {
		view.Entries, err = h.page(state, *q.Entries)
	}
	if q.Spending && err == nil {
		view.Spending, err = h.spending(h.file, state, "", 0)
	}
	if q.Children && err == nil {
		view.Children, err = h.listChildren(h.file, state, session.ChildInfo{})
	}
	if q.Tree && err == nil && state.Seq > 0 {
		view.Tree, err = read(h.file, func(log store.Log) ([]session.Node, error) { return log.Tree(state) })
	}
	return view, err
}

// describe completes a snapshot from its state.
func (h *Host) describe(state *kernel.State, snapshot session.Snapshot) session.Snapshot {
	snapshot.Info = h.file.Info(state)
	snapshot.Leaf, snapshot.Usage, snapshot.ContextTokens = state.Leaf, state.Usage, state.ContextTokens()
	snapshot.Settings, snapshot.ReadOnly = h.settings(state), h.file.ReadOnly()
	snapshot.Warnings = slices.Concat(h.file.warnings, h.config.Warnings())
	if command := cutOffCommand(state); command != nil && !h.file.ReadOnly() {
		snapshot.Warnings = append(snapshot.Warnings,
			"/"+command.Name+" was cut off; `/"+command.Name+" "+command.Args+"` continues it")
	}
	generation := ""
	if h.file.ReadOnly() {
		snapshot.Partial = state.Partial()
		state = h.file.afterRecovery(state, h.config.Reconcile)
	} else {
		// Having no model is an error only when a prompt needs one.
		if snapshot.Model, _ = h.resolve(snapshot.Settings.Model); snapshot.Model.ID != "" {
			snapshot.Settings.Model = snapshot.Model.Ref()
		}
		if state.First(kernel.IsWaiting) != nil {
			generation = h.generation()
		}
	}
	snapshot.Work = slices.Clone(state.Work)
	snapshot.Blocked = agent.Blocked(state, generation)
	return snapshot
}

func (h *Host) generation() string {
	generation, release := h.config.Plugins.Current()
	defer release()
	return generation.ID()
}

func (h *Host) page(state *kernel.State, page session.Page) ([]*session.Entry, error) {
	last := cmp.Or(page.From, state.Leaf)
	switch {
	case last == 0 || last == session.Root:
		return nil, nil
	case last.Seq() > state.Seq:
		return nil, store.NoEntry(last)
	}
	return read(h.file, func(log store.Log) ([]*session.Entry, error) { return log.Page(last, page.Limit) })
}

// inContext returns an entry of a state's context, or nil. It is quick for a recent one.
func inContext(state *kernel.State, id session.EntryID) *session.Entry {
	for _, entry := range slices.Backward(state.Context) {
		if entry.ID == id {
			return entry
		}
	}
	return nil
}

// entry returns an entry of a state's history.
func (h *Host) entry(state *kernel.State, id session.EntryID) (*session.Entry, error) {
	if entry := inContext(state, id); entry != nil {
		return entry, nil
	}
	if id.Seq() == 0 {
		return nil, store.NoEntry(id)
	}
	page, err := h.page(state, session.Page{From: id, Limit: 1})
	if err != nil {
		return nil, err
	}
	return page[0], nil
}
