package secrets

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// field is a name, and the place of its value in a file's text.
type field struct {
	name       string
	start, end int
}

type fieldPatterns struct{ pair, element, attribute, machine, netrc, pgpass, bare *regexp.Regexp }

// The formats differ in much, but little in how they write one name and its value. Reading only that also copes
// with templates, comments and files that are cut off, which a parser for each would refuse.
var patterns = sync.OnceValue(func() (p fieldPatterns) {
	p.pair = regexp.MustCompile(`([\w.-]+)["']?[ \t]*(=>|[:=])[ \t]*`)
	p.element = regexp.MustCompile(`<([\w.-]+)>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*[^<\s]))\s*</`)
	p.attribute = regexp.MustCompile(`(?:key|name)="([^"]+)"\s+value="([^"]+)"|` +
		`<name>(\S+)</name>\s*<value>([^<]+)</value>`)
	p.machine = regexp.MustCompile(`(?m)^\s*(?:machine\s+\S+|default)\s+(?:login|password)\s`)
	p.netrc = regexp.MustCompile(`\b(password)\s+(?:"([^"\n]*)"|(\S+))`)
	p.pgpass = regexp.MustCompile(`(?m)^(?:[^:\n]*:){4}()([^\r\n]+)`)
	p.bare = regexp.MustCompile(`(?m)^[ \t]*()([\w+/.-]{20,}={0,2})\r?$`)
	return p
})

// fields lists the names and values of a file in any usual format.
func fields(path, text string) []field {
	p := patterns()
	switch name := strings.ToLower(filepath.Base(path)); {
	case isNetrc(name, text):
		return matches(p.netrc, text, "")
	case name == ".pgpass":
		return matches(p.pgpass, text, "password")
	case strings.HasPrefix(strings.TrimSpace(text), "<"):
		attributes := slices.DeleteFunc(pairs(text), func(f field) bool { return hasWord("key name value", f.name) })
		return slices.Concat(matches(p.element, text, ""), matches(p.attribute, text, ""), attributes)
	case strings.Contains(text, "-----BEGIN ") && !strings.Contains(text, "PRIVATE KEY"), // a certificate
		strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN "):
		return nil
	}
	return append(pairs(text), matches(p.bare, text, "key")...)
}

// isNetrc looks at the text too, since a symlink or $NETRC may lead to a file of any name.
func isNetrc(path, text string) bool {
	return strings.HasSuffix(path, "netrc") || patterns().machine.MatchString(text)
}

// matches reads fields from a pattern whose first two groups that match are a name and its value.
func matches(pattern *regexp.Regexp, text, unnamed string) (found []field) {
	for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
		m = slices.DeleteFunc(m[2:], func(at int) bool { return at < 0 })
		found = append(found, field{text[m[0]:m[1]] + unnamed, m[2], m[3]})
	}
	return found
}

// pairs reads `name = value` and `name: value`, as dotenv, INI, TOML, properties, YAML and JSON write them.
func pairs(text string) (found []field) {
	for at := 0; ; {
		m := patterns().pair.FindStringSubmatchIndex(text[at:])
		if m == nil {
			return found
		}
		before := text[strings.LastIndexByte(text[:at+m[0]], '\n')+1 : at+m[0]]
		f := field{name: text[at+m[2] : at+m[3]], start: at + m[1]}
		isTight := text[at+m[4]] == ':' && m[4] == m[3] && m[5] == m[1]
		at = f.start
		if isTight && strings.TrimSpace(before) != "" { // a host's port, or a URL
			continue
		}
		f.start, f.end = valueAt(text, f.start, before)
		if strengthOf(f.name) == certain && f.end > f.start {
			at = f.end
		}
		found = append(found, f)
	}
}

