package export

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// pager reads a page of a branch.
type pager func(session.Page) ([]*session.Entry, error)

func pagesOf(ctx context.Context, s session.Session) pager {
	return func(page session.Page) ([]*session.Entry, error) {
		view, err := s.Inspect(ctx, session.Query{Entries: &page})
		return view.Entries, cmp.Or(ctx.Err(), err)
	}
}

// Branch yields the entries that lead to leaf, oldest first, and holds only a
// page of them at a time. An error ends it.
func Branch(ctx context.Context, s session.Session, leaf session.EntryID) iter.Seq2[*session.Entry, error] {
	return pagesOf(ctx, s).branch(leaf)
}

// branch goes back to find where each page ends, and then reads them forward.
func (read pager) branch(leaf session.EntryID) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		var pages []session.Page
		for from := leaf; from > session.Root; {
			page := session.Page{From: from, Limit: limits.ExportPageEntries}
			pages = append(pages, page)
			entries, err := read(page)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(entries) == 0 || entries[0].Parent >= entries[0].ID { // only in a damaged file
				break
			}
			from = entries[0].Parent
		}
		for _, page := range slices.Backward(pages) {
			entries, err := read(page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// tree yields the entries of every branch, oldest first. An error ends it.
func (read pager) tree(nodes []session.Node) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		for rest := nodes; len(rest) > 0; {
			entries, err := read.leading(rest)
			if err != nil {
				yield(nil, err)
				return
			}
			for i, stored := range entries {
				entry := *stored
				entry.Parent = rest[i].Parent // the tree's leads around what damage has lost
				if !yield(&entry, nil) {
					return
				}
			}
			rest = rest[max(len(entries), 1):]
		}
	}
}

// leading reads the entries of as many of the first nodes as one page holds.
func (read pager) leading(nodes []session.Node) ([]*session.Entry, error) {
	n := 1
	for n < min(len(nodes), limits.ExportPageEntries) && nodes[n].Parent == nodes[n-1].ID {
		n++
	}
	for {
		entries, err := read(session.Page{From: nodes[n-1].ID, Limit: n})
		if err != nil || n == 1 || len(entries) == n && entries[0].ID == nodes[0].ID {
			return entries, err
		}
		n /= 2 // a page is short if its entries are large, or some were lost to damage
	}
}
