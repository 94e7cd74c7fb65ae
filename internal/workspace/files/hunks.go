package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
)

// ApplyHunks makes all of a patch's changes in a file's bytes, or none. Each
// hunk is looked for after the one before. Lines that it keeps keep their bytes,
// and new ones take their neighbour's line ending.
func ApplyHunks(before []byte, hunks []PatchHunk) ([]byte, error) {
	doc, err := decode(before)
	if err != nil {
		return nil, err
	}
	m := &lineMatcher{lines: slices.Collect(strings.Lines(doc.text))}
	spans, from := make([]span, len(hunks)), 0
	for i, hunk := range hunks {
		if !doc.accepts(strings.Join(hunk.side("+"), "")) {
			return nil, ErrEncoding
		}
		start, err := m.place(hunk, from)
		if err == nil {
			err = m.checkIndentation(hunk, start)
		}
		if err != nil {
			return nil, fmt.Errorf("does not fit hunk %d: %w", i+1, err)
		}
		spans[i] = span{start, start + len(hunk.side(" -")), i}
		from = spans[i].end
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(spans); i++ {
		if a, b := spans[i-1], spans[i]; b.start < a.end {
			return nil, fmt.Errorf("has hunks %d and %d in the same place; merge them",
				min(a.index, b.index)+1, max(a.index, b.index)+1)
		}
	}
	return doc.encode(splice(doc.text, m.lines, hunks, spans))
}

// side returns the text of the lines that have one of the signs.
func (h PatchHunk) side(signs string) (lines []string) {
	for _, line := range h.Lines {
		if strings.Contains(signs, line[:1]) {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

// splice writes the lines with each hunk in its span of them.
func splice(text string, lines []string, hunks []PatchHunk, spans []span) []byte {
	// The format cannot say that a file lacks its last line ending, so that stays as it is.
	noFinalNewline := text != "" && !strings.HasSuffix(text, "\n")
	if noFinalNewline {
		lines[len(lines)-1] += endingAt(text, len(text))
	}
	out, next := make([]byte, 0, len(text)), 0
	keep := func(end int) {
		for ; next < end; next++ {
			out = append(out, lines[next]...)
		}
	}
	for _, s := range spans {
		keep(s.start)
		for _, line := range hunks[s.index].Lines {
			switch line[0] {
			case ' ':
				keep(next + 1)
			case '-':
				next++
			default:
				ending := "\n"
				if len(lines) > 0 {
					ending = endingAt(lines[max(next-1, 0)], 0)
				}
				out = append(append(out, line[1:]...), ending...)
			}
		}
	}
	keep(len(lines))
	if noFinalNewline {
		return []byte(withoutEnding(string(out)))
	}
	return out
}

func withoutEnding(line string) string {
	if line, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// The ways to compare lines, from the strictest.
const (
	exactly = iota
	withoutTrailingBlanks
	withoutBlanks
	withPlainPunctuation
	comparisons
)

func lineKey(line string, comparison int) string {
	switch line = withoutEnding(line); {
	case comparison == exactly:
		return line
	case comparison == withoutTrailingBlanks:
		return strings.TrimRight(line, blanks)
	case comparison == withPlainPunctuation && !isASCII(line):
		line = looseView(line).text
	}
	return strings.TrimSpace(line)
}

func lineKeys(lines []string, comparison int) []string {
	keys := make([]string, len(lines))
	for i, line := range lines {
		keys[i] = lineKey(line, comparison)
	}
	return keys
}

// lineMatcher finds runs of lines in a file.
type lineMatcher struct {
	lines []string
	keys  [comparisons][]string // made on first use
}

// find returns the first two places, from a line on, under the strictest comparison that has any.
func (m *lineMatcher) find(wanted []string, from int) (places []int) {
	for comparison := 0; comparison < comparisons && places == nil; comparison++ {
		if m.keys[comparison] == nil {
			m.keys[comparison] = lineKeys(m.lines, comparison)
		}
		keys := lineKeys(wanted, comparison)
		for at := from; at+len(keys) <= len(m.lines) && len(places) < 2; at++ {
			if slices.Equal(m.keys[comparison][at:at+len(keys)], keys) {
				places = append(places, at)
			}
		}
	}
	return places
}

// anchor returns the line that an anchor names, or -1. Models give the whole
// line or its start, and repeat the anchor of the hunk before.
func (m *lineMatcher) anchor(text string, from int) int {
	for _, from := range []int{from, 0} {
		if places := m.find([]string{text}, from); places != nil {
			return places[0]
		}
	}
	for _, from := range []int{from, 0} {
		at := slices.IndexFunc(m.lines[from:], func(line string) bool {
			return strings.HasPrefix(strings.TrimSpace(line), strings.TrimSpace(text))
		})
		if at >= 0 {
			return from + at
		}
	}
	return -1
}

// place returns the line, from 0, at which a hunk starts. The hunk before ended at from.
func (m *lineMatcher) place(hunk PatchHunk, from int) (int, error) {
	anchor, next := 0, from
	for _, text := range hunk.Anchors {
		if anchor = m.anchor(text, next); anchor < 0 {
			return 0, fmt.Errorf("it has no line %q, which follows @@", plain.Excerpt(text, 200))
		}
		next = anchor + 1
	}
	old := hunk.side(" -")
	if len(old) == 0 {
		if len(hunk.Anchors) == 0 || hunk.AtEnd {
			return len(m.lines), nil
		}
		return anchor + 1, nil
	}
	if hunk.AtEnd {
		if places := m.find(old, max(len(m.lines)-len(old), 0)); places != nil {
			return places[0], nil
		}
	} else if places := m.find(old, max(from, anchor)); places != nil {
		return places[0], nil
	}
	// A hunk that is out of its order, or not quite at the end, is clear if it fits in one place only.
	switch places := m.find(old, anchor); len(places) {
	case 0:
		return 0, m.missing(old, anchor)
	case 1:
		return places[0], nil
	default:
		return 0, fmt.Errorf(
			"its lines are at %d and %d, but not where the order of hunks or End of File says; add context",
			places[0]+1, places[1]+1)
	}
}

// checkIndentation refuses a hunk that has a line's indentation wrong and gives the same to the line that replaces it.
// In Python or YAML, that would silently move the line to another block.
func (m *lineMatcher) checkIndentation(hunk PatchHunk, at int) error {
	indent := func(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
	wrong := map[string]int{} // the file's line for each mistaken indentation
	for _, line := range hunk.Lines {
		sign, text := line[0], line[1:]
		first, mistaken := wrong[indent(text)]
		switch {
		case strings.TrimSpace(text) == "":
		case sign == '+' && mistaken:
			return fmt.Errorf("line %d is indented by %q, and the hunk has %q; use the file's indentation",
				first+1, indent(m.lines[first]), indent(text))
		case sign == '-' && !mistaken && indent(text) != indent(m.lines[at]):
			wrong[indent(text)] = at
		}
		if sign != '+' {
			at++
		}
	}
	return nil
}

func (m *lineMatcher) missing(old []string, anchor int) error {
	where := ""
	if anchor > 0 {
		where = fmt.Sprintf(" after line %d, which @@ names", anchor+1)
	}
	first, passage := nearest(toLF(strings.Join(m.lines, "")), strings.Join(old, "\n"))
	if passage == nil {
		return fmt.Errorf("its context and - lines are not there%s, nor anything like them; read the file again", where)
	}
	var shown strings.Builder
	for i, line := range passage {
		fmt.Fprintf(&shown, "\n%d: %s", first+i, strings.ToValidUTF8(line[:min(len(line), 500)], ""))
	}
	return fmt.Errorf("its context and - lines are not there%s. The nearest match is:%s", where, shown.String())
}
