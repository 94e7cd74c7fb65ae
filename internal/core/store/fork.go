package store

import (
	"fmt"
	"maps"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// Fork writes a new session with the history of now up to the commit of entry
// at, or all of it if at is zero. Payloads are copied as they are, so ids,
// replay and records from a newer smith all survive.
func (l Log) Fork(now *kernel.State, at session.EntryID, to Target) error {
	then, leaf, err := l.forkPoint(now, at)
	if err != nil {
		return err
	}
	labels := maps.Clone(now.Labels)
	maps.DeleteFunc(labels, func(id session.EntryID, _ string) bool { return id.Seq() > then.Seq })
	return to.build(func(writer *journal.Writer) error {
		if err := l.copyFrames(writer, then.Seq); err != nil {
			return err
		}
		forked := &kernel.Forked{
			Leaf:     leaf,
			Values:   kernel.ForkValues(then, now),
			Labels:   labels,
			Settings: now.Settings,
		}
		_, err := appendStep(writer, then, to.Header.Created, forked)
		return err
	})
}

// forkPoint returns the state that a fork continues from, and its leaf.
func (l Log) forkPoint(now *kernel.State, at session.EntryID) (then *kernel.State, leaf session.EntryID, err error) {
	switch at {
	case 0:
		then = new(*now)
		then.Context = now.ContextUpTo(now.Leaf) // a copy, since now has a successor of its own
		return then, now.Leaf, nil
	case session.Root:
		return &kernel.State{}, 0, nil
	}
	folded, err := l.StateAt(at.Seq())
	return folded.State, at, err
}

func (l Log) copyFrames(writer *journal.Writer, through uint64) error {
	if through == 0 {
		return nil
	}
	for frame, err := range l.Frames(1) {
		if err == nil {
			_, err = writer.Append(frame.Payload, frame.Checkpoint == frame.Seq)
		}
		if err != nil || frame.Seq == through {
			return err
		}
	}
	return fmt.Errorf("copying commit %d: %w", through, journal.ErrNoFrame)
}
