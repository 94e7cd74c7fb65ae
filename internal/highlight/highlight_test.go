package highlight_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"

	"smith.example/smith/internal/highlight"
	"smith.example/smith/internal/limits"
)

func TestATokenIsCutAtEachLine(t *testing.T) {
	lines := highlight.Lines("/* one\n\ttwo */\n\nvar x", "src/main.go")
	if len(lines) != 4 || len(lines[1]) != 1 || lines[1][0].Value != "\ttwo */" ||
		!lines[1][0].Type.InCategory(chroma.Comment) ||
		lines[2] != nil ||
		!lines[3][0].Type.InCategory(chroma.Keyword) {
		t.Errorf("got %v", lines)
	}
}

func TestWhatStaysPlain(t *testing.T) {
	if lines := highlight.Lines("var x", "no such language"); len(lines) != 0 {
		t.Errorf("an unknown language gave %v", lines)
	}
	long := strings.Repeat("x", limits.HighlightLineBytes+1)
	if lines := highlight.Lines("var a\n"+long+"\nvar b", "go"); len(lines) != 1 {
		t.Errorf("got %d lines; only the one before the long line should have tokens", len(lines))
	}
}

func TestAWholeNameOutweighsItsExtension(t *testing.T) {
	for name, language := range map[string]string{"notes.txt": "plaintext", "CMakeLists.txt": "cmake",
		"Dockerfile.dev": "docker", ".bashrc": "bash", "a.test.go": "go"} {
		const code = "if(x) FROM y # z"
		if got, want := highlight.Lines(
			code, name,
		), highlight.Lines(
			code,
			language,
		); want == nil ||
			!reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, and %s gives %v", name, got, language, want)
		}
	}
}

func BenchmarkANewFile(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		highlight.Lines("var x", fmt.Sprint("file", i, ".go"))
	}
}
