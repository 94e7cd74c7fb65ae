package wire

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// A transcript is a conversation as a wire's list items, each after a comma.
// The next request keeps the bytes of the turns that it starts with, so memory
// follows the context and only new messages are encoded.
type transcript struct {
	target   *Target
	format   Format
	messages []*llm.Message
	turns    []turn
	bytes    []byte
	// headBytes is the size of the last request's head, which the next is likely to have.
	headBytes int
	// callIDs holds each id that was sent, with the number of its turn.
	callIDs map[string]int
	// given are the last request's tools, and sent the same as they were sent.
	given, sent []llm.Tool
	// The first omitted images are left out, so that imageLoad fits in imageLimit.
	omitted               int
	imageLoad, imageLimit imageLoad
	// The first stale replies are sent without their reasoning.
	stale int
	// changeMessages holds the message that stands for each change, and changes
	// the change behind each message of [changeRole].
	changeMessages map[*llm.Change]*llm.Message
	changes        map[*llm.Message]*llm.Change
}

// A turn records the transcript's totals after it was added.
type turn struct {
	role                    llm.Role // of the last turn that was sent
	messages, bytes, tokens int
	images, replies         int
	calls                   []sentCall // as sent, for the results that follow
}

// A sentCall is what a result must repeat of its call, though another tool may have answered.
type sentCall struct{ id, name string }

func newTranscript(target *Target, format Format) *transcript {
	return &transcript{
		target: target, format: format, turns: []turn{{}}, callIDs: map[string]int{},
		imageLimit:     imageLoad{limits.RequestImages, limits.RequestImageBytes},
		changeMessages: map[*llm.Change]*llm.Message{}, changes: map[*llm.Message]*llm.Change{},
	}
}

func (t *transcript) last() turn { return t.turns[len(t.turns)-1] }

// update makes the transcript hold these messages.
func (t *transcript) update(messages []*llm.Message, stale int) {
	same := 0
	for stale == t.stale && same < min(len(messages), len(t.messages)) &&
		sameMessage(messages[same], t.messages[same]) {
		same++
	}
	t.stale = stale
	// A turn that gains a message is encoded again.
	for same > 0 && same < len(messages) && t.sameTurn(messages[same-1], messages[same]) {
		same--
	}
	if t.target.Images {
		before := t.omitted
		t.omitted, t.imageLoad = fitImages(messages, t.imageLimit)
		if t.omitted != before {
			same = 0
		}
	}
	t.rewind(same)
	t.reserve(messages[t.last().messages:])
	for start := t.last().messages; start < len(messages); start = t.last().messages {
		end := start + 1
		for end < len(messages) && t.sameTurn(messages[end-1], messages[end]) {
			end++
		}
		t.add(messages[start:end])
	}
}

func sameMessage(a, b *llm.Message) bool {
	return a == b || a.Role != changeRole && reflect.DeepEqual(a, b)
}

// tools returns tools with schemas that the provider takes.
func (t *transcript) tools(given []llm.Tool) []llm.Tool {
	if !reflect.DeepEqual(given, t.given) {
		t.given, t.sent = slices.Clone(given), slices.Clone(given)
		for i := range t.sent {
			t.sent[i].Parameters = t.target.schema(given[i].Parameters)
		}
	}
	return t.sent
}

// reserve makes room for messages at once, so that a resumed session is not
// copied again and again as it is encoded.
func (t *transcript) reserve(messages []*llm.Message) {
	const framing = 160 // about what a wire puts around a block
	size := 0
	for _, m := range messages {
		for i := range m.Content {
			block := &m.Content[i]
			size += framing + len(block.Text)*9/8 + len(block.Signature)
		}
	}
	if t.last().messages == 0 {
		size += t.imageLoad.bytes * 4 / 3
	}
	t.bytes = slices.Grow(t.bytes, size)
	t.turns = slices.Grow(t.turns, len(messages))
}

func (t *transcript) sameTurn(a, b *llm.Message) bool {
	return a.Role == b.Role &&
		(a.Role == llm.ToolResult || a.Role == changeRole || a.Role == llm.User && t.target.Compat.AlternatingRoles)
}

