// Package markup finds reasoning and tool calls in a reply's text. Open models
// write both as tagged text, and a server that does not know a model's tags
// passes them on.
//
// Text that only quotes such tags must never run. So a call counts only if it is
// outside code, starts a line or follows a sentence, ends the reply, and is
// no copy of something that the model was shown.
package markup

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// Sink takes what a [Splitter] finds.
type Sink interface {
	// Add takes more of the answer or of the reasoning.
	Add(kind llm.BlockType, text string)
	// Call takes a whole tool call.
	Call(name, arguments string)
	// Reclassify says that the answer so far was reasoning.
	Reclassify()
}

// The reasons why a call that came as text was not made.
var (
	ErrMalformed = errors.New("the model wrote a tool call as text that smith cannot read")
	ErrAmbiguous = errors.New("the model wrote a tool call as text that may only be a quotation, so it was not run")
)

type state int

const (
	atStart   state = iota // only blanks have come since the start, or since the reasoning
	inAnswer               // text passes through
	inThought              // reasoning passes through, until its closing tag
	waiting                // only the end of the reply can say what the text means
)

// Splitter sorts one streamed text into answer, reasoning and calls. The result
// does not depend on how the text is divided among writes.
type Splitter struct {
	Sink Sink
	// Tools are those that the model was offered. With none, no text is a call.
	Tools []llm.Tool
	// Shown yields the files, outputs and prompts that the model could be quoting. It may be nil.
	Shown iter.Seq[string]
	// Reasoned is set once reasoning has come. A lone closing tag is then plain text.
	Reasoned bool

	text strings.Builder
	// sent is how much of text is dealt with, and start is where the answer begins.
	sent, start    int
	state, resumes state
	closer         string // ends the thought
	harmony        bool   // the text is in Harmony's messages
	ended          bool
	code           codeTracker
	err            error
}

// Text returns all that was written.
func (s *Splitter) Text() string { return s.text.String() }

// Held returns how many bytes have yet to reach the sink.
func (s *Splitter) Held() int { return s.text.Len() - s.sent }

// InCode reports whether the answer so far ends inside a code block or span.
func (s *Splitter) InCode() bool { return new(codeTracker).inside(s.Text()[s.start:]) }

// Write takes the next piece of the text.
func (s *Splitter) Write(piece string) {
	plain := s.state == inAnswer && s.Held() == 0 && nextTag(piece) < 0
	s.text.WriteString(piece)
	if plain {
		s.send(llm.Text, len(piece))
		return
	}
	s.scan()
}

// Release passes on what is held without looking for a call in it.
func (s *Splitter) Release() {
	if s.state == inThought {
		s.send(llm.Thinking, s.Held())
	} else if s.Held() > 0 {
		s.send(llm.Text, s.Held())
		s.state = inAnswer
	}
}

// Close ends a text that came whole. The error reports a call that was not made.
func (s *Splitter) Close() error {
	s.ended = true
	if s.state == waiting {
		s.state = s.resumes
	}
	s.scan()
	s.Release()
	if s.err == nil && s.isFencedCall(s.Text()[s.start:]) {
		return ErrAmbiguous
	}
	return s.err
}

func (s *Splitter) rest() string { return s.Text()[s.sent:] }

func (s *Splitter) send(kind llm.BlockType, n int) {
	if n > 0 {
		s.Sink.Add(kind, s.rest()[:n])
		s.sent += n
	}
}

// scan takes steps until one reports that it needs more text.
func (s *Splitter) scan() {
	for more := true; more && s.Held() > 0; {
		switch s.state {
		case atStart:
			more = s.opening()
		case inAnswer:
			more = s.answer()
		case inThought:
			more = s.thought()
		case waiting:
			return
		}
	}
}

// wait holds the rest of the text until it ends, and reports false if it has.
func (s *Splitter) wait() bool {
	if !s.ended {
		s.state, s.resumes = waiting, s.state
	}
	return !s.ended
}

// restart skips a tag, and expects what may open a reply.
func (s *Splitter) restart(skip int) {
	s.sent += skip
	s.state, s.start, s.code = atStart, s.sent, codeTracker{}
}

// match returns the tag that text starts with. If more text could complete one, partial is set.
func (s *Splitter) match(text string, tags ...string) (tag string, partial bool) {
	for _, tag := range tags {
		if strings.HasPrefix(text, tag) {
			return tag, false
		}
		partial = partial || !s.ended && strings.HasPrefix(tag, text)
	}
	return "", partial
}

// opening deals with what counts only at the start: reasoning, and a call with no tags.
func (s *Splitter) opening() bool {
	text := strings.TrimLeft(s.rest(), blanks)
	padding := s.Held() - len(text)
	if s.start > 0 { // blanks after reasoning are not part of the answer
		s.restart(padding)
		padding = 0
	}
	tag, partial := s.match(text, "<think>", "<seed:think>", "[THINK]", "</think>", harmonyStart, harmonyChannel)
	switch {
	case partial && padding > maxHeaderBytes, text == "" && s.ended:
	case partial:
		return false
	case tag == "</think>":
		s.Reasoned = true
		s.restart(padding + len(tag))
		return true
	case tag == harmonyStart || tag == harmonyChannel:
		return s.harmonyHeader(padding, text)
	case tag != "":
		return s.openThought(padding, tag, text[len(tag):])
	case len(s.Tools) > 0 && (text[0] == '{' || text[0] == '['):
		return s.bareCall(text)
	}
	s.state = inAnswer
	return true
}

