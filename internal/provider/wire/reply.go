package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/internal/limits"
	"smith.example/smith/llm"
)

// Reply gathers a stream into a message. Text enters it only as deltas, so each
// block equals its deltas joined.
type Reply struct {
	// Usage holds the token counts so far, and the cost if the provider says it.
	Usage llm.Usage
	// Stop is the provider's finish reason, once it has given one.
	Stop llm.StopReason
	// Searches counts the provider's searches of the web.
	Searches int
	// Ended is set at the stream's end marker, after which nothing is read.
	Ended bool

	emit    func(llm.Delta)
	onEvent func(name, data string)
	history []*llm.Message
	parts   []*Part
	sources []llm.Source
	size    int
	failure *failure
	// limit is the most tokens that the request allows, if any, and window the size of the context.
	limit, window int
	// With tagged set, text is searched for reasoning and for calls of tools.
	tagged bool
	tools  []llm.Tool
	texts  []*taggedText
	// messages are the request's, which a text may quote.
	messages []*llm.Message
}

// Part is a block that is still growing.
type Part struct {
	Name, Signature string
	// Commentary marks text that leads up to the answer.
	Commentary bool
	// Sign, if set, gives the signature once the stream is over.
	Sign func() string

	reply *Reply
	index int
	block llm.Block
	text  strings.Builder
	// tagged, if set, takes the part's text, and makes the blocks.
	tagged *taggedText
}

// Start begins a block, with its first delta.
func (r *Reply) Start(block llm.Block) *Part {
	if block.Type == llm.ToolCall {
		r.releaseTexts()
	}
	return r.start(block)
}

func (r *Reply) start(block llm.Block) *Part {
	if block.Type == llm.ToolCall {
		block.ID = r.freshID(valid(block.ID))
	}
	p := &Part{Name: valid(block.Name), Signature: block.Signature, reply: r, index: len(r.parts), block: block}
	r.parts = append(r.parts, p)
	p.send(llm.Delta{Text: block.Text, ID: block.ID, Name: p.Name})
	return p
}

// Add writes text to a part, and begins the part first if it is nil.
func (r *Reply) Add(p *Part, kind llm.BlockType, text string) *Part {
	switch {
	case text == "":
	case p == nil && kind == llm.Text && r.tagged:
		p = r.startTagged(text)
		p.Write(text)
	case p == nil:
		p = r.Start(llm.Block{Type: kind, Text: text})
	default:
		p.Write(text)
	}
	return p
}

// Write adds text to the part.
func (p *Part) Write(text string) {
	switch {
	case text == "":
	case p.tagged != nil:
		p.tagged.write(text)
	default:
		p.send(llm.Delta{Text: text})
	}
}

// Type returns the type of the part's block.
func (p *Part) Type() llm.BlockType { return p.block.Type }

// Text returns what the part holds so far.
func (p *Part) Text() string {
	switch {
	case p == nil:
		return ""
	case p.tagged != nil:
		return p.tagged.Text()
	}
	return p.text.String()
}

func (p *Part) send(delta llm.Delta) {
	delta.Block, delta.Type = p.index, p.block.Type
	delta.Text = valid(delta.Text)
	p.text.WriteString(delta.Text)
	p.reply.CountBytes(len(delta.Text))
	p.reply.emit(delta)
}

// CountBytes counts bytes against the limit on a reply's size.
func (r *Reply) CountBytes(bytes int) {
	r.size += bytes
	if r.tooLarge() {
		r.FailWith(llm.FaultOther, "the reply is larger than any model writes")
	}
}

func (r *Reply) tooLarge() bool {
	return r.size > limits.ReplyBytes || len(r.parts) > limits.ReplyBlocks
}

// progress grows with all that the model writes, and not with a keep-alive.
func (r *Reply) progress() int { return r.size + len(r.parts) }

