package files_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/files"
)

func apply(content string, pairs ...string) (string, error) {
	var edits []files.FileEdit
	for pair := range slices.Chunk(pairs, 2) {
		edits = append(edits, files.FileEdit{Old: pair[0], New: pair[1]})
	}
	after, err := files.Apply([]byte(content), edits)
	return string(after), err
}

func TestEdits(t *testing.T) {
	for name, c := range map[string][]string{ // before, after, then the edits
		"each in the original":  {"a b", "b a", "b", "a", "a", "b"},
		"dollars are text":      {"a", "$1 $& %1", "a", "$1 $& %1"},
		"CRLF":                  {"a\r\nb\r\nc", "a\r\nx\r\ny\r\nc", "a\nb\n", "a\nx\ny\n"},
		"CRLF from the model":   {"a\r\nb\r\n", "a\r\nc\r\n", "a\r\nb", "a\r\nc"},
		"a new line at the end": {"a\r\nb", "a\r\nb\r\nc", "b", "b\nc"},
		"from a line's end":     {"a\r\nb\r\n", "a\r\n", "\nb", ""},
		"mixed endings": {"a\r\nb\nc\r\nd\n", "A\r\nB\nc\r\nc2\r\nd\n", "a\nb\nc\nd\n",
			"A\nB\nc\nc2\nd\n"},
		"lone CRs":                  {"a\rb\rc\r", "a\rx\ry\rc\r", "a\nb", "a\nx\ny"},
		"a mark":                    {"\ufeffa\n", "\ufeffé\n", "a", "é"},
		"UTF-16":                    {"\xff\xfea\x00\r\x00\n\x00", "\xff\xfe\xe9\x00\r\x00\n\x00", "a\n", "é\n"},
		"big-endian UTF-16":         {"\xfe\xff\x00a", "\xfe\xff\x00b", "a", "b"},
		"Latin-1":                   {"caf\xe9 = 1\n", "caf\xe9 = 2\n", "= 1", "= 2"},
		"Latin-1 after a mark":      {"\ufeff\xe9 1", "\ufeff\xe9 2", "1", "2"},
		"trailing blanks":           {"k \na \t\nb  \nz \n", "k \na \t\nB  \nz \n", "a\nb", "a\nB"},
		"blanks only the model has": {"a\nb\n", "c\nb\n", "a  \n", "c\n"},
		"typography": {"“k”\nsay “hi” — ﬁne\nx\n", "“k”\nsay “hi” — ﬁne\ny\n", "say \"hi\" - fine\nx",
			"say \"hi\" - fine\ny"},
		"typography in the same line": {"it’s 1, “ok”\n", "it’s 2, “ok”\n", `it's 1, "ok"`, `it's 2, "ok"`},
		"decomposed accents":          {"cafe\u0301!", "tea!", "café", "tea"},
		"exact before loose":          {"it’s it's", "it’s is", "it's", "is"},
	} {
		if got, err := apply(c[0], c[2:]...); got != c[1] || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c[1])
		}
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	const code = "package a\n\nfunc total(items []Item) int {\n\treturn sum(items) + 1\n}\n"
	for _, c := range []struct {
		content string
		edits   []string
		want    error
	}{
		{"a", []string{"a", "b", "", "c"}, &files.EditError{Index: 1, Problem: files.Empty}},
		{"x\r\naaa\r\naa", []string{"aa", "b"}, &files.EditError{Problem: files.Ambiguous, Lines: []int{2, 2, 3}}},
		{"abc", []string{"bc", "", "ab", ""}, &files.EditError{Index: 1, Problem: files.Overlapping}},
		{code, []string{"quite unlike", ""}, &files.EditError{Problem: files.Missing}},
		{"ﬁ", []string{"f", ""}, &files.EditError{Problem: files.Missing}},
		{"", []string{" ", ""}, &files.EditError{Problem: files.Missing}},
		{"ab", []string{"a ", ""}, &files.EditError{Problem: files.Missing, NearestLine: 1, Nearest: []string{"ab"}}},
		{code, []string{"func total(items []item) int {\n    return sum(items)", ""}, &files.EditError{
			Problem: files.Missing, NearestLine: 3,
			Nearest: []string{"func total(items []Item) int {", "\treturn sum(items) + 1"},
		}},
		{"a\x00", []string{"a", "b"}, files.ErrBinary},
		{"caf\xe9 a", []string{" a", "é"}, files.ErrEncoding},
	} {
		if _, err := apply(c.content, c.edits...); !reflect.DeepEqual(err, c.want) {
			t.Errorf("%q in %q: got %#v", c.edits, c.content, err)
		}
	}
	if got, err := apply("\xff\xfea\x00\x00\xd8", "a", "b"); err == nil {
		t.Errorf("broken UTF-16 became %q", got)
	}
}

