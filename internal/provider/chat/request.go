// Package chat speaks the Chat Completions wire, in the many dialects of hosted
// and local servers.
//
// A thinking block's signature is the reply's reasoning_details, or else the
// name of the field that the reasoning came in. A call's is its extra_content.
package chat

import (
	"cmp"
	"net/http"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

type format struct{ *wire.Target }

// New returns the wire for a model.
func New(target *wire.Target) wire.Format { return format{target} }

func (format) Route() wire.Route { return wire.Route{Version: "v1", Path: "/chat/completions"} }

func (format) Authorize(header http.Header, key string) { wire.Bearer(header, key) }

func (f format) marks() bool { return f.Compat.CacheControlFormat == "anthropic" }

func (f format) Head(req *llm.Request) wire.Head {
	head := wire.Head{List: "messages", Mark: f.CacheControl(req), Fields: jsonenc.Object{
		"model", f.ID,
		"stream", true,
		"stream_options", jsonenc.If(f.Compat.StreamUsage, jsonenc.Object{"include_usage", true}),
		"prompt_cache_key", f.CacheKey(req),
		"providerOptions", jsonenc.If(f.Compat.CacheControlFormat == "vercel" && req.CacheKey != "",
			jsonenc.Raw(`{"gateway":{"caching":"auto"}}`)),
		f.Compat.MaxTokensField, jsonenc.NonZero(req.MaxTokens),
		"tools", wire.Tools(req, func(tool *llm.Tool) jsonenc.Object {
			return jsonenc.Object{"type", "function", "function", jsonenc.Object{
				"name", tool.Name, "description", tool.Description, "parameters", jsonenc.Raw(tool.Parameters),
			}}
		}),
	}}
	head.Fields = append(head.Fields, f.thinking(req.Thinking)...)
	if strings.TrimSpace(req.System) != "" {
		head.First = jsonenc.Object{"role", "system", "content", req.System}
		if f.Compat.DeveloperRole && f.Reasoning {
			head.First.Set("role", "developer")
		}
		if head.Mark != "" {
			head.First.Set("content",
				[]jsonenc.Object{{"type", "text", "text", req.System, "cache_control", head.Mark}})
		}
	}
	return head
}

func (f format) thinking(level llm.ThinkingLevel) jsonenc.Object {
	word := f.Effort(level)
	if word == "" {
		return nil
	}
	on := level != wire.Off || f.AlwaysThinks()
	effort := jsonenc.If(on && f.Compat.ReasoningEffort, word)
	switch f.Compat.ThinkingFormat {
	case "openrouter":
		return jsonenc.Object{"reasoning", jsonenc.Object{"effort", word}}
	case "deepseek", "zai":
		kind := "disabled"
		if on {
			kind = "enabled"
		}
		return jsonenc.Object{"thinking", jsonenc.Object{"type", kind}, "reasoning_effort", effort}
	case "together":
		return jsonenc.Object{"reasoning", jsonenc.Object{"enabled", on}, "reasoning_effort", effort}
	case "qwen":
		return jsonenc.Object{"enable_thinking", on}
	case "qwen-chat-template":
		return jsonenc.Object{"chat_template_kwargs", jsonenc.Object{"enable_thinking", on}}
	}
	return jsonenc.Object{"reasoning_effort", jsonenc.If(f.Compat.ReasoningEffort, word)}
}

func (f format) Turn(turn []llm.Message, previous llm.Role) []jsonenc.Object {
	switch turn[0].Role {
	case llm.Assistant:
		return f.reply(&turn[0])
	case llm.ToolResult:
		return f.results(turn)
	}
	var said llm.Message
	for i := range turn {
		said.Content = append(said.Content, turn[i].Content...)
	}
	return f.user(&said, previous)
}

func (f format) user(m *llm.Message, previous llm.Role) []jsonenc.Object {
	var items []jsonenc.Object
	switch {
	case previous == llm.ToolResult && (f.Compat.AssistantAfterResult || f.Compat.AlternatingRoles):
		items = append(items, jsonenc.Object{"role", "assistant", "content", "I have the results."})
	case previous == llm.User && f.Compat.AlternatingRoles: // the reply between them had nothing to send
		items = append(items, jsonenc.Object{"role", "assistant", "content", "(no reply)"})
	}
	return append(items, jsonenc.Object{"role", "user", "content", f.content(m)})
}

// content is a plain string where it can be, which is all that some servers take.
func (f format) content(m *llm.Message) any {
	if !f.marks() && wire.Images(*m) == nil {
		return wire.Text(m)
	}
	parts := make([]jsonenc.Object, len(m.Content))
	for i := range m.Content {
		parts[i] = jsonenc.Object{"type", "text", "text", m.Content[i].Text}
		if m.Content[i].Type == llm.Image {
			parts[i] = jsonenc.Object{
				"type", "image_url", "image_url", jsonenc.Object{"url", wire.DataURL(&m.Content[i])},
			}
		}
	}
	return parts
}

// results sends images in a message of the user's, as a tool's can hold none.
func (f format) results(turn []llm.Message) []jsonenc.Object {
	var items []jsonenc.Object
	for i := range turn {
		m := &turn[i]
		items = append(items, jsonenc.Object{
			"role", "tool", "tool_call_id", m.CallID, "name", jsonenc.If(f.Compat.ToolResultName, m.ToolName),
			"content", f.content(llm.TextMessage(m.Role, cmp.Or(wire.Text(m), wire.SeeImage))),
		})
	}
	if images := wire.Images(turn...); images != nil {
		shown := llm.TextMessage(llm.User, "The images from those tool results:")
		shown.Content = append(shown.Content, images...)
		items = append(items, f.user(shown, llm.ToolResult)...)
	}
	return items
}

func (f format) reply(m *llm.Message) []jsonenc.Object {
	text := m.Text()
	var calls []jsonenc.Object
	for _, call := range m.Calls() {
		calls = append(calls, jsonenc.Object{
			"id", call.ID, "type", "function", "function", jsonenc.Object{"name", call.Name, "arguments", call.Text},
			"extra_content", jsonenc.If(wire.Valid(call.Signature), jsonenc.Raw(call.Signature)),
		})
	}
	if text == "" && calls == nil {
		return nil
	}
	item := jsonenc.Object{
		"role", "assistant", "content", text, "reasoning_content", jsonenc.If(f.Compat.ReasoningContent, ""),
	}
	if text == "" && f.marks() { // an empty text would reach Anthropic, which refuses it
		item.Set("content", jsonenc.Raw("null"))
	}
	for _, b := range m.Content {
		switch {
		case b.Type != llm.Thinking:
		case b.Signature == "reasoning", b.Signature == "reasoning_content", b.Signature == "reasoning_text":
			item = item.Set(b.Signature, b.Text)
		case b.Signature == "content":
			content := []jsonenc.Object{
				{"type", "thinking", "thinking", []jsonenc.Object{{"type", "text", "text", b.Text}}},
			}
			if text != "" {
				content = append(content, jsonenc.Object{"type", "text", "text", text})
			}
			item.Set("content", content)
		case wire.Valid(b.Signature):
			item = item.Set("reasoning_details", jsonenc.Raw(b.Signature))
		}
	}
	return []jsonenc.Object{append(item, "tool_calls", jsonenc.If(calls != nil, calls))}
}
