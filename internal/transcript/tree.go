package transcript

import (
	"slices"

	"smith.example/smith/session"
)

// TreeRow is one line of a tree's outline.
type TreeRow struct {
	session.Node
	Indent string `json:"indent" doc:"The lines of the tree, to draw before the entry."`
	Active bool   `json:"active,omitzero" doc:"Set on the entries of the current branch."`
}

// Layout says how a tree is outlined.
type Layout struct {
	// Leaf is the end of the current branch.
	Leaf session.EntryID
	// Keep, if set, chooses the nodes to show. The children of the others take their place.
	Keep func(*session.Node) bool
	// Straight continues one child of each node at its parent's margin, after the
	// others: the one that leads to the leaf, or else the newest.
	Straight bool
}

// Outline lists a tree depth first, indented only where it branches. The nodes are oldest first.
func Outline(nodes []session.Node, layout Layout) []TreeRow {
	active := make(map[session.EntryID]bool, len(nodes))
	active[layout.Leaf] = true
	for _, node := range slices.Backward(nodes) {
		if active[node.ID] {
			active[node.Parent] = true
		}
	}
	children := childrenOf(nodes, layout.Keep)
	rows := make([]TreeRow, 0, len(nodes))
	// The last child is handled by the loop, so a long branch costs no stack.
	var below func(parent session.EntryID, margin string)
	below = func(parent session.EntryID, margin string) {
		for len(children[parent]) > 0 {
			siblings := children[parent]
			last := siblings[len(siblings)-1]
			i := slices.IndexFunc(siblings, func(n *session.Node) bool { return active[n.ID] })
			if i >= 0 && layout.Straight {
				last = siblings[i]
			}
			for _, node := range siblings {
				if node != last {
					rows = append(rows, TreeRow{*node, margin + "├─ ", active[node.ID]})
					below(node.ID, margin+"│  ")
				}
			}
			indent := margin
			if len(siblings) > 1 && !layout.Straight {
				indent, margin = margin+"└─ ", margin+"   "
			}
			rows = append(rows, TreeRow{*last, indent, active[last.ID]})
			parent = last.ID
		}
	}
	below(0, "")
	return rows
}

// childrenOf lists each kept node under its nearest kept ancestor, or under zero.
func childrenOf(nodes []session.Node, keep func(*session.Node) bool) map[session.EntryID][]*session.Node {
	children := make(map[session.EntryID][]*session.Node, len(nodes))
	nearest := make(map[session.EntryID]session.EntryID, len(nodes)) // the kept node at or above each
	for i := range nodes {
		node := &nodes[i]
		parent := nearest[node.Parent]
		nearest[node.ID] = parent
		if keep == nil || keep(node) {
			nearest[node.ID] = node.ID
			children[parent] = append(children[parent], node)
		}
	}
	return children
}
