package pijson

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Header is the first record of a session file, and of JSON mode.
type Header struct {
	Type      string `json:"type"`
	Version   int    `json:"version"`
	ID        string `json:"id"`
	Timestamp string `json:"timestamp"`
	Cwd       string `json:"cwd"`
}

// FromInfo returns a session's header.
func FromInfo(info session.Info) Header {
	return Header{Type: "session", Version: 3, ID: info.ID, Timestamp: Timestamp(info.Created), Cwd: info.Dir}
}

// Timestamp writes Unix milliseconds as entries have them.
func Timestamp(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
}

// Entry is a session entry of any type, each of which uses some of the fields.
type Entry struct {
	Type      string  `json:"type"`
	ID        string  `json:"id"`
	ParentID  *string `json:"parentId"`
	Timestamp string  `json:"timestamp"`

	Message *Message `json:"message,omitzero"`

	// compaction and branch_summary
	Summary          string          `json:"summary,omitzero"`
	FirstKeptEntryID string          `json:"firstKeptEntryId,omitzero"`
	TokensBefore     *int            `json:"tokensBefore,omitzero"`
	FromID           string          `json:"fromId,omitzero"`
	Details          json.RawMessage `json:"details,omitzero"`
	Usage            *Usage          `json:"usage,omitzero"`

	// custom and custom_message
	CustomType string          `json:"customType,omitzero"`
	Data       json.RawMessage `json:"data,omitzero"`
	Content    Content         `json:"content,omitzero"`
	Display    *bool           `json:"display,omitzero"`

	// context_edit and label
	TargetID    string       `json:"targetId,omitzero"`
	Replacement *Replacement `json:"replacement,omitzero"`
	Label       string       `json:"label,omitzero"`

	// model_change, thinking_level_change and session_info
	Provider      string `json:"provider,omitzero"`
	ModelID       string `json:"modelId,omitzero"`
	ThinkingLevel string `json:"thinkingLevel,omitzero"`
	Name          string `json:"name,omitzero"`
}

// Replacement is what a context edit puts in place of its target's content.
type Replacement struct {
	Content Content `json:"content"`
}

// userBash is the Data of such an entry.
type userBash struct {
	Command string `json:"command"`
	Output  string `json:"output"`
	IsError bool   `json:"is_error"`
	Details struct {
		ExitCode  *int `json:"exit_code,omitzero"`
		Truncated bool `json:"truncated,omitzero"`
	} `json:"details,omitzero"`
}

// FromID converts an entry's id. Zero and the root give nil.
func FromID(id session.EntryID) *string {
	if id == 0 || id == session.Root {
		return nil
	}
	return new(id.String())
}

// MessageOf returns an entry as a message of the conversation, or nil if it is
// none: an edit, or a plugin's data.
func MessageOf(e *session.Entry) *Message {
	var ran userBash
	switch {
	case e.Type == session.ShellType && json.Unmarshal(e.Data, &ran) == nil:
		return &Message{
			Role:               "bashExecution",
			Command:            ran.Command,
			Output:             &ran.Output,
			ExitCode:           ran.Details.ExitCode,
			Truncated:          &ran.Details.Truncated,
			Cancelled:          new(ran.IsError && ran.Details.ExitCode == nil),
			ExcludeFromContext: e.Message == nil,
			Timestamp:          e.Time,
		}
	case e.Message == nil || e.Kind == session.EditEntry || e.Kind == session.CustomEntry:
		return nil
	case e.Kind == session.CompactionEntry:
		return &Message{
			Role:         "compactionSummary",
			Summary:      e.Summary(),
			TokensBefore: new(e.TokensBefore),
			Timestamp:    e.Time,
		}
	case e.Kind == session.BranchSummaryEntry:
		return &Message{Role: "branchSummary", Summary: e.Summary(), FromID: value(FromID(e.Target)), Timestamp: e.Time}
	case e.Kind == session.NoteEntry:
		return &Message{
			Role: "custom", CustomType: cmp.Or(e.Type, "note"), Content: FromBlocks(e.Message.Content),
			Display: new(!e.Hidden), Details: e.Data, Timestamp: e.Time,
		}
	}
	message := FromMessage(e.Message, e.Time)
	if e.Message.Role == llm.ToolResult {
		message.DurationMs = float64(e.Millis)
	}
	return message
}

