package kernel

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// Content is stored once. An entry or work item points into its commit's input
// for what that already holds, a reply points to its pieces, and ids and times
// follow from a record's place.

var errMalformed = errors.New("a record is incomplete, or refers to something that is not there")

// drafts returns the content that an input brings.
func drafts(input Record) []session.Entry {
	switch in := input.(type) {
	case *Submitted:
		return []session.Entry{{Message: in.Message}}
	case *Replied:
		return []session.Entry{{Message: in.Message}}
	case *Planned:
		return in.Notes
	case *Finished:
		return in.Entries
	case *Added:
		return in.Entries
	case *Imported:
		return []session.Entry{in.Entry}
	case *Moved:
		return in.Notes
	}
	return nil
}

// stored returns a record as it goes to disk.
func stored(record, input Record, before *State) Record {
	switch r := record.(type) {
	case *Appended:
		entry := *r.Entry
		shared := 1 + slices.IndexFunc(drafts(input), func(draft session.Entry) bool {
			return draft.Message == entry.Message && bytes.Equal(draft.Data, entry.Data)
		})
		if shared > 0 {
			entry.Message, entry.Data = nil, nil
		}
		return &Appended{Entry: &entry, Shared: shared}
	case *Opened:
		return storedWork(*r.Work, input)
	case *Replied:
		return storedReply(*r, before.Pieces)
	}
	return record
}

func storedWork(work session.Work, input Record) *Opened {
	opened := &Opened{Work: &work}
	work.ID, work.Since = 0, 0
	switch in := input.(type) {
	case *Submitted:
		if work.Message == in.Message {
			opened.Shared, work.Message = 1, nil
		}
	case *Replied:
		opened.Shared = 1 + slices.IndexFunc(in.Message.Content, func(b llm.Block) bool {
			return b.Type == llm.ToolCall && b.ID == work.CallID && b.Name == work.Name && b.Text == work.Args
		})
		if opened.Shared > 0 {
			work.CallID, work.Name, work.Args = "", "", ""
		}
	}
	return opened
}

func storedReply(reply Replied, pieces []*Piece) *Replied {
	if len(pieces) == 0 {
		return &reply
	}
	message := *reply.Message
	message.Content = slices.Clone(message.Content)
	reply.Message, reply.Pieces, reply.Saved = &message, nil, nil
	for _, piece := range pieces {
		reply.Pieces = append(reply.Pieces, piece.seq)
	}
	saved := joinPieces(pieces)
	for i := range min(len(saved), len(message.Content)) {
		block := &message.Content[i]
		rest := strings.TrimPrefix(block.Text, saved[i].Text)
		reply.Saved = append(reply.Saved, len(block.Text)-len(rest))
		block.Text = rest
	}
	return &reply
}

// restoreShared undoes stored, and checks that the commit is safe to fold.
func (c *Commit) restoreShared(payloadOf func(uint64) ([]byte, error)) error {
	entries, works := 0, 0
	for _, record := range c.Records {
		var err error
		switch r := record.(type) {
		case *Submitted:
			err = need(r.Message != nil)
		case *Checkpoint:
			err = need(r.State != nil)
		case *Replied:
			err = r.restore(payloadOf)
		case *Appended:
			err = r.restore(c, session.NewEntryID(c.Seq, entries))
			entries++
		case *Opened:
			err = r.restore(c, session.WorkID(session.NewEntryID(c.Seq, works)))
			works++
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func need(condition bool) error {
	if !condition {
		return errMalformed
	}
	return nil
}

func (r *Appended) restore(c *Commit, id session.EntryID) error {
	given := drafts(c.Input())
	if r.Entry == nil || r.Entry.Parent >= id || r.Shared < 0 || r.Shared > len(given) {
		return errMalformed
	}
	r.Entry.ID, r.Entry.Time = id, c.Time
	if r.Shared > 0 {
		draft := given[r.Shared-1]
		r.Entry.Message, r.Entry.Data = draft.Message, draft.Data
		r.Shared = 0
	}
	return nil
}

func (r *Opened) restore(c *Commit, id session.WorkID) error {
	if r.Work == nil {
		return errMalformed
	}
	r.Work.ID, r.Work.Since = id, c.Time
	if r.Shared == 0 {
		return nil
	}
	switch in := c.Input().(type) {
	case *Submitted:
		r.Work.Message = in.Message
	case *Replied:
		if r.Shared < 0 || r.Shared > len(in.Message.Content) {
			return errMalformed
		}
		call := in.Message.Content[r.Shared-1]
		r.Work.CallID, r.Work.Name, r.Work.Args = call.ID, call.Name, call.Text
	}
	r.Shared = 0
	return nil
}

func (r *Replied) restore(payloadOf func(uint64) ([]byte, error)) error {
	if r.Message == nil || len(r.Saved) > len(r.Message.Content) {
		return errMalformed
	}
	var pieces []*Piece
	for _, seq := range r.Pieces {
		payload, err := payloadOf(seq)
		if err != nil {
			return err
		}
		c, err := decodeRecords(seq, payload)
		if err != nil {
			return err
		}
		if piece, ok := c.Input().(*Piece); ok {
			pieces = append(pieces, piece)
		}
	}
	saved := joinPieces(pieces)
	for i, length := range r.Saved {
		block, text := &r.Message.Content[i], ""
		if i < len(saved) && length > 0 {
			text = saved[i].Text
		}
		block.Text = text + block.Text
		if len(text) != length {
			// Only a repaired file lacks a piece. A signature would not match what is left.
			block.Text += "\n[Part of this was lost to damage in the session file.]"
			block.Signature = ""
		}
	}
	r.Pieces, r.Saved = nil, nil
	return nil
}
