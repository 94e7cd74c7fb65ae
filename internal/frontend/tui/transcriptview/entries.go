package transcriptview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// How many lines of long texts show until they are expanded.
const (
	promptLines = 24
	noteLines   = 8
)

// Load adds the first page of a branch.
func (t *Transcript) Load(entries []*session.Entry) {
	if len(entries) > 0 {
		t.Earlier = entries[0].Parent
	}
	turns := pastTurns(entries)
	for _, entry := range entries {
		turn, endsTurn := turns[entry.ID]
		if !endsTurn || entry.Checks() == nil { // The turn's line has them.
			t.Add(entry)
		}
		// In a live session, the work's outcome reports this.
		if entry.Message != nil && entry.Message.Stop == llm.StopError {
			t.Notice("error", entry.Message.Error)
		}
		if endsTurn {
			t.EndTurn(turn)
		}
	}
}

// Add adds an entry. A reply replaces its streamed text.
func (t *Transcript) Add(entry *session.Entry) {
	if entry.Hidden || entry.Kind == session.EditEntry {
		return
	}
	var first *block
	switch message := entry.Message; {
	case entry.Kind == session.CompactionEntry:
		first = t.add(summary("Earlier context was compacted", message))
	case entry.Kind == session.BranchSummaryEntry:
		first = t.add(summary("Summary of the branch that was left", message))
	case entry.Type == session.ShellType:
		first = t.addShell(entry)
	case entry.Checks() != nil:
		first = t.add(checked(entry.Checks()))
	case entry.Kind != session.MessageEntry || message == nil:
		first = t.addNote(entry)
	case message.Role == llm.User:
		t.Settle()
		first = t.add(fixed{draw: func(look Look) []styled.Line { return prompt(message, look) }})
	case message.Role == llm.Assistant:
		first = t.finishReply(message)
	default:
		t.finishCall(entry)
	}
	if first != nil {
		first.entry = entry
	}
}

// AsTyped returns a prompt's text, with a skill's body folded into the command that sent it.
func AsTyped(message *llm.Message) string {
	text := strings.TrimSpace(message.Text())
	rest, isSkill := strings.CutPrefix(text, `<skill name="`)
	name, _, _ := strings.Cut(rest, `"`)
	if _, args, closed := strings.Cut(rest, "\n</skill>"); isSkill && closed {
		return strings.TrimSpace("/skill:" + name + " " + strings.TrimSpace(args))
	}
	return text
}

func prompt(message *llm.Message, look Look) []styled.Line {
	text := ui.Node{Type: ui.Text, Text: AsTyped(message), Style: "user_text", Fold: promptLines}
	if look.Expanded {
		text.Text = strings.TrimSpace(message.Text())
	}
	lines := look.canvas().Lines(&text, look.Inner())
	for _, block := range message.Content {
		if block.Type == llm.Image {
			lines = append(lines, styled.In(ui.Literal, fmt.Sprintf("▣ %s, %s", block.MIMEType, size(len(block.Data)))))
		}
	}
	lines = marked(styled.Bold(ui.Accent, "❯"), lines)
	width := styled.Widest(lines) + 1
	for i := range lines {
		lines[i] = lines[i].Fill(width, ui.UserBg)
	}
	return lines
}

// checked shows what a run has checked, where no line sums its turn up.
func checked(checks []session.Check) content {
	return fixed{draw: func(look Look) (lines []styled.Line) {
		for _, check := range checks {
			mark, color := checkMark(check)
			text := styled.Wrap(look.Inner(), styled.Lines(check.String(), ui.Style{Fg: color})...)
			lines = append(lines, marked(styled.Bold(color, mark), text)...)
		}
		return lines
	}}
}

func summary(title string, message *llm.Message) content {
	return fixed{draw: func(look Look) []styled.Line {
		lines := []styled.Line{styled.In(ui.Muted, title).Clip(look.Inner())}
		if look.Expanded && message != nil {
			lines = append(
				lines,
				look.canvas().Lines(&ui.Node{Type: ui.Markdown, Text: message.Text(), Style: "muted"}, look.Inner())...)
		}
		return marked(styled.In(ui.Accent, "◇"), lines)
	}}
}

// addShell adds a command that the user ran.
func (t *Transcript) addShell(entry *session.Entry) *block {
	var run struct {
		Command, Output string
		IsError         bool `json:"is_error"`
	}
	if json.Unmarshal(entry.Data, &run) != nil {
		return t.addNote(entry)
	}
	c := &card{
		name:   "!",
		call:   &ui.Node{Type: ui.Code, Language: "bash", Text: run.Command},
		body:   &ui.Node{Type: ui.Text, Text: run.Output, Fold: -promptLines},
		result: &session.Entry{Message: &llm.Message{IsError: run.IsError}},
	}
	if entry.Message == nil {
		c.name = "!!"
	}
	return t.add(c)
}

// note is a plugin's entry. One with neither a renderer nor a message shows nothing.
type note struct {
	whole
	entry   *session.Entry
	node    *ui.Node
	waiting bool
}

func (t *Transcript) addNote(entry *session.Entry) *block {
	n := &note{entry: entry}
	n.waiting = t.renderers.RenderMessage(entry, func(node *ui.Node) { n.node, n.waiting = node, false })
	return t.add(n)
}

func (n *note) done() bool { return !n.waiting }

func (n *note) tail(look Look) []styled.Line {
	switch {
	case n.node != nil:
		return styled.Indent(look.canvas().Lines(n.node, look.Inner()), Margin)
	case n.waiting || n.entry.Message == nil:
		return nil
	}
	title := styled.Bold(ui.Muted, cmp.Or(n.entry.Type, "note")).Clip(look.Inner())
	body := look.canvas().
		Lines(&ui.Node{Type: ui.Text, Text: n.entry.Message.Text(), Style: "muted", Fold: noteLines}, look.Inner())
	return marked(styled.In(ui.Accent, "◇"), slices.Insert(body, 0, title))
}

func size(bytes int) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f kB", float64(bytes)/1000)
}
