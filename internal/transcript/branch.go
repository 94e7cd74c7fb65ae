// Package transcript turns a session into what frontends and plugins show of it:
// a branch, the tree of all branches, its unfinished work, and the events of a run.
package transcript

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"smith.example/smith/session"
)

// pageEntries is how many entries are read at a time, so that a long history
// never has to fit in memory.
const pageEntries = 100

// Page reads up to limit entries of the branch that ends at last, oldest first.
func Page(ctx context.Context, s session.Session, last session.EntryID, limit int) ([]*session.Entry, error) {
	view, err := s.Inspect(ctx, session.Query{Entries: &session.Page{From: last, Limit: limit}})
	return view.Entries, cmp.Or(ctx.Err(), err)
}

// Entry reads one entry.
func Entry(ctx context.Context, s session.Session, id session.EntryID) (*session.Entry, error) {
	page, err := Page(ctx, s, id, 1)
	if err != nil {
		return nil, err
	}
	if len(page) == 0 {
		return nil, session.Errorf(session.ErrInvalid, "there is no entry %s", id)
	}
	return page[0], nil
}

// pages yields the pages of a branch, newest first. An error ends it.
func pages(ctx context.Context, s session.Session, leaf session.EntryID) iter.Seq2[[]*session.Entry, error] {
	return func(yield func([]*session.Entry, error) bool) {
		for last := leaf; last > session.Root; {
			page, err := Page(ctx, s, last, pageEntries)
			if err != nil {
				yield(nil, err)
				return
			}
			// Only a damaged file has an entry that is no newer than its parent.
			if len(page) == 0 || !yield(page, nil) || page[0].Parent >= page[0].ID {
				return
			}
			last = page[0].Parent
		}
	}
}

// Backward yields the entries of a branch from leaf to the first. An error ends it.
func Backward(ctx context.Context, s session.Session, leaf session.EntryID) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		for page, err := range pages(ctx, s, leaf) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, entry := range slices.Backward(page) {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// ReadBranch returns the entries that lead to leaf, oldest first.
func ReadBranch(ctx context.Context, s session.Session, leaf session.EntryID) ([]*session.Entry, error) {
	entries, err := Collect(Backward(ctx, s, leaf))
	slices.Reverse(entries)
	return entries, err
}

// Branch is [ReadBranch] for a branch that may not fit in memory. It holds one
// page at a time, at the price of reading each twice. An error ends it.
func Branch(ctx context.Context, s session.Session, leaf session.EntryID) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		var ends []session.EntryID
		for page, err := range pages(ctx, s, leaf) {
			if err != nil {
				yield(nil, err)
				return
			}
			ends = append(ends, page[len(page)-1].ID)
		}
		for _, last := range slices.Backward(ends) {
			page, err := Page(ctx, s, last, pageEntries)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// Entries yields the entry of each node of a tree, in the same order. An error ends it.
func Entries(ctx context.Context, s session.Session, nodes []session.Node) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		for rest := nodes; len(rest) > 0; {
			page, err := firstPage(ctx, s, rest)
			if err != nil {
				yield(nil, err)
				return
			}
			for i, stored := range page {
				entry := *stored
				entry.Parent = rest[i].Parent // a node's parent skips entries that were lost to damage
				if !yield(&entry, nil) {
					return
				}
			}
			rest = rest[max(len(page), 1):]
		}
	}
}

// firstPage reads the entries of as many of the first nodes as one page holds.
func firstPage(ctx context.Context, s session.Session, nodes []session.Node) ([]*session.Entry, error) {
	n := 1
	for n < min(len(nodes), pageEntries) && nodes[n].Parent == nodes[n-1].ID {
		n++
	}
	for {
		page, err := Page(ctx, s, nodes[n-1].ID, n)
		if err != nil || n == 1 || len(page) == n && page[0].ID == nodes[0].ID {
			return page, err
		}
		n /= 2 // a page is short if its entries are large, or some were lost to damage
	}
}

// Collect returns all of a sequence's entries, or its error.
func Collect(sequence iter.Seq2[*session.Entry, error]) ([]*session.Entry, error) {
	var entries []*session.Entry
	for entry, err := range sequence {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
