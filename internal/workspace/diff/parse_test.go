package diff_test

import (
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/diff"
)

func TestParseFindsTheFilesPath(t *testing.T) {
	for header, want := range map[string]string{
		"--- a/x.go\n+++ b/x.go\n":               "x.go",
		"--- a/x.go\n+++ a/x.go\n":               "a/x.go",
		"--- b/x.go\n+++ b/x.go\n":               "b/x.go",
		"--- /dev/null\n+++ b/x.go\n":            "x.go",
		"--- a/x.go\n+++ /dev/null\n":            "x.go",
		"--- old\t2020-01-01\n+++ new\t2021\n":   "new",
		"--- \"a\\tb\"\n+++ \"a\\tb\"\n":         "a\tb",
		"--- 'x'\n+++ 'x'\n":                     "'x'",
		"diff --git a/x b/x\n--- a/x\n+++ b/x\n": "x",
		"":                                       "",
	} {
		if hunks := diff.Parse(header + "@@ -1 +1 @@\n-a\n+b\n").Hunks; len(hunks) != 1 || hunks[0].Path != want {
			t.Errorf("%q gives %+v, want the path %q", header, hunks, want)
		}
	}
}

// With enough context, a diff has one hunk that holds both texts whole.
func FuzzParseReadsWhatCompareWrites(f *testing.F) {
	f.Add("name", "one\ntwo\n", "one\nthree")
	f.Add("a/\"q\"", "", "new\r\n")
	f.Add("x", "-- a\n++ b\n@@ -1 +1 @@\n", "++ b\n\\ c\n\x00\n")
	f.Fuzz(func(t *testing.T, name, before, after string) {
		diff.Parse(before) // any text is accepted
		if before == after || name == "/dev/null" {
			return
		}
		written := diff.Compare(name, before, after, strings.Count(before, "\n")+1)
		read := diff.Parse(written.Patch)
		if len(read.Hunks) != 1 || read.Files != 1 || read.Added != written.Added || read.Removed != written.Removed {
			t.Fatalf("%q is read as %+v", written.Patch, read)
		}
		hunk := read.Hunks[0]
		if hunk.Path != name || hunk.Before() != before || hunk.After() != after || hunk.NewFile != (before == "") {
			t.Errorf("%q is read as %+v", written.Patch, hunk)
		}
	})
}
