package responses

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// An item is one output of a response. Its text comes as deltas, whole when the
// item is done, and whole again at the end; servers leave out any of the three.
type item struct {
	id   string
	kind llm.BlockType
	part *wire.Part
	done bool
}

type decoder struct {
	reply   *wire.Reply
	byID    map[string]*item
	byIndex map[int64]*item
	items   []*item
}

func (format) Decoder(reply *wire.Reply) func(string, gjson.Result) {
	return (&decoder{reply: reply, byID: map[string]*item{}, byIndex: map[int64]*item{}}).event
}

func (d *decoder) event(name string, event gjson.Result) {
	var id, delta string
	var index int64
	for field, value := range event.ForEach {
		switch field.Str {
		case "type":
			name = value.Str
		case "item_id":
			id = value.Str
		case "output_index":
			index = value.Int()
		case "delta":
			delta = value.Str
		}
	}
	switch strings.TrimPrefix(name, "response.") {
	case "output_text.delta", "refusal.delta":
		d.add(d.find(id, index, llm.Text), delta)
	case "function_call_arguments.delta":
		d.add(d.find(id, index, llm.ToolCall), delta)
	case "custom_tool_call_input.delta":
		d.addInput(d.find(id, index, llm.ToolCall), delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta", "reasoning.delta":
		d.add(d.find(id, index, llm.Thinking), delta)
	case "reasoning_summary_part.added":
		if it := d.find(id, index, llm.Thinking); it.part.Text() != "" {
			d.add(it, "\n\n")
		}
	case "output_text.done":
		d.complete(d.find(id, index, llm.Text), event.Get("text").Str)
	case "function_call_arguments.done":
		d.complete(d.find(id, index, llm.ToolCall), wire.Arguments(event.Get("arguments")))
	case "output_item.added":
		d.added(index, event.Get("item"))
	case "output_item.done":
		output := event.Get("item")
		if kind := kindOf(output); kind != "" {
			d.finish(d.find(itemID(output), index, kind), output)
		} else if output.Get("type").Str == "web_search_call" {
			d.reply.Searches++
		}
	case "completed", "incomplete", "failed", "done":
		d.end(strings.TrimPrefix(name, "response."), event.Get("response"))
	case "error":
		d.reply.Fail(event)
	case "":
		if event.Get("output").IsArray() { // from a server that does not stream
			d.end("completed", event)
		} else if event.Get("error").Type != gjson.Null {
			d.reply.Fail(event)
		}
	}
}

func kindOf(output gjson.Result) llm.BlockType {
	kinds := map[string]llm.BlockType{
		"message":       llm.Text,
		"reasoning":     llm.Thinking,
		"function_call": llm.ToolCall,
		customCall:      llm.ToolCall,
	}
	return kinds[output.Get("type").Str]
}

// itemID falls back on a call's id, which is all that llama.cpp gives to tell its calls apart.
func itemID(output gjson.Result) string {
	return cmp.Or(output.Get("id").Str, output.Get("call_id").Str)
}

// find looks by id and then by index: some servers change an item's id with
// every event, and others give every item the same index.
func (d *decoder) find(id string, index int64, kind llm.BlockType) *item {
	if it := d.byID[id]; it != nil && it.kind == kind {
		if at := d.byIndex[index]; at != nil && at.id == id && at.kind == kind {
			return at // ids repeat too
		}
		return it
	}
	if it := d.byIndex[index]; it != nil && it.kind == kind && !it.done {
		return it
	}
	return d.open(id, index, kind)
}

func (d *decoder) open(id string, index int64, kind llm.BlockType) *item {
	it := &item{id: id, kind: kind}
	if id != "" {
		d.byID[id] = it
	}
	d.byIndex[index] = it
	d.items = append(d.items, it)
	d.reply.CountBytes(len(id) + limits.ReplyBytes/limits.ReplyBlocks/2) // so that empty items count too
	return it
}

func (d *decoder) added(index int64, output gjson.Result) {
	if kind := kindOf(output); kind != "" {
		d.begin(d.open(itemID(output), index, kind), output)
	}
}

// begin starts the block of a call or of reasoning, which may have no text.
func (d *decoder) begin(it *item, output gjson.Result) {
	if it.part == nil && it.kind != llm.Text {
		it.part = d.reply.Start(llm.Block{Type: it.kind, ID: output.Get("call_id").Str, Name: output.Get("name").Str})
	}
}

func (d *decoder) add(it *item, text string) { it.part = d.reply.Add(it.part, it.kind, text) }

// complete adds whatever of an item's whole text its deltas left out.
func (d *decoder) complete(it *item, whole string) {
	if rest, ok := strings.CutPrefix(whole, it.part.Text()); ok {
		d.add(it, rest)
	}
}

func (d *decoder) finish(it *item, output gjson.Result) {
	it.done = true
	d.begin(it, output)
	signature := string(jsonenc.Append(nil,
		jsonenc.Object{"id", output.Get("id").Str, "phase", jsonenc.NonZero(output.Get("phase").Str)}))
	switch it.kind {
	case llm.ToolCall:
		if output.Get("type").Str == customCall {
			signature = d.finishInput(it, output)
		} else {
			d.complete(it, wire.Arguments(output.Get("arguments")))
		}
		it.part.Name = cmp.Or(output.Get("name").Str, it.part.Name)
	case llm.Thinking:
		d.complete(it, cmp.Or(join(output.Get("summary"), "\n\n"), join(output.Get("content"), "")))
		if gjson.Get(it.part.Signature, "encrypted_content").Str != "" {
			return // The item came whole before, and the first copy is kept.
		}
		signature = output.Raw
	default:
		d.complete(it, join(output.Get("content"), ""))
		for _, cited := range output.Get("content.#.annotations|@flatten").Array() {
			d.reply.Source(cited.Get("url").Str, cited.Get("title").Str)
		}
	}
	if it.part != nil {
		it.part.Signature, it.part.Commentary = signature, output.Get("phase").Str == "commentary"
		d.reply.CountBytes(len(signature))
	}
}

func join(parts gjson.Result, separator string) string {
	var texts []string
	for _, part := range parts.Array() {
		texts = append(texts, cmp.Or(part.Str, part.Get("text").Str, part.Get("refusal").Str))
	}
	return strings.Join(texts, separator)
}

func (d *decoder) end(status string, response gjson.Result) {
	// The nth output of a kind is the nth that was streamed, whatever its id.
	streamed := map[llm.BlockType][]*item{}
	for _, it := range d.items {
		streamed[it.kind] = append(streamed[it.kind], it)
	}
	for _, output := range response.Get("output").Array() {
		kind := kindOf(output)
		if waiting := streamed[kind]; len(waiting) > 0 {
			d.finish(waiting[0], output)
			streamed[kind] = waiting[1:]
		} else if kind != "" {
			d.finish(&item{kind: kind}, output)
		}
	}
	usage := response.Get("usage")
	u := llm.Usage{
		Output:     wire.Count(usage, "output_tokens"),
		CacheRead:  wire.Count(usage, "input_tokens_details.cached_tokens"),
		CacheWrite: wire.Count(usage, "input_tokens_details.cache_write_tokens"),
	}
	u.Input = wire.Count(usage, "input_tokens") - u.CacheRead - u.CacheWrite
	d.reply.Usage = u
	d.reply.Stop, d.reply.Ended = llm.StopEnd, true

	switch given := response.Get("status").Str; {
	case status == "failed" || given == "failed" || given == "cancelled":
		if cause := response.Get("error"); cause.Type != gjson.Null {
			d.reply.Fail(cause)
		} else {
			d.reply.FailWith(llm.FaultOverloaded, "the response failed, and no reason was given")
		}
	case response.Get("incomplete_details.reason").Str == "content_filter":
		d.reply.Withheld("content_filter")
	// Ollama and llama.cpp say "completed" for a reply that they have cut off.
	case status == "incomplete" || given == "incomplete" || d.reply.AtLimit():
		d.reply.Stop = llm.StopLength
	}
}
