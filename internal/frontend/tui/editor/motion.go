package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
)

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.text[:e.cursor], '\n') + 1 }

func (e *Editor) lineEnd() int {
	if at := strings.IndexByte(e.text[e.cursor:], '\n'); at >= 0 {
		return e.cursor + at
	}
	return len(e.text)
}

func (e *Editor) left() int {
	at := e.lineStart()
	if at == e.cursor {
		return max(at-1, 0)
	}
	for { // Grapheme boundaries can only be found by scanning forwards.
		next := at + len(styled.First(e.text[at:]))
		if next >= e.cursor {
			start, _ := e.around(at)
			return start
		}
		at = next
	}
}

func (e *Editor) right() int {
	_, at := e.around(e.cursor + len(styled.First(e.text[e.cursor:])))
	return at
}

// sameKind matches runes of the same class as r: word characters, or punctuation.
func sameKind(r rune) func(rune) bool {
	return func(c rune) bool { return !unicode.IsSpace(c) && styled.InWord(c) == styled.InWord(r) }
}

func (e *Editor) wordLeft() int {
	rest := strings.TrimRightFunc(e.text[:e.cursor], unicode.IsSpace)
	last, _ := utf8.DecodeLastRuneInString(rest)
	at, _ := e.around(len(strings.TrimRightFunc(rest, sameKind(last))))
	return min(at, e.left())
}

func (e *Editor) wordRight() int {
	rest := strings.TrimLeftFunc(e.text[e.cursor:], unicode.IsSpace)
	first, _ := utf8.DecodeRuneInString(rest)
	_, at := e.around(len(e.text) - len(strings.TrimLeftFunc(rest, sameKind(first))))
	return max(at, e.right())
}

func (e *Editor) moveRow(direction int) {
	rows, current := e.rows()
	target := current + direction
	if target < 0 || target >= len(rows) {
		if e.Edge != nil {
			e.Edge(direction)
		}
		return
	}
	e.this = movedRow
	if e.last != movedRow {
		e.column = styled.Width(e.text[rows[current].start:e.cursor])
	}
	to, at := rows[target], rows[target].start
	wraps := target+1 < len(rows) && rows[target+1].start == to.end
	for at < to.end {
		next := at + len(styled.First(e.text[at:]))
		if styled.Width(e.text[to.start:next]) > e.column || wraps && next == to.end {
			break
		}
		at = next
	}
	if start, end := e.around(at); direction < 0 {
		e.cursor = start
	} else {
		e.cursor = end
	}
}
