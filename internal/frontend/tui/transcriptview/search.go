package transcriptview

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// maxMatchRows is how many rows of a wrapped line one match of a search can span.
const maxMatchRows = 4

// matches returns the byte ranges of one row that hold a query, or a part of it
// where the rest lies in the rows that the same line was wrapped into.
func matches(query string, rows []styled.Line, at int) (ranges [][2]int) {
	continues := func(i int) bool { _, _, ok := rows[i].Continues(); return ok }
	first := at
	for first > max(at-maxMatchRows+1, 0) && continues(first) {
		first--
	}
	var text string
	var start, end int // where the row lies in text
	var shift int      // an offset in text minus the same offset in the row
	for i := first; i < min(at+maxMatchRows, len(rows)) && (i == first || continues(i)); i++ {
		margin, between, _ := rows[i].Continues()
		row := strings.TrimRight(rows[i].String()[margin:], " ")
		text += between + row
		if i == at {
			start, end = len(text)-len(row), len(text)
			shift = start - margin
		}
	}
	text = lower(text)
	for from := 0; ; {
		found := strings.Index(text[from:], query)
		if found < 0 || from+found >= end {
			return ranges
		}
		from += found + len(query)
		if from > start {
			ranges = append(ranges, [2]int{max(from-len(query), start) - shift, min(from, end) - shift})
		}
	}
}

// lower is text in lower case, but for the few letters that would change its length.
func lower(text string) string {
	return strings.Map(func(r rune) rune {
		if small := unicode.ToLower(r); utf8.RuneLen(small) == utf8.RuneLen(r) {
			return small
		}
		return r
	}, text)
}

// Search sets the text to find, in any letter case. It starts again from the end,
// unless the text only grew, and so cannot match in the lines already searched.
func (v *Viewport) Search(text string) {
	text = lower(text)
	if v.query == "" || !strings.HasPrefix(text, v.query) {
		v.searched = nil
	} else if v.match != nil {
		v.searched = &place{v.match.block, v.match.line + 1}
	}
	v.query, v.match = text, nil
}

// Find scrolls to the match before (-1) or after (1) the last one, among the
// blocks that have been read, and reports whether there was one.
func (v *Viewport) Find(direction int) bool {
	from := place{block: v.end()}
	if v.match != nil {
		from = *v.match
	}
	if v.searched != nil && direction < 0 {
		from = *v.searched
	}
	v.searched = nil
	for number := from.block; v.query != "" && number >= v.t.first && number <= v.end(); number += direction {
		gap, lines := v.rows(number)
		for step := range lines {
			at := step
			if direction < 0 {
				at = len(lines) - 1 - step
			}
			isPast := number != from.block || (gap+at-from.line)*direction > 0
			if isPast && len(matches(v.query, lines[at:], 0)) > 0 {
				v.match = &place{number, gap + at}
				v.scrollTo(v.move(*v.match, -v.height/2))
				return true
			}
		}
	}
	if direction < 0 {
		v.searched = &place{block: v.t.first}
	}
	return false
}

func (v *Viewport) marked(lines []styled.Line, at int, p place) styled.Line {
	line := lines[at]
	if v.query == "" {
		return line
	}
	style := ui.Style{Fg: ui.UserText, Bg: ui.MatchBg}
	if v.match != nil && *v.match == p {
		style.Attr = ui.Bold | ui.Underline
	}
	for _, found := range matches(v.query, lines, at) {
		line = line.Mark(found[0], found[1], style)
	}
	return line
}
