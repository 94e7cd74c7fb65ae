package session

import (
	"cmp"
	"errors"
	"slices"

	"smith.example/smith/llm"
)

// WorkID names a work item, in the same way as an [EntryID] names an entry.
type WorkID uint64

// Seq is the sequence number of the commit that opened the work.
func (id WorkID) Seq() uint64 { return EntryID(id).Seq() }

func (id WorkID) String() string { return EntryID(id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id WorkID) MarshalText() ([]byte, error) { return EntryID(id).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *WorkID) UnmarshalText(text []byte) error { return (*EntryID)(id).UnmarshalText(text) }

// WorkKind says what a work item is.
type WorkKind string

// The kinds of work. Prompts and commands are submissions.
const (
	PromptWork     WorkKind = "prompt"
	CommandWork    WorkKind = "command"
	RoundWork      WorkKind = "round"
	CallWork       WorkKind = "call"
	CompactionWork WorkKind = "compaction"
	// SettleWork is the plugins' say before a run ends, such as the session's check.
	SettleWork WorkKind = "settle"
	// TaskWork owns the effects of a hook, or of a call made by another call.
	TaskWork WorkKind = "task"
	// ChildWork is a prompt that another session answers. Args is that session's id.
	ChildWork WorkKind = "child"
	// BackgroundWork has no owner and a receipt of its own. An abort leaves it
	// running; it ends by itself, by a [Stop] or with the session's process.
	BackgroundWork WorkKind = "background"
)

// Status is how far a work item has come.
type Status string

// The statuses.
const (
	// Pending work has not begun. Pending prompts are the queue.
	Pending Status = "pending"
	Running Status = "running"
	// Waiting work was cut off by a crash or a close, and runs nothing until
	// the user continues.
	Waiting Status = "waiting"
	// Completing work has done its own part, and waits for the work that it owns.
	Completing Status = "completing"
	Terminal   Status = "terminal"
)

// Work is something unfinished, with an owner.
type Work struct {
	ID     WorkID   `json:"id" cbor:"1,keyasint,omitempty"`
	Kind   WorkKind `json:"kind" cbor:"2,keyasint"`
	Owner  WorkID   `json:"owner,omitzero" cbor:"3,keyasint,omitempty"`
	Status Status   `json:"status" cbor:"4,keyasint,omitempty"`
	// Name is the tool, the command, the task, or a compaction's reason.
	Name string `json:"name,omitempty" cbor:"5,keyasint,omitempty"`
	// Args is a call's or command's arguments, or a compaction's instructions.
	Args   string `json:"args,omitempty" cbor:"6,keyasint,omitempty"`
	CallID string `json:"call_id,omitempty" cbor:"7,keyasint,omitempty"`
	// Key, Delivery and Message are a submission's.
	Key      string       `json:"key,omitempty" cbor:"8,keyasint,omitempty"`
	Delivery Delivery     `json:"delivery,omitempty" cbor:"9,keyasint,omitempty"`
	Message  *llm.Message `json:"message,omitempty" cbor:"10,keyasint,omitempty"`
	// Effects are the work's intents so far.
	Effects []Effect `json:"effects,omitempty" cbor:"11,keyasint,omitempty"`
	// Outcome is set in the event that closes the work. [SettleWork] opens with the one that its run would have.
	Outcome *Outcome `json:"outcome,omitempty" cbor:"12,keyasint,omitempty"`
	// Since is when the work was opened, in Unix milliseconds.
	Since int64 `json:"since" cbor:"13,keyasint,omitempty"`
	// Tally is set on a call with child sessions that was cut off.
	Tally *Tally `json:"tally,omitempty" cbor:"14,keyasint,omitempty"`
	// Source is who sent a submission.
	Source Source `json:"source,omitempty" cbor:"15,keyasint,omitempty"`
}

// IsQueued reports whether the work is a prompt that has yet to be delivered.
func (w *Work) IsQueued() bool { return w.Kind == PromptWork && w.Status == Pending }

// Tally is what a call's child sessions have used, and the operations in the
// undo log that they and the call have made.
type Tally struct {
	Usage      llm.Usage `json:"usage" cbor:"1,keyasint"`
	Operations []string  `json:"operations,omitempty" cbor:"2,keyasint,omitempty"`
}

// Evidence says whether an effect happened, which is not whether it succeeded.
type Evidence string

// The kinds of evidence.
const (
	Applied    Evidence = "applied"
	NotApplied Evidence = "not-applied"
	Unknown    Evidence = "unknown"
)

// ChildEffect is the kind of an effect whose Target is a child session. It alone
// is safe to start again, because the same child is found again.
const ChildEffect = "session"

// Effect is an act on the outside world: its intent, and later its evidence.
type Effect struct {
	// Kind names the primitive, such as "exec" or "write".
	Kind string `json:"kind" cbor:"1,keyasint"`
	// Target is the final command, path or address.
	Target string `json:"target,omitempty" cbor:"2,keyasint,omitempty"`
	// Before and After are content hashes, for an effect that can be checked
	// after a crash. An empty one stands for an absent file.
	Before string `json:"before,omitempty" cbor:"3,keyasint,omitempty"`
	After  string `json:"after,omitempty" cbor:"4,keyasint,omitempty"`
	// Operation names the effect in the undo log.
	Operation string   `json:"operation,omitempty" cbor:"5,keyasint,omitempty"`
	Evidence  Evidence `json:"evidence,omitempty" cbor:"6,keyasint,omitempty"`
	// Decided is set when the evidence comes from the user or from Receipt.
	Decided bool   `json:"decided,omitzero" cbor:"7,keyasint,omitempty"`
	Receipt string `json:"receipt,omitempty" cbor:"8,keyasint,omitempty"`
	// Rollback marks an effect that takes back an earlier one of the same call.
	// It is the only kind that may begin during an abort.
	Rollback bool `json:"rollback,omitzero" cbor:"9,keyasint,omitempty"`
}

// Evidence sums up the work's effects: unknown if any is, else applied if any
// is. Work that never got an intent is not applied.
func (w *Work) Evidence() Evidence {
	sum := NotApplied
	for _, effect := range w.Effects {
		switch effect.Evidence {
		case Applied:
			sum = Applied
		case NotApplied:
		default:
			return Unknown
		}
	}
	return sum
}

// NeedsDecision reports whether the work was cut off with an effect whose
// outcome is unknown, and nobody has said what to make of that.
func (w *Work) NeedsDecision() bool {
	for _, effect := range w.Effects {
		if w.Status == Waiting && effect.Evidence == Unknown && !effect.Decided {
			return true
		}
	}
	return false
}

// Result is how work ended.
type Result string

// The results.
const (
	Done    Result = "done"
	Failed  Result = "failed"
	Aborted Result = "aborted"
	// Interrupted work was cut off by a crash or a close, and then left behind.
	Interrupted Result = "interrupted"
	// Withdrawn is a prompt that was taken back from the queue.
	Withdrawn Result = "withdrawn"
)

// Outcome is the end of a work item.
type Outcome struct {
	Result Result `json:"result" cbor:"1,keyasint"`
	// Error is one line on why the work did not get done.
	Error string `json:"error,omitempty" cbor:"2,keyasint,omitempty"`
	// Answer is a prompt's last reply.
	Answer EntryID `json:"answer,omitzero" cbor:"3,keyasint,omitempty"`
	// Text is a command's output. In a receipt it is also the answer's text.
	Text string `json:"text,omitempty" cbor:"4,keyasint,omitempty"`
	// Limit names the limit that a prompt failed on, if it did.
	Limit Limit `json:"limit,omitempty" cbor:"5,keyasint,omitempty"`
	// Next is the session that a command such as /new has switched to.
	Next *Successor `json:"next,omitempty" cbor:"6,keyasint,omitempty" plugin:"-"`
	// Exit says that a plugin has asked the frontend to exit.
	Exit bool `json:"exit,omitzero" cbor:"7,keyasint,omitempty" plugin:"-"`
	// Reloaded says that a command has loaded the settings and plugins again.
	Reloaded bool `json:"reloaded,omitzero" cbor:"8,keyasint,omitempty" plugin:"-"`
	// Check is the verdict of [Settings.Check], if that ran. A run with a check is done only if it passed.
	Check *Check `json:"check,omitempty" cbor:"30,keyasint,omitempty"`
}

// Err returns why the work did not get done, or nil if it did.
func (o Outcome) Err() error {
	if o.Result == Done || o.Result == "" {
		return nil
	}
	return errors.New(cmp.Or(o.Error, "the work was "+string(o.Result)))
}

// Successor is the session that takes the place of another. Package client switches to it.
type Successor struct {
	ID string `json:"id" cbor:"1,keyasint,omitempty"`
	// Path is empty for a session with no file. The frontend then opens a new one.
	Path string `json:"path" cbor:"2,keyasint,omitempty"`
	// EditorText is a draft for the editor.
	EditorText string `json:"editor_text,omitempty" cbor:"3,keyasint,omitempty"`
	// Prompts are to be submitted there.
	Prompts []Submission `json:"prompts,omitempty" cbor:"4,keyasint,omitempty"`
}

// Limit is a limit that can end a prompt.
type Limit string

// The limits: on a prompt's requests, on its cost, and on the length of one reply.
const (
	TurnLimit   Limit = "turns"
	CostLimit   Limit = "cost"
	LengthLimit Limit = "length"
)

// CutOff reports whether a crash has left work that waits to be continued or abandoned.
func (s *Snapshot) CutOff() bool {
	return slices.ContainsFunc(s.Work, func(w Work) bool { return w.Status == Waiting })
}
