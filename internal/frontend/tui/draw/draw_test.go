package draw_test

import (
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/draw"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

var trees = map[string]string{
	`["a", {"children": ["b", {"text": "c", "style": "bold"}]}]`:      "a\nbc",
	`{"type": "column", "gap": 1, "children": ["a", [], "b"]}`:        "a\n\nb",
	`{"text": "1\n2\n3\n4", "fold": 2}`:                               "1\n2\n… 2 more lines",
	`{"text": "1\n2\n3", "fold": 2}`:                                  "1\n2\n3",
	`{"type": "code", "text": "a\nb\nc\nd", "start": 8, "fold": -2}`:  "… 2 earlier lines\n10  c\n11  d",
	`{"text": "long", "summary": "short"}`:                            "short",
	`{"text": "a line that is longer than the window", "clip": true}`: "a line that is long…",
	`{"type": "box", "text": "T", "children": "in"}`:                  "╭─ T ──────────────╮\n│ in               │\n╰──────────────────╯",
	`{"type": "row", "separator": "|", "children": [{"text": "keep", "priority": 1}, "dropped for room", {"type": "field", "name": "cost"}, {"type": "spacer"}, {"text": "end", "priority": 1}]}`: "keep             end",
}

func TestComponents(t *testing.T) {
	for tree, want := range trees {
		var node ui.Node
		if err := json.Unmarshal([]byte(tree), &node); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(styled.Strings(draw.Canvas{}.Lines(&node, 20)), "\n"); got != want {
			t.Errorf("%s is drawn as\n%s\nwant\n%s", tree, got, want)
		}
	}
}

func FuzzAnyTreeThatIsAcceptedCanBeDrawn(f *testing.F) {
	for tree := range trees {
		f.Add(tree, uint8(1))
	}
	f.Add(`{"type": "progress", "value": -1e300, "fold": -1e300}`, uint8(9))
	f.Add(`{"type": "code", "text": "\u001b[2J", "start": 1e300, "fold": 1e300}`, uint8(9))
	f.Fuzz(func(t *testing.T, tree string, width uint8) {
		var node ui.Node
		if json.Unmarshal([]byte(tree), &node) == nil &&
			strings.ContainsAny(styled.Join(draw.Canvas{}.Lines(&node, int(width))...).String(), "\x1b\n") {
			t.Error("a control character was drawn")
		}
	})
}
