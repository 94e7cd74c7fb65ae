package git

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
)

// The index, as gitformat-index(5) has it: a header, entries in the order of name and stage, extensions, a checksum.
// An entry is cached file metadata with the mode in it, an object id, flags, and a name.
const (
	indexMark     = "DIRC"
	indexHeader   = 12
	metadataBytes = 40
	modeOffset    = 24
	extendedFlag  = 0x4000
	stageMask     = 0x3000
	nameMask      = 0x0fff
)

// indexEntry is valid until the next is read.
type indexEntry struct {
	// fixed is all that comes before the name.
	fixed, name []byte
	flags       uint16
}

func (e indexEntry) same(other indexEntry) bool {
	return len(e.fixed) == len(other.fixed) && (e.fixed == nil ||
		bytes.Equal(e.fixed[modeOffset:][:4], other.fixed[modeOffset:][:4]) &&
			bytes.Equal(e.fixed[metadataBytes:], other.fixed[metadataBytes:]))
}

// indexReader reads an index in constant memory, since that of a large repository has tens of megabytes.
type indexReader struct {
	in       *bufio.Reader
	hashSize int
	version  uint32
	// left counts the entries that are yet to be read. The current one is zero after the last.
	left uint32
	indexEntry
	// missing is set if there is no data, which is an empty index.
	missing, malformed bool
}

// An entry is read from a window, which holds any path. Many windows fill the buffer.
const (
	indexWindow = 16 << 10
	indexBuffer = 128 << 10
)

// readIndex tries both sizes of object id on the start of an index, since only the repository's config says which
// it has.
func readIndex(data io.Reader) *indexReader {
	const enoughEntries = 16
	in := bufio.NewReaderSize(data, indexBuffer)
	start, err := in.Peek(indexBuffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return &indexReader{in: in, malformed: true}
	}
	trial, count := newIndexReader(bufio.NewReaderSize(bytes.NewReader(start), indexWindow), sha1.Size), 0
	for count < enoughEntries && trial.next() {
		count++
	}
	if len(start) < indexBuffer {
		trial.finish()
	}
	if trial.malformed {
		return newIndexReader(in, sha256.Size)
	}
	return newIndexReader(in, sha1.Size)
}

func newIndexReader(in *bufio.Reader, hashSize int) *indexReader {
	r := &indexReader{in: in, hashSize: hashSize}
	header, _ := in.Peek(indexHeader)
	if len(header) < indexHeader || string(header[:4]) != indexMark {
		r.missing, r.malformed = len(header) == 0, len(header) > 0
		return r
	}
	r.version, r.left = binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:])
	r.malformed = r.version < 2 || r.version > 4
	_, _ = in.Discard(indexHeader)
	return r
}

// next moves to the next entry, and reports whether there is one.
func (r *indexReader) next() bool {
	if r.left > 0 && !r.malformed {
		window, _ := r.in.Peek(indexWindow)
		if rest, ok := r.read(window, r.version, r.hashSize); ok && len(r.name) < indexWindow/2 {
			_, _ = r.in.Discard(len(window) - len(rest))
			r.left--
			return true
		}
		r.malformed = true
	}
	r.indexEntry = indexEntry{}
	return false
}

// finish reads to the end. plain is false if there is an extension that cannot be left out, as in a split or sparse
// index. shared sums up the extension that says which other file has most of the entries.
func (r *indexReader) finish() (plain bool, shared [sha256.Size]byte) {
	for r.next() {
		continue
	}
	for plain = true; !r.missing && !r.malformed; {
		header, _ := r.in.Peek(8 + r.hashSize)
		if len(header) < 8+r.hashSize {
			r.malformed = len(header) != r.hashSize
			break
		}
		plain = plain && 'A' <= header[0] && header[0] <= 'Z'
		size, sum, to := 8+int64(binary.BigEndian.Uint32(header[4:])), sha256.New(), io.Discard
		if string(header[:4]) == "link" {
			to = sum
		}
		_, err := io.CopyN(to, r.in, size)
		if r.malformed = err != nil; to == sum {
			shared = [sha256.Size]byte(sum.Sum(nil))
		}
	}
	return plain, shared
}

