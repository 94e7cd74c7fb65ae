package styled_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

func TestWrapMeasuresCells(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three": {"one", "two", "three"},
		"abcde fg":      {"abcde", "fg"},
		"unbreakable":   {"unbre", "akabl", "e"},
		"日本語の文":         {"日本", "語の", "文"},
		"👩‍👩‍👧👩‍👩‍👧👩‍👩‍👧":            {"👩‍👩‍👧👩‍👩‍👧", "👩‍👩‍👧"},
		strings.Repeat("e\u0301", 6): {strings.Repeat("e\u0301", 5), "e\u0301"},
		"\tab":                       {"\ta", "b"},
	} {
		if got := styled.Strings(styled.Wrap(5, styled.In(ui.Default, text))); !slices.Equal(got, want) {
			t.Errorf("%q wraps to %q, want %q", text, got, want)
		}
	}
}

func TestClipNeverSplitsAWideCharacter(t *testing.T) {
	if got := styled.In(ui.Default, "日本語").Pad(4).String(); got != "日… " {
		t.Errorf("got %q", got)
	}
}

func FuzzWrap(f *testing.F) {
	f.Add("a b\x1b[2J 日本\t👩‍👩‍👧 \xff", uint8(3))
	f.Fuzz(func(t *testing.T, text string, cells uint8) {
		line, width := styled.In(ui.Default, text), int(cells)
		code := styled.WrapCode(width, line)
		var copied styled.Selection
		for _, row := range code {
			copied.Add(row, 0, math.MaxInt)
		}
		if copied.String() != line.String() || width > len(styled.Tab) && styled.Widest(code) > width {
			t.Errorf("as code, %q became %q", line.String(), styled.Strings(code))
		}
		rows := styled.Wrap(width, line)
		if got, want := strings.Join(
			styled.Strings(rows), "",
		), line.String(); strings.ReplaceAll(
			got,
			" ",
			"",
		) != strings.ReplaceAll(
			want, " ", "",
		) {
			t.Errorf("%q became %q", want, got)
		}
		if strings.ContainsAny(line.String(), "\x1b\r\n\a") || width >= len(styled.Tab) && styled.Widest(rows) > width {
			t.Errorf("%q is unsafe, or wider than %d", styled.Strings(rows), width)
		}
	})
}
