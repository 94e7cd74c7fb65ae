package store

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// fetcher finds entries, decoding a commit once for a run of its entries.
type fetcher struct {
	log  Log
	last *kernel.Commit
}

func (f *fetcher) entry(id session.EntryID) (*session.Entry, error) {
	if f.last == nil || f.last.Seq != id.Seq() {
		read, err := f.log.Commit(id.Seq())
		if errors.Is(err, journal.ErrNoFrame) {
			return nil, NoEntry(id)
		} else if err != nil {
			return nil, err
		}
		f.last = read.Commit
	}
	if entry := f.last.Entry(id); entry != nil {
		return entry, nil
	}
	return nil, NoEntry(id)
}

// NoEntry is the error for an id that names nothing.
func NoEntry(id session.EntryID) error {
	return session.Errorf(session.ErrInvalid, "there is no entry %s; `smith show --tree` lists them", id)
}

// Entries returns entries by their ids.
func (l Log) Entries(ids []session.EntryID) ([]*session.Entry, error) {
	// Neighbouring ids of one commit share one read of it.
	startsCommit := func(i int) bool { return i == 0 || ids[i].Seq() != ids[i-1].Seq() }
	commits, err := l.decodeAll(func(yield func(journal.Frame, error) bool) {
		for i, id := range ids {
			if !startsCommit(i) {
				continue
			}
			frame, err := l.Get(id.Seq())
			if errors.Is(err, journal.ErrNoFrame) {
				err = NoEntry(id)
			}
			if !yield(frame, err) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	entries, at := make([]*session.Entry, len(ids)), -1
	for i, id := range ids {
		if startsCommit(i) {
			at++
		}
		if entries[i] = commits[at].Entry(id); entries[i] == nil {
			return nil, NoEntry(id)
		}
	}
	return entries, nil
}

// Ancestors yields an entry, its parent, and so on up to the root.
func (l Log) Ancestors(id session.EntryID) iter.Seq2[*session.Entry, error] {
	return func(yield func(*session.Entry, error) bool) {
		fetch := fetcher{log: l}
		for id != 0 {
			entry, err := fetch.entry(id)
			if !yield(entry, err) || err != nil || entry.Parent >= id {
				return
			}
			id = entry.Parent
		}
	}
}

// Page returns up to limit entries of a branch, ending in last.
func (l Log) Page(last session.EntryID, limit int) ([]*session.Entry, error) {
	var page []*session.Entry
	size := 0
	for entry, err := range l.Ancestors(last) {
		if err != nil {
			return nil, err
		}
		page = append(page, entry)
		size += agent.Size(entry.Message) + len(entry.Data)
		if len(page) == limit || len(page) == limits.PageEntries || size >= limits.PageBytes {
			break
		}
	}
	slices.Reverse(page)
	return page, nil
}

// CommonAncestor returns the newest entry that two branches share, or zero.
func (l Log) CommonAncestor(a, b session.EntryID) (session.EntryID, error) {
	// A parent is older than its child, so the newer of the two always steps back.
	fetch := fetcher{log: l}
	for a != b && a != 0 && b != 0 {
		if a < b {
			a, b = b, a
		}
		entry, err := fetch.entry(a)
		if err != nil || entry.Parent >= a {
			return 0, err
		}
		a = entry.Parent
	}
	return min(a, b), nil
}

// Tree outlines every entry of a state's history, oldest first.
func (l Log) Tree(state *kernel.State) ([]session.Node, error) {
	nodes := make([]session.Node, 0, min(state.Entries, 1<<20))
	known := func(id session.EntryID) bool {
		_, found := slices.BinarySearchFunc(nodes, id,
			func(n session.Node, id session.EntryID) int { return cmp.Compare(n.ID, id) })
		return found
	}
	for read, err := range l.Commits(1, state.Seq) {
		if err != nil {
			return nil, err
		}
		for appended := range kernel.Each[*kernel.Appended](read.Commit) {
			node := nodeOf(appended.Entry, state.Labels[appended.Entry.ID])
			if node.Parent != 0 && !known(node.Parent) {
				// The parent was lost to damage; its gap knows what came before.
				gap, err := l.Entries([]session.EntryID{node.Parent})
				if err != nil {
					return nil, err
				}
				node.Parent = gap[0].Parent
			}
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

// preview is [kernel.Preview] with each call in words, not in JSON.
func preview(m *llm.Message) string {
	if m == nil || len(m.Calls()) == 0 {
		return kernel.Preview(m)
	}
	var calls []string
	for _, call := range m.Calls() {
		line := plain.Call(call.Name, call.Text)
		if strings.HasPrefix(line, call.Name+" {") {
			line = call.Name
		}
		calls = append(calls, line)
	}
	return kernel.Preview(llm.TextMessage(m.Role, m.Text()+" "+strings.Join(calls, " · ")))
}

func nodeOf(entry *session.Entry, label string) session.Node {
	node := session.Node{
		ID: entry.ID, Parent: entry.Parent, Time: entry.Time, Kind: entry.Kind, Hidden: entry.Hidden,
		Label: label, Preview: preview(entry.Message),
	}
	if entry.Message != nil {
		node.Role = entry.Message.Role
	}
	return node
}
