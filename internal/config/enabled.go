package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ModelEnabled reports whether the patterns of enabledModels or --models take
// in a model, given as provider/id. With no pattern, every model is.
func ModelEnabled(ref string, patterns []string) bool {
	ref = strings.ToLower(ref)
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		return strings.Contains(ref, pattern) || doublestar.MatchUnvalidated(pattern, ref) ||
			doublestar.MatchUnvalidated("**/"+pattern, ref)
	})
}
