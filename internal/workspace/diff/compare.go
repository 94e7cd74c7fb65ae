package diff

import (
	"hash/crc32"
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// compare finds the changes between two lists of lines. The library gives up
// after about a hundred, and calls all the rest one change. So each change is
// split at the lines that both of its sides have just once, as in a patience diff.
func compare(before, after []string) []Change {
	var changes []Change
	for _, d := range lcs.DiffLines(before, after) {
		old, updated := before[d.Start:d.End], after[d.ReplStart:d.ReplEnd]
		from := pair{}
		for _, to := range append(anchors(old, updated), pair{len(old), len(updated)}) {
			offset, between := d.Start+from.old, updated[from.updated:to.updated]
			if to != from {
				for _, d := range lcs.DiffLines(old[from.old:to.old], between) {
					changes = append(changes, Change{offset + d.Start, offset + d.End, between[d.ReplStart:d.ReplEnd]})
				}
			}
			from = pair{to.old + 1, to.updated + 1}
		}
	}
	return changes
}

// pair is a line's index on each side.
type pair struct{ old, updated int }

// maxAnchors limits the memory for a huge text, where a sample of the lines is enough.
const maxAnchors = 100_000

// anchors returns the longest run of lines that each side has once, in one order.
func anchors(old, updated []string) []pair {
	type tally struct{ inOld, inUpdated, at int }
	tallies := make(map[string]tally, min(len(old), maxAnchors))
	oneIn := uint32(1 + len(old)/maxAnchors)
	for i, line := range old {
		// Picking by content counts all copies of a line, or none.
		if oneIn == 1 || crc32.ChecksumIEEE([]byte(line))%oneIn == 0 {
			tallies[line] = tally{inOld: tallies[line].inOld + 1, at: i}
		}
	}
	for _, line := range updated {
		if t, ok := tallies[line]; ok {
			t.inUpdated++
			tallies[line] = t
		}
	}
	// ends[n] is the run of length n+1 that ends at the earliest old line.
	type run struct {
		pair
		previous *run
	}
	var ends []*run
	for i, line := range updated {
		if t := tallies[line]; t.inOld == 1 && t.inUpdated == 1 {
			next := &run{pair: pair{t.at, i}}
			n := sort.Search(len(ends), func(n int) bool { return ends[n].old > next.old })
			if n > 0 {
				next.previous = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = next
		}
	}
	if len(ends) == 0 {
		return nil
	}
	var longest []pair
	for r := ends[len(ends)-1]; r != nil; r = r.previous {
		longest = append(longest, r.pair)
	}
	slices.Reverse(longest)
	return longest
}
