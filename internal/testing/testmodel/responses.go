package testmodel

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// responsesWire is OpenAI's Responses.
type responsesWire struct {
	*events
	output []object
}

func (*responsesWire) parse(body gjson.Result, r *Request) error {
	r.Model, r.System = body.Get("model").Str, body.Get("instructions").Str
	r.offer(body.Get("tools.#.name"))
	for _, item := range body.Get("input").Array() {
		switch kind, role := item.Get("type").Str, llm.Role(item.Get("role").Str); {
		case kind == "additional_tools":
			r.offer(item.Get("tools.#.name"))
		case kind == "function_call":
			r.extend(llm.Assistant, callBlock(item.Get("call_id"), item.Get("name"), item.Get("arguments").Str))
		case kind == "function_call_output":
			r.add(llm.ToolResult, item.Get("call_id").Str, plainContent(item.Get("output"))...)
		case kind == "reasoning" && item.Get("encrypted_content").Str != signature:
			return errors.New("a reasoning item was altered, or made by another model")
		case kind == "reasoning":
			r.extend(llm.Assistant,
				llm.Block{Type: llm.Thinking, Text: plainText(item.Get("summary")), Signature: signature})
		case role == llm.Assistant:
			r.extend(role, plainContent(item.Get("content"))...)
		case role == llm.User:
			r.add(role, "", plainContent(item.Get("content"))...)
		default:
			r.System += "\n" + plainText(item.Get("content"))
		}
	}
	return checkCalls(r)
}

func itemID(index int) string { return fmt.Sprint("item_", index) }

func outputItem(index int, b llm.Block) object {
	switch b.Type {
	case llm.ToolCall:
		return object{
			"id":        itemID(index),
			"type":      "function_call",
			"call_id":   b.ID,
			"name":      b.Name,
			"arguments": b.Text,
		}
	case llm.Thinking:
		return object{
			"id": itemID(index), "type": "reasoning", "encrypted_content": signature,
			"summary": []object{{"type": "summary_text", "text": b.Text}},
		}
	}
	return object{
		"id":      itemID(index),
		"type":    "message",
		"role":    "assistant",
		"content": []object{{"type": "output_text", "text": b.Text}},
	}
}

func (w *responsesWire) open(d llm.Delta) {
	if !w.started {
		w.send(object{"type": "response.created", "response": object{"id": "resp_1", "status": "in_progress"}})
	}
	item := outputItem(d.Block, llm.Block{Type: d.Type, ID: d.ID, Name: d.Name})
	w.send(object{"type": "response.output_item.added", "output_index": d.Block, "item": item})
}

func (w *responsesWire) add(d llm.Delta) {
	kind := map[llm.BlockType]string{llm.Text: "output_text", llm.Thinking: "reasoning_summary_text",
		llm.ToolCall: "function_call_arguments"}[d.Type]
	w.send(object{
		"type":         "response." + kind + ".delta",
		"item_id":      itemID(d.Block),
		"output_index": d.Block,
		"delta":        d.Text,
	})
}

func (w *responsesWire) end(index int, b llm.Block) {
	w.output = append(w.output, outputItem(index, b))
	w.send(object{"type": "response.output_item.done", "output_index": index, "item": w.output[index]})
}

func (w *responsesWire) finish(m *llm.Message) {
	response := object{"id": "resp_1", "status": "completed", "output": w.output, "usage": object{
		"input_tokens": m.Usage.Input + m.Usage.CacheRead, "output_tokens": m.Usage.Output,
		"input_tokens_details": object{"cached_tokens": m.Usage.CacheRead},
	}}
	if m.Stop == llm.StopLength {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	w.send(object{"type": fmt.Sprint("response.", response["status"]), "response": response})
}

func (w *responsesWire) failure(e *llm.Error) object {
	if w.started {
		return object{"type": "error", "code": errorType(e), "message": e.Message}
	}
	return object{"error": object{"type": errorType(e), "message": e.Message}}
}
