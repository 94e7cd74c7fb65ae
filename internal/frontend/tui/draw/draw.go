// Package draw turns a tree of components into lines.
package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/frontend/tui/diffview"
	"smith.example/smith/internal/frontend/tui/markdown"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/syntax"
	"smith.example/smith/internal/ui"
)

// barWidth is the width of a progress bar.
const barWidth = 20

// Canvas is what components are drawn with. The zero Canvas has no fields or slots.
type Canvas struct {
	// Expanded ignores every Fold.
	Expanded bool
	// Hint says how to see folded lines.
	Hint  string
	Field func(name string) styled.Line
	Slot  func(slot *ui.Node, width int) []styled.Line
	// Input draws the text field that is being edited, and returns nil for any other.
	Input func(input *ui.Node, width int) []styled.Line
}

// Lines draws a component, which may be nil, at a width.
func (c Canvas) Lines(n *ui.Node, width int) []styled.Line {
	if n == nil {
		return nil
	}
	if n.Summary != "" && !c.Expanded {
		return []styled.Line{styled.In(ui.Dim, n.Summary).Clip(width)}
	}
	limit := math.MaxInt
	if n.Fold != 0 && !c.Expanded {
		limit = max(n.Fold, -n.Fold)
	}
	lines, hidden := c.unfolded(n, max(width, 1), limit)
	if style, _ := ui.ParseStyle(n.Style); style != (ui.Style{}) { // Trees are checked when they are read.
		for i := range lines {
			lines[i] = lines[i].On(style)
		}
	}
	keepsLast := n.Fold < 0 && n.Type != ui.Diff
	if extra := len(lines) - limit; extra > 0 && hidden+extra > 1 { // Hiding just one would save no room.
		hidden += extra
		if keepsLast {
			lines = lines[extra:]
		} else {
			lines = lines[:limit]
		}
	}
	switch {
	case hidden == 0:
		return lines
	case keepsLast:
		return slices.Insert(lines, 0, c.folded(hidden, "earlier", width))
	}
	return append(lines, c.folded(hidden, "more", width))
}

func (c Canvas) folded(count int, which string, width int) styled.Line {
	line := styled.In(ui.Dim, fmt.Sprintf("… %d %s lines", count, which))
	if hinted := styled.Join(line, styled.In(ui.Dim, " · "+c.Hint)); c.Hint != "" && hinted.Width() <= width {
		return hinted
	}
	return line.Clip(width)
}

// unfolded draws a component. It may leave out lines past the limit, and count them.
func (c Canvas) unfolded(n *ui.Node, width, limit int) (lines []styled.Line, hidden int) {
	switch n.Type {
	case ui.Markdown:
		return markdown.Render(n.Text, width), 0
	case ui.Code:
		return code(n, width, limit)
	case ui.Diff:
		return diffview.Parse(n.Text, n.Path).Render(width, limit)
	case ui.Column:
		return c.column(n, width), 0
	case ui.Row:
		return c.row(n, width), 0
	case ui.Spacer:
		return []styled.Line{nil}, 0
	case ui.Box:
		return Box(styled.Bold(ui.Default, n.Text), c.column(n, width-BoxMargin), ui.Border, width), 0
	case ui.Rule:
		return []styled.Line{c.rule(*n, width)}, 0
	case ui.Progress:
		return []styled.Line{bar(n.Value, min(width, barWidth))}, 0
	case ui.Input:
		return c.input(n, width), 0
	case ui.Slot:
		if c.Slot == nil {
			return nil, 0
		}
		return c.Slot(n, width), 0
	}
	return c.text(n, width, limit)
}

