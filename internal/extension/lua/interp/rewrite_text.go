package interp

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// rewriteText rewrites the escapes \x, \u and \z, whose backslash gopher-lua
// drops, and removes comments, some of which it cannot read. Lines stay put.
func rewriteText(name, source string) (string, error) {
	var out strings.Builder
	rest := source
	if strings.HasPrefix(rest, "#") {
		rest = "--" + rest
	}
	for {
		i := strings.IndexAny(rest, `"'[-`)
		if i < 0 {
			return out.String() + rest, nil
		}
		out.WriteString(rest[:i])
		rest = rest[i:]
		var n int
		switch {
		case rest[0] == '"' || rest[0] == '\'':
			var ok bool
			if n, ok = rewriteString(&out, rest); !ok {
				line := 1 + strings.Count(source[:len(source)-len(rest)+n], "\n")
				return "", fmt.Errorf(
					`%s:%d: invalid escape sequence '%.2s' (a pattern escapes with %%, and a backslash is \\)`, name,
					line, rest[n:])
			}
		case !strings.HasPrefix(rest, "--"):
			n = max(1, longBracket(rest))
			out.WriteString(rest[:n])
		case longBracket(rest[2:]) != 0:
			n = 2 + longBracket(rest[2:])
			out.WriteString(rest[:n])
		default:
			n = strings.IndexAny(rest, "\r\n")
			if n < 0 {
				n = len(rest)
			}
		}
		rest = rest[n:]
	}
}

// longBracket returns the length of the [[long string]] that s starts with, or zero.
func longBracket(s string) int {
	s, ok := strings.CutPrefix(s, "[")
	level := len(s) - len(strings.TrimLeft(s, "="))
	if !ok || !strings.HasPrefix(s[level:], "[") {
		return 0
	}
	closing := "]" + s[:level] + "]"
	if i := strings.Index(s, closing); i >= 0 {
		return 1 + i + len(closing)
	}
	return 1 + len(s)
}

// rewriteString copies the quoted string that s starts with, and returns its
// length, or the offset of an invalid escape.
func rewriteString(out *strings.Builder, s string) (n int, ok bool) {
	skippedLines := 0
	out.WriteByte(s[0])
	for n = 1; n < len(s); {
		c := s[n]
		if c != '\\' || n+1 == len(s) {
			out.WriteByte(c)
			n++
			if c == s[0] {
				break
			}
			continue
		}
		value, length := unescape(s[n:])
		switch {
		case length > 0:
			skippedLines += strings.Count(s[n:n+length], "\n")
			for _, b := range []byte(value) {
				fmt.Fprintf(out, `\%03d`, b)
			}
			n += length
		case strings.IndexByte("abfnrtv\\\"'\r\n", s[n+1]) >= 0:
			out.WriteString(s[n : n+2])
			n += 2
		default:
			return n, false
		}
	}
	out.WriteString(strings.Repeat("\n", skippedLines))
	return n, true
}

// unescape reads a numeric escape or \z, and returns its value and length.
func unescape(s string) (string, int) {
	switch {
	case s[1] == 'z':
		return "", len(s) - len(strings.TrimLeft(s[2:], spaces))
	case s[1] == 'x' && len(s) >= 4:
		if b, err := strconv.ParseUint(s[2:4], 16, 8); err == nil {
			return string([]byte{byte(b)}), 4
		}
	case strings.HasPrefix(s, `\u{`):
		digits, _, closed := strings.Cut(s[3:], "}")
		if r, err := strconv.ParseInt(digits, 16, 32); closed && err == nil && utf8.ValidRune(rune(r)) {
			return string(rune(r)), len(digits) + 4
		}
	case isDigit(s[1]):
		n := min(4, len(s)-len(strings.TrimLeft(s[1:], "0123456789")))
		if b, err := strconv.ParseUint(s[1:n], 10, 8); err == nil {
			return string([]byte{byte(b)}), n
		}
	}
	return "", 0
}
