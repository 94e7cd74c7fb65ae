package undo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"math"
	"path/filepath"
	"slices"
)

// To the log, a move is a deletion and a creation. If only the creation were
// taken back, the file would be gone from the project, and left in the log alone.

// stranded holds the contents that cannot go back to where they came from, each with the reason to keep it.
type stranded map[hash]string

func (s stranded) add(v version, why string) {
	if v.hasContent() && v.Hash != sha256.Sum256(nil) && s[v.Hash] == "" {
		s[v.Hash] = why
	}
}

func heldBy(shown string) string { return "it holds what " + shown + " held" }

// spareMoved takes out of a plan whatever would do away with a file that cannot go back to where it was moved from.
func (l *Log) spareMoved(plan []change, span Span, ways map[string]way, outcomes map[string]RestoredPath) []change {
	contents := stranded{}
	if span.Path != "" {
		for name, way := range l.steps(Span{Revert: span.Revert, Apply: span.Apply}) {
			if ways[name] == nil && isAbsent(l.path(name)) {
				contents.add(way.end(), heldBy(l.show(name, version{})))
			}
		}
	}
	// A file that is spared cannot be given its own old content, which may have been moved too.
	for {
		for name, outcome := range outcomes {
			if outcome.Reason != "" {
				contents.add(ways[name].end(), heldBy(outcome.Path))
			}
		}
		l.trace(contents, span.Revert)
		var kept []change
		for _, c := range plan {
			if why := contents[c.Before.Hash]; why != "" && c.After.Hash != c.Before.Hash {
				outcomes[c.Path] = RestoredPath{Path: l.show(c.Path, c.Before), Action: "conflict", Reason: why}
			} else {
				kept = append(kept, c)
			}
		}
		if len(kept) == len(plan) {
			return plan
		}
		plan = kept
	}
}

// trace adds what some operations moved in from a place that is not covered, and
// follows all that is stranded through their later moves and edits.
func (l *Log) trace(contents stranded, ids []string) {
	began := int64(math.MaxInt64)
	for _, id := range ids {
		if op := l.operations[id]; op != nil {
			began = min(began, op.Time*1e6)
		}
	}
	members := set(ids)
	holders := map[string]string{} // the paths that hold something stranded, each with the reason
	for _, c := range l.during(ids) {
		if !c.madeBy(members) {
			continue
		}
		why := cmp.Or(holders[c.Path], contents[c.After.Hash])
		if c.Before.Gap == movedIn || c.Born != 0 && !racy(c.Born, began) {
			why = movedIn.String()
		}
		delete(holders, c.Path)
		if why != "" && c.After.exists() {
			holders[c.Path] = why
			contents.add(c.After, why)
		}
	}
}

// putBack returns to its place a file whose content could not be written where it was to go.
func (p *placer) putBack() {
	contents, needed := stranded{}, map[string]string{}
	for i, c := range p.plan {
		if p.failures[i] != nil {
			contents.add(c.After, heldBy(p.log.show(c.Path, c.After)))
		}
	}
	for i, c := range slices.Backward(p.plan) {
		now := p.reached[i]
		removed := c.Before.exists() && !now.exists()
		overwritten := c.Before.hasContent() && now.hasContent() && now.Hash != c.Before.Hash
		if why := cmp.Or(needed[c.Path], contents[c.Before.Hash]); why != "" && (removed || overwritten) {
			needed[c.Path] = why
			needed[filepath.Dir(c.Path)] = "other files are in it"
		} else {
			delete(needed, c.Path)
		}
	}
	for i, c := range p.plan {
		if why := needed[c.Path]; why != "" {
			p.put(i, c.Before)
			p.failures[i] = cmp.Or(p.failures[i], errors.New(why))
		}
	}
}
