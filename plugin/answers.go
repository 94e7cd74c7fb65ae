package plugin

import (
	"encoding/json"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// InputEvent is a prompt that has not been accepted yet.
type InputEvent struct {
	Text      string           `json:"text" doc:"The prompt, with the changes of earlier handlers."`
	Images    []llm.Block      `json:"images,omitempty" doc:"Its images."`
	Source    string           `json:"source" type:"\"user\"|\"plugin\"" doc:"Who sent it."`
	DeliverAs session.Delivery `json:"deliver_as,omitempty" type:"\"steer\"|\"follow_up\"" doc:"How its sender wants it to reach an agent that is busy."`
}

// InputAnswer changes or consumes a prompt.
type InputAnswer struct {
	Action string      `json:"action,omitempty" type:"\"continue\"|\"transform\"|\"handled\"" doc:"With handled, the prompt goes no further. Giving text or images implies transform."`
	Text   *string     `json:"text,omitempty" doc:"The new text."`
	Images []llm.Block `json:"images,omitempty" doc:"The new images."`
}

// UserBashEvent is a command that the user typed after "!".
type UserBashEvent struct {
	Command            string `json:"command" doc:"The command line."`
	ExcludeFromContext bool   `json:"exclude_from_context,omitzero" doc:"The model will not see it."`
}

// UserBashAnswer changes a user's command, or supplies its output.
type UserBashAnswer struct {
	Command string  `json:"command,omitempty" doc:"Run this instead. It needs the capability control."`
	Output  *string `json:"output,omitempty" doc:"Run nothing; this is the output."`
	IsError bool    `json:"is_error,omitzero" doc:"With output, that the command failed."`
}

// RoundEvent describes the request that is about to be made.
type RoundEvent struct {
	Round         int  `json:"round" doc:"How many rounds the run has finished."`
	ContextTokens int  `json:"context_tokens" doc:"The size of the context."`
	ContextWindow int  `json:"context_window" doc:"The most that the model takes."`
	MayCompact    bool `json:"may_compact" doc:"False when a compaction has just been tried."`
}

// StopAnswer ends a run between rounds.
type StopAnswer struct {
	Stop bool `json:"stop,omitzero" shorthand:"true" doc:"End the run here, as done."`
}

// RoundAnswer changes the next request.
type RoundAnswer struct {
	Compact  bool              `json:"compact,omitzero" doc:"Compact the context first; the handlers are then asked again."`
	Model    string            `json:"model,omitempty" doc:"The model for this request alone."`
	Thinking llm.ThinkingLevel `json:"thinking,omitempty" doc:"The thinking level for this request alone."`
}

// PromptEvent is a prompt that is about to reach the model.
type PromptEvent struct {
	Prompt       string `json:"prompt" doc:"Its text."`
	SystemPrompt string `json:"system_prompt" doc:"The system prompt, with the changes of earlier handlers."`
}

// PromptAnswer adds to what the model gets with a prompt.
type PromptAnswer struct {
	SystemPrompt string `json:"system_prompt,omitempty" doc:"The system prompt until the next prompt. A change costs the provider's cache."`
	Message      *Note  `json:"message,omitempty" doc:"A message to add to history after the prompt."`
}

// ContextEvent outlines a request's messages, which ctx.messages reads.
type ContextEvent struct {
	Count int      `json:"count" doc:"How many messages there are."`
	Notes []Origin `json:"notes,omitempty" doc:"In convert_to_llm, the messages that represent notes and summaries."`
}

// Origin ties a message of a request to the entry that it stands for.
type Origin struct {
	At   int               `json:"at" doc:"The message's position, from 1."`
	ID   session.EntryID   `json:"id" doc:"The entry."`
	Kind session.EntryKind `json:"kind" doc:"The entry's kind."`
	Type string            `json:"type,omitempty" doc:"A note's type."`
	Data json.RawMessage   `json:"data,omitempty" doc:"A note's data."`
}

// ContextAnswer changes one request's messages, and leaves history as it is.
type ContextAnswer struct {
	Patch []Change `json:"patch,omitempty" shorthand:"true" doc:"Changes, each made to the result of the one before."`
}

// Change replaces a range of a request's messages.
type Change struct {
	At     int            `json:"at" doc:"The position of the first message, from 1. One past the last appends."`
	Delete int            `json:"delete,omitzero" doc:"How many messages to remove there."`
	Insert []*llm.Message `json:"insert,omitempty" doc:"The messages to put there."`
}

// HeadersEvent is a request that is about to get its headers. Those with keys are not shown.
type HeadersEvent struct {
	Model   string            `json:"model" doc:"The request's model, as provider/id."`
	Headers map[string]string `json:"headers" doc:"What earlier handlers have set, by lower-case name."`
}

// HeadersAnswer sets headers of one request.
type HeadersAnswer struct {
	Headers map[string]string `json:"headers,omitempty" doc:"The values to set; an empty one removes its header. It needs the capability control."`
}

// PayloadEvent is a request as it will be sent.
type PayloadEvent struct {
	Payload map[string]any `json:"payload" doc:"The body, in the provider's format. A field is parsed when it is first read."`
}

// PayloadAnswer replaces a request's body.
type PayloadAnswer struct {
	Payload map[string]any `json:"payload,omitempty" doc:"The body to send. It needs the capability control."`
}

// ToolCallEvent is a call whose arguments have passed the tool's schema.
type ToolCallEvent struct {
	ToolName   string         `json:"tool_name" doc:"The tool."`
	ToolCallID string         `json:"tool_call_id" doc:"The model's id for the call; empty for a call from a plugin or the user."`
	Input      map[string]any `json:"input" type:"smith.BashInput|smith.ReadInput|smith.WriteInput|smith.EditInput|smith.ApplyPatchInput|smith.GrepInput|smith.FindInput|smith.LsInput|table<string, any>" doc:"The arguments."`
	ReadOnly   bool           `json:"read_only,omitzero" doc:"The tool says that it changes nothing."`
}

// ToolCallAnswer blocks or changes a call.
type ToolCallAnswer struct {
	Verdict
	Input map[string]any `json:"input,omitempty" doc:"The arguments to use instead. They are checked again. It needs the capability control."`
	Notes []Note         `json:"notes,omitempty" doc:"Messages for the model that follow the call's result, even if the call is blocked."`
}

// ToolResultEvent is a call that has run.
type ToolResultEvent struct {
	ToolCallEvent
	Content []llm.Block     `json:"content" doc:"The result, with the changes of earlier handlers."`
	Details json.RawMessage `json:"details,omitempty" type:"smith.BashDetails|smith.ReadDetails|smith.ChangeDetails|smith.SearchDetails|table<string, any>" doc:"The tool's data."`
	IsError bool            `json:"is_error" doc:"The call failed."`
}

// ToolResultAnswer replaces the fields of a result that it sets.
type ToolResultAnswer struct {
	Content   []llm.Block     `json:"content,omitempty" type:"string|smith.Block[]" doc:"What the model is told."`
	Details   json.RawMessage `json:"details,omitempty" doc:"Data for renderers."`
	IsError   *bool           `json:"is_error,omitempty" doc:"Whether the call failed."`
	Terminate *bool           `json:"terminate,omitempty" doc:"Whether to end the run after this batch."`
	Notes     []Note          `json:"notes,omitempty" doc:"Messages to add to history, after the tool's own."`
}

// SettleEvent is a run that is about to end.
type SettleEvent struct {
	Outcome       session.Outcome `json:"outcome" doc:"How it would end, with the answer as text."`
	Continue      bool            `json:"continue" doc:"An earlier handler has asked to continue it."`
	Continuations int             `json:"continuations" doc:"How often plugins have continued it so far."`
	Check         string          `json:"check,omitempty" doc:"The command that must pass before it is done, if there is one."`
	LastCheck     *session.Check  `json:"last_check,omitempty" doc:"That command's last result in this run."`
}

// SettleAnswer continues or fails a run that would be done.
type SettleAnswer struct {
	Continue bool           `json:"continue,omitzero" doc:"Ask the model again, within the run's limits."`
	Notes    []Note         `json:"notes,omitempty" doc:"Messages to add to history, such as why the run continues."`
	Error    string         `json:"error,omitempty" doc:"Fail the run with this message. It overrides continue."`
	Check    *session.Check `json:"check,omitempty" doc:"The verdict of the event's check, from the handler that ran it."`
}

// CompactEvent asks for a summary of the context, which ctx.entries reads.
type CompactEvent struct {
	Reason        string `json:"reason" type:"\"threshold\"|\"overflow\"|\"manual\"" doc:"Why the context is being compacted."`
	Instructions  string `json:"instructions" doc:"What the user wants of the summary; may be empty."`
	ContextTokens int    `json:"context_tokens" doc:"The size of the context."`
}

// TreeEvent is a move in the history tree that is about to happen.
type TreeEvent struct {
	From         session.EntryID `json:"from,omitzero" doc:"The leaf now."`
	To           session.EntryID `json:"to,omitzero" doc:"The leaf after the move. Absent when summarize is true."`
	Summarize    bool            `json:"summarize" doc:"The move is allowed, and a summary of ctx.entries() is wanted."`
	Instructions string          `json:"instructions" doc:"What the user wants of the summary; may be empty."`
}

// ForkEvent is a fork that is about to happen.
type ForkEvent struct {
	Entry session.EntryID `json:"entry,omitzero" doc:"The fork's last entry."`
}

// SwitchEvent is a change of session that a command is about to make.
type SwitchEvent struct {
	Reason string `json:"reason" type:"\"new\"|\"resume\"" doc:"Whether the other session is a new one."`
	Target string `json:"target,omitempty" doc:"The id or path of the session to resume."`
}

// CancelAnswer refuses a change.
type CancelAnswer struct {
	Cancel bool   `json:"cancel,omitzero" doc:"Refuse it."`
	Reason string `json:"reason,omitempty" doc:"Why, for the user."`
}

// SummaryAnswer gives a summary, or refuses what it is for.
type SummaryAnswer struct {
	CancelAnswer
	Summary   string          `json:"summary,omitempty" doc:"The text that stands for the entries."`
	FirstKept session.EntryID `json:"first_kept,omitzero" doc:"In a compaction, the first entry of the tail that stays."`
	Data      json.RawMessage `json:"data,omitempty" doc:"Data to keep with the summary."`
}
