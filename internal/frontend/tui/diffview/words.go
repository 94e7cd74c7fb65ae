package diffview

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/workspace/diff"
)

// markWords pairs each run of removed lines with the added lines after it.
func markWords(rows []row) {
	run := func(from int, sign byte) int {
		for from < len(rows) && rows[from].Sign == sign {
			from++
		}
		return from
	}
	for start := 0; start < len(rows); {
		added := run(start, diff.Removed)
		end := run(added, diff.Added)
		next := added
		for old := start; old < added; old++ {
			// A line's new form is rarely far from its place.
			for candidate := next; candidate < min(end, next+4); candidate++ {
				if markPair(&rows[old], &rows[candidate]) {
					next = candidate + 1
					break
				}
			}
		}
		start = max(end, start+1)
	}
}

// markPair marks what differs between two lines, if they have a fair part in common.
func markPair(before, after *row) bool {
	if max(len(before.Text), len(after.Text)) > limits.HighlightLineBytes {
		return false
	}
	oldWords, oldAt := words(before.Text)
	newWords, newAt := words(after.Text)
	changes := lcs.DiffLines(oldWords, newWords)
	kept := len(strings.TrimSpace(before.Text))
	for _, change := range changes {
		kept -= oldAt[change.End] - oldAt[change.Start]
	}
	if 3*kept < min(len(strings.TrimSpace(before.Text)), len(strings.TrimSpace(after.Text))) {
		return false
	}
	for _, change := range changes {
		before.line = before.line.Mark(oldAt[change.Start], oldAt[change.End], ui.Style{Bg: ui.RemovedWordBg})
		after.line = after.line.Mark(newAt[change.ReplStart], newAt[change.ReplEnd], ui.Style{Bg: ui.AddedWordBg})
	}
	return true
}

// words cuts text into words and single other graphemes. The offsets end with len(text).
func words(text string) (parts []string, offsets []int) {
	for at := 0; at < len(text); {
		rest := strings.TrimLeftFunc(text[at:], styled.InWord)
		size := max(len(text)-at-len(rest), len(styled.First(text[at:])))
		parts, offsets = append(parts, text[at:at+size]), append(offsets, at)
		at += size
	}
	return parts, append(offsets, len(text))
}
