package search

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// ErrPattern marks an error in a regular expression or a glob.
var ErrPattern = errors.New("invalid pattern")

// Pattern is what [Grep] looks for within a line.
type Pattern struct {
	// Text is a regular expression in RE2's syntax, unless Literal is set.
	Text                string
	Literal, IgnoreCase bool
}

// program is a compiled pattern, which threads share.
type program struct {
	*syntax.Prog
	// needles, if there are any, are texts of which every match holds one.
	needles []needle
	// seesCR is set if the pattern names a carriage return. For others, the one
	// in a CRLF is part of the line's ending.
	seesCR bool
}

func compile(p Pattern) (*program, error) {
	text, flags := p.Text, syntax.Perl&^syntax.OneLine
	if p.Literal {
		text = regexp.QuoteMeta(text)
	}
	if p.IgnoreCase {
		flags |= syntax.FoldCase
	}
	// The pattern as it was written gives the clearer error.
	re, err := syntax.Parse(text, flags)
	if widened := unicodeClasses(text); err == nil && widened != text {
		re, err = syntax.Parse(widened, flags)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w; escape special characters with \\, or set literal", ErrPattern, err)
	}
	if names(re, '\n') {
		return nil, fmt.Errorf("%w: a match lies within one line; search for one of the lines", ErrPattern)
	}
	prog, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, err
	}
	return &program{prog, needlesOf(re), names(re, '\r')}, nil
}

func names(re *syntax.Regexp, r rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, r) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return names(sub, r) })
}

// unicodeClasses rewrites \w, \d and \s, which Go keeps to ASCII, so that they
// take in all scripts as they do in ripgrep.
func unicodeClasses(pattern string) string {
	classes := map[byte]string{'w': `\pL\pM\p{Nd}\p{Nl}\p{Pc}`, 'd': `\p{Nd}`, 's': `\t-\r\x85\pZ`}
	var out strings.Builder
	for inClass := false; pattern != ""; {
		token := pattern[:tokenLength(pattern, inClass)]
		pattern = pattern[len(token):]
		members := ""
		if len(token) == 2 && token[0] == '\\' {
			members = classes[token[1]|0x20]
		}
		switch negated := members != "" && token[1] < 'a'; {
		case members == "" || negated && inClass:
			out.WriteString(token)
			inClass = token[0] == '[' || inClass && token != "]"
		case inClass:
			out.WriteString(members)
		case negated:
			out.WriteString("[^" + members + "]")
		default:
			out.WriteString("[" + members + "]")
		}
	}
	return out.String()
}

// tokenLength is how much of a valid pattern has to be taken as one.
func tokenLength(pattern string, inClass bool) int {
	switch {
	case strings.HasPrefix(pattern, `\Q`):
		quoted, _, _ := strings.Cut(pattern, `\E`)
		return min(len(quoted)+2, len(pattern))
	case pattern[0] == '\\':
		return min(2, len(pattern))
	case inClass && strings.HasPrefix(pattern, "[:"):
		return max(1, strings.Index(pattern, ":]")+2)
	case !inClass && pattern[0] == '[': // a bracket that comes first closes nothing
		return len(pattern) - len(strings.TrimPrefix(strings.TrimPrefix(pattern[1:], "^"), "]"))
	}
	return 1
}
