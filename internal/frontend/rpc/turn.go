package rpc

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/compat/pi/pijson"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// noUsage is a reply's usage while it streams: providers give it at the end.
const noUsage = `{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"totalTokens":0,"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}}`

func (e *events) beginTurn() {
	if !e.inRun {
		e.inRun = true
		e.emit("agent_start")
	}
	if !e.inTurn {
		e.inTurn = true
		e.emit("turn_start")
	}
}

// systemMessage tells of the system prompt and tools, once. They are not known
// until a request is made, since plugins settle them after seeing the prompt.
func (e *events) systemMessage() {
	if e.instructed {
		return
	}
	view, err := e.inspect(session.Query{Instructions: true})
	if err != nil {
		return // the next request tries again
	}
	e.instructed = true
	m := &pijson.Message{
		Role: "system", Content: pijson.Content{{Type: "text", Text: &view.System}},
		ToolsAdded: append([]llm.Tool{}, view.Tools...), Timestamp: time.Now().UnixMilli(),
	}
	e.send(object{"type", "message_start", "message", m})
	e.send(object{"type", "message_end", "message", m})
	heldMessages := len(e.held) / 2 // each has a start and an end
	e.messages = slices.Insert(e.messages, len(e.messages)-heldMessages, m)
	e.release()
}

// emptyReply stands for a reply that has not come, or never did.
func (e *events) emptyReply(stop llm.StopReason, failure string) *pijson.Message {
	m := &llm.Message{Role: llm.Assistant, Wire: e.model.Wire, Provider: e.model.Provider, Model: e.model.ID, Stop: stop, Error: failure}
	return pijson.FromMessage(m, time.Now().UnixMilli())
}

func (e *events) beginReply() {
	e.beginTurn()
	if !e.inReply {
		e.inReply, e.blocksBegun = true, 0
		e.emit("message_start", "message", e.emptyReply("pending", ""))
	}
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
	e.emit("message_update", "usage", json.RawMessage(noUsage), "assistantMessageEvent", event)
}

func (e *events) delta(d *llm.Delta) {
	e.beginReply()
	if d.Block >= e.blocksBegun {
		e.blocksBegun = d.Block + 1
		e.block(d.Type, "_start", blockEvent{ContentIndex: d.Block, ID: d.ID, ToolName: d.Name})
	}
	if d.Text != "" {
		e.block(d.Type, "_delta", blockEvent{ContentIndex: d.Block, Delta: d.Text})
	}
}

func (e *events) entry(entry *session.Entry) {
	m := pijson.MessageOf(entry)
	e.itemize(m)
	switch {
	case entry.Kind == session.CompactionEntry:
		e.summary = entry
	case entry.Kind == session.CustomEntry && !entry.Hidden && m == nil:
		e.emit("entry_appended", "entry", pijson.FromEntry(entry))
	case m == nil || m.Role == "bashExecution":
	case m.Role == "assistant" && e.working():
		e.endBlocks(entry.Message.Content, m.Content)
		e.endReply(m, entry.ID)
	case !e.instructed && e.inTurn && m.Role != "toolResult":
		e.held = append(e.held, e.event("message_start", "message", m), e.messageEnd(m, entry.ID))
	default:
		if m.Role == "toolResult" {
			e.result(m, entry)
		}
		e.emit("message_start", "message", m)
		e.send(e.messageEnd(m, entry.ID))
	}
}

func (e *events) endBlocks(blocks []llm.Block, converted pijson.Content) {
	e.beginReply()
	for i, block := range blocks {
		if block.Type == llm.Image {
			continue
		}
		if i >= e.blocksBegun {
			e.delta(&llm.Delta{Block: i, Type: block.Type, Text: block.Text, ID: block.ID, Name: block.Name})
		}
		end := blockEvent{ContentIndex: i, Content: &block.Text}
		if block.Type == llm.ToolCall {
			end.Content, end.ToolCall = nil, &converted[i]
		}
		e.block(block.Type, "_end", end)
	}
}

func (e *events) endReply(m *pijson.Message, id session.EntryID) {
	e.reply, e.inReply = m, false
	e.send(e.messageEnd(m, id))
	if e.retries > 0 && !llm.StopReason(m.StopReason).BrokeOff() {
		e.emit("auto_retry_end", "success", true, "attempt", e.retries)
		e.retries = 0
	}
}

// messageEnd counts a message as the run's, and returns its last event.
func (e *events) messageEnd(m *pijson.Message, id session.EntryID) object {
	if e.inRun {
		e.messages = append(e.messages, m)
	}
	return e.event("message_end", "message", m, "entryId", unlessZero(id), "cursor", unlessZero(e.cursor))
}

func (e *events) result(m *pijson.Message, entry *session.Entry) {
	if e.call(m.ToolCallID).Status != session.Running { // it was answered without being run
		e.emit("tool_execution_start", callFields(session.Work{CallID: m.ToolCallID, Name: m.ToolName})...)
	}
	if e.inTurn {
		e.results = append(e.results, m)
	}
	e.emit("tool_execution_end", "toolCallId", m.ToolCallID, "toolName", m.ToolName, "result", result{m.Content, m.Details},
		"isError", m.IsError, "durationMs", entry.Millis, "evidence", unlessZero(entry.Evidence))
}

// endTurn closes the turn. One that got no reply ends in a message that says why.
func (e *events) endTurn(outcome session.Outcome) {
	if !e.inTurn {
		return
	}
	if e.reply == nil {
		stop := map[session.Result]llm.StopReason{session.Done: llm.StopEnd, session.Aborted: llm.StopAborted}[outcome.Result]
		e.beginReply()
		e.endReply(e.emptyReply(cmp.Or(stop, llm.StopError), outcome.Error), 0)
	}
	e.emit("turn_end", "message", e.reply, "toolResults", append([]*pijson.Message{}, e.results...))
	e.inTurn, e.reply, e.results = false, nil, nil
}

func (e *events) endRun(willRetry bool) {
	e.endTurn(e.last)
	if e.inRun {
		e.emit("agent_end", "messages", append([]*pijson.Message{}, e.messages...), "willRetry", willRetry)
		e.inRun, e.messages = false, nil
	}
}

// settle sends a run's last event, if one is due.
func (e *events) settle() {
	if !e.inRun && !e.waitsToRetry {
		return
	}
	e.endRun(false)
	if e.retries > 0 {
		e.emit("auto_retry_end", "success", false, "attempt", e.retries, "finalError", cmp.Or(e.last.Error, string(e.last.Result)))
	}
	e.retries, e.waitsToRetry = 0, false
	e.emit("agent_settled", append(settled(e.last), "cursor", unlessZero(e.cursor))...)
}

func settled(outcome session.Outcome) object {
	return object{"aborted", outcome.Result == session.Aborted, "result", outcome.Result, "error", unlessZero(outcome.Error)}
}
