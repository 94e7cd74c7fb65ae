package picker

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sahilm/fuzzy"

	"smith.example/smith/internal/limits"
)

// Rank returns the indexes of the best texts for a query, best first. A text
// that holds the query whole comes before any that holds it in pieces.
func Rank(query string, texts []string, limit int) []int {
	query = strings.ReplaceAll(query, " ", "")
	var candidates []int
	for i, text := range texts {
		if query == "" && len(candidates) == limit {
			break
		}
		if mayMatch(query, text) {
			candidates = append(candidates, i)
		}
	}
	if query == "" {
		return candidates
	}
	lower := strings.ToLower(query)
	rough := make([]int, len(texts))
	for _, i := range candidates {
		rough[i] = roughScore(lower, strings.ToLower(texts[i]))
	}
	candidates = best(candidates, rough, texts, max(limit, limits.FuzzyCandidates))
	shortlist := make([]string, len(candidates))
	for at, i := range candidates {
		shortlist[at] = texts[i]
	}
	matches := fuzzy.FindNoSort(query, shortlist)
	slices.SortStableFunc(matches, func(a, b fuzzy.Match) int {
		return cmp.Or(rough[candidates[b.Index]]-rough[candidates[a.Index]], b.Score-a.Score)
	})
	ranked := make([]int, min(len(matches), limit))
	for at := range ranked {
		ranked[at] = candidates[matches[at].Index]
	}
	return ranked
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
		if at++; at > len(text) {
			return false
		}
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

// best keeps the candidates with the best rough score, and of those the shortest.
func best(candidates, rough []int, texts []string, limit int) []int {
	if len(candidates) <= limit {
		return candidates
	}
	keys := make([]int64, len(candidates))
	for at, i := range candidates {
		keys[at] = int64(-rough[i])<<48 + int64(min(len(texts[i]), 1<<15))<<32 + int64(i)
	}
	slices.Sort(keys)
	for at := range limit {
		candidates[at] = int(uint32(keys[at]))
	}
	return candidates[:limit]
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
