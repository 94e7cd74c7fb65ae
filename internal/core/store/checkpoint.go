package store

import (
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// A checkpoint is due when the commits since the last one take checkpointEvery
// bytes, and checkpointRatio times that one's size. The first limits the work
// of opening; the second limits what checkpoints add to the file.
const (
	checkpointEvery = 1 << 20
	checkpointRatio = 20
)

// CheckpointDue reports whether a checkpoint should follow the newest commit.
func (f *Folded) CheckpointDue(c *kernel.Commit) bool {
	// After a compaction, folding from an older checkpoint would load a context that is gone.
	for appended := range kernel.Each[*kernel.Appended](c) {
		if appended.Entry.Kind == session.CompactionEntry {
			return true
		}
	}
	_, moved := c.Input().(*kernel.Moved)
	return moved || f.TailBytes >= max(checkpointEvery, checkpointRatio*f.CheckpointBytes)
}

// Count takes note of a commit's size.
func (f *Folded) Count(c *kernel.Commit, size int) {
	if isCheckpoint(c) {
		f.CheckpointBytes, f.TailBytes = size, 0
	} else {
		f.TailBytes += size
	}
}

func isCheckpoint(c *kernel.Commit) bool {
	_, is := c.Input().(*kernel.Checkpoint)
	return is
}
