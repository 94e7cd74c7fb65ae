package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"testing"

	"smith.example/smith/internal/core/host"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

func status(key, text string) session.Display {
	display := session.Display{Slot: ui.StatusSlot, Key: key}
	if text != "" {
		display.Value = check.Must(json.Marshal(text))
	}
	return display
}

func notice(level, text string) session.Display {
	return session.Display{
		Slot:  ui.NoticeSlot,
		Once:  true,
		Value: check.Must(json.Marshal(ui.Notice{Level: level, Text: text})),
	}
}

// screen is what a frontend would show after some updates.
type screen struct {
	dialogs  map[uint64]string
	statuses map[string]string
	notices  []string
	commits  []uint64
}

func (s *screen) apply(update session.Update) {
	switch dialog, display := update.Dialog, update.Display; {
	case update.Cursor.Seq != 0:
		s.commits = append(s.commits, update.Cursor.Seq)
	case dialog != nil && dialog.Closed:
		delete(s.dialogs, dialog.ID)
	case dialog != nil:
		s.dialogs[dialog.ID] = dialog.Title
	case display.Once:
		s.notices = append(s.notices, ui.NoticeIn(display).Text)
	case display.Value == nil:
		delete(s.statuses, display.Key)
	default:
		s.statuses[display.Key] = string(display.Value)
	}
}

func TestAnObserverThatLagsEndsOnWhatIsShownNow(t *testing.T) {
	asking, withdraw := context.WithCancel(t.Context())
	defer withdraw()
	r := newRig(t, map[string]command{
		"ask": func(_ context.Context, scope plugin.Scope) (host.CommandResult, error) {
			scope.Show(status("cleared", "old"))
			scope.Show(status("changed", "old"))
			scope.Ask(asking, session.Dialog{Kind: "confirm", Title: "withdrawn"})
			return host.CommandResult{}, nil
		},
		"flood": func(_ context.Context, scope plugin.Scope) (host.CommandResult, error) {
			scope.Show(status("cleared", ""))
			scope.Show(status("changed", "new"))
			scope.Show(notice("error", "it broke"))
			for i := range 3 * limits.ObserverBacklog {
				scope.Show(notice("info", fmt.Sprint(i)))
			}
			return host.CommandResult{}, nil
		},
	})
	next, stop := iter.Pull2(r.observe(session.Watch{Answers: true}))
	defer stop()
	shown := screen{dialogs: map[uint64]string{}, statuses: map[string]string{}}
	asked := r.submit("ask")
	for len(shown.dialogs) == 0 {
		update, err, _ := next()
		shown.apply(check.Must(update, err))
	}
	withdraw()
	r.wait(asked)
	r.wait(r.submit("flood"))
	last := check.Must(session.Now(t.Context(), r)).Cursor.Seq
	check.NoError(r.t, r.Close())
	for update, err, more := next(); more; update, err, more = next() {
		shown.apply(check.Must(update, err))
	}

	if got := fmt.Sprint(shown.dialogs, shown.statuses); got != `map[] map[changed:"new"]` {
		t.Errorf("the dialogs and statuses are %s", got)
	}
	if first, end := shown.notices[0], shown.notices[len(shown.notices)-1]; first != "it broke" ||
		end != fmt.Sprint(3*limits.ObserverBacklog-1) {
		t.Errorf("the notices run from %q to %q", first, end)
	}
	if len(shown.notices) > limits.ObserverBacklog {
		t.Errorf("%d notices were queued", len(shown.notices))
	}
	if len(slices.Compact(shown.commits)) != int(last) || !slices.IsSorted(shown.commits) {
		t.Errorf("got the commits %v of %d", shown.commits, last)
	}
}

func TestOnlyAScreenIsAskedWhatItShows(t *testing.T) {
	r := newRig(t, nil)
	r.observe(session.Watch{Answers: true})
	if _, ok := r.binding.ReadScreen(t.Context()); ok {
		t.Error("a screen answered, and there is none")
	}
	for _, answers := range []bool{true, false} {
		updates := r.observe(session.Watch{Screen: true})
		go func() {
			for update := range updates {
				if answers {
					screen := &session.Screen{Request: update.ScreenRequest, Theme: "light"}
					check.Must(session.Act(t.Context(), r, session.Action{Kind: session.ReportScreen, Screen: screen}))
				}
				break
			}
		}()
		if got, ok := r.binding.ReadScreen(t.Context()); ok != answers || (got.Theme == "light") != answers {
			t.Errorf("a screen that answers (%v) gave %+v, %v", answers, got, ok)
		}
	}
}
