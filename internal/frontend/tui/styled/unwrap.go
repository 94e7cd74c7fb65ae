package styled

import (
	"slices"
	"strings"

	"smith.example/smith/internal/ui"
)

// purpose is what a span is in its row for.
type purpose uint8

const (
	content purpose = iota
	// gutter is layout, such as a margin, a line number or padding. It is not copied.
	gutter
	// marker is a margin that is copied, such as a list's bullet.
	marker
)

// mark gives a purpose, in place, to the spans that have none, and returns the line.
func (l Line) mark(p purpose) Line {
	for i := range l {
		if l[i].purpose == content {
			l[i].purpose = p
		}
	}
	return l
}

// AsGutter returns the line as layout, which is not copied.
func (l Line) AsGutter() Line { return slices.Clone(l).mark(gutter) }

// AsMarker returns the line as a margin that is copied with the text after it.
func (l Line) AsMarker() Line { return slices.Clone(l).mark(marker) }

// blank is n cells of gutter.
func blank(n int) Line { return Space(n).mark(gutter) }

func (s Span) isLayout() bool { return s.purpose == gutter || s.Style.Fg == ui.Border }

// Framed reports whether the row ends in a border, as those of a table or a box do.
func (l Line) Framed() bool { return len(l) > 0 && l[len(l)-1].Style.Fg == ui.Border }

// Alone returns the row as one that does not continue the row above.
func (l Line) Alone() Line {
	line := slices.Clone(l)
	for i := range line {
		line[i].wrapPoint = 0
	}
	return line
}

// Body returns the byte offsets of the row's text, without the layout at either side.
func (l Line) Body() (from, to int) {
	at := 0
	for _, span := range l {
		if !span.isLayout() {
			if to == 0 {
				from = at
			}
			to = at + len(span.Text)
		}
		at += len(span.Text)
	}
	if margin, _, continues := l.Continues(); continues {
		from = min(margin, to)
	}
	return from, to
}

// Selection is text that is collected row by row, as it was before it was laid out.
type Selection struct {
	text []byte
	rows int
}

// Add takes the part of a row between two byte offsets.
func (s *Selection) Add(row Line, from, to int) {
	start, end := row.Body()
	if start == end && strings.Contains(row.String(), "─") { // A rule, or the edge of a box.
		return
	}
	if _, between, continues := row.Continues(); !continues && s.rows > 0 {
		s.text = append(s.text, '\n')
	} else if n := len(s.text); continues && n > 0 && s.text[n-1] != ' ' {
		s.text = append(s.text, between...)
	}
	s.rows++
	for _, span := range row.Slice(max(from, start), min(to, end)) {
		switch {
		case !span.isLayout():
			s.text = append(s.text, span.Text...)
		case span.Text == "│": // It parts the cells of a table.
			s.text = append(s.text, '\t')
		}
	}
}

// String returns the text, without empty lines at either end.
func (s *Selection) String() string { return strings.Trim(string(s.text), "\n") }

// Rewrap wraps rows again at another width, within the margins that they have.
func Rewrap(width int, rows []Line) (out []Line) {
	for i := 0; i < len(rows); {
		first, text := rows[i].split()
		rest := blank(first.Width())
		var lead wrapPoint // The first row may continue one that is not among these.
		if len(text) > 0 {
			lead = text[0].wrapPoint
		}
		for i++; i < len(rows); i++ {
			_, between, continues := rows[i].Continues()
			if !continues {
				break
			}
			if !strings.HasSuffix(text.String(), " ") {
				text = Join(text, In(ui.Default, between))
			}
			var more Line
			rest, more = rows[i].split()
			text = Join(text, more)
		}
		wrapped := Wrap(max(width-first.Width(), 1), text.Alone())
		if len(wrapped[0]) > 0 {
			wrapped[0][0].wrapPoint = lead
		}
		out = append(out, Prefix(wrapped, first, rest)...)
	}
	return out
}

// split parts a row's margin from its text, and drops the padding after that.
func (l Line) split() (margin, text Line) {
	start := 0
	for start < len(l) && l[start].purpose != content {
		start++
	}
	end := len(l)
	for end > start && l[end-1].purpose == gutter {
		end--
	}
	return l[:start], l[start:end]
}

// Passage is rows that are printed together.
type Passage struct {
	Rows []Line
	// Redraw lays them out for another width of the window. If it is nil they are only wrapped again.
	Redraw func(width int) []Line
}
