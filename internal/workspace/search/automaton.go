package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// automaton finds the lines that match a program, at one table look-up a byte.
// It is a deterministic automaton whose states are made as the text calls for
// them; package regexp has none, and is 18 times slower. go-re2 is 1.4 times
// slower, adds 1.6 MB to the binary, and has a \b for ASCII alone, so its
// matches would not be ripgrep's. An automaton serves one thread.
type automaton struct {
	*program
	// table has a row of 256 steps for each state, and a state is known by its
	// row's offset. The steps for other bytes than ASCII stay unknown: wide
	// has those, by character.
	table  []int32
	wide   map[[2]int32]int32
	states []state
	known  map[string]int32
}

// state is the instructions that threads have reached, and what came before.
type state struct {
	reached []uint32
	// previous is '\n', 'w' or ' ', for a line's start, a word or anything else.
	previous rune
}

// Steps that lead to no state, and the first state. Row 0 is not used.
const (
	unknown   = 0
	matched   = -1
	row       = 256
	lineStart = row
)

// notText stands for a byte that is not UTF-8, which nothing matches.
const notText = -2

func newAutomaton(p *program) *automaton {
	a := &automaton{program: p}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.table = append(a.table[:0], make([]int32, row)...)
	a.states = append(a.states[:0], state{})
	a.wide = map[[2]int32]int32{}
	a.known = map[string]int32{}
	a.intern(state{previous: '\n'})
}

// index returns the offset at which the first match in some whole lines ends,
// or -1. The last line need not have its ending.
func (a *automaton) index(lines []byte) int {
	at, current := 0, int32(lineStart)
	for {
		if at, current = run(a.table, lines, at, current); at == len(lines) {
			break
		}
		r, size := utf8.DecodeRune(lines[at:])
		if r == utf8.RuneError && size == 1 {
			r = notText
		}
		beginsCRLF := r == '\r' && at+1 < len(lines) && lines[at+1] == '\n'
		if !beginsCRLF || a.seesCR {
			if current = a.step(current, r); current == matched {
				return at
			}
		}
		at += size
	}
	if len(lines) > 0 && lines[len(lines)-1] != '\n' && a.step(current, '\n') == matched {
		return len(lines)
	}
	return -1
}

// run follows the steps that are in the table.
func run(table []int32, text []byte, at int, current int32) (int, int32) {
	for ; at < len(text); at++ {
		next := table[uint32(current)+uint32(text[at])]
		if next <= unknown {
			break
		}
		current = next
	}
	return at, current
}

// maxCachedStates is how many states of a regular expression each search thread caches, at 1 KiB each, before it
// clears the cache.
const maxCachedStates = 2048

func (a *automaton) step(current int32, r rune) int32 {
	inTable := r >= 0 && r < utf8.RuneSelf && r != '\r'
	var next int32
	if inTable {
		next = a.table[current+r]
	} else {
		next = a.wide[[2]int32{current, r}]
	}
	if next != unknown {
		return next
	}
	from := a.states[current/row]
	if len(a.states) > maxCachedStates || len(a.wide) > 32*maxCachedStates {
		a.reset()
		current = a.intern(from)
	}
	next = a.advance(from, r)
	if inTable {
		a.table[current+r] = next
	} else {
		a.wide[[2]int32{current, r}] = next
	}
	return next
}

// advance takes every thread of a state, and a new one, over a character.
func (a *automaton) advance(from state, r rune) int32 {
	to := state{previous: classOf(r)}
	context := syntax.EmptyOpContext(edge(from.previous), edge(to.previous))
	seen := make([]bool, len(a.Inst))
	pending := append(slices.Clone(from.reached), uint32(a.Start))
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				pending = append(pending, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != '\n' && r != notText && inst.MatchRune(r) {
				to.reached = append(to.reached, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(to.reached)
	to.reached = slices.Compact(to.reached)
	return a.intern(to)
}

func classOf(r rune) rune {
	switch {
	case r == '\n':
		return r
	case r >= 0 && unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
		return 'w'
	}
	return ' '
}

// edge has the ends of a line be the ends of the text, for \A and \z.
func edge(class rune) rune {
	if class == '\n' {
		return -1
	}
	return class
}

func (a *automaton) intern(s state) int32 {
	key := []byte{byte(s.previous)}
	for _, pc := range s.reached {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, ok := a.known[string(key)]
	if !ok {
		id = int32(len(a.table))
		a.known[string(key)] = id
		a.states = append(a.states, s)
		a.table = append(a.table, make([]int32, row)...)
	}
	return id
}
