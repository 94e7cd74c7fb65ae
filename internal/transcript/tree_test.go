package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func TestOutline(t *testing.T) {
	// 10 has the children 20 and 40; 20 has 30 and 50.
	nodes := []session.Node{
		{ID: 10},
		{ID: 20, Parent: 10},
		{ID: 30, Parent: 20},
		{ID: 40, Parent: 10},
		{ID: 50, Parent: 20},
	}
	without := func(id session.EntryID) func(*session.Node) bool {
		return func(n *session.Node) bool { return n.ID != id }
	}
	for want, layout := range map[string]transcript.Layout{
		"10*|├─ 20*|│  ├─ 30*|│  └─ 50|└─ 40": {Leaf: 30},
		"10*|├─ 40|20*|├─ 50|30*":             {Leaf: 30, Straight: true},
		"10|├─ 20|│  ├─ 30|│  50|40":          {Straight: true},
		"10*|├─ 30*|├─ 40|└─ 50":              {Leaf: 30, Keep: without(20)},
		"├─ 20|│  ├─ 30|│  └─ 50|└─ 40*":      {Leaf: 40, Keep: without(10)},
	} {
		var lines []string
		for _, row := range transcript.Outline(nodes, layout) {
			line := fmt.Sprint(row.Indent, uint64(row.ID))
			if row.Active {
				line += "*"
			}
			lines = append(lines, line)
		}
		if got := strings.Join(lines, "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTreeListShowsAnswersWithoutMarkup(t *testing.T) {
	const text = "## Fixed `a` for **good**"
	items := transcript.TreeList([]session.Node{
		{ID: 1, Kind: session.MessageEntry, Role: llm.User, Preview: text},
		{ID: 2, Parent: 1, Kind: session.MessageEntry, Role: llm.Assistant, Preview: text},
	}, 2, transcript.Filter{}).Items
	if items[0].Label != text || items[1].Label != "Fixed a for good" {
		t.Errorf("got %+v", items)
	}
}
