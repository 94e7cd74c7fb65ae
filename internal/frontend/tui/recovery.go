package tui

import (
	"fmt"
	"time"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// resumeWait gives a fleet time to resume, by itself, work whose outcome is known.
const resumeWait = 500 * time.Millisecond

const recoveryTitle = "The last run was cut off"

// isCutOff reports whether a crash has left work that waits for the user.
func (a *app) isCutOff() bool { return !a.snapshot.ReadOnly && a.snapshot.CutOff() }

// continueWork sends the queue that an abort left, or offers to finish what a crash interrupted.
func (a *app) continueWork() {
	if a.isCutOff() {
		a.offerRecovery()
	} else {
		a.act(session.Action{Kind: session.Resume}, nil)
	}
}

// offerRecovery shows the state of interrupted work, and the ways to continue.
func (a *app) offerRecovery() {
	if !a.isCutOff() {
		return
	}
	inOrder(a, findUnfinished, func(cut transcript.Unfinished) {
		if cut.CutOff && !a.focus.has(recoveryID) {
			a.focus.ask(&dialog{Panel: a.recoveryCard(cut), id: recoveryID, title: recoveryTitle, unexpected: true})
		}
	})
}

func findUnfinished(l *link) (transcript.Unfinished, error) {
	now, err := session.Now(l.ctx, l.session)
	if err != nil {
		return transcript.Unfinished{}, err
	}
	return transcript.FindUnfinished(l.ctx, l.session, now)
}

// recoveryQuestion describes interrupted work, and returns the options and the call that they decide on, if any.
func recoveryQuestion(cut transcript.Unfinished) (*ui.Node, []session.ListItem, *transcript.Call) {
	body := ui.Node{Type: ui.Column}
	say := func(style, fate, what string) {
		body.Children = append(body.Children,
			ui.Node{Type: ui.Text, Children: []ui.Node{{Text: fmt.Sprintf("%-17s", fate), Style: style}, {Text: what}}})
	}
	var undecided *transcript.Call
	for _, call := range cut.Calls {
		style := map[transcript.Fate]string{transcript.Finished: "success", transcript.Applied: "success",
			transcript.Unknown: "warning"}[call.Fate]
		say(style, string(call.Fate), call.What)
		if call.NeedsDecision && undecided == nil {
			undecided = &call
		}
	}
	for _, prompt := range cut.Queued {
		say("dim", "queued", prompt)
	}
	question := "Nothing is in doubt."
	options := []session.ListItem{{Key: "c", Value: string(session.Resume), Label: "Continue"}}
	switch {
	case undecided != nil:
		question = "smith never runs a command again by itself. Did this take effect?\n" + undecided.What
		options = []session.ListItem{
			{Key: "y", Value: string(session.Applied), Label: "It did; continue"},
			{Key: "n", Value: string(session.NotApplied), Label: "It did not; continue"},
			{Key: "u", Value: string(session.Unknown), Label: "I do not know; tell the model so, and continue"},
			{Key: "l", Value: string(session.LookUp), Label: "Have its tool look it up"},
		}
	case cut.Blocked != "":
		question = cut.Blocked
		options = []session.ListItem{
			{Key: "c", Value: string(session.Rebind), Label: "Continue with the current plugins"},
		}
	}
	options = append(options, session.ListItem{Key: "a", Value: string(session.Abandon), Label: "Abandon the run"})
	return &ui.Node{
		Type:     ui.Column,
		Gap:      1,
		Children: []ui.Node{body, {Type: ui.Text, Text: question}},
	}, options, undecided
}

func (a *app) recoveryCard(cut transcript.Unfinished) panel.Panel {
	body, options, undecided := recoveryQuestion(cut)
	frame := a.panelFrame(recoveryTitle)
	frame.Body = body
	frame.Cancel = func() {
		a.focus.dismiss(recoveryID)
		a.view.flash = "type a prompt, or " + a.keys.Hints("tui.input.submit", "to decide")
	}
	return &panel.Decision{Frame: frame, Options: options, Decide: func(value string) { a.recoverBy(value, undecided) }}
}

// recoverBy acts on a choice on the card: an action's kind, or the evidence for a call.
func (a *app) recoverBy(value string, undecided *transcript.Call) {
	a.focus.dismiss(recoveryID)
	switch kind := session.ActionKind(value); kind {
	case session.Resume, session.Abandon:
		a.act(session.Action{Kind: kind}, nil)
	case session.LookUp:
		a.act(session.Action{Kind: kind}, func() {
			a.transcript.Notice("info", "Looked it up. What is still unknown, its tool cannot tell.")
			a.offerRecovery()
		})
	case session.Rebind:
		a.act(session.Action{Kind: kind}, a.resumeIfClear)
	default:
		a.act(session.Action{Kind: session.Decide, Work: undecided.Work, Evidence: session.Evidence(value)},
			a.resumeIfClear)
	}
}

// resumeIfClear resumes the run, or asks about the next thing that blocks it.
func (a *app) resumeIfClear() {
	a.inspect(session.Query{Snapshot: true}, func(view session.View) {
		if view.Snapshot.Blocked == "" {
			a.act(session.Action{Kind: session.Resume}, nil)
		} else {
			a.offerRecovery()
		}
	})
}
