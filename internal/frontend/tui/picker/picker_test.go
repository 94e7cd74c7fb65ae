package picker_test

import (
	"fmt"
	"testing"

	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/testing/check"
)

func paths(count int) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf("services/area%d/internal/component%d/handler_%d.go", i%97, i%1013, i)
	}
	return append(texts, "services/Area/main.go", "docs/Änderung.md", "domain/thing.go")
}

func TestTheBestOfManyComesFirst(t *testing.T) {
	texts := paths(5000)
	for query, want := range map[string]string{"main": "services/Area/main.go", "ÄND": "docs/Änderung.md",
		"handler_4999": texts[4999], "dom thg": "domain/thing.go"} {
		if got := picker.Rank(query, texts, 3); len(got) == 0 || texts[got[0]] != want {
			t.Errorf("%q ranks %v", query, got)
		}
	}
	if got := picker.Rank("zzz", texts, 3); len(got) > 0 {
		t.Errorf("zzz matches %v", got)
	}
}

func BenchmarkRank100000Files(b *testing.B) {
	texts := paths(100_000)
	for _, query := range []string{"h", "hand", "comp12/hnd", "main"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				picker.Rank(query, texts, 50)
			}
		})
	}
}

func TestNamesStayDistinctInANarrowList(t *testing.T) {
	var list picker.List
	list.Set([]picker.Item{
		{Label: "anthropic/claude-sonnet-4-5-20250929", Description: "200k · $3 in, $15 out · thinks"},
		{Label: "fireworks/accounts/fireworks/models/a-long-name-v2", Description: "200k"},
	}, "")
	lines := list.Lines(45, 2)
	check.Contains(t, lines[0].String(), "anthropic/claude-sonnet-4-5-20250929")
	check.Contains(t, lines[1].String(), "…", "a-long-name-v2")
}
