package transcriptview

import (
	"cmp"
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// Delta adds to the streaming reply.
func (t *Transcript) Delta(delta llm.Delta) {
	b := t.streamed[delta.Block]
	if b == nil {
		for _, earlier := range t.streamed {
			if p, ok := earlier.content.(*prose); ok {
				p.close() // Any later text is added when the reply ends.
			}
		}
		b = t.begin(delta.Type)
		t.streamed[delta.Block] = b
	}
	switch c := b.content.(type) {
	case *card:
		c.streamed += len(delta.Text)
		if delta.Name != "" {
			c.name = delta.Name
		}
	case *prose:
		if !c.closed {
			c.write(delta.Text)
		}
	}
}

func (t *Transcript) begin(kind llm.BlockType) *block {
	if kind == llm.ToolCall {
		return t.add(&card{})
	}
	return t.add(&prose{thinking: kind == llm.Thinking})
}

// finishReply completes what was streamed from the whole message, and returns its first block.
func (t *Transcript) finishReply(message *llm.Message) (first *block) {
	// A reply that was cut off may have lost a call that had begun.
	for i, b := range t.streamed {
		if _, isCall := b.content.(*card); isCall && i >= len(message.Content) {
			t.blocks = slices.DeleteFunc(t.blocks, func(other *block) bool { return other == b })
			delete(t.streamed, i)
		}
	}
	for i, b := range t.streamed {
		if i >= len(message.Content) || !b.begins(message.Content[i]) {
			t.Discard()
			break
		}
	}
	for i, part := range message.Content {
		b := t.streamed[i]
		if b == nil {
			b = t.begin(part.Type)
		}
		switch c := b.content.(type) {
		case *card:
			t.startCall(c, part)
		case *prose:
			rest := part.Text[c.text.Len():]
			if c.closed && rest != "" {
				c = t.begin(part.Type).content.(*prose)
			}
			c.write(rest)
			c.close()
		}
		first = cmp.Or(first, b)
	}
	clear(t.streamed)
	if message.Stop.BrokeOff() {
		t.Settle()
	} else if message.Stop == llm.StopLength {
		t.Notice("warning", "The reply was cut off at the model's output limit.")
	}
	return first
}

// begins reports whether a streamed block is the start of a message's part.
// It need not be, if deltas were dropped.
func (b *block) begins(part llm.Block) bool {
	if p, ok := b.content.(*prose); ok {
		return part.Type != llm.ToolCall && strings.HasPrefix(part.Text, p.text.String())
	}
	return part.Type == llm.ToolCall
}

// Discard drops the streaming reply, as a retry does. Printed lines
// cannot be erased, so a notice says that it does not count.
func (t *Transcript) Discard() {
	seen := false
	for _, b := range t.streamed {
		at := slices.Index(t.blocks, b)
		if at > t.printed || at == t.printed && !t.begun {
			t.blocks = slices.Delete(t.blocks, at, at+1)
		} else if p, ok := b.content.(*prose); ok {
			p.close()
			seen = seen || !p.thinking
		}
	}
	clear(t.streamed)
	if seen {
		t.Notice("info", "The partial reply above was discarded.")
	}
}

// Settle closes every open block. It is called when nothing is running any more.
func (t *Transcript) Settle() {
	for _, b := range t.streamed {
		switch c := b.content.(type) {
		case *prose:
			c.close()
		case *card:
			c.abandoned = true
		}
	}
	clear(t.streamed)
	for _, c := range t.cards {
		c.abandoned = true
	}
}
