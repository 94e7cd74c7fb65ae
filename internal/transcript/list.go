package transcript

import (
	"cmp"
	"strings"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// maxIndent is how many cells of an entry's indent show, so that deep branches keep room for their text.
const maxIndent = 18

// Filter chooses the entries of a [TreeList]. The zero value keeps the usual ones.
type Filter struct {
	// Hidden adds hidden entries, custom entries and edits.
	Hidden bool
	// NoTools leaves out tool results, and the replies that asked for them.
	NoTools bool
	// Each of the rest keeps only such entries. Branch is the current one.
	Prompts, Labelled, Branch bool
}

// TreeList lists a tree for a picker, and selects the last entry of the current branch.
func TreeList(nodes []session.Node, leaf session.EntryID, filter Filter) (list session.List) {
	hasCalls := map[session.EntryID]bool{}
	for i := range nodes {
		if filter.NoTools && nodes[i].Role == llm.ToolResult {
			hasCalls[nodes[i].Parent] = true
		}
	}
	keeps := func(n *session.Node) bool { return filter.keeps(n) && (!hasCalls[n.ID] || n.Label != "") }
	rows := Outline(nodes, Layout{Leaf: leaf, Keep: keeps})
	list.Ordered, list.Items = true, make([]session.ListItem, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		if filter.Branch {
			row.Indent = ""
		}
		if row.Active || !filter.Branch {
			list.Items = append(list.Items, entryItem(row, leaf))
		}
		if row.Active {
			list.Selected = list.Items[len(list.Items)-1].Value
		}
	}
	return list
}

func isPrompt(n *session.Node) bool { return n.Kind == session.MessageEntry && n.Role == llm.User }

func (f Filter) keeps(n *session.Node) bool {
	isBookkeeping := n.Hidden || n.Kind == session.CustomEntry || n.Kind == session.EditEntry
	switch {
	case f.Prompts && !isPrompt(n), f.NoTools && n.Role == llm.ToolResult && n.Label == "",
		f.Labelled && n.Label == "":
		return false
	}
	return f.Hidden || !isBookkeeping || n.Label != ""
}

// withoutMarkup drops the commonest marks of Markdown from the start of an answer.
func withoutMarkup(text string) string {
	if rest, isHeading := strings.CutPrefix(strings.TrimLeft(text, "#"), " "); isHeading {
		text = rest
	}
	if strings.Count(text, "**")%2 == 0 {
		text = strings.ReplaceAll(text, "**", "")
	}
	return strings.ReplaceAll(text, "`", "")
}

func entryItem(row *TreeRow, leaf session.EntryID) session.ListItem {
	preview := row.Preview
	if row.Role == llm.Assistant {
		preview = withoutMarkup(preview)
	}
	item := session.ListItem{Value: row.ID.String(), Label: cmp.Or(preview, string(row.Kind), "(empty)")}
	if row.Label != "" {
		item.Label = "[" + row.Label + "] " + item.Label
	}
	if row.ID == leaf {
		item.Description = "← here"
	}
	if row.Indent != "" {
		cells := []rune(strings.Replace(row.Indent, "└", "╰", 1))
		item.Indent = string(cells[max(len(cells)-maxIndent, 0):])
	}
	switch {
	case row.Kind != session.MessageEntry:
		item.Tag = "note  "
	case row.Role == llm.User:
		item.Tag = "you   "
	case row.Role == llm.Assistant:
		item.Tag = "smith "
	default:
		item.Tag = "tool  "
	}
	item.Active, item.Strong = row.Active, row.Active && isPrompt(&row.Node)
	return item
}
