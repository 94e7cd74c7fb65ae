package styled

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"smith.example/smith/internal/ui"
)

// fit returns how many bytes of text, in whole graphemes, fit in a width.
func fit(text string, width int) int {
	size := 0
	for graphemes := displaywidth.StringGraphemes(text); graphemes.Next(); {
		cells := graphemes.Width()
		if graphemes.Value() == "\t" {
			cells = len(Tab)
		}
		width -= cells
		if width < 0 {
			break
		}
		size += len(graphemes.Value())
	}
	return size
}

// First returns the first grapheme of text.
func First(text string) string {
	if graphemes := displaywidth.StringGraphemes(text); graphemes.Next() {
		return graphemes.Value()
	}
	return ""
}

// InWord reports whether a character can be part of a word or an identifier.
func InWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_'
}

// Break returns how many bytes of text make its first row. If words is set the
// row ends after a space where it can, and that space may lie past the width.
// A row has at least one grapheme, however narrow it is.
func Break(text string, width int, words bool) int {
	size := fit(text, width)
	switch {
	case size == 0:
		return len(First(text))
	case size == len(text) || !words:
		return size
	case First(text[size:]) == " ":
		return size + 1
	}
	space := strings.LastIndexByte(text[:size], ' ')
	if space > 0 && First(text[space:]) == " " && strings.TrimSpace(text[:space]) != "" {
		return space + 1
	}
	return size
}

// Wrap breaks lines between words to fit a width.
func Wrap(width int, lines ...Line) []Line { return wrap(lines, width, true) }

// Chop breaks lines at exactly the width, as a terminal does.
func Chop(width int, lines ...Line) []Line { return wrap(lines, width, false) }

// Flow lists parts with dots between them, and breaks the list between its parts where it can.
func Flow(width int, parts []Line) []Line {
	var lines []Line
	dot := In(ui.Dim, " · ")
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && lines[last].Width()+dot.Width()+part.Width() <= width {
			lines[last] = Join(lines[last], dot, part)
		} else {
			lines = append(lines, part)
		}
	}
	return Wrap(width, lines...)
}

// WrapCode breaks lines between tokens, and drops no space. The rows that continue a line are indented.
func WrapCode(width int, lines ...Line) []Line {
	rows := make([]Line, 0, len(lines))
	for _, line := range lines {
		if line.Width() <= width || len(line) == 0 {
			rows = append(rows, line)
			continue
		}
		text := line.String()
		indent := Width(text[:len(text)-len(strings.TrimLeft(text, " \t"))])
		hang := max(min(indent+2, width/4), 0)
		at := breakCode(text, width)
		rows = append(rows, line.Slice(0, at))
		for at < len(text) {
			next := at + breakCode(text[at:], width-hang)
			row := line.Slice(at, next)
			row[0].wrapPoint = wrapPointAfter(text[:at])
			rows = append(rows, Join(blank(hang), row))
			at = next
		}
	}
	return rows
}

// breakCode returns how many bytes of code make its first row. The row ends after a space, or else after
// punctuation, unless that would leave half of it empty.
func breakCode(text string, width int) int {
	size := Break(text, width, false)
	if size == len(text) {
		return size
	}
	for _, marks := range []string{" ", ",;([{./="} {
		if at := strings.LastIndexAny(text[:size], marks); at >= size/2 && len(First(text[at:])) == 1 {
			return at + 1
		}
	}
	return size
}

// wrapPoint is where a line was broken into rows.
type wrapPoint uint8

const (
	midWord wrapPoint = iota + 1
	atSpace
)

func wrapPointAfter(text string) wrapPoint {
	if strings.HasSuffix(text, " ") {
		return atSpace
	}
	return midWord
}

// Continues reports whether a row continues the one above. If so, it returns
// the bytes of margin before its text, and the text that the break replaced.
func (l Line) Continues() (margin int, between string, ok bool) {
	for _, span := range l {
		switch span.wrapPoint {
		case midWord:
			return margin, "", true
		case atSpace:
			return margin, " ", true
		}
		margin += len(span.Text)
	}
	return 0, "", false
}

func wrap(lines []Line, width int, words bool) []Line {
	rows := make([]Line, 0, len(lines))
	for _, line := range lines {
		if line.Width() <= width || len(line) == 0 {
			rows = append(rows, line)
			continue
		}
		text := line.String()
		for at := 0; at < len(text); {
			next := at + Break(text[at:], width, words)
			end := next
			if words {
				end = at + len(strings.TrimRight(text[at:next], " "))
			}
			row := line.Slice(at, end)
			if at > 0 && len(row) > 0 {
				row[0].wrapPoint = wrapPointAfter(text[:at])
			}
			rows = append(rows, row)
			at = next
		}
	}
	return rows
}
