// Package store reads and copies session files as commits: it joins the
// journal's frames to the kernel's records. There is no index. An id holds its
// commit's sequence number, and the journal finds a commit by that.
package store

import (
	"fmt"
	"iter"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// Log is the commits of one file. It is safe for concurrent use.
type Log struct{ *journal.Reader }

// Open opens a file to read.
func Open(fs journal.FS, path string) (Log, error) {
	reader, err := journal.Open(fs, path)
	return Log{reader}, err
}

// Explain adds the file and the next step to an error about damage.
func Explain(path string, damage *journal.DamageError) error {
	return session.Errorf(damage,
		"%s is damaged at offset %d; `smith repair` copies all that can be read into a new session", path,
		damage.Offset)
}

// Header returns what the file says of itself.
func (l Log) Header() (kernel.Header, error) { return kernel.DecodeHeader(l.Meta()) }

// Read is a commit and the frame that held it.
type Read struct {
	*kernel.Commit
	Frame journal.Frame
}

func (l Log) decode(frame journal.Frame) (Read, error) {
	commit, err := kernel.Decode(frame.Seq, frame.Payload, func(seq uint64) ([]byte, error) {
		piece, err := l.Get(seq)
		return piece.Payload, err
	})
	return Read{commit, frame}, err
}

// Commit returns one commit.
func (l Log) Commit(seq uint64) (Read, error) {
	frame, err := l.Get(seq)
	if err != nil {
		return Read{}, err
	}
	return l.decode(frame)
}

// Commits yields the commits from one sequence number through another. An error ends it.
func (l Log) Commits(from, through uint64) iter.Seq2[Read, error] {
	return func(yield func(Read, error) bool) {
		for frame, err := range l.framesThrough(from, through) {
			var read Read
			if err == nil {
				read, err = l.decode(frame)
			}
			if !yield(read, err) || err != nil {
				return
			}
		}
	}
}

func (l Log) framesThrough(from, through uint64) iter.Seq2[journal.Frame, error] {
	return func(yield func(journal.Frame, error) bool) {
		if from > through {
			return
		}
		for frame, err := range l.Frames(from) {
			if !yield(frame, err) || err != nil || frame.Seq == through {
				return
			}
		}
		yield(journal.Frame{}, fmt.Errorf("reading commit %d: %w", through, journal.ErrNoFrame))
	}
}

// Folded is a state, and how far it lies from its checkpoint.
type Folded struct {
	*kernel.State
	// CheckpointBytes is the size of the last checkpoint, and TailBytes that of
	// the commits since.
	CheckpointBytes, TailBytes int
}

// StateAt returns the state after a commit, folding from the checkpoint before it.
func (l Log) StateAt(seq uint64) (Folded, error) { return l.foldTo(seq, l.Fold) }

// Outline returns the last state without its context, which is nearly all that it costs to read.
func (l Log) Outline() (*kernel.State, error) {
	folded, err := l.foldTo(l.Last().Seq, func(state *kernel.State, commit *kernel.Commit) error {
		state.FoldCommit(commit)
		state.Context = nil
		return nil
	})
	return folded.State, err
}

func (l Log) foldTo(seq uint64, fold func(*kernel.State, *kernel.Commit) error) (Folded, error) {
	folded := Folded{State: &kernel.State{}}
	if seq == 0 {
		return folded, nil
	}
	frame, err := l.Get(seq)
	if err != nil {
		return folded, err
	}
	commits, err := l.decodeAll(l.framesThrough(max(frame.Checkpoint, 1), seq))
	if err != nil {
		return folded, err
	}
	for _, commit := range commits {
		if err := fold(folded.State, commit.Commit); err != nil {
			return folded, err
		}
		folded.Count(commit.Commit, commit.bytes)
	}
	return folded, nil
}

// Fold folds a commit that was read from this log into a state that is not shared.
func (l Log) Fold(state *kernel.State, commit *kernel.Commit) error {
	if err := commit.Load(l.Entries); err != nil {
		return err
	}
	state.FoldCommit(commit)
	return nil
}

// Outcome finds how work ended, reading on from the commit that opened it.
func (l Log) Outcome(id session.WorkID, through uint64) (session.Outcome, error) {
	for read, err := range l.Commits(id.Seq(), through) {
		if err != nil {
			return session.Outcome{}, err
		}
		for closed := range kernel.Each[*kernel.Closed](read.Commit) {
			if closed.ID == id {
				return closed.Outcome, nil
			}
		}
	}
	return session.Outcome{
		Result: session.Interrupted,
		Error:  "its outcome was lost to damage in the session file",
	}, nil
}

// Keys returns every request key, with the submission that it admitted.
func (l Log) Keys() (map[string]session.WorkID, error) {
	keys := map[string]session.WorkID{}
	for frame, err := range l.Frames(1) {
		var key string
		if err == nil {
			key, err = kernel.KeyOf(frame.Payload)
		}
		if err != nil {
			return nil, err
		}
		if key != "" {
			// A submission is the first work that its commit opens.
			keys[key] = session.WorkID(session.NewEntryID(frame.Seq, 0))
		}
	}
	return keys, nil
}
