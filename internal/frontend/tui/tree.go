package tui

import (
	"cmp"
	"errors"
	"strings"

	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// tree is an outline of all history, oldest first.
type tree struct {
	nodes []session.Node
	byID  map[string]*session.Node
	// active holds the entries of the current branch.
	active map[session.EntryID]bool
	leaf   session.EntryID
}

func isPrompt(n *session.Node) bool { return n.Kind == session.MessageEntry && n.Role == llm.User }

// isUsual reports whether a node shows with no filter chosen.
func isUsual(n *session.Node) bool {
	isBookkeeping := n.Hidden || n.Kind == session.CustomEntry || n.Kind == session.EditEntry
	return !isBookkeeping || n.Label != ""
}

func (a *app) withTree(then func(*tree)) {
	a.inspect(session.Query{Tree: true, Snapshot: true}, func(view session.View) {
		if len(view.Tree) == 0 {
			a.report(errors.New("this session has no history yet"))
			return
		}
		t := &tree{nodes: view.Tree, byID: map[string]*session.Node{}, active: map[session.EntryID]bool{}, leaf: view.Snapshot.Leaf}
		for i := range t.nodes {
			t.byID[t.nodes[i].ID.String()] = &t.nodes[i]
		}
		for n := t.byID[t.leaf.String()]; n != nil; n = t.byID[n.Parent.String()] {
			t.active[n.ID] = true
		}
		then(t)
	})
}

// items lists the nodes that a filter keeps, indented only where history branches.
// It also returns the last of them on the current branch.
func (t *tree) items(keep func(*session.Node) bool) (items []picker.Item, last string) {
	for _, row := range transcript.Outline(t.nodes, transcript.Layout{Leaf: t.leaf, Keep: keep}) {
		items = append(items, t.item(&row.Node, strings.Replace(row.Indent, "└", "╰", 1)))
		if row.Active {
			last = row.ID.String()
		}
	}
	return items, last
}

func (t *tree) item(n *session.Node, indent string) picker.Item {
	mark, color := "note  ", ui.Dim
	if n.Kind == session.MessageEntry {
		mark = map[llm.Role]string{llm.User: "you   ", llm.Assistant: "smith ", llm.ToolResult: "tool  "}[n.Role]
	}
	if t.active[n.ID] && isPrompt(n) {
		color = ui.Accent
	} else if t.active[n.ID] {
		color = ui.Muted
	}
	item := picker.Item{Value: n.ID.String(), Label: cmp.Or(n.Preview, string(n.Kind), "(empty)")}
	if n.Label != "" {
		item.Label = "[" + n.Label + "] " + item.Label
	}
	if n.ID == t.leaf {
		item.Description = "← here"
	}
	// Deep branches keep room for their text.
	cells := []rune(indent)
	item.Lead = styled.Join(styled.In(ui.Dim, string(cells[max(len(cells)-18, 0):])), styled.In(color, mark))
	return item
}

func (a *app) pickEntry() {
	a.withTree(func(t *tree) {
		chooser := panel.NewChooser(a.panelFrame("History"), nil, func(id string) { a.moveTo(t, t.byID[id]) })
		filter := isUsual
		showing := func(name string, keep func(*session.Node) bool) func() {
			return func() {
				filter = keep
				chooser.Title = "History" + name
				items, last := t.items(filter)
				chooser.SetItems(items)
				chooser.List.Select(last)
			}
		}
		chooser.List.Ordered = true
		chooser.Hints = a.keys.Hints("app.tree.editLabel", "label", "app.tree.filter.userOnly", "prompts", "app.tree.filter.noTools", "no tools",
			"app.tree.filter.labeledOnly", "labelled", "app.tree.filter.all", "all")
		chooser.Actions = map[string]func(){
			"app.tree.filter.default":     showing("", isUsual),
			"app.tree.filter.noTools":     showing(": no tools", func(n *session.Node) bool { return isUsual(n) && n.Role != llm.ToolResult }),
			"app.tree.filter.userOnly":    showing(": prompts", isPrompt),
			"app.tree.filter.labeledOnly": showing(": labelled", func(n *session.Node) bool { return n.Label != "" }),
			"app.tree.filter.all":         showing(": all", func(*session.Node) bool { return true }),
			"app.tree.editLabel": func() {
				if item, ok := chooser.List.Selected(); ok {
					a.label(t.byID[item.Value], func() {
						items, _ := t.items(filter)
						chooser.SetItems(items)
					})
				}
			},
		}
		showing("", isUsual)()
		a.show(chooser)
	})
}

func (a *app) label(n *session.Node, then func()) {
	a.show(panel.NewInput(a.panelFrame("Label (empty removes it)"), n.Label, func(text string) {
		a.act(session.Action{Kind: session.Label, Entry: n.ID, Text: text}, func() {
			n.Label = text
			then()
		})
	}))
}

// moveTo makes an entry the leaf. For a prompt it goes to just before it, with
// the prompt in the editor to be changed.
func (a *app) moveTo(t *tree, n *session.Node) {
	target := n.ID
	if isPrompt(n) {
		target = cmp.Or(n.Parent, session.Root)
	} else if target == t.leaf {
		return
	}
	move := func(summarize string) {
		a.act(session.Action{Kind: session.Move, Entry: target, Summarize: summarize == "yes"}, func() {
			if isPrompt(n) {
				a.inspect(session.Query{Entries: &session.Page{From: n.ID, Limit: 1}}, func(view session.View) {
					a.composer.restoreMessage(view.Entries[0].Message)
				})
			}
		})
	}
	a.show(panel.NewChooser(a.panelFrame("Leave this branch"), []picker.Item{
		{Value: "no", Label: "Just move", Description: "the branch stays in the tree"},
		{Value: "yes", Label: "Move with a summary", Description: "the model is told what was tried"},
	}, move))
}

func (a *app) pickFork() {
	a.withTree(func(t *tree) {
		items, last := t.items(func(n *session.Node) bool { return isPrompt(n) && t.active[n.ID] })
		chooser := panel.NewChooser(a.panelFrame("Fork before which prompt?"), items, func(id string) {
			a.runCommand("/fork " + id)
		})
		chooser.List.Ordered = true
		chooser.List.Select(last)
		a.show(chooser)
	})
}
