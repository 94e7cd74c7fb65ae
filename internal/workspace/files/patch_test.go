package files_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/files"
)

func TestParsePatch(t *testing.T) {
	const text = "*** Begin Patch\n*** Add File: a b\n+x\n\n+y\n\n*** Delete File: c\n*** Update File: " +
		"d\n*** Move to: e\n" +
		"@@ class A:\n@@ def f():\n-1\n\n+2\n *** End Patch\n\n@@ -1,2 +1,2 @@\n+3\n*** End of File\n*** End Patch"
	want := []files.FilePatch{
		{Action: files.AddFile, Path: "a b", Content: "x\n\ny\n"},
		{Action: files.DeleteFile, Path: "c"},
		{Action: files.UpdateFile, Path: "d", MoveTo: "e", Hunks: []files.PatchHunk{
			{Anchors: []string{"class A:", "def f():"}, Lines: []string{"-1", " ", "+2", " *** End Patch"}},
			{Lines: []string{"+3"}, AtEnd: true},
		}},
	}
	for _, text := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"),
		"apply_patch <<'EOF'\n" + text + "\nEOF\n", "```\n" + text + "\n```"} {
		if got, err := files.ParsePatch(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"":                                                            "names no file",
		"--- a\n+++ a\n":                                              "begins with the line",
		"*** Begin Patch\n*** Add File: a\n+x\n":                      "cut short",
		"*** Begin Patch\n*** Add File: a\nx\n":                       "line 3 of the patch",
		"*** Begin Patch\n*** Add File:\n":                            "path is missing",
		"*** Begin Patch\n*** Move to: b\n":                           "a move comes once",
		"*** Begin Patch\n*** Update File: a\nx\n":                    "begins with a space",
		"*** Begin Patch\n*** Update File: a\n*** End Patch":          "has no lines",
		"*** Begin Patch\n*** Delete File: a\n*** End Patch\n+lost\n": "line 4 of the patch",
	} {
		if _, err := files.ParsePatch(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func update(before, hunks string) (string, error) {
	patches, err := files.ParsePatch("*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch")
	if err != nil {
		return "", err
	}
	after, err := files.ApplyHunks([]byte(before), patches[0].Hunks)
	return string(after), err
}

func TestApplyHunks(t *testing.T) {
	for _, c := range []struct{ name, before, hunks, after string }{
		{"forward", "x\nx\nx\n", "-x\n+1\n@@\n-x\n+2", "1\n2\nx\n"},
		{"anchor", "f:\n x\ng:\n x\n", "@@ g:\n- x\n+ y", "f:\n x\ng:\n y\n"},
		{"anchor as context", "f:\nx\n", "@@ f:\n f:\n-x\n+y", "f:\ny\n"},
		{"start of an anchor, twice", "x\ndef f(a):\nx\nx\n", "@@ def f\n-x\n+1\n@@ def f\n-x\n+2",
			"x\ndef f(a):\n1\n2\n"},
		{"end of file", "x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"},
		{"out of order", "a\nb\n", "-b\n+2\n@@\n-a\n+1", "1\n2\n"},
		{"insertion", "a\nb\n", "@@ a\n+1\n@@\n+2", "a\n1\nb\n2\n"},
		{"empty file", "", "+a", "a\n"},
		{"exact before loose", "x \nx\n", "-x\n+y", "x \ny\n"},
		{"loose context keeps its bytes", "\tsay “hi” \nx\n", " say \"hi\"\n-x\n+y", "\tsay “hi” \ny\n"},
		{"indentation put right", "if a:\n    x\n", "-x\n+    y", "if a:\n    y\n"},
		{"mark and CRLF", "\ufeffa\r\nb\nc\r\n", "-a\n+1\n b\n+2\n c", "\ufeff1\r\nb\n2\nc\r\n"},
		{"CR", "a\rb\r", "-b\n+1\n+2", "a\r1\r2\r"},
		{"UTF-16", "\xff\xfea\x00\n\x00", "-a\n+é", "\xff\xfe\xe9\x00\n\x00"},
		{"Latin-1", "\xe9\na\n", "-a\n+b", "\xe9\nb\n"},
		{"no last line ending", "a\r\nb", " b\n+c", "a\r\nb\r\nc"},
	} {
		if got, err := update(c.before, c.hunks); err != nil || got != c.after {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.after)
		}
	}
	for _, c := range []struct{ before, hunks, want string }{
		{"let total = 1\n", "-let totals = 1", "nearest match is:\n1: let total = 1"},
		{"if a:\n    x\n", "- x\n+ y", `line 2 is indented by "    ", and the hunk has " "`},
		{"a\n", "@@ b\n-a", `no line "b"`},
		{"x\nf:\n", "@@ f:\n-x", "after line 2"},
		{"a\nb\n", "-a\n@@\n-a", "hunks 1 and 2"},
		{"x\nx\nb\n", "-b\n@@\n-x", "at 1 and 2"},
		{"\xe9\na\n", "-a\n+é", "only ASCII"},
		{"a\x00\n", "+a", "binary"},
	} {
		if _, err := update(c.before, c.hunks); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.hunks, err, c.want)
		}
	}
}

