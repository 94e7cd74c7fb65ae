package interp

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

const patternSpecials = "^$*+?.([%-"

// matcher matches one Lua pattern against one subject, by backtracking over
// the pattern's text.
type matcher struct {
	l                *glua.LState
	subject, pattern string
	anchored         bool

	// start and end delimit the last match.
	start, end int
	captures   []capture
	depth      int
	steps      uint16
}

type capture struct{ start, end int }

// The end of a capture that has none.
const (
	stillOpen    = -1
	positionOnly = -2
)

// noMatch is the end of a match that failed.
const noMatch = -1

func newMatcher(l *glua.LState, subject, pattern string) matcher {
	pattern, anchored := strings.CutPrefix(pattern, "^")
	return matcher{l: l, subject: subject, pattern: pattern, anchored: anchored}
}

func (m *matcher) fail(message string) { m.l.RaiseError("%s", message) }

// search finds the first match that starts at or after from.
func (m *matcher) search(from int) bool {
	first, literal := m.leadingByte()
	for m.start = from; m.start <= len(m.subject); m.start++ {
		if literal {
			skip := strings.IndexByte(m.subject[m.start:], first)
			if skip < 0 {
				return false
			}
			m.start += skip
		}
		m.captures, m.depth = m.captures[:0], 0
		m.end = m.match(m.start, 0)
		if m.end != noMatch || m.anchored {
			return m.end != noMatch
		}
	}
	return false
}

// leadingByte returns the byte that every match starts with, if that is obvious.
func (m *matcher) leadingByte() (byte, bool) {
	p := m.pattern
	if m.anchored || p == "" || strings.IndexByte(patternSpecials+")", p[0]) >= 0 {
		return 0, false
	}
	return p[0], len(p) == 1 || strings.IndexByte("*?-", p[1]) < 0
}

// maxPatternDepth is how many repetitions and captures of a Lua pattern may be open at once, as in Lua itself.
const maxPatternDepth = 200

// match returns where the pattern from p on, matched at s, ends.
func (m *matcher) match(s, p int) int {
	m.steps++
	if m.steps%1024 == 0 {
		ThreadOf(m.l).Check()
	}
	m.depth++
	if m.depth > maxPatternDepth {
		m.fail("pattern too complex")
	}
	for s != noMatch && p < len(m.pattern) {
		s, p = m.step(s, p)
	}
	m.depth--
	return s
}

// step matches the item at p, and returns where subject and pattern continue. An
// item that may have to backtrack matches the whole rest of the pattern.
func (m *matcher) step(s, p int) (int, int) {
	done := len(m.pattern)
	switch rest := m.pattern[p:]; {
	case rest[0] == '(':
		return m.open(s, p+1), done
	case rest[0] == ')':
		return m.close(s, p+1), done
	case rest == "$":
		return matchIf(s == len(m.subject), s), done
	case rest[0] != '%' || len(rest) == 1:
	case rest[1] == 'b':
		return m.balanced(s, rest[2:]), p + 4
	case rest[1] == 'f':
		return m.frontier(s, p+2)
	case isDigit(rest[1]):
		return m.repeatCapture(s, int(rest[1])-'1'), p + 2
	}
	next := m.classEnd(p)
	class := m.pattern[p:next]
	if next < done {
		switch m.pattern[next] {
		case '*':
			return m.longest(s, 0, class, next+1), done
		case '+':
			return m.longest(s, 1, class, next+1), done
		case '-':
			return m.shortest(s, class, next+1), done
		case '?':
			if m.accepts(class, s) {
				if end := m.match(s+1, next+1); end != noMatch {
					return end, done
				}
			}
			return s, next + 1
		}
	}
	return matchIf(m.accepts(class, s), s+1), next
}

func matchIf(ok bool, end int) int {
	if ok {
		return end
	}
	return noMatch
}

