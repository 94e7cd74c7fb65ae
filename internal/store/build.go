package store

import (
	"bytes"
	"slices"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/journal"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/session"
)

// A checkpoint is due when the commits since the last one take checkpointEvery
// bytes, and checkpointRatio times that one's size. The first bounds the work
// of opening; the second bounds what checkpoints add to the file.
const (
	checkpointEvery = 1 << 20
	checkpointRatio = 20
)

// CheckpointDue reports whether a checkpoint should follow the newest commit.
func (f *Folded) CheckpointDue(c *kernel.Commit) bool {
	// After a compaction, folding from an older checkpoint would load a context that is gone.
	compacted := slices.ContainsFunc(c.Records, func(r kernel.Record) bool {
		appended, ok := r.(*kernel.Appended)
		return ok && appended.Entry.Kind == session.CompactionEntry
	})
	_, moved := c.Input().(*kernel.Moved)
	return compacted || moved || f.TailBytes >= max(checkpointEvery, checkpointRatio*f.CheckpointBytes)
}

// Builder writes a session from inputs that start nothing. The entries in its
// state have no content, so that its memory does not grow with theirs.
type Builder struct {
	Folded
	writer *journal.Writer
	buffer bytes.Buffer
}

// Build makes the file from what fill commits, whole or not at all.
func (t Target) Build(fill func(*Builder) error) error {
	return t.build(func(writer *journal.Writer) error {
		b := &Builder{Folded: Folded{State: &kernel.State{}}, writer: writer}
		if _, err := b.Commit(t.Header.Created, &kernel.Versioned{Agent: agent.Version}); err != nil {
			return err
		}
		return fill(b)
	})
}

// Log reads what has been committed so far.
func (b *Builder) Log() Log { return Log{b.writer.Reader()} }

// Commit takes an input through the agent, and returns the last entry that it
// made, if any, without its content.
func (b *Builder) Commit(now int64, input kernel.Record) (made *session.Entry, err error) {
	result, err := agent.Step(b.State, now, input)
	if err == nil {
		_, err = Append(b.writer, &b.buffer, result.Commit, b.State)
	}
	if err != nil {
		return nil, err
	}
	for _, record := range result.Commit.Records {
		if appended, ok := record.(*kernel.Appended); ok {
			made = appended.Entry
			made.Message, made.Data = nil, nil
		}
	}
	b.State, b.TailBytes = result.State, b.TailBytes+b.buffer.Len()
	if _, is := input.(*kernel.Checkpoint); is {
		b.CheckpointBytes, b.TailBytes = b.buffer.Len(), 0
	} else if b.CheckpointDue(result.Commit) {
		_, err = b.Commit(now, b.Checkpoint())
	}
	return made, err
}
