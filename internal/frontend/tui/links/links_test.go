package links_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/frontend/tui/links"
	"smith.example/smith/internal/frontend/tui/markdown"
	"smith.example/smith/internal/frontend/tui/styled"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/ui"
)

// found lists each link as its text, and then what the terminal would open.
func found(f *links.Finder, source string, width int) (all []string) {
	var last *styled.Link
	for _, span := range styled.Join(f.Mark(markdown.Render(source, width))...) {
		if span.Style.Fg == ui.Border || span.Link == nil && strings.TrimSpace(span.Text) == "" {
			continue // It may stand between the rows of one link.
		}
		if span.Link != nil && last != nil && span.Link.Address == last.Address {
			all[len(all)-2] += span.Text
		} else if last = span.Link; last != nil {
			all = append(all, span.Text, strings.Replace(last.URL, f.Dir, "", 1))
		}
	}
	return all
}

func TestOnlyWhatIsShownAndHarmlessIsLinked(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "project")
	for _, name := range []string{
		"a.go", "my notes.md", "Makefile", "run.desktop", "run.py", "run.txt", "../out/b.go",
	} {
		check.WriteFile(t, filepath.Join(dir, name), "")
	}
	check.NoError(t, os.Chmod(filepath.Join(dir, "run.txt"), 0o700))
	check.NoError(t, os.Symlink("run.desktop", filepath.Join(dir, "link.txt")))
	check.NoError(t, os.Symlink("../out", filepath.Join(dir, "out")))
	f := &links.Finder{Dir: dir, Project: dir, Host: "here", RunsScripts: true}
	const long = "https://a.test/a/long/path/that/has/to/wrap"
	for source, want := range map[string][]string{
		"(see https://a.test/b_(c)).":      {"https://a.test/b_(c)", "https://a.test/b_(c)"},
		"- <https://a.test/é>":             {"https://a.test/é", "https://a.test/%C3%A9"},
		"> " + long:                        {long, long},
		"[docs](https://a.test)":           {"docs", "https://a.test", "https://a.test", "https://a.test"},
		"[https://a.test](https://b.test)": {"https://a.test", "https://a.test", "https://b.test", "https://b.test"},
		"[a.test](https://b.test)":         {"https://b.test", "https://b.test"},
		"`a.go:12`, b.go, `my notes.md`":   {"a.go:12", "file://here/a.go", "my notes.md", "file://here/my%20notes.md"},
		// The terminal is not given these. smith itself opens them in the editor.
		"Makefile run.desktop run.py run.txt": {"Makefile", "", "run.desktop", "", "run.py", "", "run.txt", ""},

		"link.txt ../out/b.go out/b.go":                     nil,
		"[x](javascript:alert(1)) [y](ssh://a.test)":        nil,
		"[x](file://" + dir + "/run.desktop)":               nil,
		"https://a.test@b.test https://а.test http://a.te…": nil,
	} {
		if got := found(f, source, 30); !slices.Equal(got, want) {
			t.Errorf("%q has the links %q, want %q", source, got, want)
		}
	}
	table := found(f, "|a|b|\n|-|-|\n|"+long+"||", 30)
	check.Equal(t, strings.Join(table, " "), long+" "+long)
}

func FuzzALinkHoldsNoControlCode(f *testing.F) {
	f.Add("[a](https://a.test/&#27;]8;;\x1b\\\a\u009c) https://a.test/\x1b]0;x\a", uint8(9))
	f.Fuzz(func(t *testing.T, source string, width uint8) {
		styled.Rewrap(int(width)/2, styled.Chop(int(width)/3, markdown.Render(source, int(width)+1)...))
		for _, text := range found(&links.Finder{}, source, int(width)+1) {
			if strings.ContainsAny(text, "\x1b\a\n\r\u009c") {
				t.Errorf("a link has %q", text)
			}
		}
	})
}
