package store

import (
	"bytes"
	"errors"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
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
	return journal.Replace(t.FS, t.Path, func(partial string) error {
		writer, err := t.Create(partial)
		if err != nil {
			return err
		}
		return errors.Join(fill(writer), writer.Close())
	})
}

// Append encodes a commit that follows a state, and appends it as one frame.
func Append(
	writer *journal.Writer, buffer *bytes.Buffer, commit *kernel.Commit, before *kernel.State,
) (journal.Frame, error) {
	buffer.Reset()
	if err := kernel.Encode(buffer, commit, before); err != nil {
		return journal.Frame{}, err
	}
	return writer.Append(buffer.Bytes(), isCheckpoint(commit))
}

// appendStep appends what the agent makes of an input, and returns the next state.
func appendStep(writer *journal.Writer, state *kernel.State, now int64, input kernel.Record) (*kernel.State, error) {
	result, err := agent.Step(state, now, input)
	if err == nil {
		_, err = Append(writer, new(bytes.Buffer), result.Commit, state)
	}
	return result.State, err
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
	for appended := range kernel.Each[*kernel.Appended](result.Commit) {
		made = appended.Entry
		made.Message, made.Data = nil, nil
	}
	b.State = result.State
	b.Count(result.Commit, b.buffer.Len())
	if b.CheckpointDue(result.Commit) {
		_, err = b.Commit(now, b.Checkpoint())
	}
	return made, err
}
