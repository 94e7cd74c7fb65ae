package tui

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

const (
	// reaction is the least time in which a person could have read a dialog.
	reaction = 150 * time.Millisecond
	// wordGap is the longest pause between two letters of a word being typed.
	wordGap = 400 * time.Millisecond
)

// dialog is a question that the user did not open. Dialogs take their turn, and
// the first has the keyboard once it is armed.
type dialog struct {
	panel.Panel
	id            uint64 // zero for a question of the UI's own
	title         string
	grave         bool // a key that was meant for something else must never answer it
	arming, armed bool
	// held is a key that answers, unless more typing follows it.
	held *keymap.Key
}

func (a *app) dialog(d session.Dialog) {
	answer := func(value string, cancelled bool) {
		a.dismiss(d.ID)
		l := a.link
		a.spawn(func() func() {
			// It fails only if the question has just been withdrawn.
			_, _ = l.session.Submit(l.ctx, session.Submission{Action: &session.Action{
				Kind: session.Reply, Answer: &session.Answer{Dialog: d.ID, Value: value, Cancelled: cancelled},
			}})
			return nil
		})
	}
	switch {
	case d.Closed:
		a.dismiss(d.ID)
	case slices.ContainsFunc(a.dialogs, func(other *dialog) bool { return other.id == d.ID }):
	case d.Kind == ui.StateDialog && d.Title == ui.ThemeSlot:
		answer(a.view.theme, false)
	case d.Kind == ui.StateDialog:
		text, _ := a.composer.Content()
		answer(text, false)
	default:
		p, err := a.panelFor(d, answer)
		if a.report(err) {
			answer("", true)
			return
		}
		a.ask(&dialog{Panel: p, id: d.ID, title: d.Title, grave: d.Kind == "permission" || d.Kind == "confirm" && !a.keyboard.expecting})
	}
}

func (a *app) ask(d *dialog) {
	a.dialogs = append(a.dialogs, d)
	a.armNext()
}

func (a *app) dismiss(id uint64) {
	a.dialogs = slices.DeleteFunc(a.dialogs, func(d *dialog) bool { return d.id == id })
	a.armNext()
}

// armNext gives the first dialog the keyboard: at once if the user has just
// asked for it, and else when the keys that were on their way have come.
func (a *app) armNext() {
	if len(a.dialogs) == 0 || a.dialogs[0].arming {
		return
	}
	d := a.dialogs[0]
	if d.arming, d.armed = true, a.keyboard.expecting && !d.grave; d.armed {
		return
	}
	a.alert(d.title)
	a.armWhenQuiet(d)
}

func (a *app) armWhenQuiet(d *dialog) {
	var check func()
	check = func() {
		wait := limits.DialogQuiet - time.Since(a.keyboard.last)
		if d.armed = wait <= 0; !d.armed {
			a.after(wait, check)
		}
	}
	a.after(reaction, check)
}

// armedGrave returns the grave dialog that has the keyboard, if one has.
func (a *app) armedGrave() *dialog {
	if len(a.dialogs) == 0 || !a.dialogs[0].armed || !a.dialogs[0].grave {
		return nil
	}
	return a.dialogs[0]
}

// graveKey tells an answer from typing, which goes to the editor. It reports
// false for a key that moves about in the dialog.
func (a *app) graveKey(key keymap.Key) bool {
	d := a.armedGrave()
	if d == nil {
		return false
	}
	decision := d.Panel.(*panel.Decision)
	switch {
	case decision.Navigates(key):
		d.held = nil
		return false
	case d.held != nil || !decision.Point(key):
		a.backToEditor()
		a.key(key)
	default:
		// In the middle of a draft no pause tells a letter from an answer, so there it takes Enter.
		if d.held = &key; a.composer.Text() == "" {
			a.after(wordGap, func() {
				if d.held == &key && !d.Closed() && slices.Contains(a.dialogs, d) {
					d.Key(key)
				}
			})
		}
	}
	return true
}

// backToEditor takes the keyboard from a grave dialog until the typing stops.
func (a *app) backToEditor() {
	d := a.armedGrave()
	if d == nil {
		return
	}
	d.Panel.(*panel.Decision).Point(keymap.Key{})
	held := d.held
	if d.held, d.armed = nil, false; held != nil {
		a.key(*held)
	}
	a.armWhenQuiet(d)
}

