package terminal

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"smith.example/smith/internal/frontend/tui/styled"
)

const (
	// ReflowTimeout is how long [Terminal.Reflowing] waits for a terminal that does not answer.
	ReflowTimeout = 3 * time.Second
	// recentScreens is how many screens of printed rows are remembered. A window that grows shows old ones again.
	recentScreens = 3
)

// Position is the terminal's answer to [Terminal.Reflowing].
type Position struct {
	// row is the first of the live region, and width the window's as the terminal has it.
	row, width int
	// lost is how many printed rows the terminal has dropped from just above that row.
	lost int
	// cutsRows is set for a terminal that does not rewrap its rows in a resize.
	cutsRows bool
	asked    time.Time
}

// reflow lays out the printed rows that are still on the screen again, after a change of width. The
// scrollback is left alone: it can only be cleared as a whole, and it holds the user's own history too.
type reflow struct {
	// recent is what has been printed last, in the rows that it was printed as.
	recent []styled.Passage
	due    bool
	asked  time.Time // zero unless a [Position] is awaited
	// extra is how many rows were erased above the live region, if the terminal has not rewrapped it.
	extra int
	// hidden is set if the height changed behind the alternate screen. xterm then drops rows: the last ones as
	// it shrinks, and those that it takes back from the scrollback as it grows.
	hidden bool
}

// record remembers passages, and returns their rows.
func (r *reflow) record(passages []styled.Passage, width, height int) (rows []styled.Line) {
	for _, p := range passages {
		if p.Rows = styled.Chop(width, p.Rows...); len(p.Rows) > 0 {
			r.recent = append(r.recent, p)
			rows = append(rows, p.Rows...)
		}
	}
	first := len(r.recent)
	for room := recentScreens * height; first > 0 && room > 0; room -= len(r.recent[first].Rows) {
		first--
	}
	r.recent = slices.Delete(r.recent, 0, first)
	return rows
}

// Reflowing starts a reflow if one is due, and reports whether it waits for a [Position].
// Until then nothing may be printed, and the live region has one row.
func (t *Terminal) Reflowing() bool {
	r := &t.reflow
	switch {
	case !r.due:
	case len(r.recent) == 0, !r.asked.IsZero() && time.Since(r.asked) >= ReflowTimeout:
		*r = reflow{recent: r.recent}
	case r.asked.IsZero():
		asked := time.Now()
		r.asked = asked
		t.screen.erase(t.screen.cursor.row)
		// The last column tells the true width, which tmux reports late.
		t.send(ansi.RequestNameVersion + ansi.CursorForward(9999))
		in, name, hidden := t.input, t.name, r.hidden
		t.askPosition(func(column, row int) any {
			at := Position{row: row, width: column + 1, asked: asked}
			at.cutsRows = in.isXterm || name == "linux" || strings.HasPrefix(name, "st-")
			if hidden && in.isXterm {
				at.lost = max(in.rowBeforeFull-row, 0)
			}
			return at
		})
		t.send("\r")
	}
	return r.due
}

// Reflow erases the printed rows that are on the screen, and prints them for the window's width.
func (t *Terminal) Reflow(at Position) {
	r, s := &t.reflow, &t.screen
	if !at.asked.Equal(r.asked) {
		return
	}
	r.asked = time.Time{}
	if width, height := t.size(); t.full || width != s.width || height != s.height {
		return // It is asked again.
	}
	erased := 0
	if at.cutsRows {
		erased = r.extra
	}
	if *r = (reflow{recent: r.recent}); at.width != s.width {
		return // Another resize is on its way.
	}
	rows, left, partial := r.redraw(at.row+erased+at.lost, s.width, at.cutsRows)
	s.out.WriteString(beginFrame)
	s.erase(max(at.row-left, 0))
	if partial { // The broken rows join their start in the scrollback.
		s.move(0, s.height-1)
		s.move(s.height-1, 0)
	}
	s.print(rows)
}

// redraw lays out the printed rows that lie within some rows of the screen. It returns how many of
// those are left above them, and whether the terminal has broken them.
func (r *reflow) redraw(room, width int, cutsRows bool) (rows []styled.Line, left int, partial bool) {
	for i := len(r.recent) - 1; i >= 0 && room > 0 && !partial; i-- {
		p := &r.recent[i]
		kept, before := len(p.Rows), room // The first rows may be out of reach.
		for ; kept > 0 && room > 0; kept-- {
			height := 1
			if !cutsRows {
				height = len(styled.Chop(width, p.Rows[kept-1]))
			}
			if partial = height > room; partial {
				break
			}
			room -= height
		}
		if kept > 0 && slices.ContainsFunc(p.Rows, styled.Line.Framed) { // Part of a table cannot be laid out.
			return rows, before, styled.Widest(p.Rows) > width
		}
		var fresh []styled.Line
		if kept == 0 && p.Redraw != nil {
			fresh = p.Redraw(width)
		} else {
			fresh = styled.Rewrap(width-1, p.Rows[kept:])
		}
		fresh = styled.Chop(width, fresh...)
		p.Rows = slices.Concat(p.Rows[:kept], fresh)
		rows = slices.Concat(fresh, rows)
	}
	return rows, room, partial
}
