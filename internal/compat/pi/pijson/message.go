// Package pijson has the JSON shapes of Pi's messages and session entries, and
// converts between them and smith's. A From function goes towards Pi, and a
// Smith method comes back.
package pijson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"smith.example/smith/llm"
)

// Block is a part of a message: text, thinking, image or toolCall.
type Block struct {
	Type              string          `json:"type"`
	Text              *string         `json:"text,omitzero"`
	TextSignature     string          `json:"textSignature,omitzero"`
	Thinking          *string         `json:"thinking,omitzero"`
	ThinkingSignature string          `json:"thinkingSignature,omitzero"`
	Redacted          bool            `json:"redacted,omitzero"`
	Data              []byte          `json:"data,omitzero"`
	MIMEType          string          `json:"mimeType,omitzero"`
	ID                string          `json:"id,omitzero"`
	Name              string          `json:"name,omitzero"`
	Arguments         json.RawMessage `json:"arguments,omitzero"`
	ThoughtSignature  string          `json:"thoughtSignature,omitzero"`
}

// Content is a list of blocks. It also reads a string, as one text block.
type Content []Block

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*[]Block)(c))
	}
	*c = Content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// Arguments returns a call's arguments as an object. What a model sent need not
// be one, and then the object is empty.
func Arguments(text string) json.RawMessage {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
	if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		text = "{}"
	}
	return json.RawMessage(text)
}

// FromBlocks converts blocks. The result is never nil.
func FromBlocks(blocks []llm.Block) Content {
	content := make(Content, len(blocks))
	for i, b := range blocks {
		switch b.Type {
		case llm.Thinking:
			content[i] = Block{
				Type:              "thinking",
				Thinking:          &b.Text,
				ThinkingSignature: b.Signature,
				Redacted:          b.Redacted,
			}
		case llm.Image:
			content[i] = Block{Type: "image", Data: b.Data, MIMEType: b.MIMEType}
		case llm.ToolCall:
			content[i] = Block{
				Type:             "toolCall",
				ID:               b.ID,
				Name:             b.Name,
				Arguments:        Arguments(b.Text),
				ThoughtSignature: b.Signature,
			}
		default:
			content[i] = Block{Type: "text", Text: &b.Text, TextSignature: b.Signature}
		}
	}
	return content
}

// Smith converts the blocks, and leaves out those of an unknown type.
func (c Content) Smith() []llm.Block {
	var blocks []llm.Block
	for _, b := range c {
		switch b.Type {
		case "text":
			blocks = append(blocks, llm.Block{Type: llm.Text, Text: value(b.Text), Signature: b.TextSignature})
		case "thinking":
			blocks = append(blocks, llm.Block{
				Type:      llm.Thinking,
				Text:      value(b.Thinking),
				Signature: b.ThinkingSignature,
				Redacted:  b.Redacted,
			})
		case "image":
			blocks = append(blocks, llm.Block{Type: llm.Image, Data: b.Data, MIMEType: b.MIMEType})
		case "toolCall":
			blocks = append(blocks, llm.Block{
				Type:      llm.ToolCall,
				ID:        b.ID,
				Name:      b.Name,
				Text:      cmp.Or(string(b.Arguments), "{}"),
				Signature: b.ThoughtSignature,
			})
		}
	}
	return blocks
}

// value returns what p points to, or the zero value.
func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

// Usage counts tokens and their price.
type Usage struct {
	Input       int  `json:"input"`
	Output      int  `json:"output"`
	CacheRead   int  `json:"cacheRead"`
	CacheWrite  int  `json:"cacheWrite"`
	TotalTokens int  `json:"totalTokens"`
	Cost        Cost `json:"cost"`
}

// Cost is in US dollars. smith records only the total: see [Usage.Itemize].
type Cost struct {
	Price
	Total float64 `json:"total"`
}

// Price has an amount for each kind of token.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// fromUsage converts a usage. Nil counts as none used.
func fromUsage(usage *llm.Usage) *Usage {
	u := value(usage)
	return &Usage{u.Input, u.Output, u.CacheRead, u.CacheWrite, u.Tokens(), Cost{Total: u.Cost}}
}

// Itemize shares the total cost among the kinds of token, in the proportions that
// price gives them. If it gives them none, every token counts alike.
func (u *Usage) Itemize(price llm.Price) {
	tokens := *u.Smith()
	price = price.At(u.Input + u.CacheRead + u.CacheWrite)
	if price.Cost(tokens) == 0 {
		price = llm.Price{Input: 1, Output: 1, CacheRead: 1, CacheWrite: 1}
	}
	// The total may be the provider's own figure, or from a price since changed.
	scale := u.Cost.Total / cmp.Or(price.Cost(tokens), 1)
	part := func(rate float64, count int) float64 { return rate * float64(count) / 1e6 * scale }
	u.Cost.Price = Price{
		part(price.Input, u.Input),
		part(price.Output, u.Output),
		part(price.CacheRead, u.CacheRead),
		part(price.CacheWrite, u.CacheWrite),
	}
}

// Smith converts the usage, which may be nil.
func (u *Usage) Smith() *llm.Usage {
	if u == nil {
		return nil
	}
	return &llm.Usage{
		Input:      u.Input,
		Output:     u.Output,
		CacheRead:  u.CacheRead,
		CacheWrite: u.CacheWrite,
		Cost:       u.Cost.Total,
	}
}

