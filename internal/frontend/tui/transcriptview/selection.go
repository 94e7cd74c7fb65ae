package transcriptview

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

// point is a character of the transcript, by its byte offset in its row.
type point struct {
	place
	offset int
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.block, q.block), cmp.Compare(p.line, q.line))
}

func (p point) compare(q point) int {
	return cmp.Or(p.place.compare(q.place), cmp.Compare(p.offset, q.offset))
}

// Unit is what a selection grows by.
type Unit int

// The units, as one, two and three clicks choose them.
const (
	Character Unit = iota
	Word
	Paragraph
)

// extent is the text from one point up to another. The zero extent is empty.
type extent struct{ from, to point }

// selection is the text from where a drag began to where it is now.
type selection struct {
	extent
	anchor extent
	unit   Unit
}

// row returns the line at a place.
func (v *Viewport) row(p place) styled.Line {
	if gap, lines := v.rows(p.block); p.line >= gap && p.line < gap+len(lines) {
		return lines[p.line-gap]
	}
	return nil
}

// pointAt returns the character in a cell of the window.
func (v *Viewport) pointAt(column, row int) point {
	p := v.move(v.top, row)
	return point{p, v.row(p).Offset(column)}
}

// Select starts a selection at a cell. A character is not selected until the selection is extended.
func (v *Viewport) Select(column, row int, unit Unit) {
	v.selection = selection{anchor: v.unitAt(v.pointAt(column, row), unit), unit: unit}
	if unit != Character {
		v.selection.extent = v.selection.anchor
	}
}

// Extend moves the selection's free end to a cell.
func (v *Viewport) Extend(column, row int) {
	s := &v.selection
	if s.anchor == (extent{}) {
		return
	}
	s.extent = v.unitAt(v.pointAt(column, row), s.unit)
	if s.anchor.from.compare(s.from) < 0 {
		s.from = s.anchor.from
	}
	if s.anchor.to.compare(s.to) > 0 {
		s.to = s.anchor.to
	}
}

// Deselect ends the selection.
func (v *Viewport) Deselect() { v.selection = selection{} }

// unitAt returns the character, word or unwrapped line around a point.
func (v *Viewport) unitAt(at point, unit Unit) extent {
	text := v.row(at.place).String()
	first := styled.First(text[at.offset:])
	inUnit := func(r rune) bool { return unit == Paragraph || styled.InWord(r) || strings.ContainsRune("-./~@", r) }
	if r, _ := utf8.DecodeRuneInString(first); unit == Character || !inUnit(r) {
		return extent{at, point{at.place, at.offset + max(len(first), 1)}}
	}
	joins := func(row styled.Line) bool {
		_, between, continues := row.Continues()
		return continues && (unit == Paragraph || between == "")
	}
	e := extent{at, at}
	for {
		row := v.row(e.from.place)
		start, _ := row.Body()
		e.from.offset = len(strings.TrimRightFunc(row.String()[:e.from.offset], inUnit))
		if e.from.offset > start || !joins(row) || e.from.line == 0 {
			break
		}
		e.from.line--
		_, e.from.offset = v.row(e.from.place).Body()
	}
	for {
		row, next := v.row(e.to.place), place{e.to.block, e.to.line + 1}
		text = row.String()
		e.to.offset = len(text) - len(strings.TrimLeftFunc(text[e.to.offset:], inUnit))
		if _, end := row.Body(); e.to.offset < end || !joins(v.row(next)) {
			break
		}
		e.to.place = next
		e.to.offset, _ = v.row(next).Body()
	}
	if unit == Word && first != "." { // A full stop ends the sentence, not the word.
		e.to.offset = len(strings.TrimRight(text[:e.to.offset], "."))
	}
	return e
}

// within returns the byte offsets of the row at a place that the extent covers.
func (e extent) within(p place) (from, to int) {
	if e == (extent{}) || p.compare(e.from.place) < 0 || p.compare(e.to.place) > 0 {
		return 0, 0
	}
	from, to = 0, math.MaxInt
	if p == e.from.place {
		from = e.from.offset
	}
	if p == e.to.place {
		to = e.to.offset
	}
	return from, to
}

// Selected returns the selected text, without the margins, borders and line breaks that its layout added.
func (v *Viewport) Selected() string {
	var text styled.Selection
	e := v.selection.extent
	for number := e.from.block; number <= e.to.block && e != (extent{}); number++ {
		gap, lines := v.rows(number)
		for i, line := range append(make([]styled.Line, gap), lines...) {
			if from, to := e.within(place{number, i}); from < to {
				text.Add(line, from, to)
			}
		}
	}
	return text.String()
}

// highlighted shows what of a row is selected.
func (v *Viewport) highlighted(line styled.Line, p place) styled.Line {
	from, to := v.selection.within(p)
	if from >= to {
		return line
	}
	start, end := line.Body()
	if from, to = max(from, start), min(to, end); from >= to {
		return line
	}
	return line.Mark(from, to, ui.Style{Fg: ui.UserText, Attr: ui.Inverse})
}

// Clicked returns the link in a cell, or else a function that expands or folds the block there.
func (v *Viewport) Clicked(column, row int) (link *styled.Link, toggle func()) {
	at := v.pointAt(column, row)
	line, i := v.row(at.place), at.block-v.t.first
	if link := line.LinkAt(at.offset); link != nil && (link.URL != "" || link.Path != "") {
		return link, nil
	}
	if len(line) == 0 || i < 0 {
		return nil, nil
	}
	b := v.t.blocks[i]
	return nil, func() {
		size := v.size(at.block)
		v.toggled[b] = !v.toggled[b]
		if v.size(at.block) == size {
			return
		}
		if v.top.block == at.block {
			v.top.line = 0
		}
		v.scrollTo(v.top) // The block grows downwards, so its title stays under the pointer.
	}
}
