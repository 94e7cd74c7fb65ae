package anthropic

import (
	"cmp"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

type decoder struct {
	reply *wire.Reply
	// parts holds the blocks by their index in the stream, which also counts
	// blocks that are not ours, such as the tools that the provider runs.
	parts map[int64]*wire.Part
}

func (format) Decoder(reply *wire.Reply) func(string, gjson.Result) {
	return (&decoder{reply: reply, parts: map[int64]*wire.Part{}}).event
}

func (d *decoder) event(name string, event gjson.Result) {
	switch cmp.Or(event.Get("type").Str, name) {
	case "content_block_delta":
		d.delta(event.Get("index").Int(), event.Get("delta"))
	case "content_block_start":
		d.start(event.Get("index").Int(), event.Get("content_block"))
	case "message_start":
		d.message(event.Get("message"))
	case "message": // from a server that does not stream
		d.message(event)
	case "message_delta":
		d.usage(event.Get("usage"))
		d.stop(event.Get("delta"))
	case "message_stop":
		d.reply.Ended = true
	case "error", "":
		if event.Get("error").Exists() {
			d.reply.Fail(event)
		}
	}
}

func (d *decoder) message(message gjson.Result) {
	for i, block := range message.Get("content").Array() {
		d.start(int64(i), block)
	}
	d.usage(message.Get("usage"))
	d.stop(message)
}

func (d *decoder) start(index int64, block gjson.Result) {
	delete(d.parts, index)
	switch block.Get("type").Str {
	case "text":
		d.add(index, llm.Text, block.Get("text").Str)
	case "thinking":
		d.parts[index] = d.reply.Start(
			llm.Block{Type: llm.Thinking, Text: block.Get("thinking").Str, Signature: block.Get("signature").Str})
	case "redacted_thinking":
		d.reply.Start(llm.Block{Type: llm.Thinking, Redacted: true, Signature: block.Get("data").Str})
	case "web_search_tool_result":
		for _, page := range block.Get("content").Array() {
			d.reply.Source(page.Get("url").Str, page.Get("title").Str)
		}
	case "tool_use":
		call := llm.Block{Type: llm.ToolCall, ID: block.Get("id").Str, Name: block.Get("name").Str}
		if input := block.Get("input"); len(input.Map()) > 0 { // else it follows in deltas
			call.Text = input.Raw
		}
		d.parts[index] = d.reply.Start(call)
	}
}

func (d *decoder) delta(index int64, delta gjson.Result) {
	part := d.parts[index]
	for name, value := range delta.ForEach {
		switch {
		case name.Str == "text":
			d.add(index, llm.Text, value.Str)
		case name.Str == "thinking":
			d.add(index, llm.Thinking, value.Str)
		case name.Str == "partial_json" && part != nil && part.Type() == llm.ToolCall:
			part.Write(value.Str)
		case name.Str == "signature" && part != nil && part.Type() == llm.Thinking:
			part.Signature += value.Str
			d.reply.CountBytes(len(part.Signature))
		}
	}
}

// add keeps text even when its block was never started, or as something else.
func (d *decoder) add(index int64, kind llm.BlockType, text string) {
	if part := d.parts[index]; part != nil && part.Type() == kind {
		part.Write(text)
	} else if text != "" {
		d.parts[index] = d.reply.Add(nil, kind, text)
	}
}

// usage takes running totals, of which a later event may repeat only some.
func (d *decoder) usage(usage gjson.Result) {
	u := &d.reply.Usage
	d.reply.Searches = cmp.Or(wire.Count(usage, "server_tool_use.web_search_requests"), d.reply.Searches)
	u.Input = cmp.Or(wire.Count(usage, "input_tokens"), u.Input)
	u.Output = cmp.Or(wire.Count(usage, "output_tokens"), u.Output)
	u.CacheRead = cmp.Or(wire.Count(usage, "cache_read_input_tokens"), u.CacheRead)
	u.CacheWrite = cmp.Or(wire.Count(usage, "cache_creation_input_tokens"), u.CacheWrite)
	u.CacheWriteLong = cmp.Or(wire.Count(usage, "cache_creation.ephemeral_1h_input_tokens"), u.CacheWriteLong)
}

func (d *decoder) stop(message gjson.Result) {
	switch reason := message.Get("stop_reason").Str; reason {
	case "":
	case "pause_turn":
		d.reply.Stop = llm.StopPause
	case "model_context_window_exceeded":
		d.reply.Overflowed()
	case "max_tokens":
		d.reply.Stop = llm.StopLength
	case "refusal", "sensitive":
		d.reply.Withheld(cmp.Or(message.Get("stop_details.explanation").Str, reason))
	default:
		d.reply.Stop = llm.StopEnd
	}
}
