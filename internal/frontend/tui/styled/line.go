// Package styled is lines of coloured text, measured in terminal cells. Text
// enters through [New] and [Lines], which make its control characters harmless.
package styled

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
)

// Cursor is the attribute of the one span that the cursor stands on.
const Cursor = ui.Cursor

// Tab is what a tab is drawn as.
const Tab = "    "

// Span is text in one style.
type Span struct {
	Text  string
	Style ui.Style
	// wrapPoint is set on the first span of a row that continues the row above.
	wrapPoint wrapPoint
	purpose   purpose
	Link      *Link
}

// Line is one row of the screen. Its methods return new lines.
type Line []Span

// New returns text as a line, with any line breaks shown as a symbol.
func New(text string, style ui.Style) Line {
	if text == "" {
		return nil
	}
	return Line{{Text: strings.ReplaceAll(plain.Text(text), "\n", "↵"), Style: style}}
}

// In is [New] for a style that is only a colour.
func In(role ui.Role, text string) Line { return New(text, ui.Style{Fg: role}) }

// Bold is [In], in bold.
func Bold(role ui.Role, text string) Line { return New(text, ui.Style{Fg: role, Attr: ui.Bold}) }

// Lines returns one line for each line of text.
func Lines(text string, style ui.Style) []Line {
	var lines []Line
	for row := range strings.SplitSeq(plain.Text(text), "\n") {
		lines = append(lines, New(row, style))
	}
	return lines
}

// Space returns n blank cells.
func Space(n int) Line { return In(ui.Default, strings.Repeat(" ", max(n, 0))) }

// Join puts lines end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Width is how many cells text takes.
func Width(text string) int {
	return displaywidth.String(text) + len(Tab)*strings.Count(text, "\t")
}

// Width is how many cells the line takes.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += Width(span.Text)
	}
	return width
}

// CursorColumn finds the span that has the [Cursor] attribute.
func (l Line) CursorColumn() (column int, found bool) {
	for i, span := range l {
		if span.Style.Attr&Cursor != 0 {
			return l[:i].Width(), true
		}
	}
	return 0, false
}

// String is the line without its styles.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].Text
	}
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Slice returns the part between two byte offsets of [Line.String].
func (l Line) Slice(from, to int) Line {
	var part Line
	for _, span := range l {
		if start, end := max(from, 0), min(to, len(span.Text)); start < end {
			piece := span
			piece.Text = span.Text[start:end]
			part = append(part, piece)
		}
		from -= len(span.Text)
		to -= len(span.Text)
		if to <= 0 {
			break
		}
	}
	return part
}

// Mark lays a style over the part between two byte offsets.
func (l Line) Mark(from, to int, style ui.Style) Line {
	marked := l.Slice(from, to)
	for i := range marked {
		marked[i].Style = style.Over(marked[i].Style)
	}
	return Join(l.Slice(0, from), marked, l.Slice(to, len(l.String())))
}

// On gives the line a style wherever it has none of its own.
func (l Line) On(base ui.Style) Line {
	line := slices.Clone(l)
	for i := range line {
		line[i].Style = line[i].Style.Over(base)
	}
	return line
}

// Fill pads the line to a width, on a background.
func (l Line) Fill(width int, bg ui.Role) Line { return l.Pad(width).On(ui.Style{Bg: bg}) }

// Widest is the width of the widest line.
func Widest(lines []Line) (width int) {
	for _, line := range lines {
		width = max(width, line.Width())
	}
	return width
}

// Clip cuts the line to a width, ending it with an ellipsis if it was wider.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width < 1 {
		return nil
	}
	clipped := l.Slice(0, fit(l.String(), width-1))
	style := ui.Style{Fg: ui.Dim}
	if len(clipped) > 0 {
		style.Bg = clipped[len(clipped)-1].Style.Bg
	}
	return append(clipped, Span{Text: "…", Style: style})
}

// Pad clips or lengthens the line to exactly a width.
func (l Line) Pad(width int) Line {
	l = l.Clip(width)
	return Join(l, blank(width-l.Width()))
}

// Prefix puts first before the first line, and rest before each other.
func Prefix(lines []Line, first, rest Line) []Line {
	out := make([]Line, len(lines))
	for i, line := range lines {
		out[i] = Join(first, line)
		out[i][:len(first)].mark(gutter)
		first = rest
	}
	return out
}

// Hang puts a mark before the first line, and as much room before each other.
func Hang(mark Line, lines []Line) []Line { return Prefix(lines, mark, Space(mark.Width())) }

// Indent moves lines to the right, and leaves empty ones empty.
func Indent(lines []Line, cells int) []Line { return indent(lines, blank(cells)) }

// Nest is [Indent] by spaces that are copied with the text.
func Nest(lines []Line, cells int) []Line { return indent(lines, Space(cells).AsMarker()) }

func indent(lines []Line, margin Line) []Line {
	out := make([]Line, len(lines))
	for i, line := range lines {
		if len(line) > 0 {
			out[i] = Join(margin, line)
		}
	}
	return out
}

// Strings returns the lines without their styles.
func Strings(lines []Line) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimRight(line.String(), " ")
	}
	return out
}
