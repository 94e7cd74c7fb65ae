package interp

import (
	"fmt"
	"math"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

func stringFormat(l *glua.LState) int {
	var out strings.Builder
	format, arg := checkString(l, 1), 1
	for {
		text, rest, found := strings.Cut(format, "%")
		out.WriteString(text)
		if !found {
			return Push(l, glua.LString(out.String()))
		}
		d, rest, ok := parseDirective(rest)
		if !ok {
			l.RaiseError("invalid option '%%%s' to 'format'", format[len(text)+1:len(format)-len(rest)])
		}
		format = rest
		if d.verb == '%' {
			out.WriteByte('%')
			continue
		}
		arg++
		if arg > l.GetTop() {
			l.ArgError(arg, "no value")
		}
		out.WriteString(d.format(l, arg))
	}
}

// directive is one conversion of string.format.
type directive struct {
	flags            string
	width, precision int // precision is -1 if there is none
	verb             byte
}

func parseDirective(s string) (d directive, rest string, ok bool) {
	rest = strings.TrimLeft(s, "-+ #0")
	d.flags, d.precision = s[:len(s)-len(rest)], -1
	twoDigits := func() (n int) {
		for i := 0; i < 2 && rest != "" && isDigit(rest[0]); i++ {
			n, rest = n*10+int(rest[0]-'0'), rest[1:]
		}
		return n
	}
	d.width = twoDigits()
	if rest, ok = strings.CutPrefix(rest, "."); ok {
		d.precision = twoDigits()
	}
	if rest == "" {
		return d, rest, false
	}
	d.verb = rest[0]
	return d, rest[1:], strings.IndexByte("%cdiuoxXeEfgGqs", d.verb) >= 0
}

func (d directive) format(l *glua.LState, arg int) string {
	switch d.verb {
	case 's':
		s := toString(l, l.Get(arg))
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad(s)
	case 'q':
		return quote(checkString(l, arg))
	case 'c':
		return d.pad(string([]byte{byte(checkInt(l, arg))}))
	case 'd', 'i':
		if n, ok := l.Get(arg).(BigInteger); ok {
			return d.printf('d', n.value())
		}
		return d.printf('d', int64(checkNumber(l, arg)))
	case 'u':
		return d.printf('d', uint64(int64(checkNumber(l, arg))))
	case 'o', 'x', 'X':
		return d.printf(d.verb, uint64(int64(checkNumber(l, arg))))
	}
	f := checkNumber(l, arg)
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return d.pad(formatNumber(f))
	}
	if d.precision < 0 {
		d.precision = 6
	}
	return d.printf(d.verb, f)
}

func (d directive) printf(verb byte, number any) string {
	if d.precision < 0 {
		return fmt.Sprintf("%"+d.flags+"*"+string(verb), d.width, number)
	}
	return fmt.Sprintf("%"+d.flags+"*.*"+string(verb), d.width, d.precision, number)
}

func (d directive) pad(s string) string {
	padding := strings.Repeat(" ", max(0, d.width-len(s)))
	if strings.Contains(d.flags, "-") {
		return s + padding
	}
	return padding + s
}

// quote writes s as a Lua string.
func quote(s string) string {
	out := []byte{'"'}
	for i, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\' || c == '\n':
			out = append(out, '\\', c)
		case !inClass('c', c):
			out = append(out, c)
		case i+1 < len(s) && isDigit(s[i+1]):
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = fmt.Appendf(out, `\%d`, c)
		}
	}
	return string(append(out, '"'))
}
