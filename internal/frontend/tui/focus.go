package tui

import (
	"slices"
	"time"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
)

const (
	// reaction is the least time in which a person could have read a dialog.
	reaction = 150 * time.Millisecond
	// expectation is how soon a dialog must follow a command to count as its answer.
	expectation = 2 * time.Second
	// acceptAction is the one key that approves. It types nothing, and does nothing in an empty editor.
	acceptAction = "app.decision.accept"
)

// recoveryID is the id of the UI's own dialog, which none of a session's has.
const recoveryID = 0

// dialog is a question that the user did not open. Dialogs take their turn, and
// no key that was meant for something else may answer one.
type dialog struct {
	panel.Panel
	id    uint64
	title string
	// unasked is set if it is never the answer to the user's last key.
	unasked bool
	// watched is set if the session is read-only, so that it never has the keyboard.
	watched bool
	// ready is when it may have the keyboard. Every key that goes elsewhere puts that off.
	ready time.Time
	// taken is set once the user has turned to it.
	taken bool
	// held is a letter that has selected an option, and may yet begin a sentence.
	held *keymap.Key
}

func (d *dialog) isReady() bool { return !d.watched && !time.Now().Before(d.ready) }

// question returns the dialog whose turn it is, if there is one.
func (a *app) question() *dialog {
	if len(a.dialogs) == 0 {
		return nil
	}
	return a.dialogs[0]
}

// focus returns the panel that has the keyboard, or nil if the editor has. A
// dialog takes it unbidden only from an empty editor that is at rest.
func (a *app) focus() panel.Panel {
	a.panels = slices.DeleteFunc(a.panels, panel.Panel.Closed)
	switch d := a.question(); {
	case d != nil && d.taken:
		return d
	case len(a.panels) > 0:
		return a.panels[len(a.panels)-1]
	case d != nil && d.isReady() && a.composer.Text() == "" && a.pager.query == nil:
		return d
	}
	return nil
}

// show gives the keyboard to a panel that the user has opened.
func (a *app) show(p panel.Panel) { a.panels = append(a.panels, p) }

func (a *app) panelFrame(title string) panel.Frame { return panel.Frame{Keys: a.keys, Title: title} }

// ask shows a dialog, after those that wait already.
func (a *app) ask(d *dialog) {
	a.dialogs = append(a.dialogs, d)
	a.presentNext()
}

func (a *app) hasDialog(id uint64) bool {
	return slices.ContainsFunc(a.dialogs, func(d *dialog) bool { return d.id == id })
}

func (a *app) dismiss(id uint64) {
	if d := a.question(); d != nil && d.id == id {
		a.giveBack(d)
	}
	a.dialogs = slices.DeleteFunc(a.dialogs, func(d *dialog) bool { return d.id == id })
	a.presentNext()
}

// dialogQuietTime is how long the keyboard must be idle before an unexpected dialog accepts keys, so that typing
// cannot answer it by accident.
const dialogQuietTime = 500 * time.Millisecond

// presentNext begins a dialog's turn. It has the keyboard at once if the user has just asked for it.
func (a *app) presentNext() {
	d, k := a.question(), &a.keyboard
	if d == nil || d.watched || !d.ready.IsZero() {
		return
	}
	_, isDecision := d.Panel.(*panel.Decision)
	mayRepeat := isDecision && k.again == acceptAction // A key that is held down would accept this one too.
	rested := time.Since(k.last)
	if k.expecting && rested < expectation && !d.unasked && !mayRepeat {
		d.ready = time.Now()
		d.taken = true
	} else {
		a.alert(d.title)
		a.putOff(max(reaction, dialogQuietTime-rested))
	}
}

// putOff keeps the keyboard from a dialog that the user has not turned to.
func (a *app) putOff(wait time.Duration) {
	if d := a.question(); d != nil && !d.taken {
		d.ready = time.Now().Add(wait)
		a.redrawAfter(wait)
	}
}

// turnToDialog moves from a draft to the dialog that waits.
func (a *app) turnToDialog() {
	if d := a.question(); d != nil {
		d.taken = d.isReady()
	}
}

// route returns the panel that a key is for, or nil if it is the editor's. A paste is the zero key.
func (a *app) route(key keymap.Key) panel.Panel {
	p := a.focus()
	d, isDialog := p.(*dialog)
	if !isDialog {
		return p
	}
	decision, isDecision := d.Panel.(*panel.Decision)
	d.taken = !isDecision || a.claimKey(d, decision, key)
	if d.taken {
		return d
	}
	decision.Deselect()
	a.giveBack(d)
	a.putOff(dialogQuietTime)
	return a.focus()
}

// claimKey reports whether a key is meant for a decision, and not typed past it.
// A decision holds one letter, and a second shows that they begin a word.
func (a *app) claimKey(d *dialog, decision *panel.Decision, key keymap.Key) bool {
	switch {
	case d.held == nil && a.keys.Is(key, acceptAction):
		a.keyboard.again = acceptAction
	case decision.Navigates(key):
		d.held = nil
	case d.held == nil && decision.IsOption(key):
		d.held = &key
	default:
		return false
	}
	return true
}

// giveBack types the letter that a dialog holds into the editor.
func (a *app) giveBack(d *dialog) {
	if d.held != nil {
		a.composer.Insert(d.held.Text)
		d.held = nil
	}
}
