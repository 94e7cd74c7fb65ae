package journal

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"smith.example/smith/internal/limits"
)

// Hash identifies a frame together with all that precedes it.
type Hash [hashSize]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Frame is one payload and its place in the file.
type Frame struct {
	Seq        uint64 // from 1, with no gaps
	Hash       Hash
	Checkpoint uint64 // the latest checkpoint frame at or before this one, or 0
	Offset     int64
	Payload    []byte // the caller's to keep
}

const (
	kindFrame = 'F'
	kindMark  = 'M'
	escape    = 0 // follows a salt that is only part of a payload

	saltSize    = 4
	hashSize    = 8
	markSumSize = 4

	// maxPrefix limits what precedes a payload, and so also a whole mark.
	maxPrefix = saltSize + 1 + 3*binary.MaxVarintLen64 + hashSize
	// maxStored is the size of the largest payload if it is nothing but salt.
	maxStored = limits.FrameBytes + limits.FrameBytes/saltSize
	// saltLead is the least first byte of a salt.
	saltLead = 0xF8
)

type salt [saltSize]byte

func newSalt() salt {
	var s salt
	_, _ = rand.Read(s[:]) // documented never to fail
	s[0] |= saltLead
	for i := 1; i < saltSize; i++ {
		s[i] %= saltLead
	}
	return s
}

// and returns the salt followed by a kind, or by escape.
func (s salt) and(kind byte) []byte { return append(s[:], kind) }

func sum(b []byte) Hash {
	full := sha256.Sum256(b)
	return Hash(full[:hashSize])
}

// appendFrame encodes f, which follows the frame whose hash is previous.
func (s salt) appendFrame(b []byte, f Frame, previous Hash) ([]byte, Hash) {
	stored := f.Payload
	if bytes.Contains(stored, s[:]) {
		stored = bytes.ReplaceAll(stored, s[:], s.and(escape))
	}
	start := len(b)
	b = append(append(b, s[:]...), kindFrame)
	b = binary.AppendUvarint(b, f.Seq)
	b = binary.AppendUvarint(b, f.Checkpoint)
	b = binary.AppendUvarint(b, uint64(len(stored)))
	b = append(append(b, previous[:]...), stored...)
	hash := sum(b[start:])
	return append(b, hash[:]...), hash
}

func (s salt) mark(seq uint64) []byte {
	b := binary.AppendUvarint(s.and(kindMark), seq)
	hash := sum(b)
	return append(b, hash[:markSumSize]...)
}

// item is a frame or a mark as it lies in the file. Its Payload is still
// escaped, and borrowed from the scanner that found it.
type item struct {
	Frame
	kind     byte // 0 if nothing here verifies
	previous Hash
	end      int64
}

// follows reports whether the item is the next frame in the chain after f.
func (it item) follows(f Frame) bool {
	return it.kind == kindFrame && it.Seq == f.Seq+1 && it.previous == f.Hash
}

// position is the item with nothing borrowed.
func (it item) position() item {
	it.Payload = nil
	return it
}

// frame is the item with its own copy of the payload.
func (s salt) frame(it item) Frame {
	it.Payload = bytes.ReplaceAll(it.Payload, s.and(escape), s[:])
	return it.Frame
}

// parsePrefix decodes the start of an item, unverified. It returns the sizes of
// the prefix and of the whole, or zeros if b starts no item.
func (s salt) parsePrefix(b []byte) (it item, prefix, size int) {
	if len(b) <= saltSize || salt(b[:saltSize]) != s {
		return item{}, 0, 0
	}
	it.kind, prefix = b[saltSize], saltSize+1
	number := func(into *uint64) bool {
		v, n := binary.Uvarint(b[prefix:])
		*into, prefix = v, prefix+max(n, 0)
		return n > 0
	}
	var length uint64
	switch {
	case it.kind == kindMark && number(&it.Seq):
		return it, prefix, prefix + markSumSize
	case it.kind == kindFrame && number(&it.Seq) && number(&it.Checkpoint) && number(&length) &&
		it.Seq > 0 && it.Checkpoint <= it.Seq && length <= maxStored && prefix+hashSize <= len(b):
		it.previous = Hash(b[prefix:])
		prefix += hashSize
		return it, prefix, prefix + int(length) + hashSize
	}
	return item{}, 0, 0
}

// startsWithMark reports whether b begins with a whole mark of this salt.
func (s salt) startsWithMark(b []byte) bool {
	it, _, _ := s.parsePrefix(b)
	return it.kind == kindMark && bytes.HasPrefix(b, s.mark(it.Seq))
}
