package journal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
)

const (
	magic   = "\x89smith\n"
	version = 1

	saltAt    = len(magic) + 1
	lengthAt  = saltAt + saltSize
	metaAt    = lengthAt + 4
	maxHeader = metaAt + maxHeaderBytes + hashSize
)

type header struct {
	version byte
	salt    salt
	meta    []byte
	hash    Hash
	size    int64 // of one copy; 0 if neither survives
}

// encodeHeader returns both copies of a new file's header.
func encodeHeader(s salt, meta []byte) []byte {
	b := append(append([]byte(magic), version), s[:]...)
	b = append(binary.BigEndian.AppendUint32(b, uint32(len(meta))), meta...)
	hash := sum(b)
	return bytes.Repeat(append(b, hash[:]...), 2)
}

// Begins reports whether r starts as a journal does.
func Begins(r io.Reader) bool {
	start := make([]byte, len(magic))
	_, err := io.ReadFull(r, start)
	return err == nil && string(start) == magic
}

// parseHeader decodes the copy of the header that b starts with.
func parseHeader(b []byte) (header, bool) {
	if len(b) < metaAt || string(b[:len(magic)]) != magic {
		return header{}, false
	}
	end := int64(metaAt) + int64(binary.BigEndian.Uint32(b[lengthAt:]))
	if end+hashSize > int64(len(b)) || sum(b[:end]) != Hash(b[end:]) {
		return header{}, false
	}
	return header{
		version: b[len(magic)], salt: salt(b[saltAt:]), meta: bytes.Clone(b[metaAt:end]),
		hash: Hash(b[end:]), size: end + hashSize,
	}, true
}

// origin stands for the frame before the first.
func (h header) origin() item { return item{Frame: Frame{Hash: h.hash}, end: 2 * h.size} }

// readHeader finds the header and gives the scanner its salt. If it returns
// damage, the scanner still works, and the header holds what survives.
func (s *scanner) readHeader() (h header, damage *DamageError, err error) {
	h, damage = examineHeader(s.read(0, page))
	if damage != nil {
		h, damage = examineHeader(s.read(0, 2*maxHeader))
	}
	s.salt = h.salt
	switch {
	case s.err != nil:
		return h, nil, s.err
	case h.version > version:
		return h, nil, ErrVersion
	case damage == nil:
		return h, nil, nil
	}
	// A mark shows that the header was once durable.
	bothLost := h.size == 0
	var marked bool
	if bothLost {
		marked = s.guessSalt()
	} else {
		marked = s.lastMark(0).kind != 0
	}
	if marked {
		return h, damage, s.err
	}
	if bothLost && !couldBeMagic(s.read(0, len(magic))) {
		return h, nil, ErrForeign
	}
	return h, nil, cmp.Or(s.err, ErrEmpty)
}

// couldBeMagic allows for any part of a first write to be missing, and to read as zeros.
func couldBeMagic(start []byte) bool {
	for i, c := range start {
		if c != 0 && c != magic[i] {
			return false
		}
	}
	return true
}

// examineHeader looks for both copies at the start of a file.
func examineHeader(b []byte) (header, *DamageError) {
	if h, ok := parseHeader(b); ok {
		if bytes.HasPrefix(b[h.size:], b[:h.size]) {
			return h, nil
		}
		return h, &DamageError{Offset: h.size, Length: h.size}
	}
	for at := metaAt; at < len(b); at++ {
		if h, ok := parseHeader(b[at:]); ok && h.size == int64(at) {
			return h, &DamageError{Length: h.size}
		}
	}
	return header{}, &DamageError{}
}

// guessSalt takes the salt from the last mark, for a file that lost both
// copies of its header.
func (s *scanner) guessSalt() bool {
	for end := s.size; end > 0 && s.err == nil; end -= bulk {
		start := max(0, end-bulk)
		b := s.read(start, bulk+maxPrefix)
		for i := len(b) - saltSize; i >= 0; i-- {
			if b[i] >= saltLead && salt(b[i:]).startsWithMark(b[i:]) {
				s.salt = salt(b[i:])
				return true
			}
		}
	}
	return false
}
