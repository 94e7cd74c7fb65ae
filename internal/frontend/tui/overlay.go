package tui

import (
	"cmp"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// overlay returns the component that has the keyboard, if it floats over the screen.
func (f *focus) overlay() *component {
	p := f.current()
	switch outer := p.(type) {
	case *dialog:
		p = outer.Panel
	case *pluginPanel:
		p = outer.Panel
	}
	if c, ok := p.(*component); ok && c.overlay != nil {
		return c
	}
	return nil
}

// withOverlay draws the overlay, if there is one, over a whole screen. The last row
// is kept for its keys, or for the question that waits behind it.
func (a *app) withOverlay(screen []styled.Line) []styled.Line {
	c, v := a.focus.overlay(), &a.view
	if c == nil {
		return screen
	}
	screen = append(screen, make([]styled.Line, max(v.height-len(screen), 0))...)[:v.height]
	for i, line := range screen {
		screen[i] = line.WithoutCursor()
	}
	share := cmp.Or(c.overlay.Width, 0.6)
	if share <= 1 {
		share *= float64(v.width)
	}
	width, rows := min(max(int(share), 2*draw.BoxMargin), v.width-1), max(v.height-1, 0)
	box, hints := c.Lines(width, v.height+1)
	box = fit(box[1:], rows)
	place := func(before, after string, spare int) int {
		switch {
		case strings.Contains(c.overlay.Anchor, before):
			return 0
		case strings.Contains(c.overlay.Anchor, after):
			return spare
		}
		return spare / 2
	}
	draw.Over(screen[place("top", "bottom", rows-len(box)):], box, place("left", "right", v.width-1-width))
	screen[rows] = styled.In(ui.Dim, "  "+hints)
	if waiting := a.focus.hiddenBy(a.focus.current()); waiting != nil {
		screen[rows] = waiting
	}
	screen[rows] = screen[rows].Clip(v.width - 1)
	return screen
}

// sideWidth is the most that side widgets take of the window.
const sideWidth = 40

// sideFloats reports whether side widgets have the room to float over the transcript.
func (a *app) sideFloats() bool { return a.pager.isOpen() && a.view.width >= 2*sideWidth }

// withSideWidgets draws them over the top right of the transcript's rows.
func (a *app) withSideWidgets(rows []styled.Line) []styled.Line {
	if lines := a.displays.lines(ui.WidgetSideSlot, a.field, sideWidth); len(lines) > 0 && a.sideFloats() {
		rows = slices.Clone(rows)
		draw.Over(rows, lines, a.view.width-1-styled.Widest(lines))
	}
	return rows
}

// hiddenBy names a question that a panel keeps from the screen, if there is one.
func (f *focus) hiddenBy(shown panel.Panel) styled.Line {
	if shown != f.question() {
		return f.waitingLine()
	}
	if d := f.question(); !d.unexpected {
		if at := slices.IndexFunc(f.dialogs, func(d *dialog) bool { return d.unexpected }); at > 0 && !d.readOnly {
			return styled.In(ui.Warning, "  Close this to answer: "+f.dialogs[at].title)
		}
	}
	return nil
}
