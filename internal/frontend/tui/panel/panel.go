// Package panel has the boxes that take the editor's place temporarily: a list
// to choose from, a decision among a few options, and a text to enter.
package panel

import (
	"slices"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// Panel has the keyboard while it is the top one.
type Panel interface {
	Key(keymap.Key)
	Paste(string)
	// Lines draws the panel, within the height if it can, and names its keys.
	Lines(width, height int) (box []styled.Line, hints string)
	// Closed reports whether the panel has ended.
	Closed() bool
}

// Frame is what all panels have.
type Frame struct {
	Keys  *keymap.Map
	Title string
	// Body is shown under the title. It scrolls if it is too tall.
	Body *ui.Node
	// Cancel, if set, is called when the user cancels.
	Cancel func()

	closed bool
	body   scroller
}

// FrameRows is what a frame adds: a gap, two borders and the hints.
const FrameRows = 4

// Close ends the panel, with no answer.
func (f *Frame) Close() { f.closed = true }

// Closed implements [Panel].
func (f *Frame) Closed() bool { return f.closed }

// Paste implements [Panel], for those that take no text.
func (f *Frame) Paste(string) {}

// Cancels closes the panel if the key is for that, and reports whether it was.
func (f *Frame) Cancels(key keymap.Key) bool {
	if !f.Keys.Is(key, "tui.select.cancel") {
		return false
	}
	f.Close()
	if f.Cancel != nil {
		f.Cancel()
	}
	return true
}

// Box draws the frame around lines, with the body above them.
func (f *Frame) Box(lines []styled.Line, border ui.Role, width, height int) []styled.Line {
	inner, title := width-draw.BoxMargin, styled.Bold(border, f.Title)
	body := f.body.draw(f.Body, inner)
	if title.Width() > inner-2 { // A title may be the question itself, so it is never truncated.
		title = nil
		body = append(styled.Wrap(inner, styled.Bold(ui.Default, f.Title)), body...)
	}
	above := f.body.window(f.Keys, body, height-FrameRows-len(lines))
	if len(above) > 0 && len(lines) > 0 && len(above)+len(lines)+FrameRows < height {
		lines = slices.Insert(lines, 0, nil)
	}
	return slices.Insert(draw.Box(title, slices.Concat(above, lines), border, width), 0, nil)
}
