package session

import (
	"encoding/json"
	"strconv"
	"strings"

	"smith.example/smith/llm"
)

// EntryID names an entry by the commit that made it and its place there, so it
// is also the entry's address. It is written "57", or "57.1" for a commit's
// second entry, and stays the same in a fork.
type EntryID uint64

const placeBits = 12

// maxPerCommit is how many entries, and how many work items, one commit can make.
const maxPerCommit = 1 << placeBits

// Root stands for the point before the first entry, in a move or a fork.
const Root EntryID = 1

// NewEntryID returns the id of a commit's entry at a place counted from 0.
func NewEntryID(seq uint64, place int) EntryID { return EntryID(seq<<placeBits | uint64(place)) }

// Seq is the sequence number of the commit that made the entry.
func (id EntryID) Seq() uint64 { return uint64(id) >> placeBits }

func (id EntryID) String() string {
	if id == Root {
		return "root"
	}
	text := strconv.FormatUint(id.Seq(), 10)
	if place := int(id % maxPerCommit); place > 0 {
		text += "." + strconv.Itoa(place)
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (id EntryID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *EntryID) UnmarshalText(text []byte) error {
	if string(text) == "root" {
		*id = Root
		return nil
	}
	first, second, dotted := strings.Cut(string(text), ".")
	seq, err := strconv.ParseUint(first, 10, 64-placeBits)
	var place uint64
	if err == nil && dotted {
		place, err = strconv.ParseUint(second, 10, placeBits)
	}
	if err != nil {
		return Errorf(ErrInvalid, "%q is not an id; ids look like 57 or 57.1", text)
	}
	*id = NewEntryID(seq, int(place))
	return nil
}

// EntryKind says what an entry is.
type EntryKind string

// The entry kinds.
const (
	// MessageEntry is a prompt, a reply or a tool result.
	MessageEntry EntryKind = ""
	// NoteEntry is a message to the model from smith or a plugin.
	NoteEntry EntryKind = "note"
	// CompactionEntry holds the summary that stands for earlier context.
	CompactionEntry EntryKind = "compaction"
	// BranchSummaryEntry holds the summary of the branch that Target ended.
	BranchSummaryEntry EntryKind = "branch_summary"
	// EditEntry has the model see its message in place of Target's.
	EditEntry EntryKind = "edit"
	// CustomEntry is a plugin's data. No model sees it.
	CustomEntry EntryKind = "custom"
)

// Entry is a node of the history tree. It never changes.
type Entry struct {
	ID     EntryID   `json:"id" cbor:"-"`
	Parent EntryID   `json:"parent,omitzero" cbor:"1,keyasint,omitempty"`
	Time   int64     `json:"time" cbor:"-"` // Unix milliseconds
	Kind   EntryKind `json:"kind,omitempty" cbor:"2,keyasint,omitempty"`
	// Message is what the entry adds to the model's context, if anything.
	Message *llm.Message `json:"message,omitempty" cbor:"3,keyasint,omitempty"`
	// Type tells notes and custom entries apart, for renderers.
	Type string          `json:"type,omitempty" cbor:"4,keyasint,omitempty"`
	Data json.RawMessage `json:"data,omitempty" cbor:"5,keyasint,omitempty"`
	// Hidden keeps the entry out of transcripts that people read.
	Hidden bool    `json:"hidden,omitzero" cbor:"6,keyasint,omitempty"`
	Target EntryID `json:"target,omitzero" cbor:"7,keyasint,omitempty"`
	// FirstKept is where a compaction's untouched tail begins, and Kept are the
	// entries before it that stay in the context too.
	FirstKept EntryID   `json:"first_kept,omitzero" cbor:"8,keyasint,omitempty"`
	Kept      []EntryID `json:"kept,omitempty" cbor:"9,keyasint,omitempty"`
	// Evidence is, on a tool result, what is known of the call's effects. It is
	// empty for a call that finished without changing anything.
	Evidence Evidence `json:"evidence,omitempty" cbor:"10,keyasint,omitempty"`
	// Millis is how long the call or request took.
	Millis int64 `json:"millis,omitzero" cbor:"11,keyasint,omitempty"`
	// Operations names the operations in the undo log that the call made.
	Operations []string `json:"operations,omitempty" cbor:"12,keyasint,omitempty"`
	// Pinned has a note outlive compaction.
	Pinned bool `json:"pinned,omitzero" cbor:"13,keyasint,omitempty"`
	// TokensBefore is the size of the context that a compaction began from.
	TokensBefore int `json:"tokens_before,omitzero" cbor:"14,keyasint,omitempty"`
	// Change is, on an entry of [ChangeType], what became different before a request.
	Change *llm.Change `json:"change,omitempty" cbor:"15,keyasint,omitempty"`
}

// ChangeType is the type of the custom entry that records a change of the system
// prompt or the tools within one context.
const ChangeType = "prompt_change"

// IsPrompt reports whether the entry is a message from the user.
func (e *Entry) IsPrompt() bool {
	return e.Kind == MessageEntry && e.Message != nil && e.Message.Role == llm.User
}
