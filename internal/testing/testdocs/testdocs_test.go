package testdocs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
)

func pages() []string {
	top, _ := filepath.Glob(filepath.Join(Root(), "*.md"))
	docs, _ := filepath.Glob(filepath.Join(Root(), "docs", "*.md"))
	reference, _ := filepath.Glob(filepath.Join(Root(), "docs", "reference", "*.md"))
	return slices.Concat(top, docs, reference)
}

// askedFor returns the examples that tests and scripts ask for, as page and text.
func askedFor(t *testing.T) map[[2]string]bool {
	requests := map[string]*regexp.Regexp{
		".txtar":   regexp.MustCompile(`(?m)^(?:\[\S+\] )*example (\S+) '([^']+)'`),
		"_test.go": regexp.MustCompile("testdocs\\.Example\\(\\w+, \"(\\S+)\", (?:\"([^\"]+)\"|`([^`]+)`)\\)"),
	}
	asked := map[[2]string]bool{}
	err := filepath.WalkDir(Root(), func(path string, _ fs.DirEntry, err error) error {
		for suffix, request := range requests {
			if !strings.HasSuffix(path, suffix) {
				continue
			}
			for _, match := range request.FindAllStringSubmatch(check.ReadFile(t, path), -1) {
				text, err := Find(match[1], strings.Join(match[2:], ""))
				if err != nil {
					t.Errorf("%s: %v", path, err)
				}
				asked[[2]string{match[1], text}] = true
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return asked
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestEveryExampleHasATest(t *testing.T) {
	asked, goExamples := askedFor(t), ""
	files, _ := filepath.Glob(filepath.Join(Root(), "example*_test.go"))
	for _, path := range files {
		goExamples += squeeze(check.ReadFile(t, path))
	}
	for _, path := range pages() {
		page := strings.TrimPrefix(strings.TrimPrefix(path, Root()+"/"), "docs/")
		all, err := examples(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range all {
			if !asked[[2]string{page, text}] && !strings.Contains(goExamples, squeeze(text)) {
				t.Errorf("%s: no test asks for the example %.60q", page, text)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	hasHeading := func(path, anchor string) bool {
		for line := range strings.Lines(strings.ToLower(check.ReadFile(t, path))) {
			words := strings.TrimSpace(punctuation.ReplaceAllString(line, ""))
			if line[0] == '#' && strings.ReplaceAll(words, " ", "-") == anchor {
				return true
			}
		}
		return false
	}
	for _, path := range pages() {
		for _, link := range links.FindAllStringSubmatch(check.ReadFile(t, path), -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasHeading(target, anchor) {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(path), link[0][1:])
			}
		}
	}
}
