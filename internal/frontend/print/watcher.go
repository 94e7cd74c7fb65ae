package print

import (
	"context"
	"slices"
	"sync"

	"smith.example/smith/client"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// watcher shows one session's progress, notices and dialogs on standard error.
type watcher struct {
	*client.Follower
	reported bool

	mu       sync.Mutex
	screen   screen
	dialogs  *dialogs // nil if nobody can answer
	warnings []string
	// noticed are the latest warning and error notices, which a warning need not repeat.
	noticed []string
}

func newWatcher(ctx context.Context, f *client.Follower, o Streams) *watcher {
	w := &watcher{Follower: f, screen: screen{out: o.Stderr, progress: o.Progress, styled: o.Styled}}
	if o.Keyboard != nil {
		w.dialogs = &dialogs{keyboard: o.Keyboard, screen: &w.screen, mu: &w.mu, reply: func(answer session.Answer) {
			_ = w.Reply(ctx, answer) // it may have been withdrawn
		}}
	}
	for _, dialog := range w.First.Dialogs {
		w.handle(&session.Update{Dialog: &dialog})
	}
	return w
}

// handler shows the updates, and calls fail if the work can no longer end.
func (w *watcher) handler(ctx context.Context, fail func(error)) client.Handler {
	return client.Handler{
		Update: func(update *session.Update) {
			w.handle(update)
			if update.Display != nil && update.Display.Key == protocol.ConnectionNotice {
				if err := w.checkServer(ctx); err != nil {
					fail(err)
				}
			}
		},
		End: func(error) { // whoever is waiting gets the error
			w.mu.Lock()
			defer w.mu.Unlock()
			w.screen.release()
			w.screen.status("")
		},
	}
}

// reportOpened reports, once, the state that the session was found in.
func (w *watcher) reportOpened(ctx context.Context) error {
	if w.reported {
		return nil
	}
	w.reported = true
	if !w.First.ReadOnly { // or else the first submission fails with the same words
		w.warn(w.First.Warnings)
	}
	unfinished, err := transcript.FindUnfinished(ctx, w, &w.First)
	if err == nil && unfinished.CutOff {
		w.say("smith: " + unfinished.String())
	}
	return err
}

func (w *watcher) handle(update *session.Update) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range update.Events {
		w.screen.event(event)
	}
	switch {
	case update.Delta != nil:
		w.screen.delta(update.Delta)
	case update.Progress != nil:
		w.screen.step(update.Progress)
	case update.Dialog != nil && w.dialogs != nil && !update.Dialog.NeedsScreen() && update.Dialog.Client == "":
		w.dialogs.update(*update.Dialog)
	case update.Display != nil:
		w.notify(update.Display)
	}
}

// notify shows a plugin's notice. Problems, and what a plugin prints, show even without progress.
func (w *watcher) notify(display *session.Display) {
	note := ui.NoticeIn(display)
	if display.Slot != ui.NoticeSlot || slices.Contains(w.warnings, note.Text) {
		return
	}
	if note.IsProblem() {
		w.noticed = append(w.noticed[max(len(w.noticed)-limits.Warnings, 0):], note.Text)
		w.screen.line(unstyled, "smith: "+note.Text)
	} else if w.screen.progress || note.Printed {
		w.screen.line(faint, note.Text)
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
