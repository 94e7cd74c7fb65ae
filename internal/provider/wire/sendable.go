package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/llm"
)

// What every wire accepts as a tool's name and a call's id.
const (
	maxNameLen = 64
	maxIDLen   = 40
	shortIDLen = 9 // Mistral takes nine letters or digits, and nothing else
)

// sendable returns a message without what the model would refuse: another
// model's reasoning, blank text, images that it cannot see, and malformed calls.
func (t *transcript) sendable(original *llm.Message) llm.Message {
	m := *original
	m.Content = make([]llm.Block, 0, len(m.Content))
	native := m.Wire == t.target.Wire && m.Provider == t.target.Provider && m.Model == t.target.ID
	keepsThinking := native && t.last().replies >= t.stale
	for _, block := range original.Content {
		if !native {
			block.Signature = ""
		}
		blank := strings.TrimSpace(block.Text) == "" && block.Signature == ""
		switch reply := m.Role == llm.Assistant; {
		case block.Type == llm.Text && !blank,
			block.Type == llm.Thinking && keepsThinking && !blank: // sent as they are
		case block.Type == llm.Image && !reply:
			if !t.target.Images {
				block = llm.Block{Type: llm.Text, Text: "(an image, left out because this model cannot see images)"}
			}
		case block.Type == llm.ToolCall && reply:
			block.ID, block.Name = t.claimID(block.ID, native), safeName(block.Name)
			if !isObject(block.Text) {
				block.Text = "{}"
			}
		default:
			continue
		}
		m.Content = append(m.Content, block)
	}
	if m.Role == llm.ToolResult {
		m.ToolName = safeName(m.ToolName)
		if len(m.Content) == 0 {
			m.Content = append(m.Content, llm.Block{Type: llm.Text, Text: "(no output)"})
		}
	}
	return m
}

// claimID returns an id for a call that the wire accepts and no earlier call
// has. It depends only on the conversation so far, so a restart finds it again.
func (t *transcript) claimID(id string, native bool) string {
	fits := id != "" && (native || len(id) <= maxIDLen && safeName(id) == id)
	if t.target.Compat.ShortCallIDs {
		fits = len(id) == shortIDLen && safeName(id) == id && !strings.ContainsAny(id, "_-")
	}
	if !fits {
		id = shortID(id, len(t.callIDs))
	}
	for t.callIDs[id] > 0 {
		id = shortID(id, len(t.callIDs))
	}
	t.callIDs[id] = len(t.turns)
	return id
}

func shortID(seed string, n int) string {
	sum := sha256.Sum256(jsonenc.Append([]byte(seed+"#"), n))
	return hex.EncodeToString(sum[:shortIDLen])[:shortIDLen]
}

func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, cmp.Or(name, "unnamed"))
	return name[:min(len(name), maxNameLen)]
}
