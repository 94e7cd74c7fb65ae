// Package anthropic speaks Anthropic's Messages wire.
package anthropic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// minBudget is the least reasoning that the API accepts.
const minBudget = 1024

type format struct{ *wire.Target }

// New returns the wire for a model.
func New(target *wire.Target) wire.Format { return format{target} }

func (format) Route() wire.Route {
	return wire.Route{Version: "v1", Versionless: true, Path: "/messages"}
}

func (f format) Authorize(header http.Header, key string) {
	if f.Compat.CloudVersion == "" {
		header.Set("Anthropic-Version", "2023-06-01")
	}
	if f.TakesChanges() {
		header.Set("Anthropic-Beta", "inline-tools-2026-09-15")
	}
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func (f format) Head(req *llm.Request) wire.Head {
	mark := f.CacheControl(req)
	// Tools come before the system prompt in the cache, so one marker covers both.
	system := []jsonenc.Object{{"type", "text", "text", req.System, "cache_control", jsonenc.NonZero(mark)}}
	tools := wire.Tools(req, f.tool)
	if req.Prefix != nil {
		// The first deferred tool changes the hidden start of the prompt, so one is there from the beginning.
		tools = append(tools.([]jsonenc.Object), jsonenc.Object{
			"name", "smith__reserved", "input_schema", jsonenc.Raw(`{"type":"object"}`), "defer_loading", true,
		})
	}
	if req.WebSearch {
		tools = jsonenc.Raw(`[{"type":"web_search_20250305","name":"web_search","max_uses":5}]`)
	}
	fields := jsonenc.Object{
		"model", jsonenc.If(f.Compat.CloudVersion == "", f.ID),
		"anthropic_version", jsonenc.NonZero(f.Compat.CloudVersion),
		"max_tokens", req.MaxTokens, "stream", jsonenc.If(!f.Compat.StreamsByPath, true),
		"system", jsonenc.If(strings.TrimSpace(req.System) != "", system),
		"tools", tools,
	}
	return wire.Head{Fields: append(fields, f.thinking(req)...), List: "messages", Mark: mark}
}

func (f format) tool(tool *llm.Tool) jsonenc.Object {
	return jsonenc.Object{
		"name",
		tool.Name,
		"description",
		jsonenc.NonZero(tool.Description),
		"input_schema",
		jsonenc.Raw(tool.Parameters),
		// Otherwise a long argument, such as a file, comes at once after a long silence.
		"eager_input_streaming",
		jsonenc.NonZero(f.Compat.EagerToolInput),
	}
}

// Change implements [wire.ChangeFormat].
func (f format) Change(text string, added []llm.Tool, removed []string) []jsonenc.Object {
	var content []jsonenc.Object
	if text != "" {
		content = append(content, jsonenc.Object{"type", "text", "text", text})
	}
	for _, name := range removed {
		content = append(content,
			jsonenc.Object{"type", "tool_removal", "tool", jsonenc.Object{"type", "tool_reference", "name", name}})
	}
	for i := range added {
		definition := jsonenc.Object{"type", "tool_definition", "definition", f.tool(&added[i])}
		content = append(content, jsonenc.Object{"type", "tool_addition", "tool", definition})
	}
	return []jsonenc.Object{{"role", "system", "content", content}}
}

func (f format) thinking(req *llm.Request) jsonenc.Object {
	effort := f.Effort(req.Thinking)
	switch {
	case effort == "":
		return nil
	case req.Thinking == wire.Off && f.canStopThinking():
		return jsonenc.Object{"thinking", jsonenc.Object{"type", "disabled"}}
	case f.Compat.AdaptiveThinking:
		if effort == "minimal" || effort == wire.NoEffort {
			effort = "low"
		}
		return jsonenc.Object{
			"thinking", jsonenc.Object{"type", "adaptive", "display", "summarized"},
			"output_config", jsonenc.Object{"effort", effort},
		}
	}
	// The budget counts against max_tokens, and must leave room for an answer.
	budget := min(wire.Budget(req.Thinking), req.MaxTokens*3/4)
	return jsonenc.Object{
		"thinking", jsonenc.If(budget >= minBudget, jsonenc.Object{"type", "enabled", "budget_tokens", budget}),
	}
}

// canStopThinking is false for the newest models, which refuse to. The least
// effort is then the nearest thing.
func (f format) canStopThinking() bool {
	if word, mapped := f.EffortMap[wire.Off]; mapped {
		return word != nil
	}
	mayBeNewest := f.Guessed || strings.Contains(f.ID, "fable") || strings.Contains(f.ID, "mythos")
	return !f.Compat.AdaptiveThinking || !mayBeNewest
}

func (f format) Turn(turn []llm.Message, _ llm.Role) []jsonenc.Object {
	role := "user"
	var content, after []jsonenc.Object
	for i := range turn {
		m := &turn[i]
		if images := wire.Images(*m); m.IsError && images != nil { // an error may hold only text
			after = append(after, f.blocks(&llm.Message{Content: images})...)
			m.Content = []llm.Block{{Type: llm.Text, Text: cmp.Or(wire.Text(m), wire.SeeImage)}}
		}
		blocks := f.blocks(m)
		switch m.Role {
		case llm.ToolResult:
			blocks = []jsonenc.Object{
				{
					"type", "tool_result",
					"tool_use_id", m.CallID,
					"is_error", jsonenc.NonZero(m.IsError),
					"content", blocks,
				},
			}
		case llm.Assistant:
			role = "assistant"
			if !slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Type != llm.Thinking }) {
				return nil // a reply may not end in thought
			}
		}
		content = append(content, blocks...)
	}
	return []jsonenc.Object{{"role", role, "content", append(content, after...)}}
}

func (f format) blocks(m *llm.Message) []jsonenc.Object {
	var blocks []jsonenc.Object
	for _, b := range m.Content {
		switch {
		case b.Type == llm.Text:
			blocks = append(blocks, jsonenc.Object{"type", "text", "text", b.Text})
		case b.Type == llm.Image:
			source := jsonenc.Object{"type", "base64", "media_type", b.MIMEType, "data", jsonenc.Base64{Data: b.Data}}
			blocks = append(blocks, jsonenc.Object{"type", "image", "source", source})
		case b.Type == llm.ToolCall:
			blocks = append(blocks,
				jsonenc.Object{"type", "tool_use", "id", b.ID, "name", b.Name, "input", jsonenc.Raw(b.Text)})
		case b.Redacted:
			blocks = append(blocks, jsonenc.Object{"type", "redacted_thinking", "data", b.Signature})
		case b.Signature != "" || f.Compat.EmptySignature:
			blocks = append(blocks, jsonenc.Object{"type", "thinking", "thinking", b.Text, "signature", b.Signature})
		}
	}
	return blocks
}
