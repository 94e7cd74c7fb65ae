package testmodel

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// Request is what the model was sent, in the same form for every wire.
type Request struct {
	Model    string
	System   string
	Tools    []string // names
	Messages []*llm.Message

	// Over HTTP only.
	Wire   llm.Wire
	Header http.Header
	Body   []byte
}

// Last returns the text of the last message.
func (r *Request) Last() string { return r.Messages[len(r.Messages)-1].Text() }

// String shows the request for a test to search, with one line to start each part:
//
//	model: ID
//	tools: NAME NAME
//	system: TEXT
//	user: TEXT
//	user: [image MIME]
//	thinking: TEXT
//	assistant: TEXT
//	call: NAME ARGUMENTS
//	result: TEXT
func (r *Request) String() string {
	return fmt.Sprintf("model: %s\ntools: %s\nsystem: %s\n%s",
		r.Model, strings.Join(r.Tools, " "), r.System, describe(r.Messages))
}

func describe(messages []*llm.Message) string {
	var out strings.Builder
	for _, m := range messages {
		for _, b := range m.Content {
			label, text := strings.TrimPrefix(string(m.Role), "tool_"), b.Text
			switch b.Type {
			case llm.Thinking:
				label = "thinking"
			case llm.ToolCall:
				label, text = "call", b.Name+" "+b.Text
			case llm.Image:
				text = "[image " + b.MIMEType + "]"
			}
			fmt.Fprintf(&out, "%s: %s\n", label, text)
		}
	}
	return out.String()
}

// Validate returns the reason for which a provider would refuse a transcript.
func Validate(messages []*llm.Message) error {
	if len(messages) == 0 || messages[0].Role != llm.User {
		return errors.New("the first message is not the user's")
	}
	var waiting []llm.Block
	for i, m := range messages {
		switch {
		case !slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Text != "" || b.Type != llm.Text }):
			return fmt.Errorf("message %d is empty", i)
		case m.Stop.BrokeOff():
			return fmt.Errorf("message %d is a reply that did not finish", i)
		case m.Role != llm.ToolResult && len(waiting) > 0:
			return fmt.Errorf("message %d comes before the result of call %q", i, waiting[0].ID)
		case m.Role != llm.ToolResult:
			waiting = m.Calls()
		case len(waiting) == 0 || waiting[0].ID != m.CallID:
			return fmt.Errorf("message %d answers call %q, which is not the next to answer", i, m.CallID)
		default:
			waiting = waiting[1:]
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("call %q has no result", waiting[0].ID)
	}
	if messages[len(messages)-1].Role == llm.Assistant {
		return errors.New("the last message is the model's own")
	}
	return nil
}
