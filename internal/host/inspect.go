package host

import (
	"cmp"
	"context"
	"slices"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/internal/store"
	"smith.example/smith/session"
)

// Inspect implements [session.Session].
func (h *Host) Inspect(ctx context.Context, q session.Query) (view session.View, err error) {
	if q.Plugins != nil {
		if h.config.Plugins == nil {
			return view, h.file.refusal
		}
		if view.Plugins, err = h.config.Plugins.Query(ctx, *q.Plugins); err != nil || q == (session.Query{Plugins: q.Plugins}) {
			return view, err
		}
	}
	// If the sync fails, what was acknowledged before it can still be seen.
	_ = h.flush()
	if err := h.follow(ctx); err != nil {
		return view, err
	}
	h.hub.mu.Lock()
	state, snapshot := h.hub.snapshot()
	h.hub.mu.Unlock()
	if q.Snapshot {
		view.Snapshot = new(h.describe(state, snapshot))
	}
	if q.Context {
		view.Context = slices.Clone(state.Context)
	}
	if q.Instructions {
		view.System, view.Tools = state.Loadout.System, slices.Clone(state.Loadout.Tools)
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
	if q.Tree && err == nil && state.Seq > 0 {
		view.Tree, err = read(h.file, func(log store.Log) ([]session.Node, error) { return log.Tree(state) })
	}
	return view, err
}

// snapshot takes the parts of a snapshot that change without a commit. The caller holds b.mu.
func (b *hub) snapshot() (*kernel.State, session.Snapshot) {
	snapshot := session.Snapshot{Cursor: b.cursor, Partial: b.reply.Blocks(), Displays: slices.Clone(b.displays)}
	for _, d := range b.dialogs {
		snapshot.Dialogs = append(snapshot.Dialogs, d.Dialog)
	}
	return b.state, snapshot
}

// describe completes a snapshot from its state.
func (h *Host) describe(state *kernel.State, snapshot session.Snapshot) session.Snapshot {
	snapshot.Info = h.file.Info(state)
	snapshot.Leaf, snapshot.Usage, snapshot.ContextTokens = state.Leaf, state.Usage, state.ContextTokens()
	snapshot.Settings, snapshot.ReadOnly = h.settings(state), h.file.ReadOnly()
	snapshot.Warnings = slices.Concat(h.file.warnings, h.config.Warnings())
	generation := ""
	if h.file.ReadOnly() {
		snapshot.Partial, state = state.Partial(), h.file.asFound(state, h.config.Reconcile)
	} else {
		// Having no model is an error only when a prompt needs one.
		if snapshot.Model, _ = h.resolve(snapshot.Settings.Model); snapshot.Model.ID != "" {
			snapshot.Settings.Model = snapshot.Model.Ref()
		}
		if state.First(kernel.IsWaiting) != nil {
			generation = h.generation()
		}
	}
	snapshot.Work, snapshot.Blocked = slices.Clone(state.Work), agent.Blocked(state, generation)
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

// entry returns an entry of a state's history.
func (h *Host) entry(state *kernel.State, id session.EntryID) (*session.Entry, error) {
	for _, entry := range slices.Backward(state.Context) {
		if entry.ID == id {
			return entry, nil
		}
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

// receipt rebuilds a submission's receipt from the commit that admitted it.
func (h *Host) receipt(state *kernel.State, id session.WorkID) (session.Receipt, error) {
	receipt := session.Receipt{ID: id, Ack: h.file.Ack, Status: session.Terminal}
	unknown := session.Errorf(session.ErrInvalid, "there is no submission %s in this session", id)
	if id.Seq() == 0 || id.Seq() > state.Seq {
		return receipt, unknown
	}
	admission, err := read(h.file, func(log store.Log) (store.Read, error) { return log.Commit(id.Seq()) })
	if err != nil {
		return receipt, err
	}
	receipt.Cursor = session.Cursor{Session: h.file.Header.ID, Seq: admission.Seq, Hash: admission.Frame.Hash.String()}
	at := slices.IndexFunc(admission.Records, func(r kernel.Record) bool {
		opened, ok := r.(*kernel.Opened)
		return ok && opened.Work.ID == id
	})
	if at < 0 {
		return receipt, unknown
	}
	receipt.Key = admission.Records[at].(*kernel.Opened).Work.Key
	if work := state.Find(id); work != nil {
		receipt.Status = work.Status
		return receipt, nil
	}
	outcome, known := h.hub.outcome(id)
	if !known {
		if outcome, err = read(h.file, func(log store.Log) (session.Outcome, error) { return log.Outcome(id, state.Seq) }); err != nil {
			return receipt, err
		}
	}
	if receipt.Outcome = &outcome; outcome.Answer != 0 {
		answer, err := h.entry(state, outcome.Answer)
		if err != nil {
			return receipt, err
		}
		if answer.Message != nil {
			outcome.Text = answer.Message.Text()
		}
	}
	return receipt, nil
}
