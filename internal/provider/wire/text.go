package wire

import (
	"slices"
	"strings"

	"smith.example/smith/internal/provider/markup"
	"smith.example/smith/llm"
)

// taggedText is the text of one block as the server sent it. It may hold
// reasoning and calls, so it becomes any number of the reply's blocks.
type taggedText struct {
	markup.Splitter
	reply *Reply
	// source is the part that the wire writes to, which is no block itself.
	source *Part
	// answer is the first block of text, and open is the block that is growing.
	answer, open *Part
}

// readsMarkup is false for the vendors whose servers parse all that their models
// write. Markup from them is always a quotation.
func readsMarkup(host string) bool { return host != "api.anthropic.com" && host != "api.openai.com" }

// shown yields the request's texts that neither the model nor the system prompt gave.
func (r *Reply) shown(yield func(string) bool) {
	for _, m := range r.messages {
		if m.Role != llm.Assistant && !yield(m.Text()) {
			return
		}
	}
}

func (r *Reply) startTagged(first string) *Part {
	if n := len(r.texts); n > 0 && strings.TrimSpace(first) != "" {
		// The text before does not end the reply, and a code block in it continues here.
		before := r.texts[n-1]
		before.Release()
		if before.InCode() {
			r.tools = nil
		}
	}
	t := &taggedText{reply: r, source: &Part{reply: r, block: llm.Block{Type: llm.Text}}}
	t.Splitter = markup.Splitter{Sink: t, Tools: r.tools, Shown: r.shown}
	t.Reasoned = slices.ContainsFunc(r.parts, func(p *Part) bool { return p.Type() == llm.Thinking && p.Text() != "" })
	t.source.tagged = t
	r.texts = append(r.texts, t)
	return t.source
}

func (t *taggedText) write(text string) {
	text = valid(text)
	t.reply.CountBytes(len(text))
	t.Write(text)
}

// Add implements [markup.Sink].
func (t *taggedText) Add(kind llm.BlockType, text string) {
	t.reply.size -= len(text) // write has counted it
	if t.open != nil && t.open.Type() == kind {
		t.open.Write(text)
		return
	}
	t.open = t.reply.start(llm.Block{Type: kind, Text: text})
	if kind == llm.Text && t.answer == nil {
		t.answer = t.open
	}
}

// Call implements [markup.Sink].
func (t *taggedText) Call(name, arguments string) {
	t.reply.size -= len(arguments)
	if !t.reply.tooLarge() {
		t.reply.start(llm.Block{Type: llm.ToolCall, Name: name, Text: arguments})
	}
}

// Reclassify implements [markup.Sink].
func (t *taggedText) Reclassify() {
	if t.answer != nil {
		t.answer.block.Type, t.answer = llm.Thinking, nil
	}
}

// releaseTexts is for when the server sends a call of its own. It parses calls,
// so whatever looks like one in the text is a quotation or a copy.
func (r *Reply) releaseTexts() {
	for _, t := range r.texts {
		t.Release()
		t.Tools = nil
	}
	r.tools = nil
}

// closeTexts passes on what the texts still hold. Only a whole reply makes calls.
func (r *Reply) closeTexts(whole bool) {
	for _, t := range r.texts {
		if !whole {
			t.Release()
		} else if err := t.Close(); err != nil && r.Stop != llm.StopLength {
			// Another attempt may write a call that can be read.
			r.FailWith(llm.FaultOverloaded, err.Error()+"; turn on the server's parser for this model's calls "+
				"(llama.cpp: --jinja; vLLM: --tool-call-parser), or use another model")
		}
		if t.answer != nil {
			t.answer.Signature, t.answer.Commentary = t.source.Signature, t.source.Commentary
		}
	}
}