// rule draws a line with a title. The children after a spacer are at its right, if they fit.
func (c Canvas) rule(n ui.Node, width int) styled.Line {
	title := func(n *ui.Node) styled.Line { return c.spans(n, n.Text)[0].On(ui.Style{Fg: ui.Muted}) }
	var right styled.Line
	if at := slices.IndexFunc(n.Children, func(child ui.Node) bool { return child.Type == ui.Spacer }); at >= 0 {
		right = title(&ui.Node{Children: n.Children[at+1:]})
		n.Children = n.Children[:at]
	}
	left, end := title(&n), styled.Join(styled.Space(1), right, styled.In(ui.Border, " ─"))
	if right.Width() == 0 || left.Width()+end.Width()+3 > width {
		return Rule(left, ui.Border, width)
	}
	return styled.Join(Rule(left, ui.Border, width-end.Width()), end)
}

// input draws a text field, after its children as a label.
func (c Canvas) input(n *ui.Node, width int) (lines []styled.Line) {
	label := c.spans(n, "")[0].Clip(width / 2)
	width -= label.Width()
	if c.Input != nil {
		lines = c.Input(n, width)
	}
	switch {
	case lines != nil:
	case n.Text == "":
		lines = []styled.Line{styled.In(ui.Dim, n.Placeholder).Clip(width)}
	default:
		lines = styled.Wrap(width, styled.Lines(n.Text, ui.Style{})...)
	}
	return styled.Hang(label, lines)
}

func (c Canvas) text(n *ui.Node, width, limit int) (lines []styled.Line, hidden int) {
	source, hidden := cut(n, limit)
	lines = c.spans(n, source)
	if len(lines) == 1 && len(lines[0]) == 0 && n.Type == ui.Field {
		return nil, 0
	}
	if !n.Clip && n.Type != ui.Field {
		return styled.Wrap(width, lines...), hidden
	}
	for i := range lines {
		lines[i] = lines[i].Clip(width)
	}
	return lines, hidden
}

// spans joins a node's text with that of its children.
func (c Canvas) spans(n *ui.Node, text string) []styled.Line {
	if n.Type == ui.Field {
		if c.Field != nil {
			if value := c.Field(n.Name); len(value) > 0 {
				return []styled.Line{styled.Join(styled.In(ui.Default, text), value)}
			}
		}
		return []styled.Line{nil}
	}
	lines := styled.Lines(text, ui.Style{})
	for i := range n.Children {
		child := &n.Children[i]
		style, _ := ui.ParseStyle(child.Style)
		for j, line := range c.spans(child, child.Text) {
			if j > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], line.On(style)...)
		}
	}
	return lines
}

// cut drops the lines of a node's text that its fold hides, so that they cost
// nothing. Hiding just one would save no room.
func cut(n *ui.Node, limit int) (text string, hidden int) {
	if len(n.Children) > 0 {
		return n.Text, 0
	}
	text = strings.TrimSuffix(n.Text, "\n")
	hidden = strings.Count(text, "\n") + 1 - limit
	if hidden <= 1 {
		return text, 0
	}
	lines := strings.Split(text, "\n")
	if n.Fold < 0 {
		return strings.Join(lines[hidden:], "\n"), hidden
	}
	return strings.Join(lines[:limit], "\n"), hidden
}

func code(n *ui.Node, width, limit int) (lines []styled.Line, hidden int) {
	source, hidden := cut(n, limit)
	highlighted := syntax.Highlight(source, cmp.Or(n.Language, n.Path))
	if n.Start <= 0 {
		return styled.WrapCode(width, highlighted...), hidden
	}
	start := n.Start
	if n.Fold < 0 {
		start += hidden
	}
	digits := len(strconv.Itoa(start + len(highlighted) - 1))
	for i, line := range highlighted {
		number := styled.In(ui.Dim, fmt.Sprintf("%*d  ", digits, start+i))
		lines = append(lines, styled.Hang(number, styled.WrapCode(width-number.Width(), line))...)
	}
	return lines, hidden
}

func (c Canvas) column(n *ui.Node, width int) []styled.Line {
	var lines []styled.Line
	for i := range n.Children {
		child := c.Lines(&n.Children[i], width)
		if len(lines) > 0 && len(child) > 0 {
			lines = append(lines, make([]styled.Line, n.Gap)...)
		}
		lines = append(lines, child...)
	}
	return lines
}
