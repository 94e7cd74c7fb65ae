package serve

import (
	"cmp"
	"context"
	"iter"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/session"
)

func errReadOnly() error {
	return session.Errorf(session.ErrReadOnly, "this token is read-only; it can watch a session, and nothing more")
}

// openToRead returns an Open that makes no session and changes none.
func openToRead(o rpc.Options) func(context.Context, app.Target) (session.Session, error) {
	return func(ctx context.Context, t app.Target) (session.Session, error) {
		if t.Model != "" || t.Thinking != "" {
			return nil, errReadOnly()
		}
		name := cmp.Or(t.SessionID, t.Session)
		if name == "" && t.Continue { // left to Open, it would begin one if there were none
			if infos, err := o.List(ctx); err != nil {
				return nil, err
			} else if len(infos) > 0 {
				name = infos[0].ID
			}
		}
		if name == "" {
			return nil, session.Errorf(session.ErrReadOnly,
				"this token is read-only, so it cannot begin a session; `smith attach --list` lists those to watch")
		}
		s, err := o.Open(ctx, app.Target{Session: name})
		if err != nil {
			return nil, err
		}
		return ReadOnly(s), nil
	}
}

// ReadOnly returns a session that can only be read and watched.
func ReadOnly(s session.Session) session.Session { return reader{s} }

// reader does not embed its session, so that no operation is let through by default.
type reader struct{ s session.Session }

func (reader) Submit(context.Context, session.Submission) (session.Receipt, error) {
	return session.Receipt{}, errReadOnly()
}

func (reader) Abort(context.Context) error { return errReadOnly() }

func (reader) Fork(context.Context, session.EntryID) (session.Session, error) {
	return nil, errReadOnly()
}

// Inspect refuses the questions that would run a plugin's code.
func (r reader) Inspect(ctx context.Context, q session.Query) (session.View, error) {
	if q.Plugins != nil && !q.Plugins.IsReadOnly() {
		return session.View{}, errReadOnly()
	}
	view, err := r.s.Inspect(ctx, q)
	if view.Snapshot != nil {
		view.Snapshot.ReadOnly = true
	}
	return view, err
}

func (r reader) Observe(
	ctx context.Context, w session.Watch,
) (session.Snapshot, iter.Seq2[session.Update, error], error) {
	snapshot, updates, err := r.s.Observe(ctx, session.Watch{Child: w.Child, From: w.From, Live: w.Live || w.Answers})
	snapshot.ReadOnly = true
	return snapshot, updates, err
}

func (r reader) Close() error { return r.s.Close() }