func TestReplaceAll(t *testing.T) {
	before := strings.Repeat("aaa b\r\n", 30)
	got, err := files.Apply([]byte(before),
		[]files.FileEdit{{Old: "aa", New: "x", All: true}, {Old: "b\n", New: "c\nd\n", All: true}})
	if want := strings.Repeat("xa c\r\nd\r\n", 30); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := files.Apply([]byte(strings.Repeat("a", 1<<16)), []files.FileEdit{{Old: "a", All: true}}); err == nil {
		t.Error("more places than the limit were replaced, or only some")
	}
}

// format writes a parsed patch in its plainest form, without anchors.
func format(patches []files.FilePatch) string {
	var out strings.Builder
	for _, p := range patches {
		fmt.Fprintf(&out, "*** %s%s File: %s\n", strings.ToUpper(p.Action[:1]), p.Action[1:], p.Path)
		if p.MoveTo != "" {
			fmt.Fprintf(&out, "*** Move to: %s\n", p.MoveTo)
		}
		for line := range strings.Lines(p.Content) {
			out.WriteString("+" + line)
		}
		for _, hunk := range p.Hunks {
			fmt.Fprintf(&out, "@@\n%s\n", strings.Join(hunk.Lines, "\n"))
		}
	}
	return "*** Begin Patch\n" + out.String() + "*** End Patch"
}

func FuzzPatch(f *testing.F) {
	f.Add(
		"*** Add File: a\n+x\n*** Delete File: b\n*** Update File: c\n*** Move to: "+
			"d\n@@ a\n b\n-c\n+d\n*** End of File",
		"a\nb\nc\n")
	f.Add("*** Update File: c\n-b\n\n@@ -1 +1 @@ a\n+x\n@@\n-a", "a\r\nb")
	f.Fuzz(func(t *testing.T, body, before string) {
		patches, err := files.ParsePatch("*** Begin Patch\n" + body + "\n*** End Patch")
		if err != nil {
			return
		}
		plain := !strings.Contains(body+before, "\r") && !files.HasBOM([]byte(before))
		if again, err := files.ParsePatch(format(patches)); plain && (err != nil || format(again) != format(patches)) {
			t.Fatalf("%q reads back as %+v, %v", format(patches), again, err)
		}
		for _, p := range patches {
			after, err := files.ApplyHunks([]byte(before), p.Hunks)
			want := strings.Count(before, "\n")
			for _, hunk := range p.Hunks {
				for _, line := range hunk.Lines {
					want += map[byte]int{'+': 1, '-': -1}[line[0]]
				}
			}
			if got := strings.Count(string(after), "\n"); err == nil && plain && strings.HasSuffix(before, "\n") &&
				got != want {
				t.Fatalf("%q has %d lines, want %d", after, got, want)
			}
		}
	})
}
