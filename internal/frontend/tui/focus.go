package tui

import (
	"context"
	"slices"
	"time"

	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

const (
	// reactionTime is the least time in which a person could have read a dialog.
	reactionTime = 150 * time.Millisecond
	// dialogQuietTime is how long the keyboard must be idle before an unexpected
	// dialog accepts keys, so that typing cannot answer it by accident.
	dialogQuietTime = 500 * time.Millisecond
	// expectedWithin is how soon a dialog must follow a command to count as the command's own.
	expectedWithin = 2 * time.Second
	// acceptAction is the one key that approves. It types nothing, and does nothing in an empty editor.
	acceptAction = "app.decision.accept"
	// recoveryID is the id of the recovery card. No dialog of a session has it.
	recoveryID = 0
)

// focus decides whether a key goes to a panel, a dialog or the editor.
type focus struct {
	keys     *keymap.Map
	keyboard *keyboard
	runner   *runner
	composer *composer
	pager    *pager
	alert    func(text string)

	// panels is a stack of what the user has opened, and dialogs is a queue of questions.
	panels  []panel.Panel
	dialogs []*dialog
	// calls is a stack of the pickers and key handlers that plugins are running for the user.
	calls []*pluginCall
	// typeahead is the input that waits for the last of those to show a panel, or to return.
	typeahead []func()
}

// dialog is a question that the user did not open. Dialogs show one at a time,
// and no key that was meant for something else may answer one.
type dialog struct {
	panel.Panel
	id    uint64
	title string
	// unexpected is set if it never counts as a reply to the user's last key.
	unexpected bool
	// readOnly is set if this client cannot answer it.
	readOnly bool
	// readyAt is when it may take the keyboard. Every key that goes elsewhere delays that.
	readyAt time.Time
	// focused is set once the user has turned to it.
	focused bool
	// letter has selected an option, but may turn out to be the start of a word.
	letter *keymap.Key
}

func (d *dialog) isReady() bool { return !d.readOnly && !time.Now().Before(d.readyAt) }

// pluginCall is a plugin's function that the user started and is waiting for.
type pluginCall struct {
	cancel context.CancelFunc
	// prefix narrows its list to the values that start with it.
	prefix string
}

// pluginPanel is a dialog that a [pluginCall] has opened. It acts as a panel, since the user asked for it.
type pluginPanel struct {
	panel.Panel
	id   uint64
	call *pluginCall
}

// question returns the dialog whose turn it is, if there is one.
func (f *focus) question() *dialog {
	if len(f.dialogs) == 0 {
		return nil
	}
	return f.dialogs[0]
}

// current returns the panel that has the keyboard, or nil if the editor has. A
// dialog takes the keyboard by itself only from an empty, idle editor that is in view.
func (f *focus) current() panel.Panel {
	f.panels = slices.DeleteFunc(f.panels, panel.Panel.Closed)
	switch d := f.question(); {
	case d != nil && d.focused:
		return d
	case len(f.panels) > 0:
		return f.panels[len(f.panels)-1]
	case d != nil && d.isReady() && f.composer.Text() == "" && f.pager.query == nil && !f.pager.reading:
		return d
	}
	return nil
}

// show gives the keyboard to a panel that the user has opened.
func (f *focus) show(p panel.Panel) { f.panels = append(f.panels, p) }

// ask shows a dialog, after those that are already waiting.
func (f *focus) ask(d *dialog) {
	f.dialogs = append(f.dialogs, d)
	f.presentNext()
}

func isPluginPanel(id uint64) func(panel.Panel) bool {
	return func(p panel.Panel) bool {
		opened, ok := p.(*pluginPanel)
		return ok && opened.id == id
	}
}

func (f *focus) has(id uint64) bool {
	return slices.ContainsFunc(f.dialogs, func(d *dialog) bool { return d.id == id }) ||
		slices.ContainsFunc(f.panels, isPluginPanel(id))
}

func (f *focus) dismiss(id uint64) {
	if d := f.question(); d != nil && d.id == id {
		f.typeLetter(d)
	}
	f.dialogs = slices.DeleteFunc(f.dialogs, func(d *dialog) bool { return d.id == id })
	f.panels = slices.DeleteFunc(f.panels, isPluginPanel(id))
	f.presentNext()
}

// dismissAll drops the dialogs of a session that is being left.
func (f *focus) dismissAll() {
	f.dialogs = nil
	f.panels = slices.DeleteFunc(f.panels, func(p panel.Panel) bool {
		_, ok := p.(*pluginPanel)
		return ok
	})
}

// presentNext starts a dialog's turn. It gets the keyboard at once if the user has just asked for it.
func (f *focus) presentNext() {
	d, k := f.question(), f.keyboard
	if d == nil || d.readOnly || !d.readyAt.IsZero() {
		return
	}
	_, isDecision := d.Panel.(*panel.Decision)
	mayRepeat := isDecision && k.again == acceptAction // A key that is held down would accept this one too.
	idle := time.Since(k.last)
	if k.expecting && idle < expectedWithin && !d.unexpected && !mayRepeat {
		d.readyAt = time.Now()
		d.focused = true
	} else {
		f.alert(d.title)
		f.delayDialog(max(reactionTime, dialogQuietTime-idle))
	}
}

// delayDialog keeps the keyboard from a dialog that the user has not turned to.
func (f *focus) delayDialog(delay time.Duration) {
	if d := f.question(); d != nil && !d.focused {
		d.readyAt = time.Now().Add(delay)
		f.runner.redrawAfter(delay)
	}
}

// turnToDialog moves the keyboard from the draft to the dialog that waits.
func (f *focus) turnToDialog() {
	if d := f.question(); d != nil {
		d.focused = d.isReady()
	}
}

// route returns the panel that a key is for, or nil if it is the editor's. A paste is the zero key.
func (f *focus) route(key keymap.Key) panel.Panel {
	p := f.current()
	d, isDialog := p.(*dialog)
	if !isDialog {
		return p
	}
	decision, isDecision := d.Panel.(*panel.Decision)
	d.focused = !isDecision || f.claimKey(d, decision, key)
	if d.focused {
		return d
	}
	decision.Deselect()
	f.typeLetter(d)
	f.delayDialog(dialogQuietTime)
	return f.current()
}

// claimKey reports whether a key is meant for a decision rather than for the editor.
// A decision keeps one letter; a second one shows that the user is typing a word.
func (f *focus) claimKey(d *dialog, decision *panel.Decision, key keymap.Key) bool {
	switch {
	case d.letter == nil && f.keys.Is(key, acceptAction):
		f.keyboard.again = acceptAction
	case decision.Navigates(key):
		d.letter = nil
	case d.letter == nil && decision.IsOption(key):
		d.letter = &key
	default:
		return false
	}
	return true
}

// typeLetter moves the letter that a dialog has kept to the editor.
func (f *focus) typeLetter(d *dialog) {
	if d.letter != nil {
		f.composer.Insert(d.letter.Text)
		d.letter = nil
	}
}

// waitingLine names a dialog that a panel hides, if there is one.
func (f *focus) waitingLine() styled.Line {
	if d := f.question(); d != nil && !d.readOnly {
		return styled.In(ui.Warning, "  Close this to answer: "+d.title)
	}
	return nil
}

// lastCall returns the plugin's function that the user is waiting for, if there is one.
func (f *focus) lastCall() *pluginCall {
	if len(f.calls) == 0 {
		return nil
	}
	return f.calls[len(f.calls)-1]
}

// awaitsPlugin reports whether the next key is meant for a panel that has not opened yet.
// While a question waits nothing is buffered, since the plugin may be waiting for its answer.
func (f *focus) awaitsPlugin() bool {
	call := f.lastCall()
	return call != nil && len(f.dialogs) == 0 && !slices.ContainsFunc(f.panels, func(p panel.Panel) bool {
		opened, ok := p.(*pluginPanel)
		return ok && opened.call == call
	})
}

// deliver handles input, or buffers it until a plugin's panel opens. The cancel key stops the wait.
func (f *focus) deliver(key keymap.Key, handle func()) {
	switch {
	case !f.awaitsPlugin():
		handle()
	case f.keys.Is(key, "tui.select.cancel"):
		for _, call := range f.calls {
			call.cancel()
		}
		f.calls, f.typeahead = nil, nil
	default:
		f.typeahead = append(f.typeahead, handle)
	}
}

// flushTypeahead handles the buffered input that no longer has to wait.
func (f *focus) flushTypeahead() {
	for len(f.typeahead) > 0 && !f.awaitsPlugin() {
		f.delayDialog(dialogQuietTime) // These keys were typed before any question showed.
		handle := f.typeahead[0]
		f.typeahead = f.typeahead[1:]
		handle()
	}
}

// endCall forgets a call that has returned.
func (f *focus) endCall(call *pluginCall) {
	f.calls = slices.DeleteFunc(f.calls, func(other *pluginCall) bool { return other == call })
}