func TestRewriteKeepsTheFormat(t *testing.T) {
	for _, c := range [][3]string{ // before, text, after
		{"a\r\nb\r\n", "x\na\ny\nz", "x\r\na\r\ny\r\nz"},
		{"a\r\nb\nc\r\n", "a\nb\nC\n", "a\r\nb\nC\r\n"},
		{"a\n", "b\r\n", "b\r\n"},
		{"\ufeffa", "b", "\ufeffb"},
		{"\ufeffa", "\ufeffb", "\ufeffb"},
		{"\ufeff", "b", "\ufeffb"},
		{"\xff\xfea\x00\r\x00\n\x00", "b\n", "\xff\xfeb\x00\r\x00\n\x00"},
		{"caf\xe9", "tea", "tea"},
	} {
		if got, err := files.Rewrite([]byte(c[0]), c[1]); string(got) != c[2] || err != nil {
			t.Errorf("%q over %q gives %q, %v", c[1], c[0], got, err)
		}
	}
	if _, err := files.Rewrite([]byte("caf\xe9"), "caf\ufffd"); !errors.Is(err, files.ErrEncoding) {
		t.Errorf("a replacement character over Latin-1: %v", err)
	}
}

func TestOnlyTheChangedLineChanges(t *testing.T) {
	tail := rapid.SampledFrom([]string{"\n", "\r\n", " \n", "\t\r\n"})
	rapid.Check(t, func(t *rapid.T) {
		var lines, typed []string
		for i, end := range rapid.SliceOfN(tail, 1, 12).Draw(t, "endings") {
			lines, typed = append(lines, fmt.Sprintf("‘%d’ v%s", i, end)), append(typed, fmt.Sprintf("'%d' v\n", i))
		}
		at := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
		from, to := rapid.IntRange(0, at).Draw(t, "from"), rapid.IntRange(at+1, len(lines)).Draw(t, "to")
		before, old := "\xe9"+strings.Join(lines, ""), strings.Join(typed[from:to], "")
		lines[at], typed[at] = strings.Replace(lines[at], "v", "w", 1), strings.Replace(typed[at], "v", "w", 1)
		if got, err := apply(before, old, strings.Join(typed[from:to], "")); got != "\xe9"+strings.Join(lines, "") {
			t.Fatalf("%q became %q, %v", before, got, err)
		}
	})
}

func FuzzApply(f *testing.F) {
	f.Add("a \r\n“b”\xe9\n", "a\n\"b\"", "c\n")
	f.Add("\xff\xfea\x00", "a", "")
	f.Fuzz(func(t *testing.T, content, old, updated string) {
		if same, err := apply(content, old, old); err == nil && same != content {
			t.Errorf("replacing %q with itself turns %q into %q", old, content, same)
		}
		got, err := apply(content, old, updated)
		plain := !strings.Contains(content+old+updated, "\r") && !files.HasBOM([]byte(content))
		if err == nil && plain && strings.Contains(content, old) && got != strings.Replace(content, old, updated, 1) {
			t.Errorf("replacing %q with %q turns %q into %q", old, updated, content, got)
		}
	})
}

func BenchmarkManyEditsOfALargeFile(b *testing.B) {
	const lines, line = 400_000, "\tthe entry number %06d has a value that is of %s.\n"
	var before []byte
	var edits []files.FileEdit
	for n := range lines {
		before = fmt.Appendf(before, line, n, "use")
		if n%(lines/limits.EditsPerCall) == 0 {
			edits = append(edits, files.FileEdit{Old: fmt.Sprintf(line, n, "use"), New: fmt.Sprintf(line, n, "rôle")})
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		after := check.Must(files.Apply(before, edits))
		if got := diff.Compare("file", files.TextWithLF(before), files.TextWithLF(after), 4); got.Added != len(edits) {
			b.Fatalf("the diff adds %d lines", got.Added)
		}
	}
}

func TestEditsAreFoundAsAPlainSearchWouldFindThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.StringMatching(`[ab]{0,30}`).Draw(t, "content")
		var pairs []string
		var want *files.EditError
		for i, old := range rapid.SliceOfN(rapid.StringMatching(`[ab]{1,10}`), 1, 5).Draw(t, "olds") {
			pairs = append(pairs, old, "x")
			switch first := strings.Index(content, old); {
			case want != nil:
			case first < 0:
				want = &files.EditError{Index: i, Problem: files.Missing}
			case first != strings.LastIndex(content, old):
				want = &files.EditError{Index: i, Problem: files.Ambiguous}
			}
		}
		_, err := apply(content, pairs...)
		got, _ := errors.AsType[*files.EditError](err)
		if got != nil && got.Problem == files.Overlapping {
			got = nil
		}
		if (got == nil) != (want == nil) || got != nil && got.Error() != want.Error() {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
