// Package kernel defines the records of a session and the state that they fold
// into. It is pure: it has no clock, randomness, file, network or goroutine.
//
// Folding is total. A record about work that is not there does nothing, which
// is what lets a repaired file open.
package kernel

import (
	"iter"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"smith.example/smith/session"
)

// Record is a pointer to one of the types that [recordTypes] lists, or to [Unknown].
type Record any

// Commit is records that land together or not at all: an input, and then what
// the agent made of it.
type Commit struct {
	Seq     uint64
	Time    int64 // Unix milliseconds
	Records []Record
}

// Input returns the commit's first record.
func (c *Commit) Input() Record { return c.Records[0] }

// Each yields a commit's records of one type.
func Each[R Record](c *Commit) iter.Seq[R] {
	return func(yield func(R) bool) {
		for _, record := range c.Records {
			if r, ok := record.(R); ok && !yield(r) {
				return
			}
		}
	}
}

// Entry returns an entry that the commit made, or nil. A lost commit has a
// stand-in for any entry, which leads on to what came before it.
func (c *Commit) Entry(id session.EntryID) *session.Entry {
	for appended := range Each[*Appended](c) {
		if appended.Entry.ID == id {
			return appended.Entry
		}
	}
	if lost, ok := c.Input().(*Lost); ok {
		gap := &session.Entry{
			ID:     id,
			Parent: lost.Leaf,
			Time:   c.Time,
			Kind:   session.CustomEntry,
			Type:   "lost",
			Hidden: true,
		}
		if len(c.Records) > 1 { // it has the note about the gap
			gap.Parent = session.NewEntryID(c.Seq, 0)
		}
		return gap
	}
	return nil
}

// Opened opens a work item.
type Opened struct {
	Work *session.Work `cbor:"1,keyasint"`
	// Shared, on disk, points into the input for content that it already has.
	Shared int `cbor:"2,keyasint,omitempty"`
}

// Advanced changes a work item's status.
type Advanced struct {
	ID     session.WorkID   `cbor:"1,keyasint"`
	Kind   session.WorkKind `cbor:"2,keyasint"`
	Status session.Status   `cbor:"3,keyasint"`
}

// Closed ends a work item. For a submission it gives the receipt its outcome.
type Closed struct {
	ID      session.WorkID   `cbor:"1,keyasint"`
	Kind    session.WorkKind `cbor:"2,keyasint"`
	Outcome session.Outcome  `cbor:"3,keyasint"`
	// Digest sums up a round's calls and their results.
	Digest uint64 `cbor:"4,keyasint,omitempty"`
}

// Appended adds an entry, which becomes the leaf.
type Appended struct {
	Entry *session.Entry `cbor:"1,keyasint"`
	// Shared, on disk, points into the input for content that it already has.
	Shared int `cbor:"2,keyasint,omitempty"`
}

// Requested is the intent of a model request. The request itself is the
// round config, the context and the plan, which Digest sums up.
type Requested struct {
	Digest uint64 `cbor:"1,keyasint"`
	// Model is there when it differs from the last request's.
	Model string `cbor:"2,keyasint,omitempty"`
	// NewPrefix makes the round config the [Prefix] of this request and those after it.
	NewPrefix bool `cbor:"3,keyasint,omitempty"`
}

// Retrying says that a failed request will be made again.
type Retrying struct {
	Retry session.Retry `cbor:"1,keyasint"`
}

// Run is the agent's memory between commits. Each record replaces the last.
type Run struct {
	// Paused holds the queue back, after an abort or a crash.
	Paused   bool `cbor:"1,keyasint,omitempty"`
	Aborting bool `cbor:"2,keyasint,omitempty"`
	// Prompt is the newest prompt, until a request has carried it.
	Prompt session.EntryID `cbor:"3,keyasint,omitempty"`
	Rounds int             `cbor:"4,keyasint,omitempty"`
	Cost   float64         `cbor:"5,keyasint,omitempty"`
	// Retries, Waits (for a rate limit) and Overflows count failed requests since the last good one.
	Retries   int `cbor:"6,keyasint,omitempty"`
	Waits     int `cbor:"13,keyasint,omitempty"`
	Overflows int `cbor:"7,keyasint,omitempty"`
	// Compacted is set from a compaction until the next request.
	Compacted bool `cbor:"8,keyasint,omitempty"`
	// FailedCompactions counts compactions in a row that failed or freed too little.
	FailedCompactions int `cbor:"9,keyasint,omitempty"`
	// Continues says that some call of this batch did not ask to terminate.
	Continues bool `cbor:"10,keyasint,omitempty"`
	// Progressed, and key 12, were used by version 1 of the agent.
	Progressed bool `cbor:"11,keyasint,omitempty"`
	// Fallback is the model that has taken over for the rest of the run.
	Fallback string `cbor:"14,keyasint,omitempty"`
	// Digest sums up the calls of this batch that have finished.
	Digest uint64 `cbor:"15,keyasint,omitempty"`
	// Polling and LoopWarned say that, since the last round that was new, a call
	// has waited for something, and the model has been warned of a loop.
	Polling    bool `cbor:"16,keyasint,omitempty"`
	LoopWarned bool `cbor:"17,keyasint,omitempty"`
	// Settles has the plugins asked before the run ends, and Ending is its outcome until they have answered.
	Settles bool             `cbor:"30,keyasint,omitempty"`
	Ending  *session.Outcome `cbor:"31,keyasint,omitempty"`
	// Continuations counts how often they have continued it. Continued is set from then until the next request.
	Continuations int  `cbor:"32,keyasint,omitempty"`
	Continued     bool `cbor:"33,keyasint,omitempty"`
}

// Unknown is a record from a newer smith.
type Unknown struct {
	Type int64
	Body cbor.RawMessage
}

// recordTypes lists the records by their numbers on disk, which never change.
// A positive number is essential: a smith that does not know it must not write
// to the session. A record that older builds may ignore takes a negative one.
func recordTypes() []Record {
	return []Record{
		1: (*Opened)(nil), 2: (*Advanced)(nil), 3: (*Closed)(nil), 4: (*Appended)(nil),
		5: (*Requested)(nil), 6: (*Retrying)(nil), 7: (*Run)(nil), 8: (*Checkpoint)(nil),
		9: (*Submitted)(nil), 10: (*Commanded)(nil), 11: (*Planned)(nil), 12: (*Piece)(nil),
		13: (*Replied)(nil), 14: (*Began)(nil), 15: (*Intended)(nil), 16: (*Finished)(nil),
		17: (*AbortAsked)(nil), 18: (*CompactAsked)(nil), 19: (*Recovered)(nil), 20: (*Resumed)(nil),
		21: (*Decided)(nil), 22: (*Rebound)(nil), 23: (*Abandoned)(nil), 24: (*Withdrawn)(nil),
		25: (*Added)(nil), 26: (*Moved)(nil), 27: (*Labelled)(nil), 28: (*Named)(nil),
		29: (*Configured)(nil), 30: (*Forked)(nil), 31: (*Lost)(nil), 32: (*Repaired)(nil),
		33: (*Rewritten)(nil), 34: (*Versioned)(nil), 35: (*Imported)(nil),
	}
}

// TypeName names a record's type, for people.
func TypeName(record Record) string { return reflect.TypeOf(record).Elem().Name() }
