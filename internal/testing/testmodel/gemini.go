package testmodel

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// geminiWire is Google's streamGenerateContent, whose path names the model.
type geminiWire struct {
	*events
	model     string
	malformed bool // a call's arguments were not JSON, which this wire cannot carry
}

func (w *geminiWire) parse(body gjson.Result, r *Request) error {
	r.Model, r.System = w.model, plainText(body.Get("systemInstruction.parts"))
	r.offer(body.Get("tools.#.functionDeclarations.#.name|@flatten"))
	for _, content := range body.Get("contents").Array() {
		role, parts := llm.User, content.Get("parts").Array()
		if content.Get("role").Str == "model" {
			role = llm.Assistant
		}
		if len(parts) == 0 {
			r.add(role, "")
		}
		for _, part := range parts {
			call, result := part.Get("functionCall"), part.Get("functionResponse")
			switch {
			case call.Exists():
				r.extend(role, callBlock(call.Get("id"), call.Get("name"), call.Get("args").Raw))
			case result.Exists():
				blocks := append(plainContent(result.Get("response.@values")), plainContent(result.Get("parts"))...)
				r.add(llm.ToolResult, result.Get("id").Str, blocks...)
				r.Messages[len(r.Messages)-1].IsError = result.Get("response.error").Exists()
			case part.Get("thought").Bool():
				r.extend(role, llm.Block{
					Type:      llm.Thinking,
					Text:      part.Get("text").Str,
					Signature: part.Get("thoughtSignature").Str,
				})
			default:
				r.extend(role, plainContent(part)...)
			}
		}
	}
	return checkCalls(r)
}

func (w *geminiWire) part(part object) {
	w.send(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}})
}

func (*geminiWire) open(llm.Delta) {}

func (w *geminiWire) add(d llm.Delta) {
	if d.Type != llm.ToolCall {
		w.part(object{"text": d.Text, "thought": d.Type == llm.Thinking})
	}
}

func (w *geminiWire) end(_ int, b llm.Block) {
	switch {
	case b.Type == llm.Thinking:
		w.part(object{"text": "", "thought": true, "thoughtSignature": signature})
	case b.Type != llm.ToolCall:
	case gjson.Valid(b.Text):
		w.part(object{
			"functionCall":     object{"id": b.ID, "name": b.Name, "args": json.RawMessage(b.Text)},
			"thoughtSignature": signature,
		})
	default:
		w.malformed = true
	}
}

func (w *geminiWire) finish(m *llm.Message) {
	reason := "STOP"
	if m.Stop == llm.StopLength {
		reason = "MAX_TOKENS"
	} else if w.malformed {
		reason = "MALFORMED_FUNCTION_CALL"
	}
	w.send(object{"candidates": []object{{"finishReason": reason}}, "usageMetadata": object{
		"promptTokenCount": m.Usage.Input + m.Usage.CacheRead, "candidatesTokenCount": m.Usage.Output,
		"cachedContentTokenCount": m.Usage.CacheRead, "totalTokenCount": m.Usage.Tokens(),
	}})
}

func (*geminiWire) failure(e *llm.Error) object {
	return object{"error": object{"code": e.Status, "message": e.Message}}
}
