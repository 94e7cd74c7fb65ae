package host

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// relay shows a child's work in its parent.
type relay struct {
	scope         *scope
	name, session string
	recent        []string
	begun         bool
	calls         int
	asking        map[uint64]context.CancelFunc
}

// relayedCalls is how many of a child's latest calls its progress shows.
const relayedCalls = 5

// events takes note of one commit, and reports whether it ended the prompt.
func (r *relay) events(events []session.Event, prompt session.WorkID) (ended bool) {
	for _, event := range events {
		switch {
		case event.Type == session.WorkOpened && event.Work.Kind == session.CallWork:
			r.show(plain.Call(event.Work.Name, event.Work.Args))
		case event.Type == session.WorkOpened && event.Work.Kind == session.RoundWork:
			r.begun = true
		case event.Type == session.WorkClosed && event.Work.ID == prompt:
			ended = true
		}
	}
	return ended
}

func (r *relay) show(call string) {
	r.calls++
	r.recent = append(r.recent[max(len(r.recent)+1-relayedCalls, 0):], fmt.Sprintf("%d. %s", r.calls, call))
	details, _ := json.Marshal(session.ChildProgress{Agent: r.name, Session: r.session, Call: call}) // a plain struct
	r.scope.Progress(strings.Join(r.recent, "\n"), details)
}

// notice passes on a child's trouble, such as a denial. What its plugins said as
// they started, the parent's have said too.
func (r *relay) notice(display session.Display) {
	var notice ui.Notice
	if !r.begun || display.Slot != ui.NoticeSlot || json.Unmarshal(display.Value, &notice) != nil || notice.Level != "warning" && notice.Level != "error" {
		return
	}
	notice.Text = r.name + ": " + notice.Text
	display.Value, _ = json.Marshal(notice) // a plain struct
	r.scope.Show(display)
}

func (r *relay) dialog(ctx context.Context, helpers *sync.WaitGroup, child session.Session, dialog session.Dialog) {
	if withdraw, open := r.asking[dialog.ID]; open || dialog.Closed {
		if open && dialog.Closed {
			withdraw()
			delete(r.asking, dialog.ID)
		}
		return
	}
	asking, withdraw := context.WithCancel(ctx)
	r.asking[dialog.ID] = withdraw
	helpers.Go(func() {
		question := dialog
		question.Title = r.name + ": " + dialog.Title
		answer, ok := r.scope.Ask(asking, question)
		answer.Dialog, answer.Cancelled = dialog.ID, answer.Cancelled || !ok
		// It fails only if the child no longer asks.
		_, _ = child.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: &answer}})
	})
}
