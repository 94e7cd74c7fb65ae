// Package secrets recognises secrets, and keeps them out of text that a model will see.
//
// A secret is known by its value, from a variable or a file, or else by its shape. A [Filter] finds both kinds in
// one pass, and puts a stand-in in their place. This prevents accidents: an encoded secret gets past.
package secrets

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// Mark begins every stand-in. No file has it by chance, so the permissions plugin knows it when it comes back.
// Four hex digits follow, which tell one secret from another.
const Mark = "\u00abmask\u00bb"

// Value is a secret that is known.
type Value struct {
	Text string
	// After, if set, is a name that must come earlier in the line. The text alone is too short to tell.
	After string
	// File is where it is kept, or "" for a variable.
	File string
}

// anchorBytes is how much of the start of a value or a shape is looked up at each position of a text.
const anchorBytes = 3

// Index is a set of values, and the shapes, ready to be searched for. It never changes.
type Index struct {
	// seed keys the stand-ins' digits, so that they say nothing of a weak password.
	seed maphash.Seed
	// anchors has a bit for the hash of each key of starts. Most positions are ruled out by it.
	anchors [1 << 10]uint64
	starts  map[uint32]*candidates
}

// candidates are what can begin with the same bytes.
type candidates struct {
	values []Value
	shapes []shape
}

// NewIndex indexes values. Indexes with the same seed give a secret the same stand-in.
func NewIndex(seed maphash.Seed, values []Value) *Index {
	x := &Index{seed: seed, starts: map[uint32]*candidates{}}
	for _, s := range shapes() {
		at := x.candidatesFor(s.prefix)
		at.shapes = append(at.shapes, s)
	}
	for _, v := range values {
		if len(v.Text) >= anchorBytes {
			at := x.candidatesFor(v.Text)
			at.values = append(at.values, v)
		}
	}
	return x
}

func (x *Index) candidatesFor(text string) *candidates {
	key := uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2])
	if x.starts[key] == nil {
		x.starts[key] = &candidates{}
		x.anchors[hash(key)/64] |= 1 << (hash(key) % 64)
	}
	return x.starts[key]
}

func hash(key uint32) uint16 { return uint16(key * (0x9e3779b1 << 8 & 0xffffffff) >> 16) }

// span is a secret's place in a text.
type span struct {
	start, end int
	// file is that of a known value.
	file string
	// open is set if more text could make it longer.
	open bool
}

// nextAnchor returns the first position, from one on, where something may begin. It is the hot loop.
func (x *Index) nextAnchor(text string, from int) (at int, key uint32) {
	if from+anchorBytes > len(text) {
		return -1, 0
	}
	key, anchors := uint32(text[from])<<8|uint32(text[from+1]), &x.anchors
	rest := text[from+2:]
	for i := range len(rest) {
		key = key<<8 | uint32(rest[i])
		if h := hash(key); anchors[h/64]&(1<<(h%64)) != 0 {
			return from + i, key & 0xffffff
		}
	}
	return -1, 0
}

// find lists every secret in text, by start and then the longest first. They may overlap.
func (x *Index) find(text string) (found []span) {
	for at, key := x.nextAnchor(text, 0); at >= 0; at, key = x.nextAnchor(text, at+1) {
		c := x.starts[key]
		if c == nil {
			continue
		}
		for i := range c.values {
			if s, ok := c.values[i].match(text, at); ok {
				found = append(found, s)
			}
		}
		for _, s := range c.shapes {
			if strings.HasPrefix(text[at:], s.prefix) {
				found = s.match(found, text, at)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b span) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return b.end - a.end
	})
	return found
}

// nameReach is how far before a short value its name is looked for.
const nameReach = 80

func (v *Value) match(text string, at int) (span, bool) {
	size := 0
	for size < len(v.Text) && at+size < len(text) && text[at+size] == v.Text[size] {
		size++
	}
	s := span{start: at, end: at + size, file: v.File}
	if size < len(v.Text) { // tools cut long lines
		s.open = s.end == len(text)
		return s, size >= shortestCut && (s.open || strings.HasPrefix(text[s.end:], "…"))
	}
	inWord := continuesWord(text, at) || s.end < len(text) && isAlnum(text[s.end])
	if inWord && size < shortestCut && !isRandom(v.Text) {
		return s, false
	}
	before := text[max(0, at-nameReach):at]
	return s, strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], v.After)
}

// Filter masks secrets for one piece of work. A nil Filter masks nothing. It is not safe for concurrent use.
type Filter struct {
	Index *Index
	// Shows reports whether the user lets the values of a file be seen.
	Shows func(file string) bool
	// Met lists the files whose values have been masked, and "" for any other secret.
	Met []string
}

// Mask returns text with a stand-in for each secret. Masking it again changes nothing.
func (f *Filter) Mask(text string) string { return f.mask(text, false, nil) }

// MaskSoFar is [Filter.Mask] for a text that will grow. It leaves a secret whose end may be yet to come.
func (f *Filter) MaskSoFar(text string) string { return f.mask(text, true, nil) }

func (f *Filter) mask(text string, grows bool, each func(standIn, value string)) string {
	if f == nil {
		return text
	}
	spans := f.hidden(f.Index.find(text))
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	next := 0
	for _, s := range spans {
		if grows && s.open {
			break
		}
		value := text[s.start:s.end]
		standIn := fmt.Sprintf("%s%04x", Mark, uint16(maphash.String(f.Index.seed, value)))
		out.WriteString(text[next:s.start])
		out.WriteString(standIn)
		next = s.end
		if each != nil {
			each(standIn, value)
		}
		if !slices.Contains(f.Met, s.file) {
			f.Met = append(f.Met, s.file)
		}
	}
	return out.String() + text[next:]
}

// hidden merges the spans that overlap, and drops those that lie in a value which may be seen.
func (f *Filter) hidden(spans []span) (merged []span) {
	if len(spans) == 0 {
		return nil
	}
	shown, shownUntil := map[string]bool{"": false}, 0
	for i, s := range spans {
		for _, same := range spans[i:] {
			if same.start != s.start {
				break
			}
			if _, known := shown[same.file]; !known {
				shown[same.file] = f.Shows != nil && f.Shows(same.file)
			}
			if shown[same.file] {
				shownUntil = max(shownUntil, same.end)
			}
		}
		switch last := len(merged) - 1; {
		case s.end <= shownUntil:
		case last >= 0 && s.start < merged[last].end:
			merged[last].end, merged[last].open = max(merged[last].end, s.end), merged[last].open || s.open
		default:
			merged = append(merged, s)
		}
	}
	return merged
}

// Restorer returns a function that puts a file's own secrets back in an edit of it. Only the stand-ins in old,
// the text that the edit expects to find, are restored: any other was not read from that place.
func (f *Filter) Restorer(file, old string) func(string) string {
	values := map[string]string{}
	f.mask(file, false, func(standIn, value string) {
		if other, seen := values[standIn]; seen && other != value {
			value = standIn // it stands for two, so the edit will not fit
		}
		values[standIn] = value
	})
	var pairs []string
	for standIn, value := range values {
		if strings.Contains(old, standIn) {
			pairs = append(pairs, standIn, value)
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

// Explain says, without a full stop, what the stand-ins for one of [Filter.Met] are.
func Explain(file string) string {
	if file != "" {
		file = " from " + file
	}
	return "Secrets" + file + " are shown as " + Mark + " and four digits; commands and files have the real values"
}
