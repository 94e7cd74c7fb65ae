// Package plain makes text safe to show to a person. Text from a model, a tool,
// a file or a user passes through it on its way to a terminal, and stays text.
package plain

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s with nothing in it that a terminal would obey. Colour codes
// are dropped, and CRLF becomes LF. Every other control character but tab and
// LF is shown as a symbol (ESC as ␛), so that nothing is hidden; so are invalid
// bytes and the marks that reorder text. Clean text is returned as it is. Each
// piece of a stream is safe alone, wherever the stream was cut.
func Text(s string) string {
	first := strings.IndexFunc(s, isUnsafe)
	if first < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	out.WriteString(s[:first])
	for s = s[first:]; s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case !isUnsafe(r):
			out.WriteString(s[:size])
		case colourCode(s) > 0:
			size = colourCode(s)
		case strings.HasPrefix(s, "\r\n"): // the CR is dropped
		case r < ' ':
			out.WriteRune('␀' + r)
		case r == 0x7f:
			out.WriteRune('␡')
		default:
			out.WriteRune(utf8.RuneError)
		}
		s = s[size:]
	}
	return out.String()
}

// Line is [Text] on one line: each run of white space becomes one space.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

// Excerpt is [Line] cut to at most limit characters, the last of them an ellipsis.
func Excerpt(s string, limit int) string {
	runes := make([]rune, 0, 128)
	for word := range strings.FieldsSeq(Text(s)) {
		if len(runes) > 0 {
			runes = append(runes, ' ')
		}
		for _, r := range word {
			runes = append(runes, r)
			if len(runes) > limit {
				return string(runes[:max(limit-1, 0)]) + "…"
			}
		}
	}
	return string(runes)
}

func isUnsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	reorders := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return reorders || r == utf8.RuneError || unicode.IsControl(r)
}

// colourCode returns the length of the code that s begins with, if that code
// only sets a colour or style, or clears the line as compilers and grep do.
func colourCode(s string) int {
	rest, ok := strings.CutPrefix(s, "\x1b[")
	if !ok {
		return 0
	}
	rest = strings.TrimLeft(rest, "0123456789;:")
	if rest == "" || rest[0] != 'm' && rest[0] != 'K' {
		return 0
	}
	return len(s) - len(rest) + 1
}