// whole reports whether the stream came to its proper end.
func (r *Reply) whole() bool { return r.Stop != "" || r.Ended && len(r.parts)+len(r.texts) > 0 }

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// freshID keeps a call's id unless it is missing or was used before, as it is
// by servers that number each reply's calls from zero.
func (r *Reply) freshID(id string) string {
	for id == "" || r.used(id) {
		id = "call_" + shortID(id, len(r.history)*limits.ReplyBlocks+len(r.parts))
	}
	return id
}

func (r *Reply) used(id string) bool {
	return slices.ContainsFunc(r.parts, func(p *Part) bool { return p.block.ID == id }) ||
		slices.ContainsFunc(r.history, func(m *llm.Message) bool { return m.CallID == id })
}

// Fail ends the stream with an error that the provider sent inside it.
func (r *Reply) Fail(event gjson.Result) {
	r.failure = readFailure(0, nil, event.Raw)
	r.Ended = true
}

// FailWith ends the stream with a failure whose kind is known.
func (r *Reply) FailWith(fault llm.Fault, why string) {
	r.failure = &failure{fault: fault, detail: why}
	r.Ended = true
}

// CutShort ends the stream for a reason on the provider's side that another attempt may avoid.
func (r *Reply) CutShort(reason string) {
	r.FailWith(llm.FaultOverloaded, "the reply was cut short ("+reason+")")
}

// Withheld records that the provider stopped the reply for what it said. The
// stream is still read, for its usage.
func (r *Reply) Withheld(reason string) {
	r.failure = &failure{
		fault:  llm.FaultOther,
		detail: "the reply was withheld (" + reason + "); reword the prompt or try another model",
	}
}

// Overflowed records that the context window filled during the reply. The stream
// is still read, for its usage.
func (r *Reply) Overflowed() {
	r.failure = &failure{fault: llm.FaultOverflow, detail: "the context window filled up during the reply"}
}

// AtLimit reports whether the reply's usage ends exactly at the request's limit, or at the end of the context.
func (r *Reply) AtLimit() bool {
	return r.Usage.Output > 0 && (r.Usage.Output == r.limit || r.Usage.Tokens() == r.window)
}

// stopReason looks at the calls, because some servers say "stop" after them.
func (r *Reply) stopReason() llm.StopReason {
	switch {
	case r.Stop == llm.StopLength:
		return llm.StopLength
	case slices.ContainsFunc(r.parts, (*Part).isCall):
		return llm.StopToolUse
	case r.Stop == llm.StopPause:
		return llm.StopPause
	}
	return llm.StopEnd
}

func (p *Part) isCall() bool { return p.block.Type == llm.ToolCall }

// message returns what has arrived. A reply that failed has no stop reason.
func (r *Reply) message(model llm.Model, whole bool) *llm.Message {
	m := &llm.Message{Role: llm.Assistant, Wire: model.Wire, Provider: model.Provider, Model: model.ID}
	if whole {
		m.Stop = r.stopReason()
	}
	for _, p := range r.parts {
		if m.Stop == llm.StopToolUse && p.isCall() && strings.TrimSpace(p.Text()) == "" {
			p.Write("{}")
		}
		if p.Sign != nil {
			p.Signature = p.Sign()
		}
		block := p.block
		block.Text, block.Commentary = p.Text(), p.Commentary
		// These are cut from events, which would otherwise stay in memory for as long as the message.
		block.ID, block.Name = strings.Clone(block.ID), strings.Clone(valid(p.Name))
		block.Signature = strings.Clone(valid(p.Signature))
		m.Content = append(m.Content, block)
	}
	usage := r.Usage
	usage.Input = max(usage.Input, 0)
	usage.Cost = cmp.Or(max(usage.Cost, 0), model.Price.Cost(usage))
	if !model.Price.IsZero() {
		usage.Cost += float64(max(r.Searches, 0)) * searchPrice
	}
	m.Usage, m.Sources = &usage, r.sources
	return m
}
