package panel

import (
	"strings"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// Input asks for text: one line, unless it is Multiline.
type Input struct {
	Frame
	*editor.Editor
	Multiline bool
	Submit    func(text string)
	// Blank, if set, is called in place of Submit when there is no text, and the input stays open.
	Blank func()
}

// NewInput returns an input that holds some text.
func NewInput(frame Frame, text string, submit func(text string)) *Input {
	in := &Input{Frame: frame, Editor: editor.New(frame.Keys), Submit: submit}
	in.SetText(text)
	return in
}

// Key implements [Panel].
func (in *Input) Key(key keymap.Key) {
	if in.Cancels(key) || in.body.key(in.Keys, key) {
		return
	}
	switch {
	case in.Keys.Is(key, "tui.input.submit"):
		text, _ := in.Content()
		if in.Blank != nil && strings.TrimSpace(text) == "" {
			in.Blank()
			return
		}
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
func (in *Input) Lines(width, height int) (box []styled.Line, hints string) {
	lines, _, _ := in.Editor.Lines(width-draw.BoxMargin-2, height/2)
	hints = in.Keys.Hints("tui.input.submit", "done", "tui.select.cancel", "cancel")
	if in.Multiline {
		hints += " · " + in.Keys.Hints("tui.input.newLine", "new line")
	}
	return in.Box(styled.Hang(styled.Bold(ui.Accent, "❯ "), lines), ui.Accent, width, height), hints
}
