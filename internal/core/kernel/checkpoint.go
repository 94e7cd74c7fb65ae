package kernel

import (
	"fmt"
	"slices"

	"smith.example/smith/session"
)

// Checkpoint is a whole state, alone in its commit. Opening a session folds
// from the last one. None is taken while a reply has saved pieces.
type Checkpoint struct {
	State   *State  `cbor:"1,keyasint"`
	Context Refs    `cbor:"2,keyasint"`
	Values  []Write `cbor:"3,keyasint,omitempty"`
}

// Checkpoint returns the record that restores this state.
func (s *State) Checkpoint() *Checkpoint {
	return &Checkpoint{State: s, Context: NewRefs(s.Context), Values: s.Values.List(func(Write) bool { return true })}
}

func (s *State) restore(r *Checkpoint) {
	restored := r.State.Next(s.Time)
	restored.Seq = s.Seq
	restored.Pieces = nil
	restored.Context = slices.Clip(r.Context.Entries)
	restored.Values = Values{}
	restored.Values.write(r.Values)
	*s = *restored
}

// Refs is a list of entries that is stored by reference, as the differences
// between their ids. After decoding, [Commit.Load] fills in Entries.
type Refs struct {
	Steps   []int64          `cbor:"1,keyasint,omitempty"`
	Entries []*session.Entry `cbor:"-"`
}

// NewRefs refers to entries.
func NewRefs(entries []*session.Entry) Refs {
	refs := Refs{Steps: make([]int64, len(entries)), Entries: entries}
	var last session.EntryID
	for i, entry := range entries {
		refs.Steps[i] = int64(entry.ID - last)
		last = entry.ID
	}
	return refs
}

// IDs returns the ids that are referred to.
func (r *Refs) IDs() []session.EntryID {
	ids := make([]session.EntryID, len(r.Steps))
	var last session.EntryID
	for i, step := range r.Steps {
		last += session.EntryID(step)
		ids[i] = last
	}
	return ids
}

// Load fetches the entries that the commit only refers to, which folding needs.
func (c *Commit) Load(fetch func([]session.EntryID) ([]*session.Entry, error)) (err error) {
	var refs *Refs
	switch input := c.Input().(type) {
	case *Checkpoint:
		refs = &input.Context
	case *Moved:
		refs = &input.Context
	default:
		return nil
	}
	if refs.Entries, err = fetch(refs.IDs()); err != nil {
		return fmt.Errorf("loading the context of commit %d: %w", c.Seq, err)
	}
	return nil
}
