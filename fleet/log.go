package fleet

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// batch is what one append adds to a log: all of it counts, or none. The numbers
// in the cbor tags here are stored, and never change.
type batch struct {
	// Dir is the checkout of the home whose epoch begins here.
	Dir string `cbor:"1,keyasint,omitempty"`
	// Changes come before Frames, which may hold their evidence.
	Changes []change `cbor:"2,keyasint,omitempty"`
	Frames  []frames `cbor:"3,keyasint,omitempty"`
	Result  *Result  `cbor:"4,keyasint,omitempty"`
	Commits *commits `cbor:"5,keyasint,omitempty"`
}

// frames are whole frames and marks, to be appended to the file of the task's
// session or of a sub-agent's.
type frames struct {
	File string `cbor:"1,keyasint"`
	Data []byte `cbor:"2,keyasint"`
}

// Result is a task's answer, patch and commits from when it was last at rest.
type Result struct {
	Answer string `json:"answer" cbor:"1,keyasint,omitempty"`
	// Patch takes the base commit to the files as the task left them.
	Patch []byte `json:"-" cbor:"2,keyasint,omitempty"`
	// Head is the commit that the task's HEAD named, unless that was the base. Pack is a git
	// pack of all that it has and the base lacks.
	Head string `json:"head,omitempty" cbor:"3,keyasint,omitempty"`
	Pack []byte `json:"-" cbor:"4,keyasint,omitempty"`
	// LFS has the contents of the new Git LFS files, for which Patch and Pack have pointers.
	LFS [][]byte `json:"-" cbor:"5,keyasint,omitempty"`
	// Submodules are the paths of those in which files changed. The last SubmoduleBytes of Patch are theirs.
	Submodules     []string `json:"submodules,omitempty" cbor:"6,keyasint,omitempty"`
	SubmoduleBytes int      `json:"-" cbor:"7,keyasint,omitempty"`
	// Outdated is set if files have changed since, and the task was stopped before it could make another patch.
	Outdated bool `json:"outdated,omitzero" cbor:"-"`
}

// partHeader numbers the messages of a batch that needs several, as in "2/3".
const partHeader = "Smith-Part"

// writer appends to one task's log, until another does.
type writer struct {
	logs  stream
	task  string
	chunk int

	// appending is held through an append, so that one publish is in flight.
	appending sync.Mutex
	last      uint64
	broken    error

	mu     sync.Mutex
	status taskStatus
}

func (f *Fleet) writer(r record) *writer {
	return &writer{logs: f.logs, task: r.ticket.task, chunk: f.chunkBytes(), last: r.end.seq, status: r.status}
}

func (f *Fleet) chunkBytes() int {
	const headerRoom = 8 << 10
	if most := int(f.conn.MaxPayload()); most > 2*headerRoom {
		return min(most-headerRoom, maxChunkBytes)
	}
	return headerRoom
}

// current returns the status that the next message will carry.
func (w *writer) current() taskStatus { return w.update(nil) }

// update changes that status, and returns it.
func (w *writer) update(change func(*taskStatus)) taskStatus {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change != nil {
		change(&w.status)
	}
	const reasonChars = 600
	w.status.Reason = plain.Excerpt(w.status.Reason, reasonChars)
	return w.status
}

// append returns once b is replicated. The change to the status shows with its
// last part. After a failure nothing more can be appended.
func (w *writer) append(ctx context.Context, b batch, change func(*taskStatus)) error {
	data, err := cbor.Marshal(b)
	if err != nil {
		return err
	}
	w.appending.Lock()
	defer w.appending.Unlock()
	began, parts := w.last, slices.Collect(slices.Chunk(data, w.chunk))
	for i := 0; i < len(parts) && w.broken == nil; i++ {
		now := w.update(func(s *taskStatus) {
			if i < len(parts)-1 {
				return
			}
			if s.Changed = s.Changed || b.Changes != nil || b.Commits != nil; b.Result != nil {
				s.Result, s.Changed = began, false
			}
			if change != nil {
				change(s)
			}
		})
		header := headerOf(now)
		if len(parts) > 1 {
			header.Set(partHeader, fmt.Sprintf("%d/%d", i+1, len(parts)))
		}
		w.last, w.broken = w.logs.append(ctx, w.task, w.last, header, parts[i])
	}
	return w.broken
}

// isFenced reports whether another writer has taken over. An idle writer would not find out by appending.
func (w *writer) isFenced(ctx context.Context) bool {
	end, err := w.logs.get(ctx, w.task, 0)
	var theirs taskStatus
	return err == nil && readHeader(end, &theirs) == nil && theirs.Epoch > w.current().Epoch
}

// logged is a batch that has been read, and the epoch of its writer.
type logged struct {
	batch
	epoch uint64
}

// batches puts a log's messages together again. The parts of a batch whose
// writer died before the last are dropped.
func batches(messages iter.Seq2[message, error]) iter.Seq2[logged, error] {
	return func(yield func(logged, error) bool) {
		decoder, _ := cbor.DecOptions{
			MaxArrayElements:  2 * limits.TaskChangedFiles,
			UTF8:              cbor.UTF8DecodeInvalid,
			ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
		}.DecMode() // the options are valid
		var data []byte
		for m, err := range messages {
			part, parts := 1, 1
			if numbers := m.header.Get(partHeader); err == nil && numbers != "" {
				_, err = fmt.Sscanf(numbers, "%d/%d", &part, &parts)
			}
			if part == 1 {
				data = nil
			}
			if data = append(data, m.data...); err == nil && part < parts {
				continue
			}
			var then taskStatus
			if err == nil {
				err = readHeader(m, &then)
			}
			b := logged{epoch: then.Epoch}
			if err == nil {
				if err = decoder.Unmarshal(data, &b.batch); err != nil {
					err = fmt.Errorf("message %d of the task's log cannot be read, and may be from a newer smith: %w",
						m.seq, err)
				}
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}

var errNoResult = errors.New("the log lacks the result that it names")

// result reads the batch that a status points to.
func (f *Fleet) result(ctx context.Context, task string, after uint64) (Result, error) {
	for b, err := range batches(f.logs.each(ctx, task, after)) {
		if err != nil {
			return Result{}, err
		} else if b.Result != nil {
			return *b.Result, nil
		}
	}
	return Result{}, errNoResult
}
