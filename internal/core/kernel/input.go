package kernel

import (
	"time"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// An input is something that came from outside the agent. It is the first
// record of its commit, so replay needs nothing but the file. Entries in an
// input are drafts, which the agent places in the tree.

// Submitted is a prompt.
type Submitted struct {
	Message  *llm.Message     `cbor:"1,keyasint"`
	Key      string           `cbor:"2,keyasint,omitempty"`
	Delivery session.Delivery `cbor:"3,keyasint,omitempty"`
	Source   session.Source   `cbor:"4,keyasint,omitempty"`
	// Rounds are those of the run that this prompt to an idle agent continues. They count towards its limit.
	Rounds int `cbor:"40,keyasint,omitempty"`
}

// Commanded is a slash command. One with no name is input that a hook handled.
type Commanded struct {
	Name   string         `cbor:"1,keyasint,omitempty"`
	Args   string         `cbor:"2,keyasint,omitempty"`
	Key    string         `cbor:"3,keyasint,omitempty"`
	Source session.Source `cbor:"4,keyasint,omitempty"`
}

// Planned is the plugins' answer before a request, with all else that the
// request depends on. RoundConfig and Limits are there only when they changed.
type Planned struct {
	Round       session.WorkID    `cbor:"1,keyasint"`
	RoundConfig *RoundConfig      `cbor:"2,keyasint,omitempty"`
	Limits      *Limits           `cbor:"3,keyasint,omitempty"`
	Model       string            `cbor:"4,keyasint,omitempty"`
	Thinking    llm.ThinkingLevel `cbor:"5,keyasint,omitempty"`
	Notes       []session.Entry   `cbor:"6,keyasint,omitempty"`
	Patch       []session.Splice  `cbor:"7,keyasint,omitempty"`
	Stop        bool              `cbor:"8,keyasint,omitempty"`
	Compact     bool              `cbor:"9,keyasint,omitempty"`
	Error       string            `cbor:"10,keyasint,omitempty"`
	// Limit names the limit that Error is about, if any.
	Limit session.Limit `cbor:"20,keyasint,omitempty"`
	// Settles has the plugins asked before the run ends.
	Settles bool `cbor:"30,keyasint,omitempty"`
}

// RoundConfig is the generation that a round is pinned to, and what it offers the model.
type RoundConfig struct {
	Generation string     `cbor:"1,keyasint,omitempty"`
	System     string     `cbor:"2,keyasint,omitempty"`
	Tools      []llm.Tool `cbor:"3,keyasint,omitempty"`
}

// Limits limit one run. Zero turns or cost means no limit.
type Limits struct {
	MaxTurns   int           `cbor:"1,keyasint,omitempty"`
	MaxCost    float64       `cbor:"2,keyasint,omitempty"`
	MaxRetries int           `cbor:"3,keyasint,omitempty"`
	RetryDelay time.Duration `cbor:"4,keyasint,omitempty"`
}

// Piece is what a reply has streamed since its last piece.
type Piece struct {
	Deltas []llm.Delta `cbor:"1,keyasint"`

	seq uint64
}

// Rewritten is the digest of a request body that a hook replaced.
type Rewritten struct {
	Round  session.WorkID `cbor:"1,keyasint"`
	Digest string         `cbor:"2,keyasint"`
}

// Replied is the end of a request. After an error, Message is what had arrived.
type Replied struct {
	Round   session.WorkID `cbor:"1,keyasint"`
	Message *llm.Message   `cbor:"2,keyasint"`
	Error   *llm.Error     `cbor:"3,keyasint,omitempty"`
	// Fallback is the model that could take over after the error.
	Fallback string `cbor:"6,keyasint,omitempty"`

	// On disk, the first Saved[i] bytes of block i are left to the Pieces.
	Pieces []uint64 `cbor:"4,keyasint,omitempty"`
	Saved  []int    `cbor:"5,keyasint,omitempty"`
}

// Began opens a task, or work of another Kind that a plugin may start.
type Began struct {
	Kind  session.WorkKind `cbor:"4,keyasint,omitempty"`
	Owner session.WorkID   `cbor:"1,keyasint,omitempty"`
	Name  string           `cbor:"2,keyasint,omitempty"`
	Args  string           `cbor:"3,keyasint,omitempty"`
}

// Intended is the intent of an effect.
type Intended struct {
	Work   session.WorkID `cbor:"1,keyasint"`
	Effect session.Effect `cbor:"2,keyasint"`
}

// Finished is the end of any work but a prompt or a round. With no Work, it
// is the state and usage of a hook that had no effect.
type Finished struct {
	Work session.WorkID `cbor:"1,keyasint,omitempty"`
	// Evidence settles the work's open intents, in order.
	Evidence []session.Evidence `cbor:"2,keyasint,omitempty"`
	Writes   []Write            `cbor:"3,keyasint,omitempty"`
	Usage    *llm.Usage         `cbor:"4,keyasint,omitempty"`
	// Entries begin with a call's result or a compaction's summary.
	Entries   []session.Entry `cbor:"5,keyasint,omitempty"`
	Terminate bool            `cbor:"6,keyasint,omitempty"`
	Text      string          `cbor:"7,keyasint,omitempty"`
	Error     string          `cbor:"8,keyasint,omitempty"`
	Aborted   bool            `cbor:"9,keyasint,omitempty"`
	// Seen is the newest entry that a compaction's summary covers.
	Seen session.EntryID `cbor:"10,keyasint,omitempty"`
	// Operations are those in the undo log that child sessions made for a call.
	Operations []string `cbor:"11,keyasint,omitempty"`
	// Next, Exit and Reloaded go into the work's outcome.
	Next     *session.Successor `cbor:"12,keyasint,omitempty"`
	Exit     bool               `cbor:"13,keyasint,omitempty"`
	Reloaded bool               `cbor:"14,keyasint,omitempty"`
	// Continue and Check are the answer to the settling of a run.
	Continue bool           `cbor:"30,keyasint,omitempty"`
	Check    *session.Check `cbor:"31,keyasint,omitempty"`
}

// AbortAsked is the user's request to stop.
type AbortAsked struct{}

// CompactAsked is the user's request for a compaction.
type CompactAsked struct {
	Instructions string `cbor:"1,keyasint,omitempty"`
}

// Recovered is the first commit after a crash or close that left work running.
type Recovered struct {
	// Torn says that bytes were set aside, and may have held an intent.
	Torn     bool      `cbor:"1,keyasint,omitempty"`
	Findings []Finding `cbor:"2,keyasint,omitempty"`
}

// Finding settles one work item's open intents, in order.
type Finding struct {
	Work     session.WorkID     `cbor:"1,keyasint"`
	Evidence []session.Evidence `cbor:"2,keyasint"`
	// Tally, if set, is all that the finding says.
	Tally *session.Tally `cbor:"3,keyasint,omitempty"`
}

// Resumed is the request to continue without a prompt, under a generation.
type Resumed struct {
	Generation string `cbor:"1,keyasint,omitempty"`
}

// Decided settles the unknown effects of one waiting work item, or of all.
type Decided struct {
	Work     session.WorkID   `cbor:"1,keyasint,omitempty"`
	Evidence session.Evidence `cbor:"2,keyasint"`
	Receipt  string           `cbor:"3,keyasint,omitempty"`
}

// Rebound pins waiting work to another generation.
type Rebound struct {
	Generation string `cbor:"1,keyasint"`
}

// Abandoned ends all waiting work.
type Abandoned struct{}

// Withdrawn takes one prompt, or all, back from the queue.
type Withdrawn struct {
	Work session.WorkID `cbor:"1,keyasint,omitempty"`
}

// Added is entries to append.
type Added struct {
	Entries []session.Entry `cbor:"1,keyasint"`
}

// Imported is an entry, of any kind, from another program's session. Its parent
// is the leaf, or an entry to which the state [State.CanRewind].
type Imported struct {
	Entry session.Entry `cbor:"1,keyasint"`
}

// Moved makes another entry the leaf. It carries that branch's context and
// state, so folding it reads no history.
type Moved struct {
	Leaf    session.EntryID `cbor:"1,keyasint,omitempty"`
	Context Refs            `cbor:"2,keyasint"`
	Values  []Write         `cbor:"3,keyasint,omitempty"`
	Notes   []session.Entry `cbor:"4,keyasint,omitempty"`
}

// Labelled sets or removes a label.
type Labelled struct {
	Entry session.EntryID `cbor:"1,keyasint"`
	Label string          `cbor:"2,keyasint,omitempty"`
}

// Named names the session.
type Named struct {
	Name string `cbor:"1,keyasint,omitempty"`
}

// Configured changes the settings that it has.
type Configured struct {
	Settings session.Settings `cbor:"1,keyasint"`
}

// Forked follows the commits that a fork copied, and says what it starts with.
type Forked struct {
	Leaf     session.EntryID            `cbor:"1,keyasint,omitempty"`
	Values   []Write                    `cbor:"2,keyasint,omitempty"`
	Labels   map[session.EntryID]string `cbor:"3,keyasint,omitempty"`
	Settings session.Settings           `cbor:"4,keyasint"`
}

// Versioned says which version of the agent makes the commits from here on.
type Versioned struct {
	Agent int `cbor:"1,keyasint"`
}

// Lost stands in a repaired file for a commit that was damaged, so that later
// ids stay true. Whatever hung from that commit now hangs from Leaf.
type Lost struct {
	Leaf session.EntryID `cbor:"1,keyasint,omitempty"`
	// Commits counts the lost ones in a row, in the first of them.
	Commits uint64 `cbor:"2,keyasint,omitempty"`
}

// Repaired ends a repaired file's salvaged commits.
type Repaired struct{}
