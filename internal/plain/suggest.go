package plain

import (
	"fmt"
	"strings"
)

// Suggest returns `; did you mean "name"?` for the name that was most likely
// meant by a word that is none of them, or "" if none is near.
func Suggest(word string, names []string) string {
	word = strings.ToLower(word)
	edits := (len(word) + 1) / 3
	if len(word) <= 6 {
		edits = 1 // two would turn many a short word into another
	}
	// An edit costs two, and a different length one, which breaks ties.
	var best string
	least := 2 * (edits + 1)
	for _, name := range names {
		lower := strings.ToLower(name)
		cost := 2 * Distance(word, lower)
		if len(word) > 3 && strings.Contains(lower, word) {
			cost = min(cost, 2) // a part of a name counts as one edit away
		}
		if len(lower) != len(word) {
			cost++
		}
		if cost < least {
			best, least = name, cost
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Distance counts the insertions, deletions, changes and swaps from a to b.
func Distance(a, b string) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
