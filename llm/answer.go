package llm

import "strings"

// Answer is a reply's text for a reader: without its commentary, unless that is
// all there is, and with a blank line between blocks that would run together.
func (m *Message) Answer() string {
	if answer := m.paragraphs(false); strings.TrimSpace(answer) != "" {
		return answer
	}
	return m.paragraphs(true)
}

// Commentary is the text that [Message.Answer] leaves out.
func (m *Message) Commentary() string {
	if strings.TrimSpace(m.paragraphs(false)) == "" {
		return ""
	}
	return m.paragraphs(true)
}

func (m *Message) paragraphs(commentary bool) string {
	var parts []string
	for i := range m.Content {
		block := &m.Content[i]
		if block.Type != Text || block.Text == "" || block.Commentary != commentary {
			continue
		}
		// Gemini starts a block after each signature, even within a word.
		if len(parts) > 0 && m.Wire != Gemini && runTogether(parts[len(parts)-1], block.Text) {
			parts = append(parts, "\n\n")
		}
		parts = append(parts, block.Text)
	}
	return strings.Join(parts, "")
}

// runTogether is false for the pieces of one sentence, into which citations divide a text.
func runTogether(before, after string) bool {
	return !strings.ContainsAny(before[len(before)-1:], " \n(") && !strings.ContainsAny(after[:1], " \n.,;:)")
}
