package secrets

import (
	"hash/maphash"
	"strings"
	"sync"
)

// shape is a kind of secret that is known by how it begins.
type shape struct {
	prefix string
	// match appends the secrets of a text that has the prefix at a position.
	match func(found []span, text string, at int) []span
}

// tokenPrefixes are those that issuers give their tokens so that scanners can find them.
const tokenPrefixes = `sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- gldt- glrt-
	xoxb- xoxp- xoxa- xoxs- xapp- AIza GOCSPX- ya29. npm_ pypi-Ag hf_ gsk_ xai- pplx- dop_v1_ shpat_ hvs. SG. lin_api_
	sbp_ dckr_pat_ tskey- AGE-SECRET-KEY-`

func shapes() []shape {
	all := []shape{
		{"://", matchPassword}, {"PRIVATE KEY-----", matchKey}, {"PRIVATE KEY BLOCK-----", matchKey},
		{"AKIA", matchAWS}, {"ASIA", matchAWS}, {"eyJ", matchJWT},
	}
	for prefix := range strings.FieldsSeq(tokenPrefixes) {
		all = append(all, tokenShape(prefix, 0, "_-"))
	}
	for _, header := range []string{"Bearer ", "uthorization: Basic "} {
		all = append(all, tokenShape(header, len(header), "_-.+/="))
	}
	return all
}

var shapesOnly = sync.OnceValue(func() *Index { return NewIndex(maphash.MakeSeed(), nil) })

// tokenShape matches a prefix and a random body, which may have some punctuation. The first kept bytes are no secret.
func tokenShape(prefix string, kept int, punctuation string) shape {
	if strings.HasSuffix(prefix, ".") {
		punctuation += "."
	}
	return shape{prefix, func(found []span, text string, at int) []span {
		if kept == 0 && continuesWord(text, at) {
			return found
		}
		end := runEnd(text, at+len(prefix), punctuation)
		body := strings.TrimRight(text[at+len(prefix):end], ".")
		if len(body) < shortestBody || !hasRandomPart(body) || isPlaceholder(body) {
			return found
		}
		return append(found, span{start: at + kept, end: at + len(prefix) + len(body), open: end == len(text)})
	}}
}

// hasRandomPart tells a token from a long name, whose words are short or have no digits.
func hasRandomPart(body string) bool {
	for part := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		if len(part) >= 10 && isRandom(part) || len(part) >= 30 {
			return true
		}
	}
	return false
}

func matchAWS(found []span, text string, at int) []span {
	const size = 20
	id := text[at:runEnd(text, at, "")]
	if len(id) != size || continuesWord(text, at) || id != strings.ToUpper(id) || isPlaceholder(id) {
		return found
	}
	return append(found, span{start: at, end: at + size})
}

func matchJWT(found []span, text string, at int) []span {
	if continuesWord(text, at) {
		return found
	}
	end := runEnd(text, at, "_-.")
	token := strings.TrimRight(text[at:end], ".")
	parts := strings.SplitN(token, ".", 3)
	if len(parts) < 3 || !strings.HasPrefix(parts[1], "eyJ") || len(parts[2]) < shortestBody {
		return found
	}
	return append(found, span{start: at, end: at + len(token), open: end == len(text)})
}

// login returns the user and password of the URL whose "://" is at a position, or "".
func login(text string, at int) string {
	authority := text[at+len("://") : runEnd(text, at+len("://"), "-._~%!$&*+=^:@{}")]
	return authority[:max(0, strings.LastIndexByte(authority, '@'))]
}

func matchPassword(found []span, text string, at int) []span {
	both := login(text, at)
	user, password, _ := strings.Cut(both, ":")
	isTemplate := strings.ContainsAny(password, "{}") || strings.HasPrefix(password, "%") && !isRandom(password)
	if len(password) < shortestInURL || password == user || isTemplate || isPlain(password) {
		return found
	}
	end := at + len("://") + len(both)
	return append(found, span{start: end - len(password), end: end})
}

const (
	// shortestKeyLine is less than a full line of any key, and more than a name in code that handles keys.
	shortestKeyLine = 40
	// keyHeaderLines may come between a key's first line and its body.
	keyHeaderLines = 4
	// longestKey is more than a key of 16,384 bits takes, with a path before each line.
	longestKey = 32 << 10
)

// matchKey finds each line of a private key. It may be quoted, indented, numbered or in a diff.
func matchKey(found []span, whole string, at int) []span {
	if !strings.Contains(whole[max(0, at-len("BEGIN ENCRYPTED ")):at], "BEGIN ") {
		return found
	}
	text := whole[:min(len(whole), at+longestKey)]
	var short span // the run after a full line, which is the last line if the key ends there
	begun, lines := false, 0
	for i := at + len("PRIVATE KEY"); i < len(text) && lines <= keyHeaderLines; i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, "-----END"), strings.HasPrefix(rest, "-----BEGIN"):
			if begun && short.end-short.start >= 4 {
				found = append(found, short)
			}
			return found
		case strings.HasPrefix(rest, Mark):
			begun, lines, short = true, 0, span{}
			i += len(Mark) + 3
		case rest[0] == '\n', strings.HasPrefix(rest, `\n`):
			lines++
			i += strings.IndexAny(rest, "\nn")
		case rest[0] == '\\':
			i++
		case isAlnum(rest[0]) || rest[0] == '/':
			end := runEnd(text, i, "+/=")
			run := span{start: i, end: end, open: end == len(whole)}
			if end-i >= shortestKeyLine && (begun || isRandom(text[i:end])) {
				found, begun, lines, short = append(found, run), true, 0, span{}
			} else if lines <= 2 && (end == len(text) || strings.IndexByte(":-._", text[end]) < 0) {
				// A path or a number before the line ends in one of those.
				short = run
			}
			i = end - 1
		}
	}
	return found
}

// runEnd returns the end of a run of letters, digits and the given punctuation.
func runEnd(text string, at int, punctuation string) int {
	// No token is longer, and a text of nothing but prefixes must not take quadratic time.
	const longest = 8 << 10
	limit := min(len(text), at+longest)
	for at < limit && (isAlnum(text[at]) || strings.IndexByte(punctuation, text[at]) >= 0) {
		at++
	}
	return at
}

// continuesWord reports whether a position is inside a word. An escape such as \n or %3D is none.
func continuesWord(text string, at int) bool {
	return at > 0 && isAlnum(text[at-1]) && (at < 2 || text[at-2] != '\\') && (at < 3 || text[at-3] != '%')
}

func isAlnum(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }
