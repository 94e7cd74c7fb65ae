package host

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

// runningChildren holds the child sessions that are open, so that clients can watch them.
type runningChildren struct{ byID sync.Map }

func (r *runningChildren) add(id string, child session.Session) { r.byID.Store(id, child) }
func (r *runningChildren) remove(id string)                     { r.byID.Delete(id) }

func (r *runningChildren) get(id string) (session.Session, bool) {
	value, _ := r.byID.Load(id)
	child, ok := value.(session.Session)
	return child, ok
}

// openEnded opens a child that does not run here, read-only.
func (h *Host) openEnded(id string) (*Host, error) {
	err := fs.ErrNotExist
	var file *File
	if h.config.ReadChild != nil {
		file, err = h.config.ReadChild(id)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, session.Errorf(session.ErrNoSession, "no sub-agent has saved the session %q", id)
	} else if err != nil {
		return nil, err
	}
	c := &h.config
	return New(file, Config{
		Clock: c.Clock, Reconcile: c.Reconcile, ReadChild: c.ReadChild, ShutdownTimeout: c.ShutdownTimeout,
		Warnings: func() []string { return nil }, Release: func(session.Info) error { return nil },
	})
}

// inspectChild answers a query that has [session.Query.Child].
func (h *Host) inspectChild(ctx context.Context, q session.Query) (session.View, error) {
	if q.Plugins != nil {
		return session.View{}, session.Errorf(session.ErrInvalid, "a sub-agent's plugins cannot be asked")
	}
	var id string
	id, q.Child, _ = strings.Cut(q.Child, "/")
	if child, ok := h.children.get(id); ok {
		if view, err := child.Inspect(ctx, q); err == nil { // Otherwise it may just have closed.
			return view, nil
		}
	}
	child, err := h.openEnded(id)
	if err != nil {
		return session.View{}, err
	}
	defer child.Close()
	return child.Inspect(ctx, q)
}

// observeChild starts an observation that has [session.Watch.Child]. It only looks: the parent relays the dialogs.
func (h *Host) observeChild(
	ctx context.Context, w session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	id, below, _ := strings.Cut(w.Child, "/")
	w = session.Watch{From: w.From, Live: w.Live || w.Answers, Child: below}
	if child, ok := h.children.get(id); ok {
		if snapshot, updates, err := child.Observe(ctx, w); err == nil {
			return snapshot, updates, nil
		}
	}
	child, err := h.openEnded(id)
	if err != nil {
		return session.Snapshot{}, nil, err
	}
	snapshot, updates, err := child.Observe(ctx, w)
	if err != nil {
		return snapshot, nil, errors.Join(err, child.Close())
	}
	closeChild := func() { _ = child.Close() } // It was only read.
	stopWithCaller, stopWithParent := context.AfterFunc(ctx, closeChild), context.AfterFunc(h.life, closeChild)
	context.AfterFunc(child.life, func() {
		stopWithCaller()
		stopWithParent()
	})
	return snapshot, func(yield func(session.Update, error) bool) {
		defer closeChild()
		updates(yield)
	}, nil
}

// taskRunes is how much of a child's prompt a list of children has.
const taskRunes = 300

// listChildren describes a session's children, each followed by its own. parent is zero for this host's.
func (h *Host) listChildren(file *File, state *kernel.State, parent session.ChildInfo) ([]session.ChildInfo, error) {
	if state.Seq == 0 || h.config.ReadChild == nil || parent.Depth == limits.ChildDepth {
		return nil, nil
	}
	works, err := read(file, func(log store.Log) ([]*session.Work, error) {
		_, works, err := log.Requests(state.Seq)
		return works, err
	})
	// Those of one call start side by side, in no fixed order.
	slices.SortStableFunc(works, func(a, b *session.Work) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
	})
	var all []session.ChildInfo
	for _, work := range works {
		info := session.ChildInfo{
			Path: strings.TrimPrefix(parent.Path+"/"+work.Args, "/"), Name: work.Name, Depth: parent.Depth + 1,
		}
		info.Running = (parent.Depth == 0 || parent.Running) && slices.ContainsFunc(state.Work,
			func(w session.Work) bool { return w.Kind == work.Kind && w.Args == work.Args && kernel.IsActive(&w) })
		child, err := h.config.ReadChild(work.Args)
		if err != nil {
			if info.Running { // It has yet to make its file.
				all = append(all, info)
			}
			continue
		}
		info.Cost = child.Usage.Cost
		for _, entry := range child.Context {
			if entry.IsPrompt() { // The last one, since it may have begun with a copy of the conversation.
				info.Task = plain.Excerpt(entry.Message.Text(), taskRunes)
			}
		}
		below, _ := h.listChildren(child, child.State, info) // One that is damaged must not hide the rest.
		all = append(append(all, info), below...)
		_ = child.Close() // It was only read.
	}
	return all, err
}
