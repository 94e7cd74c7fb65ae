package export_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/transcript/export"
	"smith.example/smith/llm"
)

func TestArgumentsHideNothing(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{
		`{"path": "a", "content": "one", "Content": "two"}`,
		`{"path": "a", "content": "one", "content": "two"}`,
		`{"path": "a", "content": "one", "text": "two"}`,
		`{"path": "a", "content": "one two`,
	} {
		check.Contains(t, string(export.NewRenderer().Arguments(llm.Block{Name: "write", Text: arguments})), "one", "two")
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		markup, "[a](javascript:b) <javascript:c> [d](https://e.test/\"onclick=f) ![g](h) [i](#j)",
		"| a |\n| -: |\n| <b> |\n\n```\"><i>\n<u>\n```", "--- <a>\n+++ <a>\n@@ -1 +1 @@\n-<b>\n+<c>\n",
	} {
		f.Add(seed)
	}
	elements := strings.Fields("p pre code i span small ins del div a em strong ul ol li blockquote hr br " +
		"h1 h2 h3 h4 h5 h6 table thead tbody tr th td")
	tags := regexp.MustCompile(`</?(\w*)([^>]*)>`)
	safe := regexp.MustCompile(`^( (class|title|align|start|target|rel)="[^"]*"| href="https?://[^"]*")*$`)
	f.Fuzz(func(t *testing.T, text string) {
		r := export.NewRenderer()
		drawn := r.Prose(text) + r.Code(text, "go") + r.Patch(text, "a.go") + export.Format(`<p title="%s">%[1]s`, text)
		for _, tag := range tags.FindAllStringSubmatch(string(drawn), -1) {
			if !slices.Contains(elements, tag[1]) || !safe.MatchString(tag[2]) {
				t.Errorf("%q became %s", text, tag[0])
			}
		}
	})
}
