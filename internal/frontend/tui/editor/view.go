package editor

import (
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// row is the byte offsets of one drawn row.
type row struct{ start, end int }

// rows wraps the text, and finds the cursor's row. One cell is kept for the
// cursor, or for the space that ends a row.
func (e *Editor) rows() (rows []row, current int) {
	at := 0
	for line := range strings.SplitSeq(e.text, "\n") {
		for {
			size := styled.Break(line, e.width-1, true)
			if at <= e.cursor {
				current = len(rows)
			}
			rows = append(rows, row{at, at + size})
			at += size
			line = line[size:]
			if line == "" {
				break
			}
		}
		at += len("\n")
	}
	return rows, current
}

// Lines draws the rows around the cursor, and counts those hidden above and below.
func (e *Editor) Lines(width, height int) (lines []styled.Line, above, below int) {
	e.width, height = max(width, 2), max(height, 1)
	cursor := ui.Style{Attr: styled.Cursor}
	switch {
	case e.text == "":
		line := styled.In(ui.Dim, e.Placeholder+" ").Clip(e.width)
		return []styled.Line{line.Mark(0, len(styled.First(line.String())), cursor)}, 0, 0
	case e.Secret:
		dots := strings.Repeat("•", min(utf8.RuneCountInString(e.text), e.width-1))
		return []styled.Line{styled.Join(styled.In(ui.Default, dots), styled.New(" ", cursor))}, 0, 0
	}
	rows, current := e.rows()
	e.top = max(min(e.top, current, len(rows)-height), current-height+1, 0)
	for i := e.top; i < min(e.top+height, len(rows)); i++ {
		r := rows[i]
		line := styled.In(ui.Default, e.text[r.start:r.end])
		for start, end := range e.markers() {
			if start < r.end && end > r.start {
				line = line.Mark(max(start-r.start, 0), end-r.start, ui.Style{Fg: ui.Literal})
			}
		}
		line = e.marked(line, r)
		if at := e.cursor - r.start; i == current && e.cursor == r.end {
			line = append(line, styled.New(" ", cursor)...)
		} else if i == current {
			line = line.Mark(at, at+len(styled.First(e.text[e.cursor:])), cursor)
		}
		lines = append(lines, line)
	}
	return lines, e.top, len(rows) - e.top - len(lines)
}
