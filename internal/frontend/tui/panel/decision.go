package panel

import (
	"cmp"
	"slices"
	"strconv"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// Decision is a few options with one key each. None is selected at first, so a
// stray Enter decides nothing.
type Decision struct {
	Frame
	// Options with no key of their own are picked by their number.
	Options []ui.Item
	Decide  func(value string)

	selected int // counted from 1
}

func (d *Decision) keyOf(i int) string { return cmp.Or(d.Options[i].Key, strconv.Itoa(i+1)) }

// Key implements [Panel].
func (d *Decision) Key(key keymap.Key) {
	count := len(d.Options)
	decide := func() {
		if d.selected > 0 {
			d.Close()
			d.Decide(d.Options[d.selected-1].Value)
		}
	}
	if d.Cancels(key) || d.body.key(d.Keys, key) || count == 0 || d.Keys.Run(key, map[string]func(){
		"tui.select.down":    func() { d.selected = d.selected%count + 1 },
		"tui.select.up":      func() { d.selected = (max(d.selected, 1)+count-2)%count + 1 },
		"tui.select.confirm": decide,
	}) {
		return
	}
	if d.Point(key) {
		decide()
	}
}

// Navigates reports whether a key is one of those that select, scroll, confirm or cancel.
func (d *Decision) Navigates(key keymap.Key) bool {
	return slices.ContainsFunc([]string{
		"tui.select.up", "tui.select.down", "tui.select.confirm", "tui.select.cancel",
		"tui.altScreen.pageUp", "tui.altScreen.pageDown", "tui.altScreen.lineUp", "tui.altScreen.lineDown",
	}, func(action string) bool { return d.Keys.Is(key, action) })
}

// Point selects the option that a key stands for, and reports whether there is one.
func (d *Decision) Point(key keymap.Key) bool {
	for d.selected = len(d.Options); d.selected > 0 && key.Text != d.keyOf(d.selected-1); {
		d.selected--
	}
	return d.selected > 0
}

// Lines implements [Panel].
func (d *Decision) Lines(width, height int) []styled.Line {
	var lines []styled.Line
	for i, option := range d.Options {
		key, line := styled.Bold(ui.Accent, d.keyOf(i)+"  "), styled.In(ui.Default, cmp.Or(option.Label, option.Value))
		if option.Description != "" {
			line = styled.Join(line, styled.In(ui.Dim, "  "+option.Description))
		}
		for row, line := range styled.Prefix(styled.Wrap(width-draw.BoxMargin-2-key.Width(), line), key, styled.Space(key.Width())) {
			lines = append(lines, picker.Row(line, width-draw.BoxMargin, i+1 == d.selected && row == 0))
		}
	}
	hint := "press a key"
	if d.selected > 0 {
		hint = d.Keys.Hints("tui.select.confirm", "confirms")
	}
	return d.Box(lines, ui.Warning, hint+" · "+d.Keys.Hints("tui.select.cancel", "cancel"), width, height)
}

// Input asks for text: one line, unless it is Multiline.
type Input struct {
	Frame
	*editor.Editor
	Multiline bool
	Submit    func(text string)
}

// NewInput returns an input that holds some text.
func NewInput(frame Frame, text string, submit func(text string)) *Input {
	in := &Input{Frame: frame, Editor: editor.New(frame.Keys), Submit: submit}
	in.SetText(text)
	return in
}

// Key implements [Panel].
func (in *Input) Key(key keymap.Key) {
	switch {
	case in.Cancels(key), in.body.key(in.Keys, key):
	case in.Keys.Is(key, "tui.input.submit"):
		text, _ := in.Content()
		in.Close()
		in.Submit(text)
	case in.Multiline || !in.Keys.Is(key, "tui.input.newLine"):
		in.Editor.Key(key)
	}
}

// Paste implements [Panel].
func (in *Input) Paste(text string) {
	if !in.Multiline {
		text = plain.Line(text)
	}
	in.Editor.Paste(text)
}

// Lines implements [Panel].
func (in *Input) Lines(width, height int) []styled.Line {
	lines, _, _ := in.Editor.Lines(width-draw.BoxMargin-2, height/2)
	hints := in.Keys.Hints("tui.input.submit", "done", "tui.select.cancel", "cancel")
	if in.Multiline {
		hints += " · " + in.Keys.Hints("tui.input.newLine", "new line")
	}
	return in.Box(styled.Prefix(lines, styled.Bold(ui.Accent, "❯ "), styled.Space(2)), ui.Accent, hints, width, height)
}
