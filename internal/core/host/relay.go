package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// relay shows a child's work in its parent.
type relay struct {
	scope    *scope
	child    session.Session
	id, name string
	helpers  *sync.WaitGroup

	begun  bool // the child has made a request
	calls  int
	recent []string
	asking map[uint64]context.CancelFunc
}

// relayedCalls is how many of a child's latest calls its progress shows.
const relayedCalls = 5

// until relays the child's updates until a prompt has ended, with any that its plugins queued
// behind it, or the updates do. It returns the last of those prompts.
func (r *relay) until(
	ctx context.Context, updates iter.Seq2[session.Update, error], prompt session.WorkID,
) (session.WorkID, error) {
	for update, err := range updates {
		switch {
		case err != nil:
			return 0, err
		case update.Fault != "":
			return 0, session.Errorf(session.ErrStorage, "%s", update.Fault)
		case update.Dialog != nil:
			r.dialog(ctx, *update.Dialog)
		case update.Display != nil:
			r.notice(*update.Display)
		}
		if ended := r.events(update.Events, &prompt); ended {
			break
		}
	}
	return prompt, nil
}

// events takes note of one commit, and reports whether it ended the prompt. If
// that is done and the commit starts the next, the next takes its place.
func (r *relay) events(events []session.Event, prompt *session.WorkID) (ended bool) {
	done := false
	for _, event := range events {
		switch {
		case event.Type == session.WorkOpened && event.Work.Kind == session.CallWork:
			r.show(plain.Call(event.Work.Name, event.Work.Args))
		case event.Type == session.WorkOpened && event.Work.Kind == session.RoundWork:
			r.begun = true
		case event.Type == session.WorkClosed && event.Work.ID == *prompt:
			ended, done = true, event.Work.Outcome.Result == session.Done
		case done && event.Type == session.WorkChanged && event.Work.Kind == session.PromptWork:
			ended, *prompt = false, event.Work.ID
		}
	}
	return ended
}

func (r *relay) show(call string) {
	r.calls++
	r.recent = append(r.recent[max(len(r.recent)+1-relayedCalls, 0):], fmt.Sprintf("%d. %s", r.calls, call))
	r.report(fmt.Sprintf("%d. %s", r.calls, call), call)
}

// childStatus is one child's line in the progress of work that has several.
type childStatus struct{ id, line string }

// report shows an only child's latest calls. Siblings share one progress, so there each has a line.
func (r *relay) report(status, call string) {
	root, text := r.scope.root(), strings.Join(r.recent, "\n")
	root.mu.Lock()
	own := childStatus{r.id, r.name + ": " + status}
	if at := slices.IndexFunc(root.statuses, func(s childStatus) bool { return s.id == r.id }); at >= 0 {
		root.statuses[at] = own
	} else {
		root.statuses = append(root.statuses, own)
	}
	var lines []string
	for _, status := range root.statuses {
		lines = append(lines, status.line)
	}
	root.mu.Unlock()
	if len(lines) > 1 {
		text = strings.Join(slices.Sorted(slices.Values(lines)), "\n")
	} else if call == "" {
		return
	}
	details, _ := json.Marshal(session.ChildProgress{Agent: r.name, Session: r.id, Call: call}) // a plain struct
	r.scope.Progress(text, details)
}

// notice passes on a child's warnings and errors, such as a denial. What its plugins said as
// they started, the parent's have said too.
func (r *relay) notice(display session.Display) {
	notice := ui.NoticeIn(&display)
	if !r.begun || !notice.IsProblem() {
		return
	}
	notice.Text = r.name + ": " + notice.Text
	display.Value, _ = json.Marshal(notice) // a plain struct
	r.scope.Show(display)
}

// dialog asks the parent's user what the child asks, and withdraws what the child withdraws.
func (r *relay) dialog(ctx context.Context, dialog session.Dialog) {
	withdraw, asked := r.asking[dialog.ID]
	if asked && dialog.Closed {
		withdraw()
		delete(r.asking, dialog.ID)
	}
	if asked || dialog.Closed {
		return
	}
	asking, withdraw := context.WithCancel(ctx)
	r.asking[dialog.ID] = withdraw
	r.helpers.Go(func() {
		question := dialog
		question.Title = r.name + ": " + dialog.Title
		question.Agent = cmp.Or(dialog.Agent, r.name)
		answer, ok := r.scope.Ask(asking, question)
		answer.Dialog, answer.Cancelled = dialog.ID, answer.Cancelled || !ok
		// It fails only if the child no longer asks.
		_, _ = session.Act(ctx, r.child, session.Action{Kind: session.Reply, Answer: &answer})
	})
}
