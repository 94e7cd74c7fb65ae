package draw

import (
	"math"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// BoxMargin is how much narrower than a [Box] its content is.
const BoxMargin = 4

// Box draws a border around lines.
func Box(title styled.Line, lines []styled.Line, border ui.Role, width int) []styled.Line {
	edge := func(text string) styled.Line { return styled.In(border, text) }
	box := []styled.Line{styled.Join(edge("╭"), Rule(title, border, width-2), edge("╮"))}
	for _, line := range lines {
		box = append(box, styled.Join(edge("│ "), line.Pad(width-BoxMargin), edge(" │")))
	}
	return append(box, styled.Join(edge("╰"), Rule(nil, border, width-2), edge("╯")))
}

// Rule draws a horizontal line with a title, which may be empty.
func Rule(title styled.Line, color ui.Role, width int) styled.Line {
	if len(title) > 0 {
		title = styled.Join(styled.In(color, "─ "), title.Clip(width-3), styled.Space(1))
	}
	return styled.Join(title, styled.In(color, strings.Repeat("─", max(width-title.Width(), 0))))
}

// Bar draws a gauge that is filled to a share from 0 to 1.
func Bar(share float64, width int, color ui.Role) styled.Line {
	full := min(max(int(math.Round(min(share, 1)*float64(width))), 0), width)
	return styled.Join(styled.In(color, strings.Repeat("━", full)), styled.In(ui.Border, strings.Repeat("─", width-full)))
}

// cell is one child of a row. A spacer has no line.
type cell struct {
	line     styled.Line
	priority int
}

func (c Canvas) row(n *ui.Node, width int) []styled.Line {
	var cells []cell
	for i := range n.Children {
		child := n.Children[i]
		if child.Clip = true; child.Type == ui.Spacer {
			cells = append(cells, cell{priority: math.MaxInt})
		} else if lines := c.Lines(&child, width); len(lines) > 0 && len(lines[0]) > 0 {
			cells = append(cells, cell{lines[0], child.Priority})
		}
	}
	separator := styled.In(ui.Dim, n.Separator)
	for {
		line, spacers := joinCells(cells, separator, 0)
		if spacers == len(cells) {
			return nil
		}
		if spare := width - line.Width(); spare >= 0 || len(cells)-spacers == 1 {
			line, _ = joinCells(cells, separator, max(spare, 0))
			return []styled.Line{line.Clip(width)}
		}
		least := 0
		for i, cell := range cells {
			if cell.line != nil && (cells[least].line == nil || cell.priority <= cells[least].priority) {
				least = i
			}
		}
		cells = slices.Delete(cells, least, least+1)
	}
}

// joinCells shares the spare width among the spacers, and counts them.
func joinCells(cells []cell, separator styled.Line, spare int) (line styled.Line, spacers int) {
	for _, cell := range cells {
		if cell.line == nil {
			spacers++
		}
	}
	left := spacers
	for i, cell := range cells {
		if cell.line != nil {
			if i > 0 && cells[i-1].line != nil {
				line = append(line, separator...)
			}
			line = append(line, cell.line...)
			continue
		}
		share := spare / left
		spare, left = spare-share, left-1
		if i < len(cells)-1 {
			line = append(line, styled.Space(share+min(i, 1))...)
		}
	}
	return line, spacers
}
