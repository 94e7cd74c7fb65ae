package wasm

import (
	"encoding/binary"
	"fmt"
	"math"
)

// reader reads the binary format. After its first error it is empty, and gives zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) fail(format string, args ...any) {
	r.rest = nil
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) take(n uint32) []byte {
	if int(n) > len(r.rest) {
		r.fail("it is cut short")
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); len(taken) == 1 {
		return taken[0]
	}
	return 0
}

func (r *reader) number() uint32 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 || size > binary.MaxVarintLen32 || value > math.MaxUint32 {
		r.fail("it is cut short, or has a malformed number")
		return 0
	}
	r.rest = r.rest[size:]
	return uint32(value)
}

// skipSigned skips a signed number.
func (r *reader) skipSigned() {
	for r.byte()&0x80 != 0 {
		continue
	}
}

// sized reads a length, and that many bytes.
func (r *reader) sized() []byte { return r.take(r.number()) }

// each reads a count, and calls item that often. Each item must read something.
func (r *reader) each(item func()) (count uint32) {
	count = r.number()
	for i := uint32(0); i < count && r.err == nil; i++ {
		item()
	}
	return count
}

// within runs read on a part, all of which it must consume.
func (r *reader) within(part []byte, read func()) {
	after := r.rest
	r.rest = part
	read()
	if len(r.rest) > 0 {
		r.fail("a section or function is longer than what it holds")
	}
	if r.err == nil {
		r.rest = after
	}
}

// since returns what has been read from an earlier rest.
func (r *reader) since(earlier []byte) []byte { return earlier[:len(earlier)-len(r.rest)] }

func appendNumber(to []byte, n uint32) []byte { return binary.AppendUvarint(to, uint64(n)) }

func appendSized[T string | []byte](to []byte, data T) []byte {
	return append(appendNumber(to, uint32(len(data))), data...)
}
