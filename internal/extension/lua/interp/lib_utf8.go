package interp

import (
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"
)

const utf8Pattern = "[\x00-\x7F\xC2-\xF4][\x80-\xBF]*"

// utf8Functions are those of Lua 5.3.
func utf8Functions() functions {
	return functions{
		"char":      utf8Char,
		"codepoint": utf8Codepoint,
		"codes":     utf8Codes,
		"len":       utf8Len,
		"offset":    utf8Offset,
	}
}

// decode returns the character at s[i] and its size, which is zero if it is invalid.
func decode(s string, i int) (rune, int) {
	r, size := utf8.DecodeRuneInString(s[i:])
	if r == utf8.RuneError && size == 1 {
		return r, 0
	}
	return r, size
}

func mustDecode(l *glua.LState, s string, i int) (rune, int) {
	r, size := decode(s, i)
	if size == 0 {
		l.RaiseError("invalid UTF-8 code")
	}
	return r, size
}

// byteRange reads arguments 2 and 3 as offsets into s.
func byteRange(l *glua.LState, s string, defaultLast int) (from, to int) {
	from, to = position(s, optInt(l, 2, 1))-1, position(s, optInt(l, 3, defaultLast))
	if from < 0 || from > len(s) {
		l.ArgError(2, "initial position out of string")
	}
	if to > len(s) {
		l.ArgError(3, "final position out of string")
	}
	return from, to
}

func utf8Char(l *glua.LState) int {
	var out []byte
	for i := 1; i <= l.GetTop(); i++ {
		code := checkInt(l, i)
		if code < 0 || code > utf8.MaxRune {
			l.ArgError(i, "value out of range")
		}
		out = utf8.AppendRune(out, rune(code))
	}
	return Push(l, glua.LString(out))
}

func utf8Codepoint(l *glua.LState) (n int) {
	s := checkString(l, 1)
	for i, end := byteRange(l, s, optInt(l, 2, 1)); i < end; n++ {
		r, size := mustDecode(l, s, i)
		l.Push(glua.LNumber(r))
		i += size
	}
	return n
}

func utf8Codes(l *glua.LState) int {
	s, next := checkString(l, 1), 0
	return Push(l, l.NewFunction(func(l *glua.LState) int {
		i := next
		if i == len(s) {
			return 0
		}
		r, size := mustDecode(l, s, i)
		next += size
		return Push(l, glua.LNumber(i+1), glua.LNumber(r))
	}))
}

func utf8Len(l *glua.LState) int {
	s, n := checkString(l, 1), 0
	for i, end := byteRange(l, s, -1); i < end; n++ {
		_, size := decode(s, i)
		if size == 0 {
			return Push(l, glua.LNil, glua.LNumber(i+1))
		}
		i += size
	}
	return Push(l, glua.LNumber(n))
}

func utf8Offset(l *glua.LState) int {
	s, n, start := checkString(l, 1), checkInt(l, 2), 1
	if n < 0 {
		start = len(s) + 1
	}
	i := position(s, optInt(l, 3, start)) - 1
	if i < 0 || i > len(s) {
		l.ArgError(3, "position out of range")
	}
	inside := func() bool { return i > 0 && i < len(s) && !utf8.RuneStart(s[i]) }
	if n != 0 && inside() {
		l.RaiseError("initial position is a continuation byte")
	}
	step := -1
	if n > 0 {
		step, n = 1, n-1
	}
	for ; ; n, i = n-step, i+step {
		if i < 0 || i > len(s) {
			return Push(l, glua.LNil)
		}
		for inside() {
			i += step
		}
		if n == 0 {
			return Push(l, glua.LNumber(i+1))
		}
	}
}
