package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// How closely a pattern matches a name.
const (
	noMatch = iota
	partOfWord
	scatteredWords
	adjacentWords
	sameModel
	identical
)

func matchQuality(pattern, name string) int {
	want, have := words(pattern), words(name)
	wanted := strings.Join(want, " ")
	bare := strings.Join(words(name[strings.LastIndexByte(name, '/')+1:]), " ") // without its maker
	isOneWord := len(want) == 1 && !isNumber(wanted)
	switch {
	case len(want) == 0:
		return noMatch
	case strings.EqualFold(pattern, name):
		return identical
	case wanted == bare:
		return sameModel
	case isOneWord && !slices.Contains(have, wanted) && strings.Contains(" "+bare, " "+wanted):
		return partOfWord
	}
	// Words may be skipped, but a version is matched from its start: 4 is not 5.4.
	fit := adjacentWords
	for i, word := range want {
		at := slices.Index(have, word)
		if at < 0 {
			return noMatch
		}
		if at > 0 && isNumber(word) {
			if isNumber(have[at-1]) || i > 0 && isNumber(want[i-1]) {
				return noMatch
			}
		}
		if at > 0 && i > 0 {
			fit = scatteredWords
		}
		have = have[at+1:]
	}
	return fit
}

// words splits a name at punctuation and around numbers, and drops its date.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range strings.ToLower(undated(name)) {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		if unicode.IsDigit(r) != unicode.IsDigit(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.Fields(spaced.String())
}

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// undated cuts off a last -YYYYMMDD or -YYYY-MM-DD.
func undated(id string) string {
	for _, layout := range []string{"-20060102", "-2006-01-02"} {
		if cut := len(id) - len(layout); cut > 0 && strings.HasPrefix(id[cut:], "-20") {
			if _, err := time.Parse(layout, id[cut:]); err == nil {
				return id[:cut]
			}
		}
	}
	return id
}

// preferred reports whether a has a later version than b, or else a plainer name.
func preferred(a, b string) bool {
	version := func(id string) []string {
		return slices.DeleteFunc(words(orderable(id)), func(word string) bool { return !isNumber(word) })
	}
	order := slices.CompareFunc(version(a), version(b),
		func(x, y string) int { return cmp.Or(len(x)-len(y), cmp.Compare(x, y)) })
	return cmp.Or(order, len(b)-len(a)) > 0
}

// orderable rewrites the one version that reads as a decimal: Grok 4.20 came before 4.3.
func orderable(id string) string { return strings.Replace(id, "grok-4.20", "grok-4.2", 1) }

// family splits an id into its version and the rest. A long number is a size or a date.
func family(id string) (name string, version []int) {
	var rest []string
	for _, word := range words(orderable(id)) {
		if n, err := strconv.Atoi(word); err == nil && len(word) <= 2 {
			version = append(version, n)
		} else {
			rest = append(rest, word)
		}
	}
	return strings.Join(rest, " "), version
}

// since reports whether a lower-case id has a word, and right after it a version no lower than the one given.
func since(id, word string, version ...int) bool {
	_, after, found := strings.Cut(id, word)
	if after = strings.TrimLeft(after, "-"); !found || after == "" || !isNumber(after[:1]) {
		return false
	}
	_, have := family(after)
	return slices.Compare(have, version) >= 0
}
