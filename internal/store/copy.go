package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"smith.example/smith/internal/agent"
	"smith.example/smith/internal/journal"
	"smith.example/smith/internal/kernel"
	"smith.example/smith/session"
)

// Target is a session file to be made.
type Target struct {
	FS     journal.FS
	Path   string
	Header kernel.Header
}

// Create starts the file at path.
func (t Target) Create(path string) (*journal.Writer, error) {
	meta, err := t.Header.Encode()
	if err != nil {
		return nil, err
	}
	return journal.Create(t.FS, path, meta)
}

// build makes the file whole or not at all.
func (t Target) build(fill func(*journal.Writer) error) error {
	partial := t.Path + ".partial"
	writer, err := t.Create(partial)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(writer), writer.Close()); err == nil {
		err = t.FS.Rename(partial, t.Path)
	}
	if err != nil {
		return errors.Join(err, t.FS.Remove(partial))
	}
	return t.FS.SyncDir(filepath.Dir(t.Path))
}

// Append encodes a commit that follows a state, and appends it as one frame.
func Append(writer *journal.Writer, buffer *bytes.Buffer, commit *kernel.Commit, before *kernel.State) (journal.Frame, error) {
	buffer.Reset()
	if err := kernel.Encode(buffer, commit, before); err != nil {
		return journal.Frame{}, err
	}
	_, checkpoint := commit.Input().(*kernel.Checkpoint)
	return writer.Append(buffer.Bytes(), checkpoint)
}

// appendStep appends what the agent makes of an input, and returns the next state.
func appendStep(writer *journal.Writer, state *kernel.State, now int64, input kernel.Record) (*kernel.State, error) {
	result, err := agent.Step(state, now, input)
	if err == nil {
		_, err = Append(writer, new(bytes.Buffer), result.Commit, state)
	}
	return result.State, err
}

// Fork writes a new session with the history of now up to the commit of entry
// at, or all of it if at is zero. Payloads are copied as they are, so ids,
// replay and records from a newer smith all survive.
func (l Log) Fork(now *kernel.State, at session.EntryID, to Target) error {
	leaf, then := now.Leaf, now.Next(now.Time)
	then.Seq, then.Context = now.Seq, now.ContextUpTo(leaf)
	if at != 0 {
		folded, err := l.StateAt(at.Seq())
		if err != nil {
			return err
		}
		if leaf, then = at, folded.State; at == session.Root {
			leaf = 0
		}
	}
	labels := maps.Clone(now.Labels)
	maps.DeleteFunc(labels, func(id session.EntryID, _ string) bool { return id.Seq() > then.Seq })
	return to.build(func(writer *journal.Writer) error {
		if err := l.copyFrames(writer, then.Seq); err != nil {
			return err
		}
		forked := &kernel.Forked{Leaf: leaf, Values: kernel.ForkValues(then, now), Labels: labels, Settings: now.Settings}
		_, err := appendStep(writer, then, to.Header.Created, forked)
		return err
	})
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

// Salvaged counts what a repair kept and what it could not.
type Salvaged struct{ Kept, Lost uint64 }

// maxGap is more commits than any file has lost; a wider gap is a false frame.
const maxGap = 1 << 24

// Repair copies every commit that still verifies into a new file, and leaves
// the old one as it is. to is given the old header, which is zero if it is lost.
func Repair(fs journal.FS, path string, to func(kernel.Header) Target) (Salvaged, error) {
	meta, frames, err := journal.Salvage(fs, path)
	if err != nil {
		return Salvaged{}, err
	}
	report, err := journal.Verify(fs, path)
	if err != nil {
		return Salvaged{}, err
	}
	header, _ := kernel.DecodeHeader(meta)
	target, count := to(header), Salvaged{}
	err = target.build(func(writer *journal.Writer) (err error) {
		state, log := &kernel.State{}, Log{writer.Reader()}
		loseThrough := func(last uint64) (err error) {
			for gap := last - state.Seq; state.Seq < last && err == nil; gap = 0 {
				state, err = appendStep(writer, state, state.Time, &kernel.Lost{Leaf: state.Leaf, Commits: gap})
				count.Lost++
			}
			return err
		}
		last := report.Durable
		for frame, err := range frames {
			if err != nil {
				return err
			}
			if frame.Seq <= state.Seq || frame.Seq-state.Seq > maxGap {
				continue
			}
			if err := loseThrough(frame.Seq - 1); err != nil {
				return err
			}
			last = max(last, frame.Seq)
			read, err := log.decode(frame)
			if err != nil || log.Fold(state, read.Commit) != nil {
				continue
			}
			if _, err = writer.Append(frame.Payload, frame.Checkpoint == frame.Seq); err != nil {
				return err
			}
			count.Kept++
		}
		// No later frame shows a loss at the end, but a mark or a torn tail does.
		if report.TornFrame {
			last = max(last, state.Seq+1)
		}
		if err := loseThrough(min(last, state.Seq+maxGap)); err != nil {
			return err
		}
		_, err = appendStep(writer, state, max(target.Header.Created, state.Time), &kernel.Repaired{})
		return err
	})
	return count, err
}
