package diffview_test

import (
	"slices"
	"testing"

	"smith.example/smith/internal/frontend/tui/diffview"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/ui"
)

const patch = `--- a/one.sql
+++ b/one.sql
@@ -9,2 +9,2 @@
--- a comment
+-- a remark
 select 1
@@ -20 +20 @@
-gone
+unrelated
\ No newline at end of file
--- /dev/null
+++ b/two.txt
@@ -0,0 +1 @@
+new
`

func TestRender(t *testing.T) {
	diff := diffview.Parse(patch, "")
	lines, left := diff.Render(40, 100)
	want := []string{
		"one.sql",
		" 9 - -- a comment",
		" 9 + -- a remark",
		"10   select 1",
		" ⋮",
		"20 - gone",
		"20 + unrelated",
		"No newline at end of file",
		"two.txt",
		" 1 + new",
	}
	if got := styled.Strings(lines); !slices.Equal(got, want) || left != 0 || diff.Added != 3 || diff.Removed != 2 {
		t.Errorf("got %q, %d left, +%d -%d", got, left, diff.Added, diff.Removed)
	}
	var marked []string
	for _, span := range styled.Join(lines...) {
		if span.Style.Bg == ui.AddedWordBg || span.Style.Bg == ui.RemovedWordBg {
			marked = append(marked, span.Text)
		}
	}
	if !slices.Equal(marked, []string{"comment", "remark"}) {
		t.Errorf("the marked words are %q", marked)
	}
	if _, left := diff.Render(40, 2); left != 5 {
		t.Errorf("%d lines are left", left)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(patch, uint8(20))
	f.Fuzz(func(t *testing.T, patch string, width uint8) {
		if _, left := diffview.Parse(patch, "").Render(int(width), len(patch)+1); left != 0 {
			t.Errorf("%d lines were not drawn", left)
		}
	})
}
