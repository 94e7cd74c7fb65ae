package transcriptview

import (
	"slices"

	"smith.example/smith/internal/frontend/tui/styled"
)

// cache is a block's lines in one look: its first parts, or all of it.
type cache struct {
	look     Look
	lines    []styled.Line
	parts    int
	complete bool
	// height is how many rows it took in a viewport, with its gap.
	height int
}

// lines draws a whole block. The result is valid until the next call.
func (b *block) lines(look Look) []styled.Line {
	c := &b.cache
	if c.look != look {
		*c = cache{look: look}
	}
	if c.complete {
		return c.lines
	}
	for ; c.parts < b.parts(look); c.parts++ {
		c.lines = append(c.lines, look.Links.Mark(b.part(c.parts, look))...)
	}
	tail := b.tail(look)
	if b.done() {
		tail = look.Links.Mark(tail)
	}
	c.lines = slices.Grow(c.lines, len(tail))
	all := append(c.lines, tail...) //nolint:gocritic // An open block's tail lies past the cached length, uncopied.
	if b.done() {
		c.lines, c.complete = all, true
	}
	return all
}

// place is a line of a block, by the block's number.
type place struct{ block, line int }

// Viewport is a window on a transcript. It draws only the blocks that it shows,
// and follows the end until it is scrolled away.
type Viewport struct {
	// Header goes before the first block, once that is the start of the branch.
	Header []styled.Line

	t        *Transcript
	look     Look
	height   int
	top      place
	scrolled bool   // the window has been scrolled away from the end
	query    string // in lower case
	match    *place
	searched *place // from here to the match, or to the end, nothing matches

	selection selection
	// toggled has the blocks that a click has expanded, or folded while all others are expanded.
	toggled map[*block]bool
}

// NewViewport returns a window at the end of a transcript.
func NewViewport(t *Transcript) *Viewport {
	return &Viewport{t: t, height: 1, toggled: map[*block]bool{}}
}

// Following reports whether the window shows the end.
func (v *Viewport) Following() bool { return !v.scrolled }

// NearStart reports whether the window has reached the blocks that were read first.
func (v *Viewport) NearStart() bool { return v.top.block <= v.t.first }

// The block before the first is the header.
func (v *Viewport) start() int { return v.t.first - 1 }
func (v *Viewport) end() int   { return v.t.first + len(v.t.blocks) }

// rows returns the lines of a block, and how many empty ones go before them.
func (v *Viewport) rows(number int) (gap int, lines []styled.Line) {
	i := number - v.t.first
	if i < 0 && v.t.Earlier == 0 {
		return 0, v.Header
	}
	if i < 0 || i >= len(v.t.blocks) {
		return 0, nil
	}
	b := v.t.blocks[i]
	lines = b.lines(v.lookOf(b))
	if len(lines) > 0 {
		gap = len(v.t.gap(i, v.lookOf(v.t.blocks[max(i-1, 0)])))
	}
	b.cache.height = max(gap+len(lines), 1)
	return gap, lines
}

func (v *Viewport) lookOf(b *block) Look {
	look := v.look
	look.Expanded = look.Expanded != v.toggled[b]
	return look
}

func (v *Viewport) size(number int) int {
	gap, lines := v.rows(number)
	return gap + len(lines)
}

// move returns the place some lines from another, within the transcript.
func (v *Viewport) move(p place, lines int) place {
	p.line += lines
	for p.line < 0 && p.block > v.start() {
		p.block--
		p.line += v.size(p.block)
	}
	for p.block < v.end() && p.line >= v.size(p.block) {
		p.line -= v.size(p.block)
		p.block++
	}
	return place{p.block, max(p.line, 0)}
}

// Scroll moves the window down by some lines, or up if they are negative.
func (v *Viewport) Scroll(lines int) { v.scrollTo(v.move(v.top, lines)) }

// scrollTo puts the window's top at a place, or follows the end if that is visible from there.
func (v *Viewport) scrollTo(top place) {
	v.scrolled = v.move(top, v.height).block < v.end()
	if v.scrolled {
		v.top = v.move(top, 0)
	} else {
		v.top = v.move(place{block: v.end()}, -v.height)
	}
}

// ToStart scrolls to the first block that has been read.
func (v *Viewport) ToStart() { v.scrollTo(place{block: v.start()}) }

// ToEnd follows the end again.
func (v *Viewport) ToEnd() { v.scrolled = false }

// ToPrompt scrolls to the nearest prompt before (-1) or after (1) the top.
func (v *Viewport) ToPrompt(direction int) {
	for number := v.top.block + direction; number >= v.t.first && number < v.end(); number += direction {
		if entry := v.t.blocks[number-v.t.first].entry; entry != nil && entry.IsPrompt() {
			v.scrollTo(place{block: number})
			return
		}
	}
	if direction < 0 {
		v.ToStart()
	} else {
		v.ToEnd()
	}
}

// Lines draws the window, at exactly a height.
func (v *Viewport) Lines(look Look, height int) []styled.Line {
	if look != v.look {
		v.top.line = 0
		v.Deselect()
	}
	if look.Expanded != v.look.Expanded {
		clear(v.toggled)
	}
	v.look, v.height = look, height
	if !v.scrolled {
		v.top = place{block: v.end()}
	}
	v.scrollTo(v.top)
	out := make([]styled.Line, 0, height)
	for p := v.top; p.block < v.end() && len(out) < height; p = (place{block: p.block + 1}) {
		gap, lines := v.rows(p.block)
		for ; p.line < gap+len(lines) && len(out) < height; p.line++ {
			if p.line < gap {
				out = append(out, nil)
			} else {
				out = append(out, v.highlighted(v.marked(lines, p.line-gap, p), p))
			}
		}
	}
	return out[:height]
}
