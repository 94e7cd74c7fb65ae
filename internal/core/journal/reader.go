package journal

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
)

// Reader reads the frames of one file. It is safe for concurrent use.
type Reader struct {
	file     File
	header   header
	borrowed bool                 // the file is a Writer's, which also moves last
	last     atomic.Pointer[item] // the last visible frame, or the origin

	torn bool

	mu     sync.Mutex
	random scanner
	known  []place // ascending
}

// place says that the first frame at or after offset is seq.
type place struct {
	seq    uint64
	offset int64
}

// nearby is how many frames are cheaper to walk over than to bisect.
const nearby = 16

func newReader(file File, h header, last item) *Reader {
	r := &Reader{file: file, header: h, random: scanner{file: file, salt: h.salt, ahead: bulk}}
	r.last.Store(&last)
	return r
}

// Open opens a file to observe it, and neither locks nor writes. While a writer
// lives the reader stops at the last marked frame. With no writer it sees what
// [OpenWriter] would keep.
func Open(fs FS, path string) (*Reader, error) {
	file, err := fs.Open(path, false)
	if err != nil {
		return nil, err
	}
	s, h, t, err := readEnds(file)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	r := newReader(file, h, h.origin())
	r.advance(t)
	r.torn = s.mayHoldFrame(t.end, t.last.Seq) && !r.Writing()
	return r, nil
}

// Torn reports whether [Open] found a torn tail that may have held a frame.
func (r *Reader) Torn() bool { return r.torn }

// advance asks about the lock only after t was read: if it is free now, all
// of t came from writers that are gone.
func (r *Reader) advance(t tail) {
	if t.last.Seq > t.marked.Seq {
		if pid, err := r.file.Holder(); pid > 0 || err != nil {
			t.last = t.marked
		}
	}
	if t.last.Seq > r.last.Load().Seq {
		r.last.Store(&t.last)
	}
}

// Refresh makes newer frames visible. It never hides one.
func (r *Reader) Refresh() error {
	if r.borrowed {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := newScanner(r.file, page)
	if err != nil {
		return err
	}
	s.salt = r.header.salt
	t, err := s.readTail(r.header)
	if err == nil {
		r.advance(t)
	}
	return err
}

// Meta returns what the file was created with.
func (r *Reader) Meta() []byte { return r.header.meta }

// Last returns the last visible frame without its payload, or the zero Frame.
func (r *Reader) Last() Frame {
	if last := r.last.Load(); last.Seq > 0 {
		return last.Frame
	}
	return Frame{}
}

// Writing reports whether a live writer holds the file. If that cannot be
// learned, it assumes so.
func (r *Reader) Writing() bool {
	if r.borrowed {
		return true
	}
	pid, err := r.file.Holder()
	return pid != 0 || err != nil
}

// Close releases the file. It does nothing to the reader of a [Writer].
func (r *Reader) Close() error {
	if r.borrowed {
		return nil
	}
	return r.file.Close()
}

// Frames yields the frames from seq from up to the one that is last when the
// loop starts, checking each sum and the chain. An error ends it.
func (r *Reader) Frames(from uint64) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		last := r.last.Load()
		if from > last.Seq {
			return
		}
		at := r.header.origin()
		if from > 1 {
			var err error
			if at, err = r.find(from); err != nil {
				yield(Frame{}, err)
				return
			}
			if !yield(at.Frame, nil) {
				return
			}
		}
		s := scanner{file: r.file, salt: r.header.salt, size: last.end, ahead: bulk}
		for at.Seq < last.Seq {
			next := s.after(at)
			if next.kind == 0 {
				yield(Frame{}, s.failure(next.Offset, at.Seq))
				return
			}
			if !yield(s.salt.frame(next), nil) {
				return
			}
			at = next
		}
	}
}

// Get returns one frame. It bisects the file, and remembers enough that a run
// of nearby frames, in either direction, costs about one pass over them.
func (r *Reader) Get(seq uint64) (Frame, error) {
	it, err := r.find(seq)
	return it.Frame, err
}

// find returns the frame seq, with a payload of its own.
func (r *Reader) find(seq uint64) (item, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.last.Load()
	if seq == 0 || seq > last.Seq {
		return item{}, fmt.Errorf("%w: %d", ErrNoFrame, seq)
	}
	s := &r.random
	s.size, s.err = last.end, nil
	at := r.bisect(seq, place{last.Seq, last.Offset})
	for {
		it := s.at(at.offset)
		switch {
		case it.kind == kindMark:
			at.offset = it.end
			continue
		case it.Seq != at.seq:
			return item{}, s.failure(at.offset, at.seq-1)
		}
		at = place{it.Seq + 1, it.end}
		r.remember(at)
		if it.Seq == seq {
			it.Frame = s.salt.frame(it)
			return it, nil
		}
	}
}

// bisect returns a place that is a short walk before the frame seq.
func (r *Reader) bisect(seq uint64, last place) place {
	if seq == last.seq {
		return last
	}
	low, high := place{1, r.header.origin().end}, last.offset
	i, found := r.search(seq)
	if found {
		return r.known[i]
	}
	if i > 0 {
		low = r.known[i-1]
	}
	if i < len(r.known) {
		high = r.known[i].offset
	}
	for seq-low.seq > nearby && high-low.offset > bulk/2 {
		middle := low.offset + (high-low.offset)/2
		it := r.random.next(middle, high)
		for it.kind == kindMark {
			it = r.random.next(it.end, high)
		}
		if it.kind != 0 {
			r.remember(place{it.Seq, it.Offset})
		}
		if it.kind != 0 && it.Seq <= seq {
			low = place{it.Seq, it.Offset}
		} else {
			high = middle
		}
	}
	return low
}

func (r *Reader) search(seq uint64) (int, bool) {
	return slices.BinarySearchFunc(r.known, seq, func(p place, seq uint64) int { return cmp.Compare(p.seq, seq) })
}

// maxFramePositions is how many frame offsets a reader of a session remembers. It covers the context of a long
// session in 64 KiB of memory.
const maxFramePositions = 4096

// remember keeps a place. When full it forgets every other one, so that what
// remains still spans the file.
func (r *Reader) remember(p place) {
	if len(r.known) >= maxFramePositions {
		for i := range len(r.known) / 2 {
			r.known[i] = r.known[2*i]
		}
		r.known = r.known[:len(r.known)/2]
	}
	if i, found := r.search(p.seq); !found {
		r.known = slices.Insert(r.known, i, p)
	}
}
