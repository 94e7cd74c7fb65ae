package testmodel

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// messagesWire is Anthropic's Messages.
type messagesWire struct{ *events }

func (*messagesWire) parse(body gjson.Result, r *Request) error {
	r.Model, r.System = body.Get("model").Str, plainText(body.Get("system"))
	r.offer(body.Get("tools.#(defer_loading==~false)#.name"))
	if body.Get("max_tokens").Int() <= 0 {
		return errors.New("max_tokens is missing")
	}
	messages := body.Get("messages").Array()
	for i, m := range messages {
		role, parts := llm.Role(m.Get("role").Str), m.Get("content").Array()
		if role == "system" {
			if i+1 < len(messages) && messages[i+1].Get("role").Str != "assistant" {
				return errors.New("a system message is neither last nor before a reply")
			}
			if err := r.change(parts); err != nil {
				return err
			}
			continue
		}
		if len(parts) == 0 {
			r.add(role, "")
		}
		for _, part := range parts {
			switch kind := part.Get("type").Str; {
			case kind == "tool_result":
				r.add(llm.ToolResult, part.Get("tool_use_id").Str, plainContent(part.Get("content"))...)
				r.Messages[len(r.Messages)-1].IsError = part.Get("is_error").Bool()
			case kind == "tool_use":
				r.extend(role, callBlock(part.Get("id"), part.Get("name"), part.Get("input").Raw))
			case kind == "thinking" && part.Get("signature").Str != signature:
				return errors.New("a thinking block was altered, or made by another model")
			case kind == "thinking":
				r.extend(role, llm.Block{Type: llm.Thinking, Text: part.Get("thinking").Str, Signature: signature})
			case kind == "text" && strings.TrimSpace(part.Get("text").Str) == "":
				return errors.New("a text block is blank")
			default:
				r.extend(role, plainContent(part)...)
			}
		}
	}
	return checkCalls(r)
}

// change applies the blocks of a system message in mid-conversation.
func (r *Request) change(parts []gjson.Result) error {
	if !strings.Contains(r.Header.Get("Anthropic-Beta"), "inline-tools-") {
		return errors.New("a system message needs its beta")
	}
	for _, part := range parts {
		switch part.Get("type").Str {
		case "tool_addition":
			r.offer(part.Get("tool.definition.name"))
		case "tool_removal":
			at := slices.Index(r.Tools, part.Get("tool.name").Str)
			if at < 0 {
				return errors.New("a tool is removed that is not offered")
			}
			r.Tools = slices.Delete(r.Tools, at, at+1)
		default:
			r.System += "\n" + part.Get("text").Str
		}
	}
	return nil
}

func (w *messagesWire) begin() {
	if !w.started {
		w.send(object{
			"type":    "message_start",
			"message": object{"id": "msg_1", "type": "message", "role": "assistant", "content": []any{}},
		})
	}
}

func (w *messagesWire) open(d llm.Delta) {
	w.begin()
	block := object{"type": d.Type, string(d.Type): ""}
	if d.Type == llm.ToolCall {
		block = object{"type": "tool_use", "id": d.ID, "name": d.Name, "input": object{}}
	}
	w.send(object{"type": "content_block_start", "index": d.Block, "content_block": block})
}

func (w *messagesWire) add(d llm.Delta) {
	delta := object{"type": d.Type + "_delta", string(d.Type): d.Text}
	if d.Type == llm.ToolCall {
		delta = object{"type": "input_json_delta", "partial_json": d.Text}
	}
	w.send(object{"type": "content_block_delta", "index": d.Block, "delta": delta})
}

func (w *messagesWire) end(index int, b llm.Block) {
	if b.Type == llm.Thinking {
		w.send(object{
			"type":  "content_block_delta",
			"index": index,
			"delta": object{"type": "signature_delta", "signature": signature},
		})
	}
	w.send(object{"type": "content_block_stop", "index": index})
}

func (w *messagesWire) finish(m *llm.Message) {
	w.begin()
	reason := map[llm.StopReason]string{llm.StopEnd: "end_turn", llm.StopToolUse: "tool_use",
		llm.StopLength: "max_tokens"}[m.Stop]
	w.send(object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{
		"input_tokens": m.Usage.Input, "output_tokens": m.Usage.Output, "cache_read_input_tokens": m.Usage.CacheRead,
	}})
	w.send(object{"type": "message_stop"})
}

func (*messagesWire) failure(e *llm.Error) object {
	return object{"type": "error", "error": object{"type": errorType(e), "message": e.Message}}
}

// errorType names a failure, which is all that an event has in place of a status.
func errorType(e *llm.Error) string {
	switch e.Fault {
	case llm.FaultAuth:
		return "authentication_error"
	case llm.FaultRateLimit:
		return "rate_limit_error"
	case llm.FaultOverloaded:
		return "overloaded_error"
	}
	return "invalid_request_error"
}
