package wire

import (
	"slices"
	"strings"

	"smith.example/smith/llm"
)

// searchPrice is about what each provider charges for one search of the web, in dollars, beside the tokens.
const searchPrice = 0.01

// Source notes a page that the provider's search has found or the reply cites.
func (r *Reply) Source(address, title string) {
	onTheWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	i := slices.IndexFunc(r.sources, func(s llm.Source) bool { return s.URL == valid(address) })
	if r.CountBytes(len(address) + len(title)); onTheWeb && i < 0 && len(r.sources) < maxSources {
		r.sources = append(r.sources, llm.Source{URL: valid(address), Title: valid(title)})
	} else if i >= 0 && title != "" {
		r.sources[i].Title = valid(title)
	}
}

// maxSources is more than a few searches return.
const maxSources = 100
