package markdown_test

import (
	"math"
	"slices"
	"testing"

	"smith.example/smith/internal/frontend/tui/markdown"
	"smith.example/smith/internal/frontend/tui/styled"
)

func TestACopyLeavesOutTheLayout(t *testing.T) {
	const code = "if a {\n\treturn  fmt.Sprint(a, b, c, d)\n\n}"
	for source, want := range map[string]string{
		"> some quoted words that need three rows":   "some quoted words that need three rows",
		"1. an item that has to wrap\n   - inner":    "1. an item that has to wrap\n   • inner",
		"before\n\n```go\n" + code + "\n```\n\nnext": "before\n\n" + code + "\n\nnext",
		"|a|b|\n|-|-:|\n|one|two|":                   "a\tb\none\ttwo",
	} {
		var text styled.Selection
		for _, row := range styled.Indent(markdown.Render(source, 18), 2) {
			text.Add(row, 0, math.MaxInt)
		}
		if text.String() != want {
			t.Errorf("%q is copied as %q", source, text.String())
		}
	}
}

func TestRowsAreRewrappedWithinTheirMargins(t *testing.T) {
	const source = "- an item that has to wrap, and then again\n\n> some quoted words that need three rows"
	for _, width := range []int{12, 30} {
		got := styled.Strings(styled.Rewrap(width, markdown.Render(source, 18)))
		if want := styled.Strings(markdown.Render(source, width)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
