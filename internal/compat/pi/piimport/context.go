package piimport

import (
	"cmp"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// entry returns an entry that has been made, without its content, or nil.
func (im *importer) entry(id session.EntryID) *session.Entry {
	i, found := slices.BinarySearchFunc(im.entries, id,
		func(e *session.Entry, id session.EntryID) int { return cmp.Compare(e.ID, id) })
	if !found {
		return nil
	}
	return im.entries[i]
}

// branchFrom returns the branch that ends in leaf, from first on and with no
// compaction in it.
func (im *importer) branchFrom(first, leaf session.EntryID) (entries []*session.Entry) {
	for entry := im.entry(leaf); entry != nil && entry.ID >= first; entry = im.entry(entry.Parent) {
		if entry.Kind != session.CompactionEntry {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return entries
}

// moveTo makes an entry the leaf, with the context that Pi would have there.
func (im *importer) moveTo(leaf session.EntryID) error {
	if leaf == im.Leaf {
		return nil
	}
	summary := im.entry(leaf)
	for summary != nil && summary.Kind != session.CompactionEntry {
		summary = im.entry(summary.Parent)
	}
	var context []*session.Entry
	if summary == nil {
		context = im.branchFrom(0, leaf)
	} else {
		context = slices.Insert(im.branchFrom(cmp.Or(summary.FirstKept, summary.ID), leaf), 0, summary)
	}
	return im.commit(&kernel.Moved{Leaf: leaf, Context: kernel.NewRefs(context)})
}

// prepareTail makes sure that the context holds all that a compaction keeps, which
// in Pi may reach back past an earlier one, and returns where that begins.
func (im *importer) prepareTail(compaction, firstKept *node) (first session.EntryID, err error) {
	tail := im.keptTail(compaction, firstKept)
	if len(tail) > 0 {
		first = tail[0].ID
	}
	parent := compaction.entry // it has none of its own yet
	if im.CanRewind(parent) && (len(tail) == 0 || slices.Contains(im.Context, tail[0])) {
		return first, nil
	}
	return first, im.commit(&kernel.Moved{Leaf: parent, Context: kernel.NewRefs(tail)})
}

// keptTail returns the entries from firstKept up to a compaction, or none if
// that node is missing or on another branch.
func (im *importer) keptTail(compaction, firstKept *node) (tail []*session.Entry) {
	if firstKept == nil {
		return nil
	}
	for at := compaction.parent; at != nil; at = at.parent {
		if entry := im.entry(at.entry); at.own && entry.Kind != session.CompactionEntry {
			tail = append(tail, entry)
		}
		if at == firstKept {
			slices.Reverse(tail)
			return tail
		}
	}
	return nil
}
