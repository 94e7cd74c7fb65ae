package print

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// watcher observes a session for as long as print mode runs. It owns the
// standard error stream, and notes which submissions have started.
type watcher struct {
	session session.Session
	cancel  context.CancelFunc
	// moved has a token after a commit, and done is closed when updates end.
	moved, done chan struct{}

	mu       sync.Mutex
	screen   screen
	dialogs  *dialogs // nil if nobody can answer
	seq      uint64
	started  []session.WorkID
	warnings []string
	// noticed are the latest notices of trouble, which a warning need not repeat.
	noticed []string
	err     error
}

func watch(ctx context.Context, s session.Session, streams Streams) (session.Snapshot, *watcher, error) {
	ctx, cancel := context.WithCancel(ctx)
	snapshot, updates, err := s.Observe(ctx, session.Watch{Live: true, Answers: streams.Keyboard != nil})
	if err != nil {
		cancel()
		return snapshot, nil, err
	}
	w := &watcher{
		session: s, cancel: cancel, moved: make(chan struct{}, 1), done: make(chan struct{}),
		screen: screen{out: streams.Stderr, progress: streams.Progress, styled: streams.Styled},
		seq:    snapshot.Cursor.Seq,
	}
	if streams.Keyboard != nil {
		w.dialogs = &dialogs{keyboard: streams.Keyboard, screen: &w.screen, mu: &w.mu, reply: func(answer session.Answer) {
			// It fails only for a dialog or a session that has ended meanwhile.
			_, _ = s.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &answer}})
		}}
	}
	for i := range snapshot.Dialogs {
		w.handle(session.Update{Dialog: &snapshot.Dialogs[i]})
	}
	go func() {
		defer close(w.done)
		w.err = session.ErrClosed
		for update, err := range updates {
			if err != nil {
				w.err = err
				return
			}
			w.handle(update)
		}
	}()
	return snapshot, w, nil
}

func (w *watcher) stop() {
	w.cancel()
	<-w.done
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.release()
	w.screen.status("")
}

func (w *watcher) handle(update session.Update) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range update.Events {
		if starts(event) {
			w.started = append(w.started, event.Work.ID)
		}
		w.screen.event(event)
	}
	switch {
	case update.Delta != nil:
		w.screen.delta(update.Delta)
	case update.Progress != nil:
		w.screen.step(update.Progress)
	case update.Dialog != nil && w.dialogs != nil:
		w.dialogs.update(*update.Dialog)
	case update.Display != nil:
		w.notify(update.Display)
	case update.Cursor.Seq != 0:
		w.seq = update.Cursor.Seq
		select {
		case w.moved <- struct{}{}:
		default:
		}
	}
}

// starts reports whether an event sets a submission running.
func starts(event session.Event) bool {
	if event.Type != session.WorkOpened && event.Type != session.WorkChanged || event.Work.Status != session.Running {
		return false
	}
	return event.Work.Kind == session.PromptWork || event.Work.Kind == session.CommandWork
}

// notify shows a plugin's notification: news as progress, and trouble and print always.
func (w *watcher) notify(display *session.Display) {
	var note struct {
		Text, Level string
		Printed     bool
	}
	if display.Slot != "notify" || json.Unmarshal(display.Value, &note) != nil {
		return
	}
	if slices.Contains(w.warnings, note.Text) {
		return
	}
	if note.Level == "warning" || note.Level == "error" {
		w.noticed = append(w.noticed[max(len(w.noticed)-limits.Warnings, 0):], note.Text)
		w.screen.line(unstyled, "smith: "+note.Text)
	} else if w.screen.progress || note.Printed {
		w.screen.line(faint, note.Text)
	}
}

// catchUp waits until all that has happened so far has been shown, and returns
// a snapshot and the submissions that have started since the watch began.
func (w *watcher) catchUp(ctx context.Context) (*session.Snapshot, []session.WorkID, error) {
	view, err := w.session.Inspect(ctx, session.Query{Snapshot: true})
	if err != nil {
		return nil, nil, err
	}
	for {
		w.mu.Lock()
		seq, started := w.seq, w.started
		w.mu.Unlock()
		if seq >= view.Snapshot.Cursor.Seq {
			w.warn(view.Snapshot.Warnings)
			return view.Snapshot, started, nil
		}
		select {
		case <-w.moved:
		case <-w.done:
			return nil, nil, w.err
		}
	}
}

// warn shows the warnings that it has not shown before.
func (w *watcher) warn(warnings []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(w.warnings, warning) && !slices.Contains(w.noticed, warning) {
			w.warnings = append(w.warnings, warning)
			w.screen.line(unstyled, "smith: "+warning)
		}
	}
}

func (w *watcher) say(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.line(unstyled, text)
}

func (w *watcher) clearStatus() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.status("")
}
