package styled

import "slices"

// Cells returns the part of a line between two columns. Half of a wide character becomes a space.
func (l Line) Cells(from, to int) Line {
	text := l.String()
	start, end := fit(text, from), fit(text, to)
	if from >= to || start == len(text) {
		return nil
	}
	if Width(text[:start]) < from {
		start += len(First(text[start:]))
	}
	return Join(Space(min(Width(text[:start]), to)-from), l.Slice(start, end))
}

// WithoutCursor returns the line with no span that has the [Cursor] attribute.
func (l Line) WithoutCursor() Line {
	line := slices.Clone(l)
	for i := range line {
		line[i].Style.Attr &^= Cursor
	}
	return line
}
