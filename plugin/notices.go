package plugin

import (
	"encoding/json"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// SessionEvent is the start or end of a session, or a reload of its plugins.
type SessionEvent struct {
	Reason string `json:"reason" type:"\"open\"|\"reload\"|\"close\"" doc:"What caused it."`
}

// EntryEvent is an entry that has been added to history.
type EntryEvent struct {
	Entry *session.Entry `json:"entry" doc:"The entry, with its message."`
}

// CompactFailedEvent is a compaction that made no summary.
type CompactFailedEvent struct {
	Error   string `json:"error,omitempty" doc:"What went wrong."`
	Aborted bool   `json:"aborted" doc:"It was aborted or cancelled."`
}

// NameEvent is a change of the session's name.
type NameEvent struct {
	Name string `json:"name" doc:"The new name."`
}

// DialogEvent is the opening or closing of a dialog.
type DialogEvent struct {
	Kind  string `json:"kind" doc:"Such as select, confirm, input, editor, permission or custom."`
	Title string `json:"title" doc:"Its title."`
}

// StreamEvent is one event of a reply, as the provider sent it.
type StreamEvent struct {
	Name string          `json:"name,omitempty" doc:"Its name in the stream, if the wire has names."`
	Data json.RawMessage `json:"data" doc:"Its JSON, in the provider's format."`
}

// MoveEvent is a move in the history tree.
type MoveEvent struct {
	Leaf session.EntryID `json:"leaf,omitzero" doc:"The new leaf."`
}

// OutcomeEvent is the end of a run.
type OutcomeEvent struct {
	Outcome session.Outcome `json:"outcome" doc:"How its last prompt ended."`
}

// TurnEvent is the start or end of a round.
type TurnEvent struct {
	Round       int            `json:"round" doc:"The round's number in its run, from 1."`
	Message     *llm.Message   `json:"message,omitempty" doc:"At the end, the reply."`
	ToolResults []*llm.Message `json:"tool_results,omitempty" doc:"At the end, the results of its calls."`
}

// RoleEvent is the start of a message.
type RoleEvent struct {
	Role llm.Role `json:"role" doc:"Who it is from."`
}

// DeltaEvent is a piece of a streaming reply.
type DeltaEvent struct {
	Delta llm.Delta `json:"delta" doc:"The piece. Pieces may be merged, or dropped for a slow handler."`
}

// ProgressEvent is what a running call has to show.
type ProgressEvent struct {
	ToolName   string          `json:"tool_name" doc:"The tool."`
	ToolCallID string          `json:"tool_call_id" doc:"The model's id for the call."`
	Text       string          `json:"text" doc:"The output so far."`
	Details    json.RawMessage `json:"details,omitempty" doc:"The tool's data."`
}

// ResponseEvent is the head of a provider's response.
type ResponseEvent struct {
	Status  int               `json:"status" doc:"The HTTP status."`
	Headers map[string]string `json:"headers" doc:"The headers, by lower-case name, without cookies."`
}

// ChoiceEvent is a change of the session's model or thinking level.
type ChoiceEvent struct {
	Model    string            `json:"model" doc:"The model now, as provider/id."`
	Thinking llm.ThinkingLevel `json:"thinking" doc:"The thinking level now."`
	Previous string            `json:"previous" doc:"What the changed one was before."`
}

// LifeEvent says that a plugin has loaded, been unloaded or failed.
type LifeEvent struct {
	Plugin string `json:"plugin" doc:"Its name."`
	Source string `json:"source" doc:"Where it comes from."`
	Error  string `json:"error,omitempty" doc:"What went wrong."`
}
