// Package llm is the vocabulary that smith shares with models: messages, tool
// calls, usage, models and the [Provider] interface.
//
// The numbers in the cbor tags are part of the session format. A field may be
// added; a number is never changed or used again.
package llm

import (
	"encoding/json"
	"strings"
)

// Role says who a message is from.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool_result"
)

// BlockType says which fields of a [Block] are in use.
type BlockType string

// The block types.
const (
	Text     BlockType = "text"
	Thinking BlockType = "thinking"
	Image    BlockType = "image"
	ToolCall BlockType = "tool_call"
)

// Block is one part of a message.
type Block struct {
	Type BlockType `json:"type" cbor:"1,keyasint"`
	// Text is the prose, the reasoning, or a tool call's arguments exactly as
	// the model sent them, which need not be valid JSON.
	Text string `json:"text,omitempty" cbor:"2,keyasint,omitempty"`
	// ID and Name identify a tool call.
	ID   string `json:"id,omitempty" cbor:"3,keyasint,omitempty"`
	Name string `json:"name,omitempty" cbor:"4,keyasint,omitempty"`
	// Signature is opaque, and goes back only to the model that made it.
	Signature string `json:"signature,omitempty" cbor:"5,keyasint,omitempty"`
	// Redacted marks reasoning that exists only inside Signature.
	Redacted bool   `json:"redacted,omitzero" cbor:"6,keyasint,omitempty"`
	Data     []byte `json:"data,omitempty" cbor:"7,keyasint,omitempty"`
	MIMEType string `json:"mime_type,omitempty" cbor:"8,keyasint,omitempty"`
	// Commentary marks a reply's text that leads up to its answer.
	Commentary bool `json:"commentary,omitzero" cbor:"9,keyasint,omitempty"`
}

// StopReason says why a reply ended.
type StopReason string

// The stop reasons.
const (
	StopEnd     StopReason = "stop"
	StopToolUse StopReason = "tool_use"
	StopLength  StopReason = "length"
	StopPause   StopReason = "pause" // the provider paused a long turn, which is not over
	StopError   StopReason = "error"
	StopAborted StopReason = "aborted"
)

// BrokeOff reports whether a reply failed or was aborted. Such a reply is kept
// in history, but its calls never run, and it is never sent to a model again.
func (r StopReason) BrokeOff() bool { return r == StopError || r == StopAborted }

// Message is one turn of a conversation. It is never changed once shared, so a
// provider may cache its encoding by pointer.
type Message struct {
	Role    Role    `json:"role" cbor:"1,keyasint"`
	Content []Block `json:"content" cbor:"2,keyasint,omitempty"`

	// Replies only.
	Wire     Wire       `json:"wire,omitempty" cbor:"3,keyasint,omitempty"`
	Provider string     `json:"provider,omitempty" cbor:"4,keyasint,omitempty"`
	Model    string     `json:"model,omitempty" cbor:"5,keyasint,omitempty"`
	Usage    *Usage     `json:"usage,omitempty" cbor:"6,keyasint,omitempty"`
	Stop     StopReason `json:"stop,omitempty" cbor:"7,keyasint,omitempty"`
	Error    string     `json:"error,omitempty" cbor:"8,keyasint,omitempty"`
	// Sources are the pages behind a reply to a request with WebSearch, which is never part of a session.
	Sources []Source `json:"sources,omitempty" cbor:"-"`

	// Tool results only.
	CallID   string `json:"call_id,omitempty" cbor:"9,keyasint,omitempty"`
	ToolName string `json:"tool_name,omitempty" cbor:"10,keyasint,omitempty"`
	IsError  bool   `json:"is_error,omitzero" cbor:"11,keyasint,omitempty"`

	// Details is for frontends and plugins. No model sees it.
	Details json.RawMessage `json:"details,omitempty" cbor:"12,keyasint,omitempty"`
}

// Source is a page on the web.
type Source struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
}

// TextMessage returns a message of one text block.
func TextMessage(role Role, text string) *Message {
	return &Message{Role: role, Content: []Block{{Type: Text, Text: text}}}
}

// Text joins the message's text blocks, with nothing between them.
func (m *Message) Text() string {
	var parts []string
	for i := range m.Content {
		if m.Content[i].Type == Text {
			parts = append(parts, m.Content[i].Text)
		}
	}
	return strings.Join(parts, "")
}

// Calls returns the message's tool calls, in order.
func (m *Message) Calls() []Block {
	var calls []Block
	for i := range m.Content {
		if m.Content[i].Type == ToolCall {
			calls = append(calls, m.Content[i])
		}
	}
	return calls
}

// Usage counts tokens and their price. Input leaves out the tokens that were
// read from or written to a cache; Output includes reasoning.
type Usage struct {
	Input      int     `json:"input" cbor:"1,keyasint,omitempty"`
	Output     int     `json:"output" cbor:"2,keyasint,omitempty"`
	CacheRead  int     `json:"cache_read" cbor:"3,keyasint,omitempty"`
	CacheWrite int     `json:"cache_write" cbor:"4,keyasint,omitempty"`
	Cost       float64 `json:"cost" cbor:"5,keyasint,omitempty"` // US dollars
	// CacheWriteLong is the part of CacheWrite that went to the one-hour cache, which costs more.
	CacheWriteLong int `json:"cache_write_long,omitzero" cbor:"6,keyasint,omitempty"`
}

// Tokens is the size of the request and its reply together.
func (u Usage) Tokens() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, Output: u.Output + v.Output, Cost: u.Cost + v.Cost,
		CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		CacheWriteLong: u.CacheWriteLong + v.CacheWriteLong,
	}
}

// Tool is what a model is told about a tool.
type Tool struct {
	Name        string          `json:"name" cbor:"1,keyasint"`
	Description string          `json:"description" cbor:"2,keyasint,omitempty"`
	Parameters  json.RawMessage `json:"parameters" cbor:"3,keyasint,omitempty"` // a JSON Schema
	// Grammar, in Lark's syntax, describes the tool's only argument, the string "input". A wire
	// that can have the model write it as raw text does, and still gives the call as JSON.
	Grammar string `json:"grammar,omitempty" cbor:"4,keyasint,omitempty"`
}
