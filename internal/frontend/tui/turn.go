package tui

import (
	"time"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// turn gathers what the run that is under way has done.
type turn struct {
	transcriptview.Turn
	// since is zero between runs, and spent is the session's cost at that time.
	since time.Time
	spent float64
	// failed is set from a run's failure until the session continues or moves.
	failed bool
}

// addEntry shows an entry, or keeps it for the turn's last line.
func (a *app) addEntry(entry *session.Entry) {
	if t := &a.turn; !t.since.IsZero() {
		t.Operations = append(t.Operations, entry.Operations...)
		if checks := entry.Checks(); checks != nil {
			t.Checks = checks
			return
		}
	}
	a.transcript.Add(entry)
}

// trackTurn starts a turn with its first request, and ends it after the commit that closes its prompts.
func (a *app) trackTurn(events []session.Event, now *session.Snapshot) {
	for _, event := range events {
		switch t := &a.turn; {
		case event.Type == session.Moved:
			t.failed = false
		case event.Type == session.WorkOpened && event.Work.Kind == session.RoundWork && t.since.IsZero():
			*t = turn{since: time.Now(), spent: a.snapshot.Usage.Cost}
		case event.Type == session.WorkClosed && event.Work.Kind == session.PromptWork && !t.since.IsZero():
			if event.Work.Outcome.Result == session.Withdrawn {
				continue
			}
			t.Elapsed, t.Cost = time.Since(t.since), now.Usage.Cost-t.spent
			failed := event.Work.Outcome.Result == session.Failed
			if failed && !a.snapshot.ReadOnly {
				t.Hint = a.keys.Hints("tui.input.submit", "tries again")
			}
			a.transcript.EndTurn(t.Turn)
			*t = turn{failed: failed}
		}
	}
}

// retry continues after a failure, with all that the run had done by then.
func (a *app) retry() {
	a.turn.failed = false
	a.send(session.Submission{Text: "Continue."}, func(error) {})
}

// state is what the window's title says before the session's name.
func (a *app) state() string {
	switch {
	case a.focus.question() != nil:
		return "? waiting · "
	case a.busy():
		return "● working · "
	}
	return ""
}

func (a *app) quit() { a.confirmLeaving(func() { a.quitting = true }) }

// confirmLeaving calls leave, and asks first if that would stop work.
func (a *app) confirmLeaving(leave func()) {
	var running []ui.Node
	if a.busy() && !a.activity.stopping {
		running = append(running, ui.Node{Text: a.activity.label(&a.snapshot, "The agent is working")})
	}
	for _, work := range a.snapshot.Work {
		if work.Kind == session.BackgroundWork && work.Status == session.Running {
			running = append(running, ui.Node{Text: "Job " + work.ID.String() + ": " + work.Args, Clip: true})
		}
	}
	if len(running) == 0 || a.options.Attached {
		leave()
		return
	}
	frame := a.panelFrame("Stop the work and leave?")
	frame.Body = &ui.Node{Type: ui.Column, Children: running}
	a.focus.show(&panel.Decision{
		Frame:   frame,
		Options: []session.ListItem{{Value: "Leave", Key: "y"}, {Value: "Stay", Key: "n"}},
		Decide: func(value string) {
			if value == "Leave" {
				leave()
			}
		},
	})
}
