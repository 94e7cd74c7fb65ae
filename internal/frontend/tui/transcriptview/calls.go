package transcriptview

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

func (t *Transcript) startCall(c *card, call llm.Block) {
	c.name, c.args = call.Name, call.Text
	c.call = t.defaultCall(call.Text)
	c.streamed = 0
	c.started = time.Now()
	t.cards[call.ID] = c
	if t.renderers.RenderCall(c.name, c.args, c.answer(&c.call)) {
		c.waiting++
	}
}

func (t *Transcript) finishCall(entry *session.Entry) {
	message := entry.Message
	c := t.cards[message.CallID]
	delete(t.cards, message.CallID)
	switch {
	case c == nil:
		c = &card{name: message.ToolName}
		t.add(c)
	case c.abandoned: // It may have been printed with no result.
		c = &card{name: c.name, args: c.args, call: c.call}
		t.add(c)
	}
	c.result = entry
	c.body = defaultBody(message)
	hasPatch := c.body != nil && c.body.Type == ui.Diff
	if t.renderers.RenderResult(c.args, entry, c.answer(&c.body)) {
		c.waiting++
	}
	c.listing = !hasPatch && t.renderChanges("changes_list", entry.Operations, func(node *ui.Node) {
		c.changes, c.listing = node, false
	})
}

// answer returns the function by which a renderer replaces a part of the card.
func (c *card) answer(into **ui.Node) func(*ui.Node) {
	return func(node *ui.Node) {
		c.waiting--
		if node != nil {
			*into = node
		}
	}
}

// Progress shows a running call's output so far, and reports whether it has a card.
func (t *Transcript) Progress(callID, text string) bool {
	c := t.cards[callID]
	if c != nil {
		c.progress = text
	}
	return c != nil
}

// defaultCall shows the most informative arguments, or else all of them in brief.
func (t *Transcript) defaultCall(args string) *ui.Node {
	var fields map[string]any
	if json.Unmarshal([]byte(args), &fields) != nil {
		return &ui.Node{Type: ui.Text, Text: plain.Line(args), Clip: true}
	}
	var words []string
	for _, name := range []string{"command", "pattern", "path"} {
		if text, ok := fields[name].(string); ok {
			if name == "path" && t.ShortPath != nil {
				text = t.ShortPath(text)
			}
			words = append(words, text)
		}
	}
	if len(words) > 0 {
		return &ui.Node{Type: ui.Text, Text: strings.Join(words, "  ")}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, _ := json.Marshal(fields[name]) // It was JSON a moment ago.
		words = append(words, name+"="+plain.Excerpt(string(value), 60))
	}
	return &ui.Node{Type: ui.Text, Text: strings.Join(words, " "), Style: "muted"}
}

func defaultBody(message *llm.Message) *ui.Node {
	var details struct{ Patch string }
	if json.Unmarshal(message.Details, &details) == nil && details.Patch != "" && !message.IsError {
		return &ui.Node{Type: ui.Diff, Text: details.Patch}
	}
	text := strings.TrimRight(message.Text(), "\n")
	if text == "" {
		return nil
	}
	if message.IsError {
		return &ui.Node{Type: ui.Text, Text: text, Style: "error"}
	}
	return &ui.Node{Type: ui.Text, Text: text}
}
