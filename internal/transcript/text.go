package transcript

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

const (
	// lineWidth is the most characters in a one-line summary.
	lineWidth = 100
	// resultLines is how much of a tool's result a short transcript shows.
	resultLines = 10
)

// Writer writes entries for a person to read. What they hold is indented,
// so that it cannot pass for a heading.
type Writer struct {
	*bufio.Writer
	// Full adds reasoning, hidden entries, and all of each call and result.
	Full bool
}

// NewWriter returns a writer on out, which needs a Flush at its end.
func NewWriter(out io.Writer, full bool) Writer {
	return Writer{bufio.NewWriter(out), full}
}

// Entry writes one entry under its id.
func (t Writer) Entry(entry *session.Entry) {
	if checks := entry.Checks(); checks != nil {
		fmt.Fprintf(t, "\n[%s] checked\n", entry.ID)
		for _, check := range checks {
			t.indent(check.String())
		}
		return
	}
	if !t.Full && (entry.Hidden || entry.Kind == session.CustomEntry) {
		return
	}
	title := heading(entry)
	if len(entry.Operations) > 0 {
		title += " (operation " + strings.Join(entry.Operations, " ") + ")"
	}
	fmt.Fprintf(t, "\n[%s] %s\n", entry.ID, plain.Line(title))
	m := entry.Message
	if m == nil {
		t.indent(string(entry.Data))
		return
	}
	if m.Role == llm.ToolResult && !t.Full {
		if lines := strings.Split(strings.TrimRight(m.Text(), "\n"), "\n"); len(lines) > resultLines {
			t.indent(fmt.Sprintf("%s\n… %d more lines (--full shows them)",
				strings.Join(lines[:resultLines], "\n"), len(lines)-resultLines))
			return
		}
	}
	t.blocks(m.Content)
	t.indent(m.Error)
}

// Partial writes a reply that has not ended.
func (t Writer) Partial(snapshot *session.Snapshot) {
	if len(snapshot.Partial) == 0 {
		return
	}
	state := "cut off"
	if snapshot.Busy() {
		state = "still streaming"
	}
	fmt.Fprintf(t, "\n[partial] assistant (%s)\n", state)
	t.blocks(snapshot.Partial)
}

// Tree writes an outline of all history, an entry a line. A branch that was
// left is indented under the entry that it grew from, and * marks the leaf.
func (t Writer) Tree(nodes []session.Node, leaf session.EntryID) {
	for _, row := range Outline(nodes, Layout{Leaf: leaf, Straight: true}) {
		mark, label := " ", ""
		if row.ID == leaf {
			mark = "*"
		}
		if row.Label != "" {
			label = " <" + plain.Line(row.Label) + ">"
		}
		kind := plain.Line(cmp.Or(string(row.Kind), string(row.Role)))
		fmt.Fprintf(t, "%s %s[%s]%s %s: %s\n", mark, row.Indent, row.ID, label, kind,
			plain.Excerpt(row.Preview, lineWidth))
	}
}

func heading(entry *session.Entry) string {
	m := entry.Message
	switch {
	case entry.Kind != session.MessageEntry || m == nil:
		return strings.ReplaceAll(string(entry.Kind), "_", " ") + " " + entry.Type
	case m.Role == llm.ToolResult && entry.Evidence == session.Unknown:
		return m.ToolName + " result (unknown outcome)"
	case m.Role == llm.ToolResult && m.IsError:
		return m.ToolName + " result (error)"
	case m.Role == llm.ToolResult:
		return m.ToolName + " result"
	case m.Stop == llm.StopLength:
		return "assistant (cut off at its length limit)"
	case m.Stop.BrokeOff():
		return "assistant (" + string(m.Stop) + ")"
	}
	return string(m.Role)
}

func (t Writer) blocks(blocks []llm.Block) {
	for _, block := range blocks {
		switch {
		case block.Type == llm.Text:
			t.indent(block.Text)
		case block.Type == llm.Image:
			t.indent(fmt.Sprintf("(%s, %d bytes)", block.MIMEType, len(block.Data)))
		case block.Type == llm.ToolCall && t.Full:
			t.indent("→ " + block.Name + " " + block.Text)
		case block.Type == llm.ToolCall:
			t.indent("→ " + plain.Call(block.Name, block.Text))
		case t.Full && block.Text != "":
			t.indent("(thinking) " + block.Text)
		}
	}
}

func (t Writer) indent(text string) {
	for line := range strings.Lines(plain.Text(text)) {
		fmt.Fprintln(t, strings.TrimRight("  "+line, " \n"))
	}
}
