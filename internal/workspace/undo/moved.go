package undo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// To the log, a move is a deletion and a creation. If only the creation were taken back, the file would be gone from
// the project, and left in the log alone.

// stranded holds the contents that cannot go back to where they came from, each with the reason to keep it.
type stranded map[hash]string

func (s stranded) add(v version, why string) {
	if v.Hash != (hash{}) && v.Hash != sha256.Sum256(nil) && s[v.Hash] == "" {
		s[v.Hash] = why
	}
}

func heldBy(shown string) string { return "it holds what " + shown + " held" }

// keepMoved takes out of the plan whatever would delete a file that cannot go back to where it was moved from.
func (r *restorer) keepMoved() {
	l, contents := r.log, stranded{}
	if r.Path != "" {
		for name, w := range l.follow(Span{Revert: r.Revert, Apply: r.Apply}).ways {
			if r.ways[name] == nil && isAbsent(l.path(name)) {
				contents.add(w.end(), heldBy(l.show(name, version{})))
			}
		}
	}
	// A file that is spared cannot be given its own old content, which may have been moved too.
	for planned := -1; planned != len(r.plan); r.dropLeft() {
		planned = len(r.plan)
		for name, outcome := range r.outcomes {
			if outcome.Reason != "" && gitPathOf(name).dir == "" {
				contents.add(r.ways[name].end(), heldBy(outcome.Path))
			}
		}
		r.trace(contents)
		for _, c := range r.plan {
			if why := contents[c.Before.Hash]; why != "" && c.After.Hash != c.Before.Hash {
				r.leave(c.Path, c.Before, conflict(why))
			}
		}
	}
}

// trace adds what the reverted operations moved in from a place that is not covered, and follows all that is stranded
// through their later moves and edits.
func (r *restorer) trace(contents stranded) {
	h := r.log.history()
	members := h.expand(r.Revert)
	holders := map[string]string{} // the paths that hold something stranded, each with the reason
	for _, c := range h.during(members) {
		if !c.madeBy(members) {
			continue
		}
		after := r.log.resolve(c.After)
		why := cmp.Or(holders[c.Path], contents[after.Hash])
		if c.Before.Gap == movedIn || c.Born != 0 && !racy(c.Born, r.began*1e6) {
			why = movedIn.String()
		}
		delete(holders, c.Path)
		if why != "" && after.exists() {
			holders[c.Path] = why
			contents.add(after, why)
		}
	}
}

// needingCopies finds the files that are known by identity and cannot simply be moved, and the paths where each may be.
// Only a copy shows whether one is the content that a neighbouring step has, and one that lies outside the span has to
// stay there too.
func (r *restorer) needingCopies() map[hash][]string {
	l, places, needed, outside := r.log, map[hash][]string{}, map[hash][]string{}, map[hash]bool{}
	for name, w := range r.ways {
		for i, s := range w {
			if s.from.Gap == byIdentity {
				places[s.from.Hash] = append(places[s.from.Hash], name)
			}
			if i > 0 && w[i-1].to.Gap == byIdentity && s.from.isCopied() {
				needed[w[i-1].to.Hash] = nil
			} else if i > 0 && w[i-1].to.isCopied() && s.from.Gap == byIdentity {
				needed[s.from.Hash] = nil
			}
		}
	}
	for id := range needed {
		needed[id] = slices.Concat(places[id], []string{l.objectPath(id)})
	}
	for _, w := range r.ways {
		if end := w.end(); end.Gap == byIdentity && places[end.Hash] == nil && isAbsent(l.objectPath(end.Hash)) {
			outside[end.Hash] = true
		}
	}
	for i := 0; len(outside) > 0 && i < len(l.history().changes); i++ {
		if c := &l.history().changes[i]; outside[c.After.Hash] && r.ways[c.Path] == nil {
			needed[c.After.Hash] = append(needed[c.After.Hash], c.Path)
		}
	}
	return needed
}

