package tui

import (
	"cmp"
	"slices"
	"time"

	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// showSession shows a session that has just been opened.
func (a *app) showSession(entries []*session.Entry) {
	a.loaded = true
	a.view.headerDue, a.view.urgent = true, true
	if a.view.clearDue {
		a.term.Clear()
		a.view.clearDue, a.view.unprinted = false, nil
	}
	if a.themes.deferred {
		a.startTheme()
	}
	for _, display := range a.snapshot.Displays {
		a.display(display)
	}
	a.showBranch(entries)
	showPartial(a.transcript, a.snapshot.Partial)
	if !a.snapshot.Busy() {
		a.transcript.Settle()
	}
	for _, warning := range append(a.view.warnings, a.snapshot.Warnings...) {
		a.notice("warning", warning)
	}
	a.view.warnings = nil
	for _, name := range a.hiddenCommands() {
		a.transcript.Notice("info", "/"+name+" is smith's own here, so yours is /"+customPrefix+name+".")
	}
	for _, dialog := range a.snapshot.Dialogs {
		a.showDialog(dialog)
	}
	a.offerRecovery()
	if a.snapshot.Model.ID == "" && !a.snapshot.ReadOnly {
		a.firstRun()
	}
	a.complete()
}

func (a *app) showBranch(entries []*session.Entry) {
	if len(entries) > 0 && entries[0].Parent != 0 && !a.pager.isOpen() {
		a.view.earlierDue = true
	}
	a.transcript.Load(entries)
}

// apply shows an update. The snapshot is from its commit or a later one, and
// moved is the end of the branch that it moves to.
func (a *app) apply(update session.Update, snapshot *session.Snapshot, moved []*session.Entry) {
	switch {
	case update.Delta != nil:
		a.activity.retry = nil
		a.activity.thinking = update.Delta.Type == llm.Thinking
		a.transcript.Delta(*update.Delta)
	case update.Progress != nil:
		if !a.transcript.Progress(update.Progress.CallID, update.Progress.Text) {
			a.activity.progress = update.Progress.Text
		}
	case update.Dialog != nil:
		a.showDialog(*update.Dialog)
	case update.Display != nil:
		a.display(*update.Display)
	case update.ScreenRequest != 0:
		a.reportScreen(update.ScreenRequest)
	case update.Fault != "":
		a.notice("error", update.Fault)
		a.alert(update.Fault)
	}
	a.applyEvents(update.Events, moved)
	a.trackTurn(update.Events, snapshot)
	if update.Cursor.Seq >= snapshot.Cursor.Seq && update.Cursor.Seq > 0 {
		a.setSnapshot(snapshot)
	}
}

func (a *app) applyEvents(events []session.Event, moved []*session.Entry) {
	var reported []session.Outcome // Prompts that ran together end with the same outcome, which is shown once.
	for _, event := range events {
		switch event.Type {
		case session.EntryAdded:
			a.activity.retry, a.activity.thinking = nil, false
			a.addEntry(event.Entry)
		case session.Retrying:
			a.activity.retry = event.Retry
			a.activity.retryAt = time.Now().Add(time.Duration(event.Retry.DelayMillis) * time.Millisecond)
			a.transcript.Discard()
		case session.Moved:
			a.retireTranscript()
			a.view.movedDue = true
			a.showBranch(moved)
			a.transcript.Settle()
		case session.WorkClosed:
			if event.Work.Outcome.Reloaded {
				a.reload()
			}
			if event.Work.Kind == session.SettleWork {
				a.activity.progress = ""
			}
			isPart := slices.Contains(
				[]session.WorkKind{session.RoundWork, session.CallWork, session.ChildWork, session.SettleWork},
				event.Work.Kind)
			if outcome := *event.Work.Outcome; !isPart && !slices.Contains(reported, outcome) {
				reported = append(reported, outcome)
				a.showOutcome(event.Work.Kind, outcome)
			}
		}
	}
}

// setSnapshot takes a snapshot that the transcript has caught up with.
func (a *app) setSnapshot(snapshot *session.Snapshot) {
	wasCutOff := a.isCutOff()
	a.snapshot = *snapshot
	if a.isCutOff() && !wasCutOff { // The server has been restarted.
		a.after(resumeWait, a.offerRecovery)
	} else if wasCutOff && !a.isCutOff() {
		a.focus.dismiss(recoveryID)
	}
	if snapshot.Busy() {
		a.activity.begin()
		return
	}
	a.transcript.Settle()
	a.activity = activity{shell: a.activity.shell, stopShell: a.activity.stopShell}
	if a.activity.shell != "" {
		a.activity.begin()
	}
	a.spawn(
		request(a, func(*link) (string, error) { return a.branchOf(snapshot.Info), nil },
			func(name string) { a.branch = name }),
	)
}

func (a *app) showOutcome(kind session.WorkKind, outcome session.Outcome) {
	a.activity.progress = ""
	switch {
	case kind == session.TaskWork: // Its plugin reports it.
	case outcome.Result == session.Failed:
		a.notice("error", outcome.Error)
	case outcome.Result == session.Aborted:
		a.transcript.Notice("info", "Stopped.")
	case kind == session.CommandWork && outcome.Text != "":
		a.transcript.Show(ui.Node{Type: ui.Text, Text: outcome.Text})
	}
	if kind == session.PromptWork && (outcome.Result == session.Done || outcome.Result == session.Failed) {
		a.alert(cmp.Or(outcome.Error, "Finished"))
	}
}

// alert notifies the user, unless the terminal has the focus.
func (a *app) alert(text string) {
	switch {
	case a.keyboard.focused:
	case a.settings.Notify == "bell":
		a.term.Bell()
	case a.settings.Notify == "desktop":
		a.term.Notify(text)
	}
}