// read replaces an entry with the one that follows it.
func (e *indexEntry) read(data []byte, version uint32, hashSize int) (rest []byte, ok bool) {
	size := metadataBytes + hashSize + 2
	if len(data) < size+2 {
		return nil, false
	}
	if e.flags = binary.BigEndian.Uint16(data[size-2:]); e.flags&extendedFlag != 0 {
		size += 2
	}
	e.fixed, rest = data[:size], data[size:]
	kept := 0
	if version == 4 { // the name begins as the last one did, less so many bytes
		dropped := -1
		for more := true; more && len(rest) > 0 && dropped <= len(e.name); rest = rest[1:] {
			dropped, more = (dropped+1)<<7|int(rest[0]&0x7f), rest[0]&0x80 != 0
		}
		if kept = len(e.name) - dropped; kept < 0 || dropped < 0 {
			return nil, false
		}
	}
	tail, rest, ok := bytes.Cut(rest, []byte{0})
	e.name = append(e.name[:kept], tail...)
	if version < 4 {
		if size = (size + len(tail) + 8) &^ 7; size > len(data) {
			return nil, false
		}
		rest = data[size:]
	}
	return rest, ok && int(e.flags&nameMask) == min(len(e.name), nameMask)
}

// IndexNames returns the paths in an index, each followed by a NUL.
func IndexNames(index io.Reader) string {
	var names strings.Builder
	r := readIndex(index)
	for r.next() {
		names.Write(r.name)
		names.WriteByte(0)
	}
	if r.finish(); r.malformed {
		return ""
	}
	return names.String()
}

// SameIndex reports whether two indexes differ at most in what git caches.
func SameIndex(first, second io.Reader) bool {
	a, b := readIndex(first), readIndex(second)
	for more := true; more; {
		more = a.next()
		if b.next(); !a.same(b.indexEntry) || !bytes.Equal(a.name, b.name) {
			return false
		}
	}
	_, sharedByA := a.finish()
	_, sharedByB := b.finish()
	return sharedByA == sharedByB && !a.malformed && !b.malformed
}

// stages has the entries of one path.
type stages [4]indexEntry

func (s *stages) same(other *stages) bool { return slices.EqualFunc(s[:], other[:], indexEntry.same) }

// take moves past the entries of a path, if the reader is at them.
func (r *indexReader) take(name []byte) (found stages) {
	for ; r.fixed != nil && bytes.Equal(r.name, name); r.next() {
		found[r.flags&stageMask>>12] = indexEntry{fixed: bytes.Clone(r.fixed), flags: r.flags}
	}
	if r.fixed != nil && bytes.Compare(r.name, name) < 0 {
		r.malformed = true
	}
	return found
}

// firstName returns a copy of the first path that one of the readers is at.
func firstName(readers []*indexReader) (name []byte, found bool) {
	for _, r := range readers {
		if r.fixed != nil && (!found || bytes.Compare(r.name, name) < 0) {
			name, found = r.name, true
		}
	}
	return bytes.Clone(name), found
}

// MergeIndex gives ours the changes that lead from base to theirs. It fails if ours has changed one of those paths.
func MergeIndex(base, ours, theirs io.Reader) ([]byte, error) {
	sides := []*indexReader{readIndex(base), readIndex(ours), readIndex(theirs)}
	merged := indexWriter{data: make([]byte, indexHeader), version: 2, hashSize: sha1.Size}
	for _, r := range sides {
		if r.next() {
			merged.hashSize = r.hashSize
		}
	}
	var staged error
	for name, found := firstName(sides); found; name, found = firstName(sides) {
		switch from, now, to := sides[0].take(name), sides[1].take(name), sides[2].take(name); {
		case from.same(&to), now.same(&to):
			merged.add(name, &now)
		case now.same(&from):
			merged.add(name, &to)
		case staged == nil:
			staged = errors.New(string(name) + " has been staged since")
		}
	}
	for _, r := range sides {
		if plain, _ := r.finish(); !plain || r.malformed {
			return nil, errors.New("it has been changed since, and its format cannot be merged")
		}
	}
	if staged != nil {
		return nil, staged
	}
	return merged.finish(), nil
}

type indexWriter struct {
	data           []byte
	version, count uint32
	hashSize       int
}

func (w *indexWriter) add(name []byte, entries *stages) {
	for _, e := range entries {
		if e.fixed == nil {
			continue
		}
		if w.count++; e.flags&extendedFlag != 0 {
			w.version = 3
		}
		w.data = append(append(w.data, e.fixed...), name...)
		w.data = append(w.data, make([]byte, 8-(len(e.fixed)+len(name))%8)...)
	}
}

func (w *indexWriter) finish() []byte {
	copy(w.data, indexMark)
	binary.BigEndian.PutUint32(w.data[4:], w.version)
	binary.BigEndian.PutUint32(w.data[8:], w.count)
	sum := sha1.New()
	if w.hashSize == sha256.Size {
		sum = sha256.New()
	}
	sum.Write(w.data)
	return sum.Sum(w.data)
}
