package rpc

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// noUsage is a reply's usage while it streams: providers give it at the end.
const noUsage = `{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"totalTokens":0,` +
	`"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}}`

// systemMessage sends the system prompt and tools, once. They are not known
// until a request is made, since plugins decide them after seeing the prompt.
func (e *events) systemMessage() {
	if e.sentSystem {
		return
	}
	view, err := e.inspect(session.Query{Instructions: true})
	if err != nil {
		return // the next request tries again
	}
	e.sentSystem = true
	m := &pijson.Message{
		Role: "system", Content: pijson.Content{{Type: "text", Text: &view.System}},
		ToolsAdded: append([]llm.Tool{}, view.Tools...), Timestamp: time.Now().UnixMilli(),
	}
	e.send(object{"type", "message_start", "message", m})
	e.send(object{"type", "message_end", "message", m})
	heldMessages := len(e.held) / 2 // each has a start and an end
	e.messages = slices.Insert(e.messages, len(e.messages)-heldMessages, any(m))
	e.release()
}

// emptyReply stands for a reply that has not come, or never did.
func (e *events) emptyReply(stop llm.StopReason, failure string) *pijson.Message {
	m := &llm.Message{
		Role:     llm.Assistant,
		Wire:     e.model.Wire,
		Provider: e.model.Provider,
		Model:    e.model.ID,
		Stop:     stop,
		Error:    failure,
	}
	return pijson.FromMessage(m, time.Now().UnixMilli())
}

func (e *events) startReply() {
	e.blocks = 0
	e.emit("message_start", "message", e.emptyReply("pending", ""))
}

// blockEvent is the assistantMessageEvent of a message_update.
type blockEvent struct {
	Type         string        `json:"type"`
	ContentIndex int           `json:"contentIndex"`
	Delta        string        `json:"delta,omitzero"`
	Content      *string       `json:"content,omitzero"`
	ID           string        `json:"id,omitzero"`
	ToolName     string        `json:"toolName,omitzero"`
	ToolCall     *pijson.Block `json:"toolCall,omitzero"`
}

func (e *events) block(of llm.BlockType, stage string, event blockEvent) {
	event.Type = strings.ReplaceAll(string(of), "_", "") + stage
	e.emit("message_update", "usage", jsonenc.Raw(noUsage), "assistantMessageEvent", event)
}

func (e *events) delta(d *llm.Delta) {
	if d.Block >= e.blocks {
		e.blocks = d.Block + 1
		e.block(d.Type, "_start", blockEvent{ContentIndex: d.Block, ID: d.ID, ToolName: d.Name})
	}
	if d.Text != "" {
		e.block(d.Type, "_delta", blockEvent{ContentIndex: d.Block, Delta: d.Text})
	}
}

// message returns an entry's message with its cost itemized, or nil if it has none.
func (e *events) message(entry *session.Entry) *pijson.Message {
	m := pijson.MessageOf(entry)
	e.itemize(m)
	return m
}

func (e *events) entry(entry *session.Entry) {
	switch m := e.message(entry); {
	case entry.Kind == session.CustomEntry && !entry.Hidden && m == nil:
		e.emit("entry_appended", "entry", pijson.FromEntry(entry))
	case entry.Kind == session.CompactionEntry || m == nil || m.Role == "bashExecution":
	case !e.sentSystem && e.messages != nil && m.Role != "toolResult":
		e.held = append(e.held, e.event("message_start", "message", m), e.messageEnd(m, entry.ID))
	default:
		e.emit("message_start", "message", m)
		e.send(e.messageEnd(m, entry.ID))
	}
}

func (e *events) endReply(entry *session.Entry) {
	m := e.message(entry)
	for i, block := range entry.Message.Content {
		if block.Type == llm.Image {
			continue
		}
		if i >= e.blocks {
			e.delta(&llm.Delta{Block: i, Type: block.Type, Text: block.Text, ID: block.ID, Name: block.Name})
		}
		end := blockEvent{ContentIndex: i, Content: &block.Text}
		if block.Type == llm.ToolCall {
			end.Content, end.ToolCall = nil, &m.Content[i]
		}
		e.block(block.Type, "_end", end)
	}
	e.send(e.messageEnd(m, entry.ID))
}

// messageEnd keeps a message for agent_end, and returns its last event.
func (e *events) messageEnd(m *pijson.Message, id session.EntryID) object {
	if e.messages != nil {
		e.messages = append(e.messages, m)
	}
	return e.event("message_end", "message", m, "entryId", jsonenc.NonZero(id), "cursor", jsonenc.NonZero(e.cursor))
}

// endTurn ends a turn. One that got no reply ends in an empty one that says why.
func (e *events) endTurn(event transcript.Event) {
	var reply *pijson.Message
	if event.Round.Reply != nil {
		reply = e.message(event.Round.Reply)
	} else {
		if !event.Streaming {
			e.startReply()
		}
		stops := map[session.Result]llm.StopReason{session.Done: llm.StopEnd, session.Aborted: llm.StopAborted}
		reply = e.emptyReply(cmp.Or(stops[event.Outcome.Result], llm.StopError), event.Outcome.Error)
		e.send(e.messageEnd(reply, 0))
	}
	var results jsonenc.List
	for _, entry := range event.Round.Results {
		results = append(results, e.message(entry))
	}
	e.emit("turn_end", "message", reply, "toolResults", results)
}
