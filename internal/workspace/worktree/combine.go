package worktree

import (
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/diff"
)

// combine merges one path, or says why it cannot.
func combine(was, ours, theirs content) (merged content, conflict string) {
	switch {
	case was.equal(theirs), ours.equal(theirs):
		return ours, ""
	case was.equal(ours):
		return theirs, ""
	case !theirs.exists():
		return ours, "the tree deleted it, and the project changed it"
	case !ours.exists():
		return ours, "the project deleted it, and the tree changed it"
	case !was.exists():
		return ours, "both added it"
	case !was.isFile() || !ours.isFile() || !theirs.isFile():
		return ours, "both changed it, and it is or was a symlink"
	}
	switch {
	case was.sameData(theirs), ours.sameData(theirs):
		merged = ours
	case was.sameData(ours):
		merged = theirs
	case was.hash != nil || ours.hash != nil || theirs.hash != nil:
		return ours, "both changed it, and it is binary or too large to merge"
	default:
		text, ok := diff.Merge(string(was.text), string(ours.text), string(theirs.text))
		if !ok {
			return ours, "both changed " + conflictingLines(string(was.text), string(ours.text), string(theirs.text))
		}
		merged.text = []byte(text)
	}
	if merged.mode = ours.mode; ours.mode == was.mode {
		merged.mode = theirs.mode
	}
	return merged, ""
}

// conflictingLines says where two sides' changes meet, by the lines of ours.
func conflictingLines(was, ours, theirs string) string {
	const most = 5
	var places []string
	others, shift := diff.Changes(was, theirs), 0
	for _, c := range diff.Changes(was, ours) {
		conflicts := slices.ContainsFunc(others, func(o diff.Change) bool {
			same := o.Start == c.Start && o.End == c.End && slices.Equal(o.Lines, c.Lines)
			return !same && o.Start <= c.End && c.Start <= o.End
		})
		if first := c.Start + shift + 1; conflicts && len(c.Lines) > 1 {
			places = append(places, fmt.Sprintf("lines %d-%d", first, first+len(c.Lines)-1))
		} else if conflicts {
			places = append(places, fmt.Sprintf("line %d", first))
		}
		if len(places) > most {
			return strings.Join(places[:most], ", ") + " and more"
		}
		shift += len(c.Lines) - (c.End - c.Start)
	}
	return strings.Join(places, ", ")
}
