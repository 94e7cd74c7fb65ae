package diff

import (
	"slices"
	"strings"
)

// Merge combines two texts that both come from base. It fails if they change the
// same lines, or lines that touch, in different ways.
func Merge(base, ours, theirs string) (merged string, ok bool) {
	old := split(base)
	changes := append(compare(old, split(ours)), compare(old, split(theirs))...)
	slices.SortStableFunc(changes, func(a, b Change) int { return a.Start - b.Start })
	changes = slices.CompactFunc(changes, func(a, b Change) bool {
		return a.Start == b.Start && a.End == b.End && slices.Equal(a.Lines, b.Lines)
	})
	var lines []string
	at := 0
	for i, change := range changes {
		if i > 0 && change.Start <= at {
			return "", false
		}
		lines = append(append(lines, old[at:change.Start]...), change.Lines...)
		at = change.End
	}
	return strings.Join(append(lines, old[at:]...), ""), true
}
