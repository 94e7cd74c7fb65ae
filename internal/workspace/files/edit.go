package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
)

// FileEdit is one replacement.
type FileEdit struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitzero" doc:"Replace the old text wherever it is."`
}

// Problem says why an edit cannot be made.
type Problem string

// The problems.
const (
	Empty       Problem = "empty"
	Missing     Problem = "missing"
	Ambiguous   Problem = "ambiguous"
	Overlapping Problem = "overlapping"
)

// EditError says which edit failed and why. Indexes count from 0, lines from 1.
type EditError struct {
	Index   int
	Problem Problem
	// Other is the edit that an overlapping one overlaps.
	Other int
	// Lines are the first few lines at which ambiguous text begins.
	Lines []int
	// Nearest is the passage most like missing text, if any is like it at all.
	Nearest     []string
	NearestLine int
}

func (e *EditError) Error() string {
	return fmt.Sprintf("cannot apply edit %d, whose old text is %s", e.Index+1, e.Problem)
}

// maxPlacesShown is how many places of an ambiguous text are worth listing.
const maxPlacesShown = 10

// span is where an edit applies.
type span struct{ start, end, index int }

// Apply makes all of the edits in a file's bytes, or none. Each is looked for
// in the original: exactly, apart from line endings, and if that fails loosely.
// Bytes outside the lines that an edit changes are never altered.
func Apply(before []byte, edits []FileEdit) ([]byte, error) {
	doc, err := decode(before)
	if err != nil {
		return nil, err
	}
	spans, err := locate(doc, edits)
	if err != nil {
		return nil, err
	}
	capacity := len(doc.text)
	for _, edit := range edits {
		capacity += len(edit.New)
	}
	out, next := make([]byte, 0, capacity), 0
	for _, s := range spans {
		edit := edits[s.index]
		out = append(out, doc.text[next:s.start]...)
		out = append(
			out,
			keepFormatting(doc.text[s.start:s.end], toLF(edit.Old), toLF(edit.New), endingAt(doc.text, s.start))...)
		next = s.end
	}
	return doc.encode(append(out, doc.text[next:]...))
}

// locate returns the edits' spans in the order of the file.
func locate(doc document, edits []FileEdit) ([]span, error) {
	spans := make([]span, 0, len(edits))
	for i, found := range findAll(doc.text, edits) {
		edit := edits[i]
		switch {
		case edit.Old == "":
			return nil, &EditError{Index: i, Problem: Empty}
		case len(found) == 0:
			failure := &EditError{Index: i, Problem: Missing}
			failure.NearestLine, failure.Nearest = nearest(toLF(doc.text), toLF(edit.Old))
			return nil, failure
		case edit.All && len(found) > limits.ReplacedPlaces:
			return nil, fmt.Errorf("has the old text of edit %d in over %d places; use a command such as sed",
				i+1, limits.ReplacedPlaces)
		case len(found) > 1 && !edit.All:
			failure := &EditError{Index: i, Problem: Ambiguous}
			for _, s := range found[:min(len(found), maxPlacesShown)] {
				failure.Lines = append(failure.Lines, 1+strings.Count(doc.text[:s.start], "\n"))
			}
			return nil, failure
		case !doc.accepts(edit.New):
			return nil, ErrEncoding
		}
		end := 0
		for _, s := range found {
			if s.start >= end { // a text such as "aa" can overlap itself
				spans, end = append(spans, span{s.start, s.end, i}), s.end
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(spans); i++ {
		if a, b := spans[i-1], spans[i]; b.start < a.end {
			return nil, &EditError{Index: max(a.index, b.index), Other: min(a.index, b.index), Problem: Overlapping}
		}
	}
	return spans, nil
}
