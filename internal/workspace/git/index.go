package git

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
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

type index struct {
	data     []byte
	hashSize int
	// plain is false if it has an extension that cannot be left out, as a split or sparse index does.
	plain bool
}

// parseIndex tries both sizes of object id, since only the repository's config says which it has.
func parseIndex(data []byte) (x index, ok bool) {
	for _, size := range []int{sha1.Size, sha256.Size} {
		x = index{data: data, hashSize: size}
		if x.plain, ok = x.each(func(indexEntry) {}); ok {
			return x, true
		}
	}
	return x, false
}

// each visits the entries, and reports whether the index is well formed. No data is an empty index.
func (x index) each(visit func(indexEntry)) (plain, ok bool) {
	if len(x.data) < indexHeader+x.hashSize || string(x.data[:4]) != indexMark {
		return true, len(x.data) == 0
	}
	version, rest := binary.BigEndian.Uint32(x.data[4:]), x.data[indexHeader:len(x.data)-x.hashSize]
	var e indexEntry
	for range binary.BigEndian.Uint32(x.data[8:]) {
		if rest, ok = e.read(rest, version, x.hashSize); !ok {
			return false, false
		}
		visit(e)
	}
	for plain = true; len(rest) >= 8; {
		size := 8 + int64(binary.BigEndian.Uint32(rest[4:]))
		if size > int64(len(rest)) {
			break
		}
		plain, rest = plain && 'A' <= rest[0] && rest[0] <= 'Z', rest[size:]
	}
	return plain, len(rest) == 0 && 2 <= version && version <= 4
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
func IndexNames(data []byte) string {
	var names strings.Builder
	if x, ok := parseIndex(data); ok {
		x.each(func(e indexEntry) {
			names.Write(e.name)
			names.WriteByte(0)
		})
	}
	return names.String()
}

// SameIndex reports whether two indexes differ at most in what git caches.
func SameIndex(a, b []byte) bool {
	var sums [2][]byte
	for i, data := range [][]byte{a, b} {
		x, ok := parseIndex(data)
		if !ok {
			return false
		}
		sum := sha256.New()
		x.each(func(e indexEntry) {
			sum.Write(e.fixed[modeOffset:][:4])
			sum.Write(e.fixed[metadataBytes:])
			sum.Write(e.name)
		})
		if _, shared, split := bytes.Cut(data, []byte("link\x00")); !x.plain && split {
			sum.Write(shared[:max(0, len(shared)-x.hashSize)]) // most of its entries are in another file
		}
		sums[i] = sum.Sum(nil)
	}
	return bytes.Equal(sums[0], sums[1])
}

// entriesByName has the entries of each path, by stage.
type entriesByName map[string][4]indexEntry

func sameStages(a, b [4]indexEntry) bool { return slices.EqualFunc(a[:], b[:], indexEntry.same) }

// MergeIndex gives ours the changes that lead from base to theirs. It fails if ours has changed one of those paths.
func MergeIndex(base, ours, theirs []byte) ([]byte, error) {
	var sides [3]entriesByName
	hashSize := 0
	for i, data := range [][]byte{base, ours, theirs} {
		x, ok := parseIndex(data)
		if !ok || !x.plain {
			return nil, errors.New("it has been changed since, and its format cannot be merged")
		}
		sides[i] = entriesByName{}
		x.each(func(e indexEntry) {
			stages := sides[i][string(e.name)]
			stages[e.flags&stageMask>>12], hashSize = indexEntry{fixed: e.fixed, flags: e.flags}, x.hashSize
			sides[i][string(e.name)] = stages
		})
	}
	from, merged, to := sides[0], sides[1], sides[2]
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(from)), slices.Sorted(maps.Keys(to))) {
		switch {
		case sameStages(from[name], to[name]), sameStages(merged[name], to[name]):
		case sameStages(merged[name], from[name]):
			merged[name] = to[name]
		default:
			return nil, errors.New(name + " has been staged since")
		}
	}
	return merged.encode(cmp.Or(hashSize, sha1.Size)), nil
}

func (entries entriesByName) encode(hashSize int) []byte {
	data, version, count := make([]byte, indexHeader), uint32(2), uint32(0)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		for _, e := range entries[name] {
			if e.fixed == nil {
				continue
			}
			if count++; e.flags&extendedFlag != 0 {
				version = 3
			}
			padding := make([]byte, 8-(len(e.fixed)+len(name))%8)
			data = append(append(append(data, e.fixed...), name...), padding...)
		}
	}
	copy(data, indexMark)
	binary.BigEndian.PutUint32(data[4:], version)
	binary.BigEndian.PutUint32(data[8:], count)
	sum := sha1.New()
	if hashSize == sha256.Size {
		sum = sha256.New()
	}
	sum.Write(data)
	return sum.Sum(data)
}
