// Package responses speaks OpenAI's Responses wire. Nothing is stored on the
// server: each request carries the conversation, with its encrypted reasoning.
//
// A thinking block's signature is the reasoning item as it came. That of a text
// or a call holds its item's id and phase.
package responses

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// minOutputTokens is the least max_output_tokens that the API accepts.
const minOutputTokens = 16

type format struct {
	*wire.Target
	// customCalls says, by id, which calls were sent as a custom tool's, as their results must be too.
	customCalls map[string]bool
}

// New returns the wire for a model.
func New(target *wire.Target) wire.Format { return format{target, map[string]bool{}} }

func (format) Route() wire.Route { return wire.Route{Version: "v1", Path: "/responses"} }

func (format) Authorize(header http.Header, key string) { wire.Bearer(header, key) }

func (f format) Head(req *llm.Request) wire.Head {
	effort := f.Effort(req.Thinking)
	reasoning := jsonenc.Object{
		"effort", effort, "summary", jsonenc.If(effort != wire.NoEffort && !f.Compat.NoSummary, "auto"),
	}
	// A model that does not reason refuses to include reasoning.
	reasons := effort != "" || f.KnownToReason()
	head := wire.Head{List: "input", Fields: jsonenc.Object{
		"model", f.ID, "stream", true, "store", false,
		"prompt_cache_key", f.CacheKey(req),
		"max_output_tokens", jsonenc.If(req.MaxTokens > 0, max(req.MaxTokens, minOutputTokens)),
		"reasoning", jsonenc.If(effort != "" && f.Compat.ReasoningEffort, reasoning),
		"include", jsonenc.If(reasons, jsonenc.Raw(`["reasoning.encrypted_content"]`)),
		"instructions", jsonenc.NonZero(req.System),
	}}
	switch tools := wire.Tools(req, f.tool); {
	case req.WebSearch:
		head.Fields = append(head.Fields, "tools", jsonenc.Raw(`[{"type":"web_search"}]`))
	case req.Prefix != nil || f.Compat.Plan && tools != nil:
		// A later item can redefine a tool of an earlier item, but none of the field "tools".
		head.First = additionalTools(tools)
	default:
		head.Fields = append(head.Fields, "tools", tools)
	}
	return head
}

func (f format) tool(tool *llm.Tool) jsonenc.Object {
	if tool.Grammar != "" && f.Compat.GrammarTools {
		return customTool(tool)
	}
	// Strict is the default here, and would make every parameter required.
	return jsonenc.Object{
		"type", "function", "name", tool.Name, "description", jsonenc.NonZero(tool.Description),
		"parameters", jsonenc.Raw(tool.Parameters), "strict", false,
	}
}

func additionalTools(tools any) jsonenc.Object {
	return jsonenc.Object{"type", "additional_tools", "role", "developer", "tools", tools}
}

// Change implements [wire.ChangeFormat]. No item removes a tool, so that is said in words.
func (f format) Change(text string, added []llm.Tool, removed []string) []jsonenc.Object {
	if len(removed) > 0 {
		text += "\n\nThese tools are withdrawn, and calls to them will fail: " + strings.Join(removed, ", ")
	}
	if len(added) > 0 { // or models take the new list for the whole
		text += "\n\nThe tools that follow are added or redefined. You keep all others that were not withdrawn."
	}
	items := []jsonenc.Object{{"type", "message", "role", "developer", "content", strings.TrimSpace(text)}}
	if len(added) > 0 {
		items = append(items, additionalTools(wire.Tools(&llm.Request{Tools: added}, f.tool)))
	}
	return items
}

func (f format) Turn(turn []llm.Message, _ llm.Role) []jsonenc.Object {
	var items []jsonenc.Object
	for i := range turn {
		switch m := &turn[i]; m.Role {
		case llm.Assistant:
			items = append(items, f.replyItems(m)...)
		case llm.ToolResult:
			var output any = wire.Text(m)
			if wire.Images(*m) != nil {
				output = inputContent(m)
			}
			kind := "function_call_output"
			if f.customCalls[m.CallID] {
				kind = customCall + "_output"
			}
			items = append(items, jsonenc.Object{"type", kind, "call_id", m.CallID, "output", output})
		default:
			items = append(items, jsonenc.Object{"type", "message", "role", "user", "content", inputContent(m)})
		}
	}
	return items
}

func inputContent(m *llm.Message) []jsonenc.Object {
	content := make([]jsonenc.Object, len(m.Content))
	for i := range m.Content {
		content[i] = jsonenc.Object{"type", "input_text", "text", m.Content[i].Text}
		if m.Content[i].Type == llm.Image {
			content[i] = jsonenc.Object{
				"type", "input_image", "detail", "auto", "image_url", wire.DataURL(&m.Content[i]),
			}
		}
	}
	return content
}

// replyItems keeps the API's rule of pairs: reasoning needs the item that
// followed it, and an item with an id needs the reasoning that came before.
func (f format) replyItems(m *llm.Message) []jsonenc.Object {
	var items, thoughts []jsonenc.Object
	paired := false
	for _, b := range m.Content {
		var saved gjson.Result
		if wire.Valid(b.Signature) {
			saved = gjson.Parse(b.Signature)
		}
		if b.Type == llm.Thinking {
			if item := reasoningItem(saved); item != nil {
				thoughts = append(thoughts, item)
			}
			continue
		}
		if b.Type == llm.Text && strings.TrimSpace(b.Text) == "" {
			continue
		}
		paired = paired || thoughts != nil
		id := jsonenc.If(paired, jsonenc.NonZero(saved.Get("id").Str))
		item := jsonenc.Object{"type", "message", "role", "assistant", "phase", jsonenc.NonZero(saved.Get("phase").Str)}
		if b.Type == llm.ToolCall {
			f.customCalls[b.ID] = saved.Get("type").Str == customCall
		}
		switch {
		case b.Type == llm.ToolCall && f.customCalls[b.ID]:
			input := gjson.Get(b.Text, "input").Str
			item = jsonenc.Object{
				"type", customCall, "id", id, "call_id", b.ID, "name", b.Name, "input", input, "status", "completed",
			}
		case b.Type != llm.Text:
			// Without its status a call is not the one that later reasoning is bound to.
			item = jsonenc.Object{
				"type", "function_call",
				"id", id,
				"call_id", b.ID,
				"name", b.Name,
				"arguments", b.Text,
				"status", "completed",
			}
		case id == nil: // an output message must have one
			item = append(item, "content", b.Text)
		default:
			content := []jsonenc.Object{{"type", "output_text", "text", b.Text, "annotations", jsonenc.Raw("[]")}}
			item = append(item, "id", id, "status", "completed", "content", content)
		}
		items = append(append(items, thoughts...), item)
		thoughts = nil
	}
	return items
}

// reasoningItem returns nil for an item that is only an id, which a server that
// stores nothing could not look up.
func reasoningItem(saved gjson.Result) jsonenc.Object {
	if saved.Get("encrypted_content").Str == "" && saved.Get("content.#").Int() == 0 {
		return nil
	}
	item := jsonenc.Object{"type", "reasoning", "summary", jsonenc.Raw("[]")}
	for name, value := range saved.ForEach {
		if name.Str != "status" && value.Type != gjson.Null {
			item = item.Set(name.Str, jsonenc.Raw(value.Raw))
		}
	}
	return item
}
