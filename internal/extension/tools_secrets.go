package extension

import (
	"encoding/json"
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/secrets"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
)

// Secrets returns the filter for what c's work is about to record or show.
func Secrets(c *api.Call) *secrets.Filter { return c.Workspace.Shell.Filter(c.Scope) }

// maskResult is the last step before a result is recorded, so that no handler can put a secret back. What is recorded
// never changes, so requests keep their prefix and replay needs no secret.
func maskResult(c *api.Call, result plugin.Result) plugin.Result {
	filter := Secrets(c)
	result.Content = maskBlocks(filter, result.Content)
	var notes []string
	for _, file := range filter.Met {
		notes = append(notes, "["+secrets.Explain(file)+".]")
	}
	if len(notes) > 0 {
		text := api.ValidText(strings.Join(notes, "\n"))
		result.Content = append(result.Content, llm.Block{Type: llm.Text, Text: text})
	}
	result.Details = MaskJSON(filter, result.Details)
	result.Notes = slices.Clone(result.Notes)
	for i := range result.Notes {
		note := &result.Notes[i]
		note.Content, note.Data = maskBlocks(filter, note.Content), MaskJSON(filter, note.Data)
	}
	return result
}

func maskBlocks(filter *secrets.Filter, blocks []llm.Block) []llm.Block {
	blocks = slices.Clone(blocks) // a plugin in Go may keep its own
	for i := range blocks {
		blocks[i].Text = filter.Mask(blocks[i].Text)
	}
	return blocks
}

// MaskJSON masks the secrets in data. It returns nothing if one was not inside a string.
func MaskJSON(filter *secrets.Filter, data json.RawMessage) json.RawMessage {
	masked := filter.Mask(string(data))
	if masked == string(data) {
		return data
	} else if !json.Valid([]byte(masked)) {
		return nil
	}
	return json.RawMessage(masked)
}
