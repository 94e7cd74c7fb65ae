package markdown_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/markdown"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

var documents = map[string]string{
	"a **b** `c` [d](e) <f> &amp;\r\nnext": "a b c d (e) <f> &\nnext",
	"# Title\ntext\n\n\n> quoted":          "Title\n\ntext\n\n│ quoted",
	"1. one\n   - inner\n\n   more\n2. two\n   ```sh\n   run\n   ```\nafter": "1. one\n   • inner\n\n   more\n2. " +
		"two\n\n   ╭─ sh\n     run\n   ╰─\n\nafter",
	"- [x] done\n- [ ] to do":        "☑ done\n☐ to do",
	"````\n```\n# kept\n\n```\n````": "╭─\n  ```\n  # kept\n\n  ```\n╰─",
	"[ref]: http://a.example":        "[ref]: http://a.example",
	"| a | b |\n|:-:|---|\n| wide |": "╭──────┬───╮\n│  a   │ b " +
		"│\n├──────┼───┤\n│ wide │   │\n╰──────┴───╯",
	"|name|role|place|\n|-|-|-|\n|a long name|a long role|a long place|": "name: a long name\nrole: " +
		"a long role\nplace: a long place",
}

func TestRender(t *testing.T) {
	for source, want := range documents {
		if got := strings.Join(styled.Strings(markdown.Render(source, 30)), "\n"); got != want {
			t.Errorf("%q is drawn as\n%s\nwant\n%s", source, got, want)
		}
	}
}

func TestRowsThatWrapAreRuledOff(t *testing.T) {
	lines := styled.Strings(markdown.Render("|a|b|\n|-|-|\n|1|some words that need two lines|\n|2|few|", 30))
	if len(lines) != 8 || !strings.HasPrefix(lines[5], "├") {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
}

func TestNarrowTablesAndCodeKeepTheirWordsWhole(t *testing.T) {
	for source, want := range map[string]string{
		"|a|b|\n|-|-|\n|MaximumNArgs(n)|some words that need more lines|": "│ MaximumNArgs(n) │",
		"```\n\treturn strings.Repeat(padding, width)\n```":               "strings.Repeat(\n        padding, width)",
	} {
		if got := strings.Join(styled.Strings(markdown.Render(source, 30)), "\n"); !strings.Contains(got, want) {
			t.Errorf("%q is drawn as\n%s", source, got)
		}
	}
}

func TestLongCodeKeepsItsState(t *testing.T) {
	for _, c := range []struct {
		source, line string
		role         ui.Role
	}{
		{"```go\n/*\n" + strings.Repeat("func in a comment\n", 20) + "*/\n```", "func in a comment", ui.Comment},
		{"```json\n{\n" + strings.Repeat("\"key\": 1,\n", 20) + "}\n```", `"key"`, ui.Function},
	} {
		for _, line := range markdown.Render(c.source, 40)[2:22] {
			if !slices.Contains(line, styled.Span{Text: c.line, Style: ui.Style{Fg: c.role}}) {
				t.Fatalf("%v lacks %q in role %d", line, c.line, c.role)
			}
		}
	}
}

// stream draws a document as a terminal does: the tail after every piece, and each part once.
func stream(source string, piece, width int) (lines []styled.Line) {
	var s markdown.Stream
	drawn := 0
	take := func() {
		for ; drawn < s.Parts(); drawn++ {
			lines = append(lines, s.Part(drawn, width)...)
		}
	}
	for chunk := range slices.Chunk([]byte(source), piece) {
		s.Write(string(chunk))
		take()
		s.Tail(width)
	}
	s.Close()
	take()
	return lines
}

func FuzzStreamingChangesNothing(f *testing.F) {
	for source := range documents {
		f.Add(source, uint8(2), uint8(30))
		f.Add(source, uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, source string, piece, width uint8) {
		whole := markdown.Render(source, int(width)+1)
		if streamed := stream(source, int(piece)+1, int(width)+1); !reflect.DeepEqual(streamed, whole) {
			t.Errorf("streamed %q, whole %q", styled.Strings(streamed), styled.Strings(whole))
		}
	})
}

func TestEndlessLineIsCutAndKept(t *testing.T) {
	source := strings.Repeat("é word ", 10_000)
	if got := strings.Join(styled.Strings(stream(source, 4001, 80)), " "); got != strings.TrimSpace(source) {
		t.Errorf("%d bytes became %d", len(source), len(got))
	}
}

func BenchmarkCodeBlock(b *testing.B) {
	for _, lines := range []int{500, 5000} {
		source := "```go\n" + strings.Repeat("\ttotal += price(\"item\", 42) // cents\n", lines)
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				stream(source, 256, 100)
			}
		})
	}
}

func TestANameInUnderscoresStaysWhole(t *testing.T) {
	if got := styled.Strings(markdown.Render("- see __init__.py and **this**",
		40))[0]; got != "• see __init__.py and this" {
		t.Errorf("got %q", got)
	}
}
