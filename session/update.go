package session

import (
	"encoding/json"

	"smith.example/smith/llm"
)

// Cursor names one commit of one history.
type Cursor struct {
	Session string `json:"session"`
	Seq     uint64 `json:"seq"`
	Hash    string `json:"hash"`
}

// Watch says what an observer wants.
type Watch struct {
	// Child observes a sub-agent, by its [ChildInfo.Path]. Only From and Live then count.
	Child string `json:"child,omitempty"`
	// From has the updates begin after this commit, not after the snapshot.
	From Cursor `json:"from,omitzero"`
	// Live adds the transient updates: deltas, tool output and UI.
	Live bool `json:"live,omitzero"`
	// Answers promises that a user can answer dialogs. It implies Live.
	Answers bool `json:"answers,omitzero"`
	// TextOnly leaves out of that promise the dialogs that need a screen.
	TextOnly bool `json:"text_only,omitzero"`
	// Screen promises to answer each [Update.ScreenRequest], as the terminal UI does.
	Screen bool `json:"screen,omitzero"`
	// Wakes lets the end of a job start a run, since this observer follows runs that it did not start.
	Wakes bool `json:"wakes,omitzero"`
}

// Update is either one commit, with its Cursor and Events, or one transient
// field. Every commit arrives once and in order, perhaps with no events.
// Transient updates may be merged, or dropped for an observer that lags.
type Update struct {
	Cursor Cursor  `json:"cursor,omitzero"`
	Events []Event `json:"events,omitempty"`

	Delta    *llm.Delta `json:"delta,omitempty"` // of the reply that is streaming
	Progress *Progress  `json:"progress,omitempty"`
	Dialog   *Dialog    `json:"dialog,omitempty"`
	Display  *Display   `json:"display,omitempty"`
	// ScreenRequest asks for a [ReportScreen] action, on behalf of a plugin.
	ScreenRequest uint64 `json:"screen_request,omitzero"`
	// Fault says that commits are failing; the session retries while it can.
	Fault string `json:"fault,omitempty"`
}

// EventType says what an [Event] is, and which of its fields are set.
type EventType string

// The event types.
const (
	// WorkOpened has Work, whole.
	WorkOpened EventType = "work_opened"
	// WorkChanged has the ID, Kind and new Status of Work.
	WorkChanged EventType = "work_changed"
	// WorkClosed has the ID, Kind and Outcome of Work.
	WorkClosed EventType = "work_closed"
	// EffectIntended has the ID of Work, and the intent in its Effects.
	EffectIntended EventType = "effect_intended"
	// EntryAdded has Entry, which is now the leaf.
	EntryAdded EventType = "entry_added"
	// Moved has Target, which is now the leaf.
	Moved EventType = "moved"
	// Labelled has Target and its label in Text.
	Labelled EventType = "labelled"
	// Named has the session's name in Text.
	Named EventType = "named"
	// Configured has the changed Settings.
	Configured EventType = "configured"
	// Retrying has Retry.
	Retrying EventType = "retrying"
)

// Event is one thing that a commit did.
type Event struct {
	Type     EventType `json:"type"`
	Work     *Work     `json:"work,omitempty"`
	Entry    *Entry    `json:"entry,omitempty"`
	Target   EntryID   `json:"target,omitzero"`
	Text     string    `json:"text,omitempty"`
	Settings *Settings `json:"settings,omitempty"`
	Retry    *Retry    `json:"retry,omitempty"`
}

// Retry is a model request that will be made again.
type Retry struct {
	Attempt     int    `json:"attempt" cbor:"1,keyasint"` // the first retry is 1
	MaxAttempts int    `json:"max_attempts" cbor:"2,keyasint"`
	DelayMillis int64  `json:"delay_millis" cbor:"3,keyasint"`
	Error       string `json:"error" cbor:"4,keyasint"`
	// Model is set if a fallback model takes over, for the rest of the prompt.
	Model string `json:"model,omitempty" cbor:"5,keyasint,omitempty"`
	// Notice is set for a fallback and for a wait on a rate limit. Live observers get it as a warning too.
	Notice string `json:"notice,omitempty" cbor:"6,keyasint,omitempty"`
}

// Progress is what running work has to show so far. It replaces the last one.
type Progress struct {
	Work    WorkID          `json:"work"`
	CallID  string          `json:"call_id,omitempty"`
	Text    string          `json:"text"`
	Details json.RawMessage `json:"details,omitempty"`
	// OutputBytes is set if Text is the end of a command's output. It is the size
	// of all that output so far.
	OutputBytes int64 `json:"output_bytes,omitzero"`
}

// OutputAfter returns the output that is new since a progress with these OutputBytes.
func (p *Progress) OutputAfter(seen int64) string {
	size := int64(len(p.Text))
	return p.Text[size-min(max(p.OutputBytes-seen, 0), size):]
}

// ChildProgress is the Details of the progress of work that has a child session.
type ChildProgress struct {
	Agent   string `json:"agent"` // what the child is called
	Session string `json:"session"`
	// Call is the child's latest tool call, in one line.
	Call string `json:"call"`
}

// Dialog is a question for the user. It is sent again with Closed set when it
// has been answered or withdrawn.
type Dialog struct {
	ID uint64 `json:"id"`
	// Work is the work that asks, and CallID its tool call. A hook outside any work has neither.
	Work   WorkID `json:"work,omitzero"`
	CallID string `json:"call_id,omitempty"`
	// Client, if set, is that of the [PluginQuery] that asks. Other clients do not show the dialog.
	Client string `json:"client,omitempty"`
	// Agent names the sub-agent that asks, if one does.
	Agent string `json:"agent,omitempty"`
	// Kind is select, confirm, input, editor, permission, custom or terminal.
	Kind    string   `json:"kind"`
	Title   string   `json:"title,omitempty"`
	Message string   `json:"message,omitempty"`
	Options []string `json:"options,omitempty"`
	// Text is an input's placeholder, or an editor's first content.
	Text string `json:"text,omitempty"`
	// Data is whatever else the kind needs, such as a component tree.
	Data   json.RawMessage `json:"data,omitempty"`
	Closed bool            `json:"closed,omitzero"`
}

// NeedsScreen reports whether only a terminal UI can answer the dialog, because it
// draws a plugin's component or hands over the terminal.
func (d *Dialog) NeedsScreen() bool { return d.Kind == "custom" || d.Kind == "terminal" }

// Answer is the user's reply to a dialog: the option or text, or "yes" or "no".
type Answer struct {
	Dialog    uint64 `json:"dialog"`
	Value     string `json:"value,omitempty"`
	Cancelled bool   `json:"cancelled,omitzero"`
	// Reason tells the model why a permission is refused.
	Reason string `json:"reason,omitempty"`
}

// Screen is what plugins can read of a terminal UI.
type Screen struct {
	// Request is the [Update.ScreenRequest] that this answers.
	Request    uint64 `json:"request"`
	EditorText string `json:"editor_text,omitempty"`
	Theme      string `json:"theme,omitempty"`
	// Colors has the theme's colours by role, as #rrggbb.
	Colors map[string]string `json:"colors,omitempty"`
	Width  int               `json:"width,omitzero"`
	Height int               `json:"height,omitzero"`
}

// Display is something that a plugin shows in a slot of the frontend, such as
// a status line, a widget or a notification.
type Display struct {
	Slot string `json:"slot"`
	Key  string `json:"key,omitempty"`
	// Value replaces what the slot showed under Key; an empty one clears it.
	Value json.RawMessage `json:"value,omitempty"`
	// Once marks a one-time display, which snapshots do not keep.
	Once bool `json:"once,omitzero"`
}