// copyNeeded makes those copies, and reports whether there were any.
func (r *restorer) copyNeeded() bool {
	l, needed := r.log, r.needingCopies()
	if len(needed) == 0 {
		return false
	}
	own, err := l.acquire()
	if err != nil {
		return false
	}
	defer l.release()
	reader := l.newLockedReader(own)
	defer reader.close()
	for id, places := range needed {
		for _, name := range places {
			if f := reader.stat(name); f.hasContent() && f.byIdentity().Hash == id {
				_, _ = reader.copy(f) // if it fails, the steps conflict
				break
			}
		}
	}
	return l.commit(record{Copies: reader.takeCopies()}) == nil
}

// leaveDatabasesWhole restores all of an SQLite database's files or none, since a mix of them is corrupt.
func (r *restorer) leaveDatabasesWhole() {
	suffixes := []string{"-wal", "-shm", "-journal"}
	for _, c := range r.plan {
		main := c.Path
		for _, suffix := range suffixes {
			main = strings.TrimSuffix(main, suffix)
		}
		for _, suffix := range append(suffixes, "") {
			other := main + suffix
			if other == c.Path || r.ways[other] == nil && main == c.Path {
				continue
			}
			if left := r.outcomes[other]; left.Action == "conflict" {
				r.leave(c.Path, c.Before, conflict("it goes with "+left.Path))
			} else if writer, _ := r.reader.stat(other).hasWriter(); writer || left.Reason != "" {
				r.leave(c.Path, c.Before, errors.New("it goes with "+r.log.show(other, version{})))
			}
		}
	}
	r.dropLeft()
}

// keepReplaced saves the files that are known only by identity, and that the plan removes and puts nowhere else.
func (r *restorer) keepReplaced() {
	wanted := wantedIdentities(r.plan)
	for _, c := range r.plan {
		if c.Before.Gap != byIdentity || wanted[c.Before.Hash] || c.After.Hash == c.Before.Hash {
			continue
		}
		f := r.reader.stat(c.Path)
		if !f.hasContent() {
			r.leave(c.Path, c.Before, errors.New("it cannot go back to where it was moved from"))
			continue
		}
		// A link would not keep a file that is about to be written in place.
		if r.log.isLarge(f) && c.Shared == 0 && r.keepWhole(f) == nil {
			continue
		}
		if v, err := r.reader.copy(f); err == nil {
			r.reader.copies = append(r.reader.copies, copied{Identity: c.Before.Hash, Hash: v.Hash})
		} else if c.Shared != 0 || r.keepWhole(f) != nil {
			r.leave(c.Path, c.Before, errors.New("it cannot be saved first: "+err.Error()))
		}
	}
	r.dropLeft()
}

func (r *restorer) keepWhole(f *statResult) error {
	if r.log.own.temporary || r.log.memoryOnly(f.name) {
		return errors.ErrUnsupported
	}
	return r.log.keepObject(r.log.path(f.name), f.byIdentity().Hash)
}

func wantedIdentities(plan []change) map[hash]bool {
	wanted := map[hash]bool{}
	for _, c := range plan {
		if c.After.Gap == byIdentity && c.After.Hash != c.Before.Hash {
			wanted[c.After.Hash] = true
		}
	}
	return wanted
}

// putBack returns to its place a file whose content could not be written where it was to go.
func (p *placer) putBack() {
	contents, needed := stranded{}, map[string]string{}
	for i, c := range p.plan {
		if p.failures[i] != nil {
			contents.add(c.After, heldBy(p.log.show(c.Path, c.After)))
		}
	}
	if len(contents) == 0 {
		return
	}
	for i, c := range slices.Backward(p.plan) {
		now := p.reached[i]
		gone := c.Before.exists() && !now.exists() || c.Before.Hash != (hash{}) && now.Hash != c.Before.Hash
		if why := cmp.Or(needed[c.Path], contents[c.Before.Hash]); why != "" && gone && !now.isDir() {
			needed[c.Path] = why
			needed[filepath.Dir(c.Path)] = notEmpty
		} else {
			delete(needed, c.Path)
		}
	}
	for i, c := range p.plan {
		if why := needed[c.Path]; why != "" {
			failure := p.failures[i]
			p.failures[i] = nil
			p.put(i, c.Before)
			p.failures[i] = cmp.Or(failure, p.failures[i], errors.New(why))
		}
	}
}
