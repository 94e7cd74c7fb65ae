package panel

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// questionRows is the smallest height at which a question can be read and scrolled.
const questionRows = 3

// hintCells is the widest option that the hints name in full.
const hintCells = 12

// Decision is a few options, each of which a letter selects. None is selected at
// first, so neither a stray Enter nor a stray letter decides anything.
type Decision struct {
	Frame
	// Options with no key of their own are picked by their number.
	Options []session.ListItem
	Decide  func(value string)

	selected int // counted from 1; 0 is none
}

func (d *Decision) keyOf(i int) string { return cmp.Or(d.Options[i].Key, strconv.Itoa(i+1)) }

// Key implements [Panel].
func (d *Decision) Key(key keymap.Key) {
	count := len(d.Options)
	if d.Cancels(key) || d.body.key(d.Keys, key) || count == 0 {
		return
	}
	handled := d.Keys.Run(key, map[string]func(){
		"app.decision.accept": func() { d.decide(1) },
		"tui.select.confirm":  func() { d.decide(d.selected) },
		"tui.select.down":     func() { d.selected = d.selected%count + 1 },
		"tui.select.up": func() {
			d.selected--
			if d.selected < 1 {
				d.selected = count
			}
		},
	})
	if !handled {
		d.selected = d.optionFor(key)
	}
}

func (d *Decision) decide(option int) {
	if option > 0 {
		d.Close()
		d.Decide(d.Options[option-1].Value)
	}
}

// Navigates reports whether a key is one of those that select, scroll, confirm or cancel.
func (d *Decision) Navigates(key keymap.Key) bool {
	return d.Keys.Is(key, "tui.select.up", "tui.select.down", "tui.select.confirm", "tui.select.cancel",
		"tui.altScreen.pageUp", "tui.altScreen.pageDown", "tui.altScreen.lineUp", "tui.altScreen.lineDown")
}

// IsOption reports whether a key stands for one of the options.
func (d *Decision) IsOption(key keymap.Key) bool { return d.optionFor(key) > 0 }

// Deselect leaves no option selected.
func (d *Decision) Deselect() { d.selected = 0 }

func (d *Decision) optionFor(key keymap.Key) int {
	for i := range slices.Backward(d.Options) {
		if key.Text == d.keyOf(i) {
			return i + 1
		}
	}
	return 0
}

// Lines implements [Panel].
func (d *Decision) Lines(width, height int) (box []styled.Line, hints string) {
	inner := width - draw.BoxMargin
	var lines []styled.Line
	var brief styled.Line // for a small window: the selected option, or else all the keys
	for i, option := range d.Options {
		key, line := styled.Bold(ui.Accent, d.keyOf(i)+"  "), styled.In(ui.Default, cmp.Or(option.Label, option.Value))
		if option.Description != "" {
			line = styled.Join(line, styled.In(ui.Dim, "  "+option.Description))
		}
		if i+1 == d.selected {
			brief = styled.Join(key, line)
		} else if d.selected == 0 {
			brief = styled.Join(brief, key)
		}
		for row, line := range styled.Hang(key, styled.Wrap(inner-2-key.Width(), line)) {
			lines = append(lines, picker.Row(line, inner, i+1 == d.selected && row == 0))
		}
	}
	if len(lines) > 0 &&
		len(lines)+FrameRows+questionRows > height { // The options must not push the question out of a small window.
		lines = []styled.Line{picker.Row(brief, inner, d.selected > 0)}
	}
	hints = d.Keys.Hints("tui.select.confirm", "confirms", "tui.select.cancel", "cancel")
	if d.selected == 0 && len(d.Options) > 0 {
		first := strings.ToLower(plain.Line(cmp.Or(d.Options[0].Label, d.Options[0].Value)))
		if styled.Width(first) > hintCells {
			first = "option " + d.keyOf(0)
		}
		hints = "press a key, then " + d.Keys.Hints("tui.select.confirm",
			"", "app.decision.accept", first, "tui.select.cancel", "cancel")
	}
	return d.Box(lines, ui.Warning, width, height), hints
}