func (s *Splitter) openThought(padding int, tag, after string) bool {
	if after == "" && !s.ended {
		return false
	}
	closer := tag[:1] + "/" + tag[1:]
	if strings.HasPrefix(after, " ") { // as in "<think> and </think> are tags"
		if s.wait() {
			return false
		}
		thought, answer, closed := strings.Cut(after, closer)
		if !closed || strings.HasSuffix(thought, " ") && startsProse(answer) {
			s.state = inAnswer
			return true
		}
	}
	s.sent += padding + len(tag)
	s.state, s.closer, s.Reasoned = inThought, closer, true
	return true
}

func (s *Splitter) thought() bool {
	at := strings.IndexByte(s.rest(), s.closer[0])
	if at < 0 {
		s.send(llm.Thinking, s.Held())
		return false
	}
	s.send(llm.Thinking, at)
	switch tag, partial := s.match(s.rest(), s.closer); {
	case partial:
		return false
	case tag != "" && s.Text()[s.sent-1] != '`':
		s.restart(len(tag))
	default:
		s.send(llm.Thinking, 1)
	}
	return true
}

// harmonyHeader reads what stands before a message's text: its channel, and for a call its tool.
func (s *Splitter) harmonyHeader(padding int, text string) bool {
	header, _, whole := strings.Cut(text[:min(len(text), maxHeaderBytes)], harmonyMessage)
	switch {
	case !whole && !s.ended && len(text) < maxHeaderBytes:
		return false
	case !whole || strings.Contains(header, "to=") || startsProse(strings.TrimPrefix(header, harmonyChannel)):
		s.state = inAnswer
		return true
	}
	s.restart(padding + len(header) + len(harmonyMessage))
	s.state, s.harmony = inAnswer, true
	if strings.Contains(header, "analysis") {
		s.state, s.closer, s.Reasoned = inThought, harmonyEnd, true
	}
	return true
}

// bareCall deals with a reply that may be nothing but a call in JSON.
func (s *Splitter) bareCall(text string) bool {
	head := text[:min(len(text), maxHeaderBytes)]
	key, partial := s.match(strings.TrimLeft(head, "[{"+blanks),
		`"name"`, `"type"`, `"function"`, `"arguments"`, `"parameters"`)
	if partial && len(head) < maxHeaderBytes || key != "" && s.wait() {
		return false
	}
	s.state = inAnswer
	if key != "" {
		if calls := s.onlyCalls(text); calls != nil {
			s.call(calls)
		}
	}
	return true
}

func nextTag(text string) int {
	for i := range len(text) {
		if text[i] == '<' || text[i] == '[' {
			return i
		}
	}
	return -1
}

// answer passes on text as far as the next tag, and deals with that.
func (s *Splitter) answer() bool {
	at := nextTag(s.rest())
	if at < 0 {
		s.send(llm.Text, s.Held())
		return false
	}
	tag, partial := s.match(s.rest()[at:], s.answerTags()...)
	if !partial && tag == "" {
		s.send(llm.Text, at+1)
		return true
	}
	if s.sent > s.start || strings.Trim(s.rest()[:at], blanks) != "" { // blanks alone are no answer
		s.send(llm.Text, at)
		at = 0
	}
	if partial {
		return false
	}
	before := s.Text()[s.start : s.sent+at]
	switch {
	case tag == "<think>":
		s.Reasoned = true // its closing tag is then quoted too
	case s.code.inside(before):
	case tag == harmonyEnd || tag == harmonyReturn:
		s.restart(at + len(tag))
		return true
	case tag == "</think>" || tag == harmonyEnd+harmonyStart:
		if !s.Reasoned && endsThought(before) { // the prompt held the opening tag
			s.Sink.Reclassify()
			s.Reasoned = true
			s.restart(at + len(strings.TrimSuffix(tag, harmonyStart)))
			return true
		}
	case mayCall(before, tag):
		if s.wait() {
			return false
		}
		s.taggedCalls(before, at, tag)
		return true
	}
	s.send(llm.Text, at+len(tag))
	return true
}

func (s *Splitter) answerTags() []string {
	tags := append(make([]string, 0, 4+len(callTags)), "<think>", "</think>", harmonyEnd+harmonyStart)
	if s.harmony {
		tags = append(tags[:2], harmonyEnd, harmonyReturn)
	}
	if len(s.Tools) > 0 {
		tags = append(tags, callTags[:]...)
	}
	return tags
}

// taggedCalls decides what the text from a call's tag to the end of the reply is.
func (s *Splitter) taggedCalls(before string, at int, tag string) {
	text := s.rest()[at:]
	p := parser{rest: text, tools: s.Tools}
	ok := p.calls()
	read := len(text) - len(p.rest)
	switch {
	case !ok && mentionsTag(text, tag):
		s.send(llm.Text, at+len(tag))
	case ok && p.rest == "" && s.isCopy(text):
		s.Release()
	case ok && p.rest == "" && !introducesExample(before):
		s.call(p.found)
	case ok && p.rest == "" && slices.ContainsFunc(p.found, func(c call) bool { return p.offered(c.name) >= 0 }):
		s.refuse(ErrAmbiguous) // words alone cannot show that a call which could run is no call
	case !s.Reasoned && strings.Contains(p.rest, "</think>\n"): // a draft within the reasoning
		s.send(llm.Text, at+len(tag))
	case ok && (p.rest == "" || !startsLine(text[:read]) || introducesExample(before)):
		s.send(llm.Text, at+read)
	case ok:
		s.refuse(ErrAmbiguous)
	case introducesExample(before):
		s.Release()
	default:
		s.refuse(ErrMalformed)
	}
}

func (s *Splitter) call(calls []call) {
	for _, c := range calls {
		s.Sink.Call(c.name, c.arguments)
	}
	s.restart(s.Held())
}

func (s *Splitter) refuse(err error) {
	s.err = err
	s.Release()
}
