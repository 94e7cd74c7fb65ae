package tui

import (
	"smith.example/smith/internal/frontend/tui/draw"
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
	app    *app
	handle string
	done   func()
	calls  lane
	width  int
	view   *ui.Node
}

// call asks the plugin for its next frame: after it has handled the key, if one is given.
func (c *component) call(key string) {
	c.app.inTurn(&c.calls, func() job {
		if c.Closed() {
			return only(nil)
		}
		l, frame := c.app.link, &session.FrameQuery{Handle: c.handle, Key: key, Width: c.width}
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
	}
}

// Key implements [panel.Panel].
func (c *component) Key(key keymap.Key) {
	if !c.Cancels(key) {
		c.call(key.Name)
	}
}

// Lines implements [panel.Panel].
func (c *component) Lines(width, height int) (box []styled.Line, hints string) {
	if inner := width - draw.BoxMargin; inner != c.width {
		c.width = inner
		c.call("")
	}
	return c.Box(
			draw.Canvas{Field: c.app.field}.Lines(c.view, c.width),
			ui.Accent,
			width,
			height,
		), c.Keys.Hints("tui.select.cancel",
			"close")
}

// redrawComponents asks for a new frame of each open component.
func (f *focus) redrawComponents() {
	redraw := func(p panel.Panel) {
		if c, ok := p.(*component); ok && len(c.calls.waiting) == 0 && c.width != 0 {
			c.call("")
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
