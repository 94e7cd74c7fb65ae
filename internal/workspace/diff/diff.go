// Package diff compares texts line by line, and reads unified diffs.
package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// noNewline is the remark that follows a line with no ending.
const noNewline = "No newline at end of file"

// Change puts Lines in the place of the old lines from Start up to End, which
// count from 0. Lines keep their endings.
type Change struct {
	Start, End int
	Lines      []string
}

// Changes returns, in order, the changes that turn before into after.
func Changes(before, after string) []Change { return compare(split(before), split(after)) }

func split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// TextDiff is the difference between two texts. For equal ones it is empty.
type TextDiff struct {
	Patch            string `json:"patch" doc:"A unified diff."`
	Numbered         string `json:"numbered" doc:"The same lines, each with its sign and its number."`
	FirstChangedLine int    `json:"first_changed_line,omitzero" doc:"In the new text, from 1."`
	Added            int    `json:"added" doc:"How many lines are new."`
	Removed          int    `json:"removed" doc:"How many lines are gone."`
}

// Compare describes how after differs from before, with so many unchanged lines
// around each change. The name is for the patch's header.
func Compare(name, before, after string, context int) TextDiff {
	skipped, before, after := trim(before, after, context)
	old, updated := split(before), split(after)
	changes := compare(old, updated)
	if len(changes) == 0 {
		return TextDiff{}
	}
	w := writer{old: old, skipped: skipped, width: len(strconv.Itoa(skipped + max(len(old), len(updated))))}
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		name = strconv.Quote(name)
	}
	fmt.Fprintf(&w.patch, "--- %s\n+++ %s\n", name, name)
	first := skipped + changes[0].Start + 1
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].Start-changes[n-1].End <= 2*context {
			n++
		}
		w.hunk(changes[:n], context)
		changes = changes[n:]
	}
	return TextDiff{w.patch.String(), strings.TrimSuffix(w.numbered.String(), "\n"), first, w.added, w.removed}
}

// trim drops the lines that both texts begin and end with, except those needed
// as context, so that a small change to a large file is cheap. It says how many
// it dropped from the beginning.
func trim(before, after string, context int) (skipped int, _, _ string) {
	head, tail, shorter := 0, 0, min(len(before), len(after))
	for head < shorter && before[head] == after[head] {
		head++
	}
	head = strings.LastIndexByte(before[:head], '\n') + 1
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	// The comparison may slide a change among equal lines, so keep some to spare.
	for kept := 0; kept <= 2*context && head+tail > 0; kept++ {
		head = strings.LastIndexByte(before[:max(0, head-1)], '\n') + 1
		_, rest, _ := strings.Cut(before[len(before)-tail:], "\n")
		tail = len(rest)
	}
	return strings.Count(before[:head], "\n"), before[head : len(before)-tail], after[head : len(after)-tail]
}

// writer writes both forms of a diff.
type writer struct {
	old             []string
	patch, numbered strings.Builder
	skipped         int // lines of the file before old
	width           int
	added, removed  int
}

func (w *writer) hunk(changes []Change, context int) {
	start := max(0, changes[0].Start-context)
	end := min(len(w.old), changes[len(changes)-1].End+context)
	growth := 0
	for _, change := range changes {
		growth += len(change.Lines) - (change.End - change.Start)
	}
	fmt.Fprintf(&w.patch, "@@ -%s +%s @@\n", w.lineRange(start, end-start),
		w.lineRange(start+w.added-w.removed, end-start+growth))
	if w.numbered.Len() > 0 {
		fmt.Fprintf(&w.numbered, " %*s ...\n", w.width, "")
	}
	for _, change := range changes {
		w.lines(' ', start, w.old[start:change.Start])
		w.lines('-', change.Start, w.old[change.Start:change.End])
		w.lines('+', change.Start+w.added-w.removed, change.Lines)
		w.added += len(change.Lines)
		w.removed += change.End - change.Start
		start = change.End
	}
	w.lines(' ', start, w.old[start:end])
}

// lineRange names an empty range by the line before it, as patch expects.
func (w *writer) lineRange(start, count int) string {
	return fmt.Sprintf("%d,%d", w.skipped+start+min(count, 1), count)
}

func (w *writer) lines(sign byte, start int, lines []string) {
	for i, line := range lines {
		w.patch.WriteByte(sign)
		w.patch.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			w.patch.WriteString("\n\\ " + noNewline + "\n")
		}
		fmt.Fprintf(&w.numbered, "%c%*d %s\n", sign, w.width, w.skipped+start+i+1, strings.TrimRight(line, "\r\n"))
	}
}
