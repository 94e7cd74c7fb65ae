package panel

import (
	"fmt"
	"slices"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// scroller is a window on lines that may be too many.
type scroller struct {
	top, height int
	// lines are node, drawn at width.
	node  *ui.Node
	width int
	lines []styled.Line
}

// draw draws a component only if it or the width has changed: a diff takes long.
func (s *scroller) draw(node *ui.Node, width int) []styled.Line {
	if node != s.node || width != s.width {
		*s = scroller{node: node, width: width, lines: draw.Canvas{Expanded: true}.Lines(node, width)}
	}
	return s.lines
}

func (s *scroller) key(keys *keymap.Map, key keymap.Key) bool {
	return s.height > 0 && keys.Run(key, map[string]func(){
		"tui.altScreen.pageUp":   func() { s.top -= s.height },
		"tui.altScreen.pageDown": func() { s.top += s.height },
		"tui.altScreen.lineUp":   func() { s.top-- },
		"tui.altScreen.lineDown": func() { s.top++ },
	})
}

// window returns the lines that fit a height. If some do not, the last says where they are.
func (s *scroller) window(keys *keymap.Map, lines []styled.Line, height int) []styled.Line {
	height = max(height, 2)
	if len(lines) <= height {
		s.top, s.height = 0, 0
		return lines
	}
	s.height = height - 1
	s.top = max(min(s.top, len(lines)-s.height), 0)
	position := fmt.Sprintf("lines %d-%d of %d · %s",
		s.top+1, s.top+s.height, len(lines), keys.Hints("tui.altScreen.pageDown", "for more"))
	return append(slices.Clone(lines[s.top:s.top+s.height]), styled.In(ui.Warning, position))
}