// valueAt returns the place of the value that begins at a position, without its quotes or a comment.
func valueAt(text string, at int, before string) (start, end int) {
	rest := text[at:]
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, "`"} {
		if !strings.HasPrefix(rest, quote) {
			continue
		}
		for i := len(quote); i < len(rest); i++ {
			if strings.HasPrefix(rest[i:], quote) {
				return at + len(quote), at + i
			} else if rest[i] == '\\' && quote[0] == '"' {
				i++
			}
		}
	}
	line, after, _ := strings.Cut(rest, "\n")
	value, _, _ := strings.Cut(line, " #")
	if strings.Contains(before, "{") && strings.ContainsAny(value, ",}") && !isReference(value) {
		value = value[:strings.IndexAny(value, ",}")]
	}
	switch value = strings.TrimSpace(value); {
	case hasWord("| |- |+ > >- >+", value): // YAML's block is the lines that are indented further
		start = len(text) - len(after)
		end = start
		for next := range strings.Lines(after) {
			if len(next)-len(strings.TrimLeft(next, " \t\r\n")) <= len(before) && strings.TrimSpace(next) != "" {
				break
			}
			end += len(next)
		}
		return start, start + len(strings.TrimRight(text[start:end], "\r\n"))
	case value == "{" || value == "[" || strings.HasPrefix(value, `{"`) || strings.HasPrefix(value, `["`) ||
		strings.HasPrefix(value, "{ ") || !strings.HasPrefix(rest, value):
		return at, at
	}
	return at, at + len(value)
}

// InFile returns the secrets in the text of a file that is meant to hold some.
func InFile(path, text string) []Value {
	if strings.ContainsRune(text, 0) {
		return nil
	}
	all, found := fields(path, text), byShape(text)
	for _, f := range all {
		if value := text[f.start:f.end]; !strings.Contains(value, "PRIVATE KEY-----") {
			s := strengthOf(f.name)
			if hasWord("access refresh", f.name) { // a sign-in's tokens, as smith, Pi and opencode save them
				s = likely
			}
			found = append(found, named(f.name, value, s)...)
		}
	}
	// A password that is also the name of the user or the database is all over the project.
	for _, f := range all {
		if value := text[f.start:f.end]; namesAccount(f.name) && !isRandom(value) {
			found = slices.DeleteFunc(found, func(v Value) bool { return v.Text == value && len(value) < shortestBody })
		}
	}
	found = withSpellings(found)
	for i := range found {
		found[i].File = path
	}
	return found
}

func namesAccount(name string) bool {
	all := words(name)
	return len(all) > 0 && hasWord("USER USERNAME DB DATABASE NAME", all[len(all)-1])
}

// WithoutTokens returns a tool's settings with every token and password left empty, and no login in any URL.
func WithoutTokens(path, text string) string {
	if isNetrc(path, text) { // it has nothing else, and an empty password would be sent
		return ""
	}
	spans := append(logins(text), shapesOnly().find(text)...)
	for i, s := range spans {
		if strings.HasPrefix(text[s.end:], "@") {
			spans[i].end++
		}
	}
	for _, f := range fields(path, text) {
		value := text[f.start:f.end]
		isSetting := isReference(value) || isPath(value) || hasWord("true false", value) ||
			strings.Contains(value, "://")
		if s := strengthOf(f.name); s >= likely && !isSetting || s == ordinary && len(named(f.name, value, s)) > 0 {
			spans = append(spans, span{start: f.start, end: f.end})
		}
	}
	return without(text, spans)
}

// WithoutLogins returns text with no user and password in any URL that has a password or a token.
func WithoutLogins(text string) string {
	spans := logins(text)
	for i := range spans {
		spans[i].end++
	}
	return without(text, spans)
}

// logins finds what comes before the @ of each URL that has a password there, or a token as its user.
func logins(text string) (found []span) {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return found
		}
		at += i
		start := at + len("://")
		authority := text[start:]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'<|"); end >= 0 {
			authority = authority[:end]
		}
		both := authority[:max(0, strings.LastIndexByte(authority, '@'))]
		if _, password, has := strings.Cut(both, ":"); has && !isReference(password) ||
			!has && len(both) >= shortestBody && isRandom(both) && !isReference(both) {
			found = append(found, span{start: start, end: start + len(both)})
		}
	}
}

func without(text string, spans []span) string {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	next := 0
	for _, s := range spans {
		out.WriteString(text[next:max(next, s.start)])
		next = max(next, s.end)
	}
	return out.String() + text[next:]
}
