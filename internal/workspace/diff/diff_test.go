package diff_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"smith.example/smith/internal/workspace/diff"
)

func TestBothForms(t *testing.T) {
	got := diff.Compare("f", "a\nb\nc\nd\ne\nf\ng", "a\nB\nB2\nc\nd\ne\nf\n", 1)
	want := diff.TextDiff{
		Patch: "--- f\n+++ f\n@@ -1,3 +1,4 @@\n a\n-b\n+B\n+B2\n c\n@@ -6,2 +7,1 @@\n f\n-g\n\\ No " +
			"newline at end of file\n",
		Numbered:         " 1 a\n-2 b\n+2 B\n+3 B2\n 3 c\n   ...\n 6 f\n-7 g",
		FirstChangedLine: 2,
		Added:            2,
		Removed:          2,
	}
	if got != want {
		t.Errorf("got %#v", got)
	}
	if same := diff.Compare("f", "a\n", "a\n", 3); same != (diff.TextDiff{}) {
		t.Errorf("equal texts give %#v", same)
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	path := filepath.Join(t.TempDir(), "f")
	text := rapid.StringOfN(rapid.SampledFrom([]rune("ab\n\n\r")), 0, 60, -1)
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		if before == after {
			return
		}
		if err := os.WriteFile(path, []byte(before), 0o644); err != nil {
			t.Fatal(err)
		}
		patch := diff.Compare("f", before, after, rapid.IntRange(1, 3).Draw(t, "context")).Patch
		cmd := exec.Command("git", "apply", "-p0")
		cmd.Dir, cmd.Env, cmd.Stdin = filepath.Dir(path), []string{}, strings.NewReader(patch)
		out, err := cmd.CombinedOutput()
		if got, _ := os.ReadFile(path); err != nil || string(got) != after {
			t.Fatalf("%q gives %q: %v %s", patch, got, err, out)
		}
	})
}

func numbers(lines, changedEvery int) string {
	var text strings.Builder
	for i := range lines {
		if i%changedEvery == changedEvery-1 {
			text.WriteString("changed ")
		}
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

func TestManyScatteredChangesStayApart(t *testing.T) {
	if d := diff.Compare("f", numbers(10_000, 20_000), numbers(10_000, 10), 3); d.Added != 1000 || d.Removed != 1000 {
		t.Errorf("%d lines added and %d removed, want 1000 of each", d.Added, d.Removed)
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, lines := range []int{10_000, 100_000} {
		before, after := numbers(lines, 2*lines), numbers(lines, 100)
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				diff.Compare("f", before, after, 3)
			}
		})
	}
}

func TestChangesTurnOneTextIntoTheOther(t *testing.T) {
	lines := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 500), func(i int) string { return fmt.Sprintln(i) }), 150, 400)
	rapid.Check(t, func(t *rapid.T) {
		before, after := lines.Draw(t, "before"), strings.Join(lines.Draw(t, "after"), "")
		var got []string
		next := 0
		for _, change := range diff.Changes(strings.Join(before, ""), after) {
			got, next = append(append(got, before[next:change.Start]...), change.Lines...), change.End
		}
		if text := strings.Join(append(got, before[next:]...), ""); text != after {
			t.Fatalf("got %q", text)
		}
	})
}
