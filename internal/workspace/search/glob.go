package search

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"smith.example/smith/internal/limits"
)

// glob matches a name or, if it is anchored, a relative path.
type glob struct {
	pattern  string
	anchored bool
	// Every match begins with prefix and ends with suffix, which decides most
	// cases at once. If simple is set, nothing else is required.
	prefix, suffix string
	simple         bool
}

func newGlob(pattern string, anchored bool) (glob, bool) {
	const special = `*?[]{}\`
	if pattern == "**" || strings.HasSuffix(pattern, "/**") {
		pattern += "/*" // what is inside, and not the directory itself
	}
	g := glob{pattern: pattern, anchored: anchored, prefix: pattern}
	if first := strings.IndexAny(pattern, special); first >= 0 {
		g.prefix = pattern[:first]
		g.suffix = strings.TrimPrefix(pattern[strings.LastIndexAny(pattern, special)+1:], "/")
		g.simple = !anchored && pattern == g.prefix+"*"+g.suffix
	}
	return g, pattern != "" && doublestar.ValidatePattern(pattern)
}

func (g *glob) matches(relative, name string) bool {
	if g.anchored {
		name = relative
	}
	if len(g.prefix) == len(g.pattern) {
		return name == g.pattern
	}
	rest, ok := strings.CutPrefix(name, g.prefix)
	return ok && strings.HasSuffix(rest, g.suffix) && (g.simple || doublestar.MatchUnvalidated(g.pattern, name))
}

// filter is a glob as a user or a model writes one.
type filter struct {
	glob
	all, negated, dirOnly, anyCase bool
	// Paths are tried relative to each of these that they lie under.
	bases [2]string
}

// newFilter reads a pattern. One without a slash matches names; one with a slash
// matches the end of a path, or all of it if it begins with "./" or "/".
func newFilter(pattern string, q Query, smartCase bool) (*filter, error) {
	if strings.Count(pattern, "{") > limits.GlobGroups {
		return nil, fmt.Errorf("%w: a glob may have at most %d groups in braces", ErrPattern, limits.GlobGroups)
	}
	f := &filter{all: pattern == "", bases: [2]string{withSlash(q.Root), withSlash(q.Base)}}
	text, negated := strings.CutPrefix(pattern, "!")
	text, f.dirOnly = strings.CutSuffix(text, "/")
	f.negated, f.anyCase = negated, smartCase && text == strings.ToLower(text)
	if name := strings.TrimPrefix(text, "**/"); !strings.Contains(name, "/") {
		text = name
	}
	anchored := strings.Contains(text, "/")
	if rest, ok := strings.CutPrefix(text, "./"); ok {
		text = rest
	} else if rest, ok := strings.CutPrefix(text, "/"); ok {
		text, f.bases[1] = rest, "/"
	} else if anchored && !strings.HasPrefix(text, "**/") {
		text = "**/" + text
	}
	var ok bool
	if f.glob, ok = newGlob(text, anchored); !ok && !f.all {
		return nil, fmt.Errorf("%w %q: close each [ and { of a glob, or escape it with \\", ErrPattern, pattern)
	}
	return f, nil
}

func (f *filter) selects(entry Entry) bool { return f.all || f.matchesEntry(entry) != f.negated }

func (f *filter) matchesEntry(entry Entry) bool {
	if f.dirOnly && !entry.Type.IsDir() {
		return false
	}
	fold := func(s string) string {
		if f.anyCase {
			return strings.ToLower(s)
		}
		return s
	}
	if !f.anchored {
		return f.matches("", fold(entry.Name))
	}
	for _, base := range f.bases {
		if relative, ok := strings.CutPrefix(entry.Path, base); ok && f.matches(fold(relative), "") {
			return true
		}
	}
	return false
}
