package chat

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

type decoder struct {
	reply         *wire.Reply
	text, thought *wire.Part
	calls         []call
	details       details
}

func (format) Decoder(reply *wire.Reply) func(string, gjson.Result) {
	return (&decoder{reply: reply}).event
}

func (d *decoder) event(_ string, event gjson.Result) {
	for name, value := range event.ForEach {
		switch name.Str {
		case "choices":
			for _, choice := range value.ForEach {
				d.choice(choice)
				break
			}
		case "usage":
			d.usage(value)
		case "x_groq":
			d.usage(value.Get("usage"))
			if cause := value.Get("error").Str; cause != "" {
				d.reply.CutShort(cause)
				return
			}
		case "error":
			if value.IsObject() || value.Str != "" {
				d.reply.Fail(event)
				return
			}
		case "object":
			if value.Str == "error" {
				d.reply.Fail(event)
				return
			}
		}
	}
}

func (d *decoder) choice(choice gjson.Result) {
	var reason string
	for name, value := range choice.ForEach {
		switch name.Str {
		case "delta":
			d.delta(value)
		case "message": // from a server that does not stream, or a repeat of the deltas
			if d.text == nil && d.calls == nil && !choice.Get("delta").IsObject() {
				d.delta(value)
			}
		case "finish_reason":
			reason = value.Str
		case "usage":
			d.usage(value)
		case "error":
			if value.IsObject() {
				d.reply.Fail(value)
				return
			}
		}
	}
	switch strings.ToLower(reason) {
	case "", "null":
	case "pause_turn":
		d.reply.Stop = llm.StopPause
	case "model_context_window_exceeded":
		d.reply.Overflowed()
	case "length", "max_tokens", "model_length":
		d.reply.Stop = llm.StopLength
	case "content_filter", "sensitive", "safety", "refusal":
		d.reply.Withheld(reason)
	case "error", "network_error", "insufficient_system_resource", "abort", "malformed_function_call":
		if !d.reply.Ended {
			d.reply.CutShort(reason)
		}
	default:
		d.reply.Stop = cmp.Or(d.reply.Stop, llm.StopEnd)
	}
}

func (d *decoder) delta(delta gjson.Result) {
	var content, calls, detailed gjson.Result
	var field, thought, refusal string
	for name, value := range delta.ForEach {
		switch name.Str {
		case "content":
			content = value
		case "refusal":
			refusal = value.Str
		case "reasoning_content", "reasoning", "reasoning_text":
			if thought == "" { // some servers send the same text under two names
				field, thought = name.Str, value.Str
			}
		case "reasoning_details":
			detailed = value
		case "tool_calls":
			calls = value
		}
	}
	d.think(field, thought)
	if detailed.IsArray() {
		d.reasoningDetails(detailed, thought != "")
	}
	d.content(content)
	d.text = d.reply.Add(d.text, llm.Text, refusal)
	if calls.Type == gjson.JSON {
		for _, fragment := range calls.Array() {
			d.fragment(fragment)
		}
	}
}

func (d *decoder) think(field, text string) {
	if text != "" {
		d.thought = d.reply.Add(d.thought, llm.Thinking, text)
		d.thought.Signature = cmp.Or(d.thought.Signature, field)
	}
}

// content takes a string, or a list of parts as Mistral sends them.
func (d *decoder) content(content gjson.Result) {
	if content.Type != gjson.JSON {
		d.text = d.reply.Add(d.text, llm.Text, content.String())
		return
	}
	for _, part := range content.Array() {
		for _, thought := range part.Get("thinking").Array() {
			d.think("content", cmp.Or(thought.Str, thought.Get("text").Str))
		}
		d.text = d.reply.Add(d.text, llm.Text, cmp.Or(part.Str, part.Get("text").Str))
	}
}

func (d *decoder) reasoningDetails(list gjson.Result, shown bool) {
	for _, detail := range list.Array() {
		if !detail.IsObject() {
			continue
		}
		if d.thought == nil {
			d.thought = d.reply.Start(llm.Block{Type: llm.Thinking})
		}
		d.reply.CountBytes(len(detail.Raw))
		if text := d.details.add(detail); !shown {
			d.thought.Write(text)
		}
		d.thought.Sign = d.details.encode
	}
}

func (d *decoder) usage(usage gjson.Result) {
	if !usage.IsObject() {
		return
	}
	prompt := wire.Count(usage, "prompt_tokens")
	u := llm.Usage{
		// Some count reasoning only in the total.
		Output: max(wire.Count(usage, "completion_tokens"), wire.Count(usage, "total_tokens")-prompt),
		CacheRead: wire.Count(usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens",
			"num_cached_tokens"),
		CacheWrite: wire.Count(usage, "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
	}
	u.Input = prompt - u.CacheRead - u.CacheWrite
	if usage.Get("is_byok").Type == gjson.False { // OpenRouter states what it charged, in dollars
		u.Cost = usage.Get("cost").Num
	}
	if prompt+u.Output > 0 {
		d.reply.Usage = u
	}
}
