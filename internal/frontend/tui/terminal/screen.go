package terminal

import (
	"bytes"
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"smith.example/smith/internal/frontend/tui/styled"
)

const (
	beginFrame = "\x1b[?2026h\x1b[?25l" // synchronised output on, cursor hidden
	endFrame   = "\x1b[?2026l"
	showCursor = "\x1b[?25h"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
	clearRow   = "\r\x1b[K" // not 2K, after which VTE rewraps the row as a full one
	clearAll   = "\x1b[H\x1b[2J\x1b[3J"
)

// row is a drawn line.
type row struct {
	bytes string
	width int
}

// position is a place in the live region. A hidden cursor waits at its top left.
type position struct {
	row, column int
	visible     bool
}

// screen keeps a live region below what has been printed, and redraws only the
// rows of it that change. All moves are relative, since the region's
// position on the screen is unknown. The full screen is a live region as tall as the window.
type screen struct {
	palette       palette
	width, height int
	rows          []row
	cursor        position
	out           bytes.Buffer
}

// draw prints lines permanently, and shows live beneath them.
//
// With park set the real cursor waits at the top of the region and a soft one
// is drawn. However the terminal then rewraps its rows in a resize, even between
// two frames, the next frame starts in the right place.
func (s *screen) draw(printed, live []styled.Line, park bool) {
	live = live[max(len(live)-s.height, 0):]
	rows, cursor := make([]row, len(live)), position{}
	for i, line := range live {
		line = line.Clip(s.width)
		rows[i] = s.row(line, park)
		if column, found := line.CursorColumn(); found && !park {
			cursor = position{i, column, true}
		}
	}
	start := s.out.Len()
	at := s.cursor.row // the row that the real cursor is in
	old := s.rows
	s.out.WriteString(beginFrame)
	if len(printed) > 0 {
		s.move(at, 0)
		s.print(printed)
		at = 0
		old = old[min(len(printed), len(old)):]
	}
	s.out.WriteString(wrapOff)
	clean := s.out.Len()
	for i, r := range rows {
		if len(printed) > 0 || i >= len(old) || r != old[i] {
			s.move(at, i)
			s.out.WriteString(clearRow + r.bytes)
			at = i
		}
	}
	if len(old) > len(rows) {
		s.move(at, len(rows))
		at = len(rows)
		s.eraseBelow()
	}
	if len(printed) == 0 && s.out.Len() == clean && cursor == s.cursor { // Nothing has changed.
		s.out.Truncate(start)
		return
	}
	s.finish(at, cursor)
	s.rows = rows
}

// print writes rows that fit the width, from the cursor's row down.
func (s *screen) print(rows []styled.Line) {
	for _, line := range rows {
		s.out.WriteString(clearRow + s.palette.paint(line, false) + "\r\n")
	}
}

func (s *screen) finish(at int, cursor position) {
	s.move(at, cursor.row)
	s.out.WriteString("\r" + wrapOn)
	if cursor.column > 0 {
		s.out.WriteString(ansi.CursorForward(cursor.column))
	}
	if cursor.visible {
		s.out.WriteString(showCursor)
	}
	s.out.WriteString(endFrame)
	s.cursor = cursor
}

func (s *screen) row(line styled.Line, softCursor bool) row {
	return row{s.palette.paint(line, softCursor), line.Width()}
}

// move goes from one row to another. Line feeds make room where there is none.
func (s *screen) move(from, to int) {
	if to < from {
		s.out.WriteString(ansi.CursorUp(from - to))
	}
	for ; from < to; from++ {
		s.out.WriteByte('\n')
	}
}

// eraseBelow clears from the cursor's row down. It steps off the first column,
// because tmux saves the screen to its history when it is erased from the corner.
func (s *screen) eraseBelow() { fmt.Fprint(&s.out, "\r\x1b[C\x1b[J", clearRow) }

// rewrapped returns how many rows of the live region lie above and below the cursor
// once the terminal has rewrapped them to a width, and whether any row grew.
func (s *screen) rewrapped(width int) (above, below int, grew bool) {
	above = s.cursor.column / width
	total := 0
	for i, r := range s.rows {
		grew = grew || r.width > width
		height := max((r.width+width-1)/width, 1)
		total += height
		if i < s.cursor.row {
			above += height
		}
	}
	return above, max(total-above-1, 0), grew
}

// erase empties the live region, which begins some rows above the cursor.
func (s *screen) erase(above int) {
	s.move(above, 0)
	s.eraseBelow()
	s.rows, s.cursor = nil, position{}
}

// clear empties the screen and the scrollback.
func (s *screen) clear() {
	s.out.WriteString(clearAll)
	s.rows, s.cursor = nil, position{}
}
