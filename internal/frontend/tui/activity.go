package tui

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/transcriptview"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// activity is what is known of the running work, besides the snapshot.
type activity struct {
	since    time.Time
	thinking bool
	retry    *session.Retry
	retryAt  time.Time
	progress string // of work that has no card
	// stopping is set once the user has asked the work to stop.
	stopping bool
	// shell is the user's own command that is running.
	shell     string
	stopShell context.CancelFunc
}

// begin starts the clock, unless it is running.
func (act *activity) begin() {
	if act.since.IsZero() {
		act.since = time.Now()
	}
}

func (a *app) busy() bool { return a.snapshot.Busy() || a.activity.shell != "" }

// spinning reports whether the spinner shows. It does not while a dialog waits for the user.
func (a *app) spinning() bool { return a.busy() && len(a.focus.dialogs) == 0 }

// label says what is running. A plugin's message, if set, replaces the general words.
func (act *activity) label(snapshot *session.Snapshot, message string) string {
	if act.shell != "" {
		return "Running " + plain.Excerpt(act.shell, 40)
	}
	if retry := act.retry; retry != nil {
		text := fmt.Sprintf("Retry %d of %d", retry.Attempt, retry.MaxAttempts)
		if wait := time.Until(act.retryAt); wait > 0 {
			text += " in " + (wait + time.Second).Truncate(time.Second).String()
		}
		return text
	}
	doing := "Working"
	if act.thinking {
		doing = "Thinking"
	}
	for _, work := range snapshot.Work {
		switch {
		case work.Status == session.Waiting: // A crash left it.
		case work.Kind == session.CompactionWork && work.Name == "branch":
			return "Summarising the branch"
		case work.Kind == session.CompactionWork:
			return "Compacting " + shortCount(snapshot.ContextTokens) + " tokens"
		case work.Kind == session.CommandWork:
			doing = "Running /" + work.Name
		}
	}
	return cmp.Or(message, doing)
}

func (a *app) workingLines(width int) []styled.Line {
	if a.agent != nil {
		return a.agentLines(width)
	} else if !a.spinning() {
		return nil
	}
	label := a.activity.label(&a.snapshot, a.displays.text(ui.WorkingSlot))
	elapsed := time.Since(cmp.Or(a.activity.since, time.Now()))
	line := styled.Join(
		a.indicator(elapsed, width), styled.In(ui.Accent, label),
		styled.In(ui.Dim, " · "+elapsed.Truncate(time.Second).String()),
	)
	if !a.snapshot.ReadOnly {
		line = styled.Join(line, styled.In(ui.Dim, " · "+a.keys.Hints("app.interrupt", "to stop")))
	}
	lines := []styled.Line{nil, line.Clip(width)}
	detail := ui.Node{Type: ui.Text, Text: transcriptview.LastDrawn(a.activity.progress), Style: "muted", Fold: -6}
	if retry := a.activity.retry; retry != nil {
		detail = ui.Node{Type: ui.Text, Text: retry.Error, Style: "warning", Fold: 3}
	}
	if detail.Text == "" {
		return lines
	}
	return append(
		lines,
		styled.Indent(draw.Canvas{}.Lines(&detail, width-transcriptview.Margin-1), transcriptview.Margin)...)
}
