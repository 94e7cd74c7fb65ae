// Package diffview draws a unified diff with line numbers, highlighted code and
// marks on the words that changed.
package diffview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/frontend/tui/syntax"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/diff"
)

// narrowest is the least width of the coloured rows, which are otherwise as wide as their hunk.
const narrowest = 40

type row struct {
	diff.Line
	line styled.Line
}

// Diff is a parsed diff.
type Diff struct {
	diff.Patch
	path string
}

// Parse reads a unified diff. Its code is highlighted by the paths that it
// names, or else by path.
func Parse(patch, path string) *Diff { return &Diff{diff.Parse(plain.Text(patch)), path} }

// digits is the width of the highest line number.
func (d *Diff) digits() int {
	highest := 0
	for _, hunk := range d.Hunks {
		for _, line := range hunk.Lines {
			highest = max(highest, line.Number)
		}
	}
	return len(strconv.Itoa(highest))
}

// Render draws at most limit of the diff's lines, and says how many are left.
func (d *Diff) Render(width, limit int) (lines []styled.Line, left int) {
	digits := d.digits()
	for i, h := range d.Hunks {
		shown := min(len(h.Lines), limit)
		left += len(h.Lines) - shown
		limit -= shown
		if shown == 0 {
			continue
		}
		path := cmp.Or(plain.Line(h.Path), d.path) // a quoted name may hold anything
		if d.Files > 1 && (i == 0 || h.Path != d.Hunks[i-1].Path) {
			lines = append(lines, styled.Bold(ui.Default, path).Clip(width))
		} else if i > 0 {
			lines = append(lines, styled.In(ui.Dim, fmt.Sprintf("%*s", digits, "⋮")))
		}
		rows := make([]row, shown)
		for i := range rows {
			rows[i].Line = h.Lines[i]
		}
		highlight(rows, diff.Added, path)
		highlight(rows, diff.Removed, path)
		markWords(rows)
		widest := 0
		for _, r := range rows {
			widest = max(widest, r.line.Width())
		}
		for _, r := range rows {
			lines = append(lines, r.render(min(width, max(digits+len(" + ")+widest+1, narrowest)), digits)...)
		}
	}
	return lines, left
}

// highlight colours one side of a hunk, which is whole code without the other.
func highlight(rows []row, without byte, path string) {
	var kept []*row
	var code []string
	for i := range rows {
		if rows[i].Sign != without && rows[i].Sign != diff.Remark {
			kept = append(kept, &rows[i])
			code = append(code, rows[i].Text)
		}
	}
	lines := syntax.Highlight(strings.Join(code, "\n"), path)
	for i, r := range kept {
		r.line = lines[i]
	}
}

func (r row) render(width, digits int) []styled.Line {
	var style ui.Style
	number := fmt.Sprintf("%*d ", digits, r.Number)
	switch r.Sign {
	case diff.Added:
		style = ui.Style{Fg: ui.Success, Bg: ui.AddedBg}
	case diff.Removed:
		style = ui.Style{Fg: ui.Error, Bg: ui.RemovedBg}
	case diff.Remark:
		return styled.Wrap(width, styled.In(ui.Dim, r.Text))
	}
	gutter := styled.Join(styled.In(ui.Dim, number), styled.In(style.Fg, string(r.Sign)+" "))
	lines := styled.Hang(gutter, styled.WrapCode(width-gutter.Width(), r.line))
	for i := range lines {
		if style.Bg != ui.Default {
			lines[i] = lines[i].Fill(width, style.Bg)
		}
	}
	return lines
}
