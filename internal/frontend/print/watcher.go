package print

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"smith.example/smith/internal/follow"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// watcher follows a session for as long as print mode runs. It owns the
// standard error stream, and notes which submissions have started.
type watcher struct {
	*follow.Follower
	attached bool
	running  sync.WaitGroup

	mu      sync.Mutex
	screen  screen
	dialogs *dialogs // nil if nobody can answer
	// started are the submissions that have yet to be waited for. On a server they
	// are among unowned: those that no client sent, which alone have no request key.
	started, unowned []session.WorkID
	warnings         []string
	// noticed are the latest notices of trouble, which a warning need not repeat.
	noticed []string
}

// watch starts a watcher, which calls fail if the work can no longer end.
func watch(ctx context.Context, s session.Session, o Options, fail func(error)) (*watcher, error) {
	f, err := follow.New(ctx, s, session.Watch{Live: true, Answers: o.Keyboard != nil, TextOnly: true})
	if err != nil {
		return nil, err
	}
	w := &watcher{Follower: f, attached: o.Attached != nil, screen: screen{out: o.Stderr, progress: o.Progress, styled: o.Styled}}
	if o.Keyboard != nil {
		w.dialogs = &dialogs{keyboard: o.Keyboard, screen: &w.screen, mu: &w.mu, reply: func(answer session.Answer) {
			_ = w.Reply(ctx, answer) // it may have been withdrawn
		}}
	}
	for _, dialog := range w.First.Dialogs {
		w.handle(&session.Update{Dialog: &dialog})
	}
	w.running.Go(func() {
		_ = w.Run(func(update *session.Update) { // whoever waits for it is told why it ended
			w.handle(update)
			if update.Display != nil && update.Display.Key == protocol.ConnectionNotice {
				if err := w.checkServer(ctx); err != nil {
					fail(err)
				}
			}
		})
	})
	return w, nil
}

// greet tells how the session was found.
func (w *watcher) greet(ctx context.Context) error {
	if !w.First.ReadOnly { // or else the first submission fails with the same words
		w.warn(w.First.Warnings)
	}
	unfinished, err := transcript.FindUnfinished(ctx, w, &w.First)
	if err == nil && unfinished.CutOff {
		w.say("smith: " + unfinished.String())
	}
	return err
}

func (w *watcher) stop() {
	w.Stop()
	w.running.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.release()
	w.screen.status("")
}

func (w *watcher) handle(update *session.Update) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range update.Events {
		w.noteStart(event)
		w.screen.event(event)
	}
	switch {
	case update.Delta != nil:
		w.screen.delta(update.Delta)
	case update.Progress != nil:
		w.screen.step(update.Progress)
	case update.Dialog != nil && w.dialogs != nil && !update.Dialog.NeedsScreen():
		w.dialogs.update(*update.Dialog)
	case update.Display != nil:
		w.notify(update.Display)
	}
}

// noteStart notes a submission that an event sets running, unless it is a client's of a server.
func (w *watcher) noteStart(event session.Event) {
	work := event.Work
	if event.Type != session.WorkOpened && event.Type != session.WorkChanged {
		return
	}
	if work.Kind != session.PromptWork && work.Kind != session.CommandWork {
		return
	}
	if w.attached && event.Type == session.WorkOpened && work.Key == "" {
		w.unowned = append(w.unowned, work.ID)
	}
	ours := !w.attached || slices.Contains(w.unowned, work.ID)
	if ours && work.Status == session.Running && !slices.Contains(w.started, work.ID) {
		w.started = append(w.started, work.ID)
	}
}

// nextAfter returns the submission to wait for once one has ended, or zero.
func (w *watcher) nextAfter(ended session.WorkID) session.WorkID {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.started = slices.DeleteFunc(w.started, func(id session.WorkID) bool { return id == ended })
	if len(w.started) == 0 {
		return 0
	}
	return w.started[0]
}

// notify shows a plugin's notice. Trouble, and what a plugin prints, show even without progress.
func (w *watcher) notify(display *session.Display) {
	var note ui.Notice
	if display.Slot != ui.NoticeSlot || json.Unmarshal(display.Value, &note) != nil {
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
