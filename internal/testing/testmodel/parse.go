package testmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// add appends a message to the transcript.
func (r *Request) add(role llm.Role, callID string, blocks ...llm.Block) {
	r.Messages = append(r.Messages, &llm.Message{Role: role, CallID: callID, Content: blocks})
}

// extend adds blocks to the last message if it has this role, or starts one.
func (r *Request) extend(role llm.Role, blocks ...llm.Block) {
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == role {
		r.Messages[n-1].Content = append(r.Messages[n-1].Content, blocks...)
		return
	}
	r.add(role, "", blocks...)
}

func (r *Request) offer(names gjson.Result) {
	for _, name := range names.Array() {
		if !slices.Contains(r.Tools, name.Str) {
			r.Tools = append(r.Tools, name.Str)
		}
	}
}

// plainContent reads text and images: a string, or a list of any wire's parts.
func plainContent(content gjson.Result) []llm.Block {
	var blocks []llm.Block
	for _, part := range content.Array() {
		block := llm.Block{Type: llm.Text, Text: part.Str + part.Get("text").Str}
		url := part.Get("image_url").Str + part.Get("image_url.url").Str
		mime, _, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";")
		mime = cmp.Or(mime, part.Get("source.media_type").Str, part.Get("inlineData.mimeType").Str)
		if mime != "" {
			block = llm.Block{Type: llm.Image, MIMEType: mime}
		}
		if block.Type == llm.Image || block.Text != "" {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func plainText(content gjson.Result) string {
	return (&llm.Message{Content: plainContent(content)}).Text()
}

func callBlock(id, name gjson.Result, arguments string) llm.Block {
	return llm.Block{Type: llm.ToolCall, ID: id.Str, Name: name.Str, Text: arguments}
}

// checkCalls refuses the calls that no wire takes, though llm.Request allows
// them: those with no name, a repeated id, or arguments that are no object.
func checkCalls(r *Request) error {
	seen := map[string]bool{}
	for _, m := range r.Messages {
		for _, call := range m.Calls() {
			if call.Name == "" || seen[call.ID] || !gjson.Valid(call.Text) || !gjson.Parse(call.Text).IsObject() {
				return fmt.Errorf("call %q has no name, a repeated id, or arguments that are not an object", call.ID)
			}
			seen[call.ID] = call.ID != "" // older Gemini models have no ids
		}
	}
	return nil
}
