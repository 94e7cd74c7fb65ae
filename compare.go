package smith

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Comparison says where two branches diverge.
type Comparison struct {
	// Shared counts the entries with which both begin.
	Shared int `json:"shared"`
	// A and B are each branch's first entry after those, if it has one.
	A session.EntryID `json:"a,omitzero"`
	B session.EntryID `json:"b,omitzero"`
	// Diff is a unified diff from the rest of one to the rest of the other, and
	// is empty if they say the same.
	Diff string `json:"diff,omitempty"`
}

// Compare compares what two branches say, leaving out ids, times and usage.
func Compare(o Options, a, b Branch) (Comparison, error) {
	first, err := readBranch(o, a)
	if err != nil {
		return Comparison{}, err
	}
	second, err := readBranch(o, b)
	if err != nil {
		return Comparison{}, err
	}
	var c Comparison
	for c.Shared < min(len(first), len(second)) && first[c.Shared].text == second[c.Shared].text {
		c.Shared++
	}
	rest := func(branch []renderedEntry) (id session.EntryID, text string) {
		var all strings.Builder
		for _, entry := range branch[c.Shared:] {
			id = cmp.Or(id, entry.id)
			all.WriteString(entry.text)
		}
		return id, all.String()
	}
	var before, after string
	c.A, before = rest(first)
	c.B, after = rest(second)
	const context = 3
	c.Diff = diff.Compare("transcript", before, after, context).Patch
	return c, nil
}

// renderedEntry is an entry as Compare sees it.
type renderedEntry struct {
	id   session.EntryID
	text string
}

func readBranch(o Options, branch Branch) (entries []renderedEntry, err error) {
	_, _, err = app.WalkBranch(o, branch, func(entry *session.Entry) {
		entries = append(entries, renderedEntry{entry.ID, render(entry)})
	})
	slices.Reverse(entries)
	return entries, err
}

func render(entry *session.Entry) string {
	m := entry.Message
	var text strings.Builder
	heading := []string{"##", cmp.Or(string(entry.Kind), string(m.Role)), m.ToolName, string(entry.Evidence)}
	if m.IsError || m.Stop.BrokeOff() {
		heading = append(heading, "(failed)")
	}
	text.WriteString(strings.Join(strings.Fields(strings.Join(heading, " ")), " ") + "\n")
	for _, block := range m.Content {
		switch block.Type {
		case llm.ToolCall:
			fmt.Fprintf(&text, "call %s %s\n", block.Name, block.Text)
		case llm.Image:
			fmt.Fprintf(&text, "image %s %x\n", block.MIMEType, sha256.Sum256(block.Data))
		case llm.Thinking:
			fmt.Fprintf(&text, "thinking: %s\n", block.Text)
		default:
			text.WriteString(strings.TrimSuffix(block.Text, "\n") + "\n")
		}
	}
	return text.String()
}