// FromEntry converts an entry, which keeps its id.
func FromEntry(e *session.Entry) *Entry {
	out := &Entry{ID: e.ID.String(), ParentID: FromID(e.Parent), Timestamp: Timestamp(e.Time)}
	switch m := MessageOf(e); {
	case e.Kind == session.EditEntry:
		out.Type, out.TargetID = "context_edit", e.Target.String()
		out.Replacement = &Replacement{FromBlocks(value(e.Message).Content)}
	case m == nil:
		out.Type, out.CustomType, out.Data = "custom", e.Type, e.Data
	case m.Role == "compactionSummary":
		out.Type, out.Summary, out.TokensBefore, out.Details = "compaction", m.Summary, m.TokensBefore, e.Data
		out.FirstKeptEntryID = cmp.Or(e.FirstKept, e.ID).String()
	case m.Role == "branchSummary":
		out.Type, out.Summary, out.FromID, out.Details = "branch_summary", m.Summary, cmp.Or(m.FromID, "root"), e.Data
	case m.Role == "custom":
		out.Type, out.CustomType = "custom_message", m.CustomType
		out.Content, out.Display, out.Details = m.Content, m.Display, m.Details
	default:
		out.Type, out.Message = "message", m
	}
	return out
}

// Smith converts an entry that is a node of smith's history, or else returns
// nil: for a label, a name, a change of settings, usage or a system message.
// idOf gives the new id of an earlier entry, and zero for one that it does not
// know. The result has no ID, and an edit's message has only its content.
func (e *Entry) Smith(idOf func(string) session.EntryID) *session.Entry {
	var out *session.Entry
	switch e.Type {
	case "message":
		out = value(e.Message).entry(idOf)
	case "custom_message":
		out = Message{
			Role:       "custom",
			CustomType: e.CustomType,
			Content:    e.Content,
			Display:    e.Display,
			Details:    e.Details,
		}.entry(idOf)
	case "branch_summary":
		out = Message{Role: "branchSummary", Summary: e.Summary, FromID: e.FromID, Details: e.Details}.entry(idOf)
	case "compaction":
		out = &session.Entry{
			Kind: session.CompactionEntry, Message: llm.TextMessage(llm.User, session.CompactionPreface+e.Summary),
			FirstKept: idOf(e.FirstKeptEntryID), TokensBefore: value(e.TokensBefore), Data: e.Details,
		}
	case "context_edit":
		out = &session.Entry{
			Kind:    session.EditEntry,
			Target:  idOf(e.TargetID),
			Hidden:  true,
			Message: &llm.Message{Content: value(e.Replacement).Content.Smith()},
		}
	case "custom":
		out = &session.Entry{Kind: session.CustomEntry, Type: e.CustomType, Data: e.Data}
	}
	if out == nil {
		return nil
	}
	if e.ParentID != nil {
		out.Parent = idOf(*e.ParentID)
	}
	if at, err := time.Parse(time.RFC3339Nano, e.Timestamp); err == nil {
		out.Time = at.UnixMilli()
	}
	return out
}

// ending says how a user's command ended, unless it succeeded or its output says so.
func (m Message) ending() string {
	switch code := strconv.Itoa(value(m.ExitCode)); {
	case value(m.Cancelled):
		return "\n[Cancelled]"
	case code != "0" && !strings.Contains(value(m.Output), "code "+code):
		return "\n[Exit code " + code + "]"
	}
	return ""
}

func (m Message) entry(idOf func(string) session.EntryID) *session.Entry {
	switch m.Role {
	case "custom", "hookMessage": // the second is its name before version 3
		return &session.Entry{
			Kind: session.NoteEntry, Type: m.CustomType, Hidden: !value(m.Display), Data: m.Details,
			Message: &llm.Message{Role: llm.User, Content: m.Content.Smith()},
		}
	case "branchSummary":
		return &session.Entry{
			Kind: session.BranchSummaryEntry, Target: idOf(m.FromID), Data: m.Details,
			Message: llm.TextMessage(llm.User, session.BranchPreface+m.Summary),
		}
	case "bashExecution":
		ran := userBash{
			Command: m.Command,
			Output:  value(m.Output),
			IsError: value(m.Cancelled) || value(m.ExitCode) != 0,
		}
		ran.Details.ExitCode, ran.Details.Truncated = m.ExitCode, value(m.Truncated)
		entry := &session.Entry{Kind: session.CustomEntry, Type: session.ShellType}
		entry.Data, _ = json.Marshal(ran) // plain fields always encode
		if !m.ExcludeFromContext {
			text := "The user ran a command.\n$ " + ran.Command + "\n" + ran.Output + m.ending()
			entry.Kind, entry.Message = session.NoteEntry, llm.TextMessage(llm.User, text)
		}
		return entry
	}
	if message := m.Smith(); message != nil {
		return &session.Entry{Message: message, Millis: int64(m.DurationMs)}
	}
	return nil
}
