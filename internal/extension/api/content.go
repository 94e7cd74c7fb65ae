package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// LimitText makes a plugin's text valid, and cuts it to the size limit.
func LimitText(text string) string { return cutText(text, limits.PluginTextBytes) }

func cutText(text string, room int) string {
	if len(text) > room {
		text = fmt.Sprintf("%s\n[%d more bytes were cut]", text[:room], len(text)-room)
	}
	return ValidText(text)
}

// SanitizeContent turns a plugin's content into what every provider accepts: valid text of limited size, images of the
// usual types, and at least one block.
func SanitizeContent(content []llm.Block) []llm.Block {
	var blocks []llm.Block
	room := limits.PluginTextBytes
	for _, block := range content {
		switch {
		case block.Type == llm.Image && len(block.Data) > 0 &&
			slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, block.MIMEType):
			blocks = append(blocks, llm.Block{Type: llm.Image, Data: block.Data, MIMEType: block.MIMEType})
		case block.Type == llm.Image:
			blocks = append(blocks, llm.Block{
				Type: llm.Text,
				Text: "[an image was left out: it needs data, and the mime_type of PNG, JPEG, GIF or WebP]",
			})
		case block.Text != "" && room >= 0:
			blocks = append(blocks, llm.Block{Type: llm.Text, Text: cutText(block.Text, room)})
			room -= len(block.Text)
		}
	}
	if len(blocks) == 0 {
		return []llm.Block{{Type: llm.Text, Text: "(no output)"}}
	}
	return blocks
}

// WithDefaultType sets the type of each note that has none to the plugin's name.
func WithDefaultType(from *Plugin, notes ...plugin.Note) []plugin.Note {
	for i := range notes {
		notes[i].Type = cmp.Or(notes[i].Type, from.Name)
	}
	return notes
}

// NoteEntry returns the history entry for a note.
func NoteEntry(note plugin.Note) session.Entry {
	return session.Entry{
		Kind:       session.NoteEntry,
		Type:       ValidText(note.Type),
		Data:       note.Data,
		Hidden:     note.Hidden,
		Pinned:     note.Pinned,
		Operations: note.Operations,
		Message:    &llm.Message{Role: llm.User, Content: SanitizeContent(note.Content)},
	}
}

// SanitizeMessage makes the strings of a message that a plugin wrote valid UTF-8.
func SanitizeMessage(m *llm.Message) {
	for _, text := range []*string{&m.CallID, &m.ToolName, &m.Provider, &m.Model, &m.Error, (*string)(&m.Wire),
		(*string)(&m.Stop)} {
		*text = ValidText(*text)
	}
	for i := range m.Content {
		block := &m.Content[i]
		for _, text := range []*string{(*string)(&block.Type), &block.Text, &block.ID, &block.Name, &block.Signature,
			&block.MIMEType} {
			*text = ValidText(*text)
		}
	}
}

// PrepareMessages checks and sanitizes each of the messages that a plugin wrote.
func PrepareMessages(messages []*llm.Message) error {
	for _, m := range messages {
		if m == nil || len(m.Content) == 0 ||
			!slices.Contains([]llm.Role{llm.User, llm.Assistant, llm.ToolResult}, m.Role) {
			return fmt.Errorf("a message needs content, and the role %s, %s or %s",
				llm.User, llm.Assistant, llm.ToolResult)
		}
		SanitizeMessage(m)
	}
	return nil
}

// CheckToolPairs refuses messages that no provider would take.
func CheckToolPairs(messages []*llm.Message) error {
	var open []llm.Block
	for i, m := range messages {
		switch {
		case len(open) > 0 && m.CallID == open[0].ID && m.Role == llm.ToolResult:
			open = open[1:]
		case len(open) > 0 || m.Role == llm.ToolResult:
			return fmt.Errorf("message %d separates a tool call from its result", i+1)
		default:
			open = m.Calls()
		}
	}
	if len(open) > 0 || len(messages) == 0 {
		return errors.New("there is no message, or a tool call has no result")
	}
	return nil
}

// Headers returns headers as plugins get them: one text for each lower-case name.
func Headers(header http.Header) map[string]string {
	headers := map[string]string{}
	for name, values := range header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return headers
}