// rewind drops the turns that reach past the first n messages.
func (t *transcript) rewind(n int) {
	if t.last().messages <= n {
		return
	}
	for t.last().messages > n {
		t.turns = t.turns[:len(t.turns)-1]
	}
	t.messages = slices.Delete(t.messages, t.last().messages, len(t.messages))
	// A copy, since an abandoned request may still be reading the old bytes.
	t.bytes = slices.Clone(t.bytes[:t.last().bytes])
	maps.DeleteFunc(t.callIDs, func(_ string, turn int) bool { return turn >= len(t.turns) })
}

func (t *transcript) add(messages []*llm.Message) {
	before := t.last()
	next := before
	next.messages, next.calls = before.messages+len(messages), nil
	if messages[0].Role == llm.Assistant {
		next.replies++
	}
	var ready []llm.Message
	for i, original := range messages {
		m := t.sendable(original)
		for j := range m.Content {
			switch block := &m.Content[j]; block.Type {
			case llm.ToolCall:
				next.calls = append(next.calls, sentCall{block.ID, block.Name})
			case llm.Image:
				next.images++
				if next.images <= t.omitted {
					*block = llm.Block{
						Type: llm.Text,
						Text: "(an image, left out because a request can hold only so many)",
					}
				}
			}
		}
		if m.Role == llm.ToolResult && i < len(before.calls) {
			m.CallID, m.ToolName = before.calls[i].id, before.calls[i].name
		}
		if len(m.Content) > 0 {
			ready = append(ready, m)
			next.tokens += session.EstimateTokens(&m)
		}
	}
	var items []jsonenc.Object
	if messages[0].Role == changeRole {
		items = t.changeItems(messages)
	} else if len(ready) > 0 {
		items = t.format.Turn(ready, before.role)
	}
	for _, item := range items {
		t.bytes = jsonenc.Append(append(t.bytes, ','), item)
		next.role = messages[0].Role
	}
	next.bytes = len(t.bytes)
	t.messages = append(t.messages, messages...)
	t.turns = append(t.turns, next)
}

// marks returns where cache markers go: inside the last block, and inside the
// block that ended the request before, which a provider that looks back only a
// few blocks would miss after many parallel calls.
func (t *transcript) marks() []int {
	const closing = "}]}"
	var offsets []int
	for i := len(t.turns) - 1; i > 0 && len(offsets) < 2; i-- {
		end := t.turns[i].bytes
		endsRequest := end == len(t.bytes) || t.turns[i+1].role == llm.Assistant
		if endsRequest && t.turns[i].role != llm.Assistant && end > t.turns[i-1].bytes &&
			string(t.bytes[end-len(closing):end]) == closing {
			offsets = slices.Insert(offsets, 0, end-len(closing))
		}
	}
	return offsets
}

// CacheControl returns the value of a request's cache markers, or "" if it has none.
func (t *Target) CacheControl(req *llm.Request) jsonenc.Raw {
	switch {
	case req.CacheKey == "" || t.Compat.CacheControlFormat != "anthropic":
		return ""
	case req.LongCache && t.Compat.LongCache:
		return `{"type":"ephemeral","ttl":"1h"}`
	}
	return `{"type":"ephemeral"}`
}

// body returns the pieces of a request, most of them shared with the transcript.
func (t *transcript) body(head Head) [][]byte {
	for _, name := range slices.Sorted(maps.Keys(t.target.Extra)) {
		head.Fields = head.Fields.Set(name, jsonenc.Raw(t.target.Extra[name]))
	}
	opening := jsonenc.Append(make([]byte, 0, t.headBytes), append(head.Fields, head.List, jsonenc.Raw("[")))
	opening = opening[:len(opening)-1]
	from := min(1, len(t.bytes)) // past the first comma
	if head.First != nil {
		opening, from = jsonenc.Append(opening, head.First), 0
	}
	t.headBytes = len(opening) + 1
	pieces := [][]byte{opening}
	if head.Mark != "" {
		for _, at := range t.marks() {
			pieces = append(pieces, t.bytes[from:at], []byte(`,"cache_control":`+head.Mark))
			from = at
		}
	}
	return append(pieces, t.bytes[from:], []byte("]}"))
}

// Text joins a message's text blocks as paragraphs.
func Text(m *llm.Message) string {
	var texts []string
	for i := range m.Content {
		if m.Content[i].Type == llm.Text {
			texts = append(texts, m.Content[i].Text)
		}
	}
	return strings.Join(texts, "\n\n")
}