// Message is a message of any role, each of which uses some of the fields.
type Message struct {
	Role    string  `json:"role"`
	Content Content `json:"content,omitzero"`

	// system
	ToolsAdded []llm.Tool `json:"toolsAdded,omitzero"`

	// assistant
	API          string `json:"api,omitzero"`
	Provider     string `json:"provider,omitzero"`
	Model        string `json:"model,omitzero"`
	Usage        *Usage `json:"usage,omitzero"`
	StopReason   string `json:"stopReason,omitzero"`
	ErrorMessage string `json:"errorMessage,omitzero"`

	// toolResult
	ToolCallID string          `json:"toolCallId,omitzero"`
	ToolName   string          `json:"toolName,omitzero"`
	IsError    *bool           `json:"isError,omitzero"`
	Details    json.RawMessage `json:"details,omitzero"`
	DurationMs float64         `json:"durationMs,omitzero"`

	// custom
	CustomType string `json:"customType,omitzero"`
	Display    *bool  `json:"display,omitzero"`

	// bashExecution
	Command            string  `json:"command,omitzero"`
	Output             *string `json:"output,omitzero"`
	ExitCode           *int    `json:"exitCode,omitzero"`
	Cancelled          *bool   `json:"cancelled,omitzero"`
	Truncated          *bool   `json:"truncated,omitzero"`
	ExcludeFromContext bool    `json:"excludeFromContext,omitzero"`

	// branchSummary and compactionSummary
	Summary      string `json:"summary,omitzero"`
	FromID       string `json:"fromId,omitzero"`
	TokensBefore *int   `json:"tokensBefore,omitzero"`

	Timestamp int64 `json:"timestamp"` // Unix milliseconds
}

// FromMessage converts a prompt, a reply or a tool result.
func FromMessage(m *llm.Message, millis int64) *Message {
	out := &Message{Role: string(m.Role), Content: FromBlocks(m.Content), Timestamp: millis}
	switch m.Role {
	case llm.Assistant:
		out.API, out.Provider, out.Model, out.Usage = string(m.Wire), m.Provider, m.Model, fromUsage(m.Usage)
		out.StopReason, out.ErrorMessage = string(cmp.Or(m.Stop, llm.StopEnd)), m.Error
		if m.Stop == llm.StopPause { // Pi has no such reason
			out.StopReason = string(llm.StopEnd)
		}
		if m.Stop == llm.StopToolUse {
			out.StopReason = "toolUse"
		}
	case llm.ToolResult:
		out.Role, out.ToolCallID, out.ToolName = "toolResult", m.CallID, m.ToolName
		out.IsError, out.Details = new(m.IsError), m.Details
	}
	return out
}

// Smith converts a user, assistant or toolResult message. For any other role it
// returns nil: see [Entry.Smith].
func (m *Message) Smith() *llm.Message {
	out := &llm.Message{Role: llm.Role(m.Role), Content: m.Content.Smith()}
	switch m.Role {
	case "user":
	case "assistant":
		out.Wire, out.Provider, out.Model = llm.Wire(m.API), m.Provider, m.Model
		out.Usage, out.Error = m.Usage.Smith(), m.ErrorMessage
		for i := range out.Content {
			call := &out.Content[i]
			id, item := splitCallID(call.ID)
			call.ID = id
			if item != "" && out.Wire == llm.OpenAIResponses {
				signature, _ := json.Marshal(map[string]string{"id": item}) // strings always encode
				call.Signature = string(signature)
			}
		}
		switch m.StopReason {
		case "toolUse":
			out.Stop = llm.StopToolUse
		case "pending", "deferred": // a reply that never arrived whole
			out.Stop = llm.StopAborted
		default:
			out.Stop = cmp.Or(llm.StopReason(m.StopReason), llm.StopEnd)
		}
	case "toolResult":
		out.Role, out.ToolName, out.IsError, out.Details = llm.ToolResult, m.ToolName, value(m.IsError), m.Details
		out.CallID, _ = splitCallID(m.ToolCallID)
	default:
		return nil
	}
	return out
}

// splitCallID separates the two ids that Pi joins for a call of the Responses API,
// which would refuse them as one.
func splitCallID(id string) (call, item string) {
	call, item, _ = strings.Cut(id, "|")
	return call, item
}

// Model describes a model. Cost is per million tokens.
type Model struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	API           string   `json:"api"`
	Provider      string   `json:"provider"`
	Reasoning     bool     `json:"reasoning"`
	Input         []string `json:"input"`
	ContextWindow int      `json:"contextWindow"`
	MaxTokens     int      `json:"maxTokens"`
	Cost          Price    `json:"cost"`
}

// FromModel converts a model. The zero model gives nil.
func FromModel(m llm.Model) *Model {
	if m.ID == "" {
		return nil
	}
	input := []string{"text"}
	if m.Images {
		input = append(input, "image")
	}
	price := Price{m.Price.Input, m.Price.Output, m.Price.CacheRead, m.Price.CacheWrite}
	return &Model{
		m.ID,
		cmp.Or(m.Name, m.ID),
		string(m.Wire),
		m.Provider,
		m.Reasoning,
		input,
		m.ContextWindow,
		m.MaxTokens,
		price,
	}
}
