package diff

import (
	"cmp"
	"strconv"
	"strings"
)

// The signs of a hunk's lines.
const (
	Added     = '+'
	Removed   = '-'
	Unchanged = ' '
	// Remark marks text that is in neither file, such as the note that a line has no ending.
	Remark = '\\'
)

// Line is one line of a hunk.
type Line struct {
	Sign byte
	// Number is the line's place in the new file, or in the old one if it was removed.
	Number int
	// Text has no sign and no line feed.
	Text string
}

// Hunk is some changed lines of one file, with those around them.
type Hunk struct {
	// Path is empty if the diff names no file.
	Path string
	// NewFile is set if the file was absent or empty before.
	NewFile bool
	Lines   []Line
}

// Patch is a parsed unified diff.
type Patch struct {
	Hunks []Hunk
	// Files counts the file headers. Added and Removed count lines.
	Files, Added, Removed int
}

// Parse reads a unified diff. It accepts any text: what is not part of a hunk or
// a header becomes a remark.
func Parse(text string) Patch {
	var p Patch
	var before, after side
	var oldName, path string
	add := func(sign byte, number int, text string) {
		if len(p.Hunks) == 0 {
			p.Hunks = []Hunk{{Path: path}}
		}
		last := &p.Hunks[len(p.Hunks)-1]
		last.Lines = append(last.Lines, Line{sign, number, text})
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		inHunk := before.left > 0 || after.left > 0
		switch {
		case strings.HasPrefix(line, "@@") && len(strings.Fields(line)) >= 3:
			fields := strings.Fields(line)
			before, after = parseSide(fields[1]), parseSide(fields[2])
			p.Hunks = append(p.Hunks, Hunk{Path: path, NewFile: before == side{}})
		case !inHunk && strings.HasPrefix(line, "--- "):
			oldName = fileName(line)
		case !inHunk && strings.HasPrefix(line, "+++ "):
			path = filePath(oldName, fileName(line))
			p.Files++
		case strings.HasPrefix(line, "+"):
			add(Added, after.next(), line[1:])
			p.Added++
		case strings.HasPrefix(line, "-"):
			add(Removed, before.next(), line[1:])
			p.Removed++
		case inHunk && !strings.HasPrefix(line, `\`):
			add(Unchanged, after.next(), strings.TrimPrefix(line, " "))
			before.next()
		case !strings.HasPrefix(line, "diff ") && !strings.HasPrefix(line, "index "):
			add(Remark, 0, strings.TrimPrefix(line, `\ `))
		}
	}
	return p
}

// fileName returns the name in a header line, or "" for a file that does not exist.
func fileName(header string) string {
	name, _, _ := strings.Cut(header[len("--- "):], "\t")
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return unquoted
	}
	if name == "/dev/null" {
		return ""
	}
	return name
}

// filePath drops git's a/ and b/. Equal names have neither, and may be in a folder of that name.
func filePath(oldName, newName string) string {
	if oldName == newName {
		return newName
	}
	return cmp.Or(strings.TrimPrefix(newName, "b/"), strings.TrimPrefix(oldName, "a/"))
}

// side is the old or the new file in a hunk: its next line's number, and how many lines are left.
type side struct{ at, left int }

// parseSide reads a hunk header's "-12,3".
func parseSide(field string) side {
	start, count, counted := strings.Cut(field[1:], ",")
	s := side{left: 1}
	s.at, _ = strconv.Atoi(start) // a header without numbers still has lines to show
	if counted {
		s.left, _ = strconv.Atoi(count)
	}
	return s
}

// next passes a line, and returns its number.
func (s *side) next() int {
	s.at++
	s.left--
	return s.at - 1
}

// Before returns the hunk's text in the old file.
func (h Hunk) Before() string { return h.without(Added) }

// After returns the hunk's text in the new file.
func (h Hunk) After() string { return h.without(Removed) }

func (h Hunk) without(sign byte) string {
	var text strings.Builder
	for i, line := range h.Lines {
		if line.Sign == sign || line.Sign == Remark {
			continue
		}
		text.WriteString(line.Text)
		if i+1 == len(h.Lines) || h.Lines[i+1] != (Line{Sign: Remark, Text: noNewline}) {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
