package session

import (
	"context"
	"iter"
	"slices"
)

// Now returns a snapshot.
func Now(ctx context.Context, s Session) (*Snapshot, error) {
	view, err := s.Inspect(ctx, Query{Snapshot: true})
	return view.Snapshot, err
}

// AskPlugins puts a question to the plugins.
func AskPlugins(ctx context.Context, s Session, q PluginQuery) (PluginView, error) {
	view, err := s.Inspect(ctx, Query{Plugins: &q})
	return view.Plugins, err
}

// Act submits an action.
func Act(ctx context.Context, s Session, action Action) (Receipt, error) {
	return s.Submit(ctx, Submission{Action: &action})
}

// Do submits s and waits for its outcome.
func Do(ctx context.Context, to Session, s Submission) (Outcome, error) {
	receipt, err := to.Submit(ctx, s)
	if err != nil {
		return Outcome{}, err
	}
	return Wait(ctx, to, receipt)
}

// Wait blocks until a submission has ended, and returns its outcome. Ending
// ctx ends only the wait. Work that a crash left waiting, or that an abort left
// in the queue, does not end until the user continues.
func Wait(ctx context.Context, s Session, r Receipt) (Outcome, error) {
	if r.Outcome != nil {
		return *r.Outcome, nil
	}
	if r.ID == 0 {
		return Outcome{}, Errorf(ErrInvalid, "the receipt names no work to wait for")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	snapshot, updates, err := s.Observe(ctx, Watch{})
	if err != nil {
		return Outcome{}, err
	}
	if slices.ContainsFunc(snapshot.Work, func(w Work) bool { return w.ID == r.ID }) {
		if err := untilClosed(updates, r.ID); err != nil {
			return Outcome{}, err
		}
	}
	view, err := s.Inspect(ctx, Query{Receipt: r.ID})
	if err != nil {
		return Outcome{}, err
	}
	if view.Receipt.Outcome == nil {
		// Only a reader sees this: the next writer will record what the snapshot shows.
		return Outcome{Result: Interrupted}, nil
	}
	return *view.Receipt.Outcome, nil
}

func untilClosed(updates iter.Seq2[Update, error], id WorkID) error {
	for update, err := range updates {
		if err != nil {
			return err
		}
		if update.Fault != "" {
			return Errorf(ErrStorage, "%s", update.Fault)
		}
		for _, event := range update.Events {
			if event.Type == WorkClosed && event.Work.ID == id {
				return nil
			}
		}
	}
	return ErrClosed
}
