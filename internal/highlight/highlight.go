// Package highlight splits code into tokens, for the terminal and for web pages.
// It hides the lexers' flaws: they are slow to find, slow on long lines, may
// panic, and may change the text.
package highlight

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"smith.example/smith/internal/limits"
)

// maxBytes is the most code that is highlighted at once, between two keys. The rest is shown plain.
const maxBytes = 64 << 10

// Lines returns the tokens of the first lines of code, whose language is a name
// or a file's path. A line with no tokens, or past the last, is to stay plain.
func Lines(code, language string) [][]chroma.Token {
	lexer := find(language)
	if lexer == nil {
		return nil
	}
	var lines []string
	size := 0
	for line := range strings.Lines(code) {
		if len(line) > limits.HighlightLineBytes || size+len(line) > maxBytes {
			break
		}
		size += len(line)
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	tokens := lex(lexer, code[:size]+"\n")
	tokens = tokens[:min(len(tokens), len(lines))]
	for i := range tokens {
		if !matchesText(tokens[i], lines[i]) {
			tokens[i] = nil
		}
	}
	return tokens
}

// lexerCache maps a name to its lexer, or to nil. The library's search takes
// milliseconds for anything but an exact name.
var lexerCache sync.Map

func find(language string) chroma.Lexer {
	if language == "" {
		return nil
	}
	name := canonicalName(filepath.Base(language))
	found, ok := lexerCache.Load(name)
	if !ok {
		found = lexers.Get(name)
		lexerCache.Store(name, found)
	}
	lexer, _ := found.(chroma.Lexer)
	return lexer
}

// canonicalName gives the files of one kind one name, so that the search is made once
// for them all. It leaves a name that says more than its extensions do.
func canonicalName(name string) string {
	stem, extensions, found := strings.Cut(name, ".")
	if !found || stem == "" || slices.ContainsFunc(specialNames(), func(pattern string) bool {
		matches, _ := filepath.Match(pattern, strings.ToLower(name)) // a bad pattern matches nothing
		return matches
	}) {
		return name
	}
	return "file." + extensions
}

// specialNames are the patterns such as CMakeLists.txt, and the languages such as VB.net, in lower case.
var specialNames = sync.OnceValue(func() (patterns []string) {
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		c := lexer.Config()
		for _, pattern := range slices.Concat(c.Filenames, c.AliasFilenames, c.Aliases, []string{c.Name}) {
			if !strings.HasPrefix(pattern, "*.") && strings.ContainsAny(pattern, ".*") {
				patterns = append(patterns, strings.ToLower(pattern))
			}
		}
	}
	return patterns
})

func lex(lexer chroma.Lexer, code string) (lines [][]chroma.Token) {
	defer func() { _ = recover() }() // the library reports a pattern's timeout by panicking
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, code)
	if err != nil {
		return nil
	}
	var line []chroma.Token
	for token := range tokens {
		for part := range strings.Lines(token.Value) {
			text, ends := strings.CutSuffix(part, "\n")
			if text != "" {
				line = append(line, chroma.Token{Type: token.Type, Value: text})
			}
			if ends {
				lines = append(lines, line)
				line = nil
			}
		}
	}
	return lines
}

func matchesText(tokens []chroma.Token, text string) bool {
	for _, token := range tokens {
		rest, ok := strings.CutPrefix(text, token.Value)
		if !ok {
			return false
		}
		text = rest
	}
	return text == ""
}
