package testmodel

import (
	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// chatWire is Chat Completions.
type chatWire struct {
	*events
	calls int
}

func (*chatWire) parse(body gjson.Result, r *Request) error {
	r.Model = body.Get("model").Str
	r.offer(body.Get("tools.#.function.name"))
	for _, m := range body.Get("messages").Array() {
		var blocks []llm.Block
		if thought := m.Get("reasoning_content").Str; thought != "" {
			blocks = append(blocks, llm.Block{Type: llm.Thinking, Text: thought})
		}
		blocks = append(blocks, plainContent(m.Get("content"))...)
		for _, call := range m.Get("tool_calls").Array() {
			blocks = append(blocks,
				callBlock(call.Get("id"), call.Get("function.name"), call.Get("function.arguments").Str))
		}
		switch role := m.Get("role").Str; role {
		case "system", "developer":
			r.System += plainText(m.Get("content"))
		case "tool":
			r.add(llm.ToolResult, m.Get("tool_call_id").Str, blocks...)
		default:
			r.add(llm.Role(role), "", blocks...)
		}
	}
	return checkCalls(r)
}

func (w *chatWire) chunk(delta object, reason any) {
	w.send(object{
		"object":  "chat.completion.chunk",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}},
	})
}

func (w *chatWire) open(d llm.Delta) {
	if d.Type == llm.ToolCall {
		call := object{
			"index":    w.calls,
			"id":       d.ID,
			"type":     "function",
			"function": object{"name": d.Name, "arguments": ""},
		}
		w.chunk(object{"tool_calls": []object{call}}, nil)
	}
}

func (w *chatWire) add(d llm.Delta) {
	switch d.Type {
	case llm.ToolCall:
		w.chunk(object{"tool_calls": []object{{"index": w.calls, "function": object{"arguments": d.Text}}}}, nil)
	case llm.Thinking:
		w.chunk(object{"reasoning_content": d.Text}, nil)
	default:
		w.chunk(object{"content": d.Text}, nil)
	}
}

func (w *chatWire) end(_ int, b llm.Block) {
	if b.Type == llm.ToolCall {
		w.calls++
	}
}

func (w *chatWire) finish(m *llm.Message) {
	w.chunk(object{},
		map[llm.StopReason]string{llm.StopEnd: "stop", llm.StopToolUse: "tool_calls", llm.StopLength: "length"}[m.Stop])
	w.send(object{"object": "chat.completion.chunk", "choices": []object{}, "usage": object{
		"prompt_tokens":         m.Usage.Input + m.Usage.CacheRead,
		"completion_tokens":     m.Usage.Output,
		"total_tokens":          m.Usage.Tokens(),
		"prompt_tokens_details": object{"cached_tokens": m.Usage.CacheRead},
	}})
	w.raw("", []byte("[DONE]"))
}

func (*chatWire) failure(e *llm.Error) object {
	return object{"error": object{"type": errorType(e), "message": e.Message}}
}
