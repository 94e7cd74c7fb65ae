package piimport

import (
	"slices"
	"strings"
	"unicode"
)

// withoutKeys copies a JSON value, whose name in its parent is under, and leaves
// out what may be a key. It fails if one may be part of an address or a command line.
func withoutKeys(value any, under string) (withoutKey any, ok bool) {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range value {
			if text, isText := member.(string); isText && mayBeKey(under, name, text) {
				continue
			}
			if kept[name], ok = withoutKeys(member, name); !ok {
				return nil, false
			}
		}
		return kept, true
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			if kept[i], ok = withoutKeys(item, under); !ok {
				return nil, false
			}
		}
		return kept, true
	case string:
		if (under == "url" || under == "baseUrl" || under == "args") && mayHoldKey(value) {
			return nil, false
		}
	}
	return value, true
}

// mayBeKey checks a member of the object called under.
func mayBeKey(under, name, text string) bool {
	switch {
	case strings.Contains(text, "$") || strings.HasPrefix(text, "!"):
		return false // it only says where to get one
	case name == "apiKey", name == "clientSecret", under == "headers":
		return true
	}
	return under == "env" && (namesSecret(name) || looksRandom(text) || strings.Contains(text, "@"))
}

// mayHoldKey checks an address, or an argument of a command.
func mayHoldKey(text string) bool {
	_, address, _ := strings.Cut(text, "://")
	host, _, _ := strings.Cut(address, "/")
	return namesSecret(text) || looksRandom(text) || strings.Contains(host, "@")
}

func namesSecret(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"key", "token", "secret", "passw", "auth", "credential"},
		func(word string) bool { return strings.Contains(text, word) })
}

// looksRandom reports whether text has a run of letters and digits too long for a word or a version.
func looksRandom(text string) bool {
	const shortestKey = 20
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(runs,
		func(run string) bool { return len(run) >= shortestKey && strings.ContainsFunc(run, unicode.IsDigit) })
}
