package files

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"smith.example/smith/internal/limits"
)

// findAll returns the first places of each edit's old text: those that are exact
// apart from line endings or, if there are none, the loose ones.
func findAll(text string, edits []FileEdit) [][]span {
	needles := make([]string, len(edits))
	limit := maxPlacesShown
	for i, edit := range edits {
		needles[i] = toLF(edit.Old)
		if edit.All {
			limit = limits.ReplacedPlaces + 1
		}
	}
	places := exactView(text).find(needles, limit)

	looseNeedles := map[int]string{}
	for i, edit := range edits {
		if places[needles[i]] != nil {
			continue
		}
		if needle := looseView(edit.Old).text; strings.TrimSpace(needle) != "" {
			looseNeedles[i] = needle
		}
	}
	var loosePlaces map[string][]span
	if len(looseNeedles) > 0 {
		loosePlaces = looseView(text).find(slices.Collect(maps.Values(looseNeedles)), limit)
	}

	found := make([][]span, len(edits))
	for i, edit := range edits {
		found[i] = places[needles[i]]
		for _, s := range loosePlaces[looseNeedles[i]] {
			// Blanks at the very end were dropped on the guess that they end a line.
			if strings.TrimRight(edit.Old, blanks) == edit.Old || endsLine(text[s.end:]) {
				found[i] = append(found[i], s)
			}
		}
	}
	return found
}

func endsLine(rest string) bool {
	rest = strings.TrimLeft(rest, blanks+"\r")
	return rest == "" || rest[0] == '\n'
}

const blanks = " \t"

// view is a text with some passages replaced, which can map offsets back to its source.
type view struct {
	text     string
	replaced []replacement
}

// replacement says that text[at:end] stands for a passage of the source that ends at to.
type replacement struct{ at, end, to int }

// normalize builds a view. At each offset, next returns how many bytes to take
// and what stands for them.
func normalize(source string, next func(rest string) (size int, normalized string)) view {
	v := view{replaced: make([]replacement, 0, strings.Count(source, "\r\n"))}
	var text strings.Builder
	text.Grow(len(source))
	for at := 0; at < len(source); {
		size, normalized := next(source[at:])
		if normalized != source[at:at+size] {
			v.replaced = append(v.replaced, replacement{text.Len(), text.Len() + len(normalized), at + size})
		}
		text.WriteString(normalized)
		at += size
	}
	v.text = text.String()
	return v
}

// exactView makes every line ending LF.
func exactView(source string) view {
	if !strings.Contains(source, "\r\n") {
		return view{text: source}
	}
	return normalize(source, func(rest string) (int, string) {
		switch size := strings.Index(rest, "\r\n"); size {
		case -1:
			return len(rest), rest
		case 0:
			return 2, "\n"
		default:
			return size, rest[:size]
		}
	})
}

// looseView also drops blanks at the ends of lines, and has plain characters
// for typographic ones, which models tend to mistype.
func looseView(source string) view {
	return normalize(source, func(rest string) (int, string) {
		after := strings.TrimLeft(rest, blanks)
		size := len(rest) - len(after)
		switch {
		case after == "":
			return size, ""
		case after[0] == '\n':
			return size + 1, "\n"
		case strings.HasPrefix(after, "\r\n"):
			return size + 2, "\n"
		case size > 0:
			return size, rest[:size]
		case rest[0] < ' ' || rest[0] < utf8.RuneSelf && isASCII(rest[:min(2, len(rest))]):
			return 1, rest[:1]
		}
		size = max(1, norm.NFKC.NextBoundaryInString(rest, true))
		if !utf8.ValidString(rest[:size]) {
			return 1, rest[:1]
		}
		return size, strings.Map(plainRune, norm.NFKC.String(rest[:size]))
	})
}

// NormalizeName returns a name with plain characters for typographic ones, in one
// Unicode normal form, and without blanks at its ends.
func NormalizeName(name string) string {
	if !isASCII(name) {
		name = strings.Map(plainRune, norm.NFKC.String(name))
	}
	return strings.TrimSpace(name)
}

func plainRune(r rune) rune {
	switch {
	case r >= '‘' && r <= '‛':
		return '\''
	case r >= '“' && r <= '‟':
		return '"'
	case r >= '‐' && r <= '―', r == '−':
		return '-'
	}
	return r
}

// find returns, for each needle, the first spans of the source where the view has it.
func (v view) find(needles []string, limit int) map[string][]span {
	found := map[string][]span{}
	needles = slices.DeleteFunc(slices.Clone(needles), func(needle string) bool { return needle == "" })
	for at, needle := range occurrences(v.text, needles) {
		if len(found[needle]) == limit {
			continue
		}
		start, startOK := v.sourceOffset(at)
		end, endOK := v.sourceOffset(at + len(needle))
		if startOK && endOK {
			found[needle] = append(found[needle], span{start: start, end: end})
		}
	}
	return found
}

// sourceOffset maps an offset back, unless it is inside a replaced character.
func (v view) sourceOffset(offset int) (int, bool) {
	i := sort.Search(len(v.replaced), func(i int) bool { return v.replaced[i].at >= offset })
	if i == 0 {
		return offset, true
	}
	last := v.replaced[i-1]
	return last.to + offset - last.end, offset >= last.end
}

// keepSpelling makes the change from before to after in a line that is only
// loosely before: what the two begin and end with stays as the line has it.
func keepSpelling(line, before, after string) string {
	if line == before {
		return after
	}
	head, tail, shortest := 0, 0, min(len(before), len(after))
	for head < shortest && before[head] == after[head] {
		head++
	}
	head = len(strings.TrimRight(before[:RuneStart([]byte(before), head)], blanks))
	for head+tail < shortest && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(before[len(before)-tail]) {
		tail--
	}
	loose := looseView(line)
	rest, hasHead := strings.CutPrefix(loose.text, looseView(before[:head]).text)
	middle, hasTail := strings.CutSuffix(rest, looseView(before[len(before)-tail:]).text)
	start, startOK := loose.sourceOffset(len(loose.text) - len(rest))
	end, endOK := loose.sourceOffset(len(loose.text) - len(rest) + len(middle))
	if !hasHead || !hasTail || !startOK || !endOK {
		return after
	}
	return line[:start] + after[head:len(after)-tail] + line[end:]
}
