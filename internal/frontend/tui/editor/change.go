package editor

import (
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// Mark is a style for the text between two byte offsets.
type Mark struct {
	Start, End int
	Style      ui.Style
}

// Change makes the text another, as one step of undo, and leaves the cursor at its offset.
func (e *Editor) Change(text string) {
	cursor := e.cursor
	e.replace(0, len(e.text), text)
	e.cursor = min(cursor, len(e.text))
	e.MoveTo(e.cursor)
}

// MoveTo puts the cursor at an offset. From inside a grapheme or a marker it continues the way it was going.
func (e *Editor) MoveTo(at int) {
	at = min(max(at, 0), len(e.text))
	start := strings.LastIndexByte(e.text[:at], '\n') + 1
	end := start
	for end < at {
		start, end = end, end+len(styled.First(e.text[end:]))
	}
	if end == at || at > e.cursor {
		start = end
	}
	if before, after := e.around(start); at > e.cursor {
		e.cursor = after
	} else {
		e.cursor = before
	}
}

// Do runs one of the editor's actions, and reports whether there is such a one.
func (e *Editor) Do(action string) bool {
	run := e.actions[action]
	if run != nil {
		e.last, e.this = e.this, other
		run()
	}
	return run != nil
}

// marked lays the marks over a row. They may be from before the last key, so they need not fit the text.
func (e *Editor) marked(line styled.Line, r row) styled.Line {
	inRow := func(at int) int {
		at = min(max(at, r.start), r.end)
		for at < r.end && !utf8.RuneStart(e.text[at]) {
			at++
		}
		return at - r.start
	}
	for _, mark := range e.Marks {
		if start, end := inRow(mark.Start), inRow(mark.End); start < end {
			line = line.Mark(start, end, mark.Style)
		}
	}
	return line
}