func (m *matcher) longest(s, least int, class string, p int) int {
	n := 0
	if class == "." {
		n = len(m.subject) - s
	}
	for m.accepts(class, s+n) {
		n++
	}
	for ; n >= least; n-- {
		if end := m.match(s+n, p); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) shortest(s int, class string, p int) int {
	for ; ; s++ {
		if end := m.match(s, p); end != noMatch || !m.accepts(class, s) {
			return end
		}
	}
}

func (m *matcher) open(s, p int) int {
	c := capture{s, stillOpen}
	if strings.HasPrefix(m.pattern[p:], ")") {
		c.end, p = positionOnly, p+1
	}
	m.captures = append(m.captures, c)
	end := m.match(s, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(s, p int) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.fail("invalid pattern capture")
	}
	m.captures[i].end = s
	end := m.match(s, p)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

func (m *matcher) repeatCapture(s, i int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == stillOpen {
		m.fail("invalid capture index")
	}
	c := m.captures[i]
	return matchIf(c.end != positionOnly && strings.HasPrefix(m.subject[s:], m.subject[c.start:c.end]), s+c.end-c.start)
}

func (m *matcher) balanced(s int, pair string) int {
	if len(pair) < 2 {
		m.fail("unbalanced pattern")
	}
	if !strings.HasPrefix(m.subject[s:], pair[:1]) {
		return noMatch
	}
	open := 1
	for s++; s < len(m.subject); s++ {
		switch m.subject[s] {
		case pair[1]:
			open--
			if open == 0 {
				return s + 1
			}
		case pair[0]:
			open++
		}
	}
	return noMatch
}

func (m *matcher) frontier(s, p int) (int, int) {
	if !strings.HasPrefix(m.pattern[p:], "[") {
		m.fail("missing '[' after '%f' in pattern")
	}
	next := m.classEnd(p)
	var before, here byte
	if s > 0 {
		before = m.subject[s-1]
	}
	if s < len(m.subject) {
		here = m.subject[s]
	}
	set := m.pattern[p+1 : next-1]
	return matchIf(!inSet(set, before) && inSet(set, here), s), next
}

// classEnd returns the end of the character, class or set at p.
func (m *matcher) classEnd(p int) int {
	switch m.pattern[p] {
	case '%':
		if p+1 == len(m.pattern) {
			m.fail("malformed pattern (ends with '%')")
		}
		return p + 2
	case '[':
		p++
		if strings.HasPrefix(m.pattern[p:], "^") {
			p++
		}
		for first := p; p < len(m.pattern); p++ {
			if m.pattern[p] == '%' {
				p++
			} else if m.pattern[p] == ']' && p > first {
				return p + 1
			}
		}
		m.fail("malformed pattern (missing ']')")
	}
	return p + 1
}

// accepts reports whether the subject has a byte of class at s.
func (m *matcher) accepts(class string, s int) bool {
	if s >= len(m.subject) {
		return false
	}
	switch c := m.subject[s]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		return inSet(class[1:len(class)-1], c)
	default:
		return class[0] == c
	}
}

// inSet reports whether c is in a set, given without its brackets.
func inSet(set string, c byte) bool {
	set, negated := strings.CutPrefix(set, "^")
	for set != "" {
		found, width := set[0] == c, 1
		if set[0] == '%' && len(set) > 1 {
			found, width = inClass(set[1], c), 2
		} else if len(set) > 2 && set[1] == '-' {
			found, width = set[0] <= c && c <= set[2], 3
		}
		if found {
			return !negated
		}
		set = set[width:]
	}
	return negated
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// inClass reports whether c is in the class that % and name stand for.
func inClass(name, c byte) bool {
	var in bool
	switch name | 0x20 {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'g':
		in = c > ' ' && c < 0x7f
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = c > ' ' && c < 0x7f && !isLetter(c) && !isDigit(c)
	case 's':
		in = c == ' ' || c-'\t' < 5
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || c|0x20-'a' < 6
	case 'z':
		in = c == 0
	default:
		return name == c
	}
	return in == (name >= 'a')
}

// capture returns capture i of the last match. A pattern without captures
// captures the whole match.
func (m *matcher) capture(i int) glua.LValue {
	if i == 0 && len(m.captures) == 0 {
		return glua.LString(m.subject[m.start:m.end])
	}
	if i >= len(m.captures) {
		m.fail("invalid capture index")
	}
	c := m.captures[i]
	switch c.end {
	case stillOpen:
		m.fail("unfinished capture")
	case positionOnly:
		return glua.LNumber(c.start + 1)
	}
	return glua.LString(m.subject[c.start:c.end])
}

func (m *matcher) pushCaptures() int {
	n := max(1, len(m.captures))
	for i := range n {
		m.l.Push(m.capture(i))
	}
	return n
}
