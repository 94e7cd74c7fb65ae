package tui

import (
	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/editor"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// component is a plugin's own interactive component. It shows its last frame
// while the plugin works on the next.
type component struct {
	panel.Frame
	app     *app
	handle  string
	overlay *ui.Overlay
	done    func()
	calls   lane
	width   int
	view    *ui.Node
	// field edits the input that has the focus, whose name is fieldName. It is nil if none has.
	field     *editor.Editor
	fieldName string
	// wentBack is set if the last key was an Esc that the plugin got.
	wentBack bool
}

// call asks the plugin for its next frame, after it has handled the input that prepare puts in the query.
// That runs in its turn, as the frame before decides which input has the focus.
func (c *component) call(prepare func(*session.FrameQuery)) {
	c.app.inTurn(&c.calls, func() job {
		if c.Closed() {
			return only(nil)
		}
		l, frame := c.app.link, &session.FrameQuery{Handle: c.handle, Width: c.width}
		if prepare != nil {
			prepare(frame)
		}
		return func() func() {
			view, done, err := askComponent(l.ctx, l, session.PluginQuery{Frame: frame})
			return func() {
				if l == c.app.link && !c.Closed() {
					c.show(view, done, err)
				}
			}
		}
	})
}

func (c *component) show(view *ui.Node, done bool, err error) {
	c.view = view
	c.app.view.urgent = true
	if c.app.report(err) || done {
		c.Close()
		c.done()
		return
	}
	input := view.Focused()
	if input == nil {
		c.field = nil
		return
	}
	if c.field == nil || c.fieldName != input.Name {
		c.field, c.fieldName = editor.New(c.Keys), input.Name
	}
	c.field.Placeholder = input.Placeholder
	if text, _ := c.field.Content(); text != input.Text {
		c.field.SetText(input.Text)
	}
}

// edit lets the focused input handle something, and reports whether it did.
func (c *component) edit(q *session.FrameQuery, handle func() bool) bool {
	if c.field == nil {
		return false
	}
	before, _ := c.field.Content()
	handled := handle()
	if text, _ := c.field.Content(); text != before {
		q.Text, q.Input = &text, c.fieldName
	}
	return handled
}

// Key implements [panel.Panel].
func (c *component) Key(key keymap.Key) {
	input := c.view.Focused()
	if c.wentBack = !c.wentBack && key.Name == "escape" && input != nil && input.Back; c.wentBack {
		c.call(func(q *session.FrameQuery) { q.Key = key.Name })
		return
	}
	if c.Cancels(key) {
		return
	}
	c.call(func(q *session.FrameQuery) {
		movesAway := c.Keys.Is(key, "tui.editor.cursorUp", "tui.editor.cursorDown")
		if movesAway || !c.edit(q, func() bool { return c.field.Key(key) }) {
			q.Key = key.Name
		}
	})
}

// Paste implements [panel.Panel].
func (c *component) Paste(text string) {
	c.call(func(q *session.FrameQuery) {
		if !c.edit(q, func() bool { c.field.Paste(text); return true }) {
			q.Text = &text
		}
	})
}

// Lines implements [panel.Panel].
func (c *component) Lines(width, height int) (box []styled.Line, hints string) {
	if inner := width - draw.BoxMargin; inner != c.width {
		c.width = inner
		c.call(nil)
	}
	focused := c.view.Focused()
	canvas := draw.Canvas{Field: c.app.field, Input: func(input *ui.Node, width int) (rows []styled.Line) {
		if c.field != nil && focused != nil && input.Focus && input.Name == focused.Name {
			rows, _, _ = c.field.Lines(width, max(height/3, 1))
		}
		return rows
	}}
	lines := fit(canvas.Lines(c.view, c.width), max(height-panel.FrameRows, 1))
	return c.Box(lines, ui.Accent, width, height), c.Keys.Hints("tui.select.cancel", "close")
}

// redrawComponents asks for a new frame of each open component.
func (f *focus) redrawComponents() {
	redraw := func(p panel.Panel) {
		if c, ok := p.(*component); ok && len(c.calls.waiting) == 0 && c.width != 0 {
			c.call(nil)
		}
	}
	for _, d := range f.dialogs {
		redraw(d.Panel)
	}
	for _, p := range f.panels {
		if opened, ok := p.(*pluginPanel); ok {
			redraw(opened.Panel)
		}
	}
}
