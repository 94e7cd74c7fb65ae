package picker

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"
)

// maxCandidates is how many of the likeliest texts are scored in full for one key. Scoring is a hundred times
// slower than ruling a text out.
const maxCandidates = 2000

// Rank returns the indexes of the best texts for a query, best first. A text
// that holds the query whole comes before any that holds it in pieces.
func Rank(query string, texts []string, limit int) []int {
	query = strings.ReplaceAll(query, " ", "")
	var ranked []int
	if query == "" {
		for i := range min(len(texts), limit) {
			ranked = append(ranked, i)
		}
		return ranked
	}
	likely := shortlist(query, texts, max(limit, maxCandidates))
	matches := fuzzy.FindFromNoSort(query, likely)
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int {
		return cmp.Or(likely[b.Index].rough-likely[a.Index].rough, b.Score-a.Score)
	})
	for _, match := range matches[:min(len(matches), limit)] {
		ranked = append(ranked, likely[match.Index].index)
	}
	return ranked
}

// candidate is a text that may match, with its index and its rough score.
type candidate struct {
	text         string
	index, rough int
}

// candidates is a [fuzzy.Source].
type candidates []candidate

func (c candidates) Len() int            { return len(c) }
func (c candidates) String(i int) string { return c[i].text }

// likelier sorts the better rough score first, and of equals the shorter text.
func likelier(a, b candidate) int {
	return cmp.Or(b.rough-a.rough, len(a.text)-len(b.text), a.index-b.index)
}

// shortlist returns the texts that are likeliest to match, at most limit of them.
// It never holds more than twice that, however many texts there are.
func shortlist(query string, texts []string, limit int) (list candidates) {
	full := false // list begins with the best limit so far, in order
	trim := func() {
		slices.SortFunc(list, likelier)
		list, full = list[:limit], true
	}
	lower := strings.ToLower(query)
	for i, text := range texts {
		if !mayMatch(query, text) {
			continue
		}
		c := candidate{text, i, roughScore(lower, strings.ToLower(text))}
		if !full || likelier(c, list[limit-1]) < 0 {
			list = append(list, c)
		}
		if len(list) == 2*limit {
			trim()
		}
	}
	if len(list) > limit {
		trim()
	}
	return list
}

// mayMatch quickly rules out a text that lacks the query's ASCII characters in order.
func mayMatch(query, text string) bool {
	const caseBit = 'a' - 'A'
	at := 0
	for _, want := range []byte(query) {
		if want >= utf8.RuneSelf {
			continue
		}
		for at < len(text) && text[at]|caseBit != want|caseBit {
			at++
		}
		if at == len(text) {
			return false
		}
		at++
	}
	return true
}

// roughScore favours a text whose last path element begins with the query, or holds it.
func roughScore(query, text string) int {
	base := text[strings.LastIndexByte(strings.TrimSuffix(text, "/"), '/')+1:]
	switch {
	case strings.HasPrefix(base, query):
		return 3
	case strings.Contains(base, query):
		return 2
	case strings.Contains(text, query):
		return 1
	}
	return 0
}

// matched returns the byte offsets in text of the query's characters.
func matched(query, text string) []int {
	if at := strings.Index(strings.ToLower(text), strings.ToLower(query)); at >= 0 {
		var offsets []int
		for i := range query {
			offsets = append(offsets, at+i)
		}
		return offsets
	}
	for _, match := range fuzzy.FindNoSort(strings.ReplaceAll(query, " ", ""), []string{text}) {
		return match.MatchedIndexes
	}
	return nil
}
