package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Sizes of a read: small where one frame is wanted, large for runs of frames.
const (
	page = 4 << 10
	bulk = 32 << 10
)

// scanner finds frames and marks in the first size bytes of a file, through
// one buffer. A failed read looks like the end of the file and is kept in err,
// which a caller must check before it draws a conclusion.
type scanner struct {
	file  File
	salt  salt
	size  int64
	ahead int // the least that one read asks for
	err   error

	buf   []byte
	bufAt int64
}

func newScanner(file File, ahead int) (*scanner, error) {
	size, err := file.Size()
	return &scanner{file: file, size: size, ahead: ahead}, err
}

// read returns n bytes at offset, or as many as there are. They are valid until
// the next read.
func (s *scanner) read(offset int64, n int) []byte {
	n = int(min(int64(n), s.size-offset))
	if n <= 0 || s.err != nil {
		return nil
	}
	if offset < s.bufAt || offset+int64(n) > s.bufAt+int64(len(s.buf)) {
		s.fill(offset, int(min(int64(max(n, s.ahead)), s.size-offset)))
	}
	b := s.buf[offset-s.bufAt:]
	return b[:min(n, len(b))]
}

func (s *scanner) fill(offset int64, n int) {
	// One huge frame must not pin its buffer permanently.
	if cap(s.buf) < n || cap(s.buf) > 32*max(n, bulk) {
		s.buf = make([]byte, n)
	}
	n, err := s.file.ReadAt(s.buf[:n], offset)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err, n = fmt.Errorf("reading the session file: %w", err), 0
	}
	s.buf, s.bufAt = s.buf[:n], offset
}

// at returns the item that starts at offset, or the zero item if none verifies.
func (s *scanner) at(offset int64) item {
	it, prefix, size := s.salt.parsePrefix(s.read(offset, maxPrefix))
	if size == 0 || offset+int64(size) > s.size {
		return item{}
	}
	b := s.read(offset, size)
	if len(b) < size {
		return item{}
	}
	it.Offset, it.end = offset, offset+int64(size)
	if it.kind == kindMark {
		if !s.salt.startsWithMark(b) {
			return item{}
		}
		return it
	}
	body := b[:size-hashSize]
	it.Payload, it.Hash = body[prefix:], sum(body)
	if it.Hash != Hash(b[len(body):]) {
		return item{}
	}
	return it
}

// next returns the first item that starts in [from, to), or the zero item.
func (s *scanner) next(from, to int64) item {
	for from < to {
		b := s.read(from, page)
		if len(b) < saltSize {
			break
		}
		i := bytes.Index(b, s.salt[:])
		if i < 0 {
			from += int64(len(b) - saltSize + 1)
			continue
		}
		from += int64(i)
		if from >= to {
			break
		}
		if it := s.at(from); it.kind != 0 {
			return it
		}
		from++
	}
	return item{}
}

// previous returns the last item of a kind that starts in [from, to), or the
// zero item.
func (s *scanner) previous(kind byte, from, to int64) item {
	start := s.salt.and(kind)
	for span := int64(page / 2); to > from && s.err == nil; span = min(2*span, bulk) {
		low := max(from, to-span)
		i := bytes.LastIndex(s.read(low, int(to-low)+saltSize), start)
		if i < 0 {
			to = low
			continue
		}
		to = low + int64(i)
		if it := s.at(to); it.kind != 0 {
			return it
		}
	}
	return item{}
}

func (s *scanner) lastMark(from int64) item { return s.previous(kindMark, from, s.size) }

// after returns the frame that continues the chain from last, skipping
// marks. If there is none, it returns an item of kind 0 whose Offset is where
// the sound bytes end.
func (s *scanner) after(last item) item {
	for offset := last.end; ; {
		it := s.at(offset)
		if it.follows(last.Frame) {
			return it
		}
		if it.kind != kindMark {
			return item{Frame: Frame{Offset: offset}}
		}
		offset = it.end
	}
}

// failure explains why nothing verified at offset.
func (s *scanner) failure(offset int64, after uint64) error {
	if s.err != nil {
		return s.err
	}
	return &DamageError{Offset: offset, After: after}
}

// tail is the state of a file's end.
type tail struct {
	marked  item // the last frame known to be durable, or the origin
	last    item // the last whole frame, or the origin
	hasMark bool
	end     int64 // where the torn tail, if any, begins
}

// readTail works back from the end of the file to the last marked frame, and
// forward again along the chain.
func (s *scanner) readTail(h header) (tail, error) {
	origin := h.origin()
	mark := s.lastMark(origin.end)
	t := tail{marked: s.markedBy(mark, origin), hasMark: mark.kind != 0}
	t.last = t.marked
	next := s.after(t.last)
	if t.marked.Seq < mark.Seq {
		return t, s.failure(next.Offset, t.marked.Seq)
	}
	for ; next.kind != 0; next = s.after(t.last) {
		t.last = next.position()
	}
	t.end = next.Offset
	return t, s.err
}

// markedBy returns the last sound frame that a mark covers, or else the origin.
// Frames that were appended during the mark's sync lie between the two.
func (s *scanner) markedBy(mark, origin item) item {
	if mark.Seq == 0 {
		return origin
	}
	it := s.previous(kindFrame, origin.end, mark.Offset)
	for it.Seq > mark.Seq {
		it = s.previous(kindFrame, origin.end, it.Offset)
	}
	if it.kind == 0 {
		return origin
	}
	return it.position()
}

// readEnds reads a file's header and tail, and refuses damage in either.
func readEnds(file File) (*scanner, header, tail, error) {
	s, err := newScanner(file, page)
	if err != nil {
		return nil, header{}, tail{}, err
	}
	h, damage, err := s.readHeader()
	if err == nil && damage != nil {
		err = damage
	}
	if err != nil {
		return nil, h, tail{}, err
	}
	t, err := s.readTail(h)
	return s, h, t, err
}
