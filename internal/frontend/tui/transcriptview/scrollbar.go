package transcriptview

import (
	"cmp"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// usualHeight stands for the height of a block that has not been drawn, since drawing all would be slow.
const usualHeight = 4

// estimate is about how many rows a block takes.
func (v *Viewport) estimate(number int) int {
	if number < v.t.first {
		return v.size(number)
	}
	return cmp.Or(v.t.blocks[number-v.t.first].cache.height, usualHeight)
}

// scrollable estimates how many rows lie above the window, and how many can.
func (v *Viewport) scrollable() (above, most int) {
	for number := v.start(); number < v.end(); number++ {
		if number == v.top.block {
			above = most + v.top.line
		}
		most += v.estimate(number)
	}
	return above, max(most-v.height, 1)
}

// Thumb returns the rows that the scrollbar's thumb covers. Its size is zero if the whole transcript shows.
func (v *Viewport) Thumb() (top, size int) {
	atStart := v.move(v.top, 0) == v.move(place{block: v.start()}, 0)
	if atStart && !v.scrolled || v.height < 2 {
		return 0, 0
	}
	above, most := v.scrollable()
	size = min(max(v.height*v.height/(most+v.height), 1), v.height-1)
	room := v.height - size
	if !v.scrolled {
		return room, size
	}
	return min((above*room+most/2)/most, room), size
}

// MoveThumb scrolls so that the thumb begins in a row.
func (v *Viewport) MoveThumb(top int) {
	_, size := v.Thumb()
	room := v.height - size
	if top >= room {
		v.scrollTo(place{block: v.end()})
		return
	}
	_, most := v.scrollable()
	p := place{v.start(), max(top, 0) * most / room}
	for p.block < v.end()-1 && p.line >= v.estimate(p.block) {
		p = place{p.block + 1, p.line - v.estimate(p.block)}
	}
	v.scrollTo(p)
}

// WithScrollbar draws the scrollbar in the last column of the window's rows, which blocks keep free.
func (v *Viewport) WithScrollbar(rows []styled.Line) []styled.Line {
	top, size := v.Thumb()
	if size == 0 {
		return rows
	}
	track, thumb := styled.In(ui.Border, "│"), styled.In(ui.Muted, "▐")
	for i, row := range rows {
		bar := track
		if i >= top && i < top+size {
			bar = thumb
		}
		rows[i] = styled.Join(row.Pad(v.look.Width-1), bar)
	}
	return rows
}