func (a *app) panelFor(d session.Dialog, answer func(value string, cancelled bool)) (panel.Panel, error) {
	var data ui.DialogData
	if len(d.Data) > 0 {
		if err := json.Unmarshal(d.Data, &data); err != nil {
			return nil, fmt.Errorf("the dialog %q cannot be shown: %w", d.Title, err)
		}
	}
	frame, give := a.frame(d.Title), func(value string) { answer(value, false) }
	frame.Cancel, frame.Body = func() { answer("", true) }, data.Body
	if message := (ui.Node{Type: ui.Text, Text: d.Message}); d.Message != "" && data.Body != nil && data.Body.Text != d.Message {
		message.Style = "muted"
		frame.Body = &ui.Node{Type: ui.Column, Gap: 1, Children: []ui.Node{*data.Body, message}}
	} else if d.Message != "" && data.Body == nil {
		frame.Body = &message
	}
	for _, option := range d.Options[min(len(data.Items), len(d.Options)):] {
		data.Items = append(data.Items, ui.Item{Value: option})
	}
	switch d.Kind {
	case "permission":
		return &panel.Decision{Frame: frame, Options: data.Items, Decide: give}, nil
	case "confirm":
		return &panel.Decision{Frame: frame, Options: []ui.Item{{Value: "yes", Label: "Yes", Key: "y"}, {Value: "no", Label: "No", Key: "n"}}, Decide: give}, nil
	case "select":
		chooser := panel.NewChooser(frame, picker.Items(data.Items), give)
		chooser.Preview = a.previews(data)
		return chooser, nil
	case "input":
		input := panel.NewInput(frame, "", give)
		input.Placeholder = d.Text
		return input, nil
	case "editor":
		input := panel.NewInput(frame, d.Text, give)
		input.Multiline = true
		return input, nil
	case "custom":
		return &component{Frame: frame, app: a, handle: data.Handle, done: func() { give("") }}, nil
	}
	return nil, fmt.Errorf("the dialog %q is of an unknown kind, %q", d.Title, d.Kind)
}

// previews returns a select dialog's previews, and asks its plugin for each
// that is missing when it is first needed.
func (a *app) previews(data ui.DialogData) func(string) *ui.Node {
	known, wanted, lookups := map[string]*ui.Node{}, "", &lane{}
	for _, item := range data.Items {
		if item.Preview != nil || data.Handle == "" {
			known[item.Value] = item.Preview
		}
	}
	waiting := &ui.Node{Type: ui.Text, Text: "…", Style: "dim"}
	return func(value string) *ui.Node {
		if node, ok := known[value]; ok {
			return node
		}
		if wanted != "="+value {
			wanted = "=" + value
			a.latest(lookups, func() job {
				return asking(a, ui.Preview, ui.Call{Handle: data.Handle, Value: value}, func(node *ui.Node) { known[value] = node })
			})
		}
		return waiting
	}
}

// component is a plugin's own interactive component. It shows its last frame
// while the plugin works on the next.
type component struct {
	panel.Frame
	app    *app
	handle string
	done   func()
	calls  lane
	width  int
	view   *ui.Node
}

func (c *component) call(key string) {
	c.app.inTurn(&c.calls, func() job {
		l, call := c.app.link, ui.Call{Handle: c.handle, Key: key, Width: c.width}
		if c.Closed() {
			return func() func() { return nil }
		}
		return func() func() {
			frame, err := askPlugins[ui.Frame](l.ctx, l.session, ui.Component, call)
			return func() {
				if c.view, c.app.view.urgent = frame.View, true; l == c.app.link && !c.Closed() && (c.app.report(err) || frame.Done) {
					c.Close()
					c.done()
				}
			}
		}
	})
}

// Key implements [panel.Panel].
func (c *component) Key(key keymap.Key) {
	if !c.Cancels(key) {
		c.call(key.Name)
	}
}

// Lines implements [panel.Panel].
func (c *component) Lines(width, height int) []styled.Line {
	if inner := width - draw.BoxMargin; inner != c.width {
		c.width = inner
		c.call("")
	}
	return c.Box(draw.Canvas{Field: c.app.field}.Lines(c.view, c.width), ui.Accent, c.Keys.Hints("tui.select.cancel", "close"), width, height)
}

func (a *app) redrawComponents() {
	for _, d := range a.dialogs {
		if c, ok := d.Panel.(*component); ok && len(c.calls.waiting) == 0 && c.width != 0 {
			c.call("")
		}
	}
}
