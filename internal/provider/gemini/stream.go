package gemini

import (
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

type decoder struct {
	reply *wire.Reply
	// open is the text or thought that the next part of its kind continues.
	open *wire.Part
}

func (format) Decoder(reply *wire.Reply) func(string, gjson.Result) {
	return (&decoder{reply: reply}).event
}

func (d *decoder) event(_ string, event gjson.Result) {
	for name, value := range event.ForEach {
		switch name.Str {
		case "candidates":
			for _, candidate := range value.ForEach {
				d.candidate(candidate)
				break
			}
		case "usageMetadata":
			d.usage(value)
		case "promptFeedback":
			if reason := value.Get("blockReason").Str; reason != "" {
				d.reply.Withheld(reason)
			}
		case "error":
			if value.Type != gjson.Null {
				d.reply.Fail(event)
			}
		}
	}
}

func (d *decoder) candidate(candidate gjson.Result) {
	for name, value := range candidate.ForEach {
		switch name.Str {
		case "content":
			for _, part := range value.Get("parts").ForEach {
				d.part(part)
			}
		case "groundingMetadata":
			d.reply.Searches = max(d.reply.Searches, int(value.Get("webSearchQueries.#").Int()))
			for _, page := range value.Get("groundingChunks.#.web").Array() {
				d.reply.Source(page.Get("uri").Str, page.Get("title").Str)
			}
		case "finishReason":
			d.stop(value.Str)
		}
	}
}

func (d *decoder) part(part gjson.Result) {
	block := llm.Block{Type: llm.Text}
	var call gjson.Result
	for name, value := range part.ForEach {
		switch name.Str {
		case "text":
			block.Text = value.Str
		case "thought":
			if value.Bool() {
				block.Type = llm.Thinking
			}
		case "thoughtSignature":
			block.Signature = value.Str
			d.reply.CountBytes(len(value.Str))
		case "functionCall":
			call = value
		}
	}
	if !call.IsObject() {
		d.text(block)
		return
	}
	d.text(llm.Block{Type: block.Type, Text: block.Text})
	d.open = nil
	d.reply.Start(llm.Block{
		Type: llm.ToolCall, ID: call.Get("id").Str, Name: call.Get("name").Str,
		Text: wire.Arguments(call.Get("args")), Signature: block.Signature,
	})
}

// text continues the open block. A signature closes it, since two signatures
// cannot share a part.
func (d *decoder) text(block llm.Block) {
	switch {
	case block.Text == "" && block.Signature == "":
	case d.open != nil && d.open.Type() == block.Type && d.open.Signature == "":
		d.open.Write(block.Text)
		d.open.Signature = block.Signature
	default:
		d.open = d.reply.Start(block)
	}
}

func (d *decoder) stop(reason string) {
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		d.reply.Stop = llm.StopEnd
	case "MAX_TOKENS", "CONTINUATION":
		d.reply.Stop = llm.StopLength
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "OTHER":
		d.reply.CutShort(reason)
	case "MISSING_THOUGHT_SIGNATURE":
		d.reply.FailWith(llm.FaultSignature, "a thought signature is missing from the conversation")
	default:
		d.reply.Withheld(reason)
	}
}

func (d *decoder) usage(usage gjson.Result) {
	var u llm.Usage
	for name, value := range usage.ForEach {
		switch n := max(int(value.Num), 0); name.Str {
		case "promptTokenCount", "toolUsePromptTokenCount":
			u.Input += n
		case "cachedContentTokenCount":
			u.CacheRead = n
			u.Input -= n
		case "candidatesTokenCount", "thoughtsTokenCount":
			u.Output += n
		}
	}
	if u.Tokens() > 0 {
		d.reply.Usage = u
	}
}
