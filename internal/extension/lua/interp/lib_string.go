package interp

import (
	"math"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"smith.example/smith/internal/limits"
)

// None of gopher-lua's string functions is used: they take bytes for UTF-8,
// format with Go's verbs, and match in quadratic time.
func stringFunctions() functions {
	return functions{
		"byte":    stringByte,
		"char":    stringChar,
		"find":    func(l *glua.LState) int { return search(l, true) },
		"format":  stringFormat,
		"gmatch":  stringGmatch,
		"gsub":    stringGsub,
		"len":     func(l *glua.LState) int { return Push(l, glua.LNumber(len(checkString(l, 1)))) },
		"lower":   func(l *glua.LState) int { return flipCase(l, 'A', 'Z') },
		"match":   func(l *glua.LState) int { return search(l, false) },
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   func(l *glua.LState) int { return flipCase(l, 'a', 'z') },
	}
}

// position turns a position that counts from the end into one that counts from 1.
func position(s string, i int) int {
	if i < 0 {
		return max(0, len(s)+i+1)
	}
	return i
}

func substring(s string, i, j int) string {
	i, j = max(1, position(s, i)), min(len(s), position(s, j))
	if i > j {
		return ""
	}
	return s[i-1 : j]
}

func stringSub(l *glua.LState) int {
	return Push(l, glua.LString(substring(checkString(l, 1), checkInt(l, 2), optInt(l, 3, -1))))
}

func stringByte(l *glua.LState) int {
	s, i := checkString(l, 1), optInt(l, 2, 1)
	s = substring(s, i, optInt(l, 3, i))
	for _, b := range []byte(s) {
		l.Push(glua.LNumber(b))
	}
	return len(s)
}

func stringChar(l *glua.LState) int {
	out := make([]byte, l.GetTop())
	for i := range out {
		c := checkInt(l, i+1)
		if c < 0 || c > math.MaxUint8 {
			l.ArgError(i+1, "invalid value")
		}
		out[i] = byte(c)
	}
	return Push(l, glua.LString(out))
}

func flipCase(l *glua.LState, low, high byte) int {
	out := []byte(checkString(l, 1))
	for i, c := range out {
		if low <= c && c <= high {
			out[i] ^= 'a' - 'A'
		}
	}
	return Push(l, glua.LString(out))
}

func stringReverse(l *glua.LState) int {
	out := []byte(checkString(l, 1))
	slices.Reverse(out)
	return Push(l, glua.LString(out))
}

func stringRep(l *glua.LState) int {
	s, n, separator := checkString(l, 1), checkInt(l, 2), optString(l, 3, "")
	unit := s + separator
	if n <= 0 || unit == "" {
		return Push(l, glua.LString(""))
	}
	if n > limits.LuaStringBytes/len(unit) {
		l.RaiseError("string.rep would make more than %d MiB", limits.LuaStringBytes>>20)
	}
	return Push(l, glua.LString(strings.TrimSuffix(strings.Repeat(unit, n), separator)))
}

// search is string.find, or else string.match.
func search(l *glua.LState, find bool) int {
	s, pattern := checkString(l, 1), checkString(l, 2)
	from := min(len(s), max(0, position(s, optInt(l, 3, 1))-1))
	if find && (l.ToBool(4) || !strings.ContainsAny(pattern, patternSpecials)) {
		i := strings.Index(s[from:], pattern)
		if i < 0 {
			return Push(l, glua.LNil)
		}
		return Push(l, glua.LNumber(from+i+1), glua.LNumber(from+i+len(pattern)))
	}
	m := newMatcher(l, s, pattern)
	switch {
	case !m.search(from):
		return Push(l, glua.LNil)
	case !find:
		return m.pushCaptures()
	case len(m.captures) == 0:
		return Push(l, glua.LNumber(m.start+1), glua.LNumber(m.end))
	}
	return Push(l, glua.LNumber(m.start+1), glua.LNumber(m.end)) + m.pushCaptures()
}

func stringGmatch(l *glua.LState) int {
	m, from := &matcher{subject: checkString(l, 1), pattern: checkString(l, 2)}, 0
	return Push(l, l.NewFunction(func(l *glua.LState) int {
		m.l = l
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushCaptures()
	}))
}

func stringGsub(l *glua.LState) int {
	s := checkString(l, 1)
	m := newMatcher(l, s, checkString(l, 2))
	l.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	replacement, most := l.Get(3), optInt(l, 4, len(s)+1)
	if m.anchored {
		most = min(most, 1)
	}
	var out strings.Builder
	count, copied := 0, 0
	for from := 0; count < most && m.search(from); count++ {
		out.WriteString(s[copied:m.start])
		m.replace(&out, replacement)
		copied, from = m.end, max(m.end, m.start+1)
	}
	if count > 0 {
		out.WriteString(s[copied:])
		s = out.String()
	}
	return Push(l, glua.LString(s), glua.LNumber(count))
}

// replace writes what gsub puts in place of the current match.
func (m *matcher) replace(out *strings.Builder, replacement glua.LValue) {
	l := m.l
	var value glua.LValue
	switch replacement.(type) {
	case *glua.LTable:
		value = l.GetTable(replacement, m.capture(0))
	case *glua.LFunction:
		l.Push(replacement)
		l.Call(m.pushCaptures(), 1)
		value = l.Get(-1)
		l.Pop(1)
	default:
		template, _ := AsString(replacement)
		m.expand(out, template)
		return
	}
	text, ok := AsString(value)
	if glua.LVIsFalse(value) {
		text = m.subject[m.start:m.end]
	} else if !ok {
		l.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	out.WriteString(text)
}

func (m *matcher) expand(out *strings.Builder, template string) {
	for {
		text, rest, found := strings.Cut(template, "%")
		out.WriteString(text)
		switch {
		case !found:
			return
		case rest == "":
			m.fail("invalid use of '%' in replacement string")
		case rest[0] == '0':
			out.WriteString(m.subject[m.start:m.end])
		case isDigit(rest[0]):
			text, _ = AsString(m.capture(int(rest[0] - '1')))
			out.WriteString(text)
		default:
			out.WriteByte(rest[0])
		}
		template = rest[1:]
	}
}
