// Package testdocs hands tests the examples in the manual, so that what is run
// is what is printed. An example is a fenced block that names a language. This
// package's own test fails for one that no test asks for, in Go by
//
//	testdocs.Example(t, "tui.md", "some words of it")
//
// or in a script by the command example. An example in Go may instead be a
// passage of package smith's example*_test.go.
package testdocs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Root is the top of the checkout. Call it before the test leaves its directory.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// Example is [Find] for a test in Go.
func Example(t testing.TB, page, words string) string {
	t.Helper()
	text, err := Find(page, words)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// Find returns the one example that holds words, on a page in docs/ or at the top.
func Find(page, words string) (string, error) {
	all, err := examples(page)
	if err != nil {
		return "", err
	}
	fitting := slices.DeleteFunc(all, func(text string) bool { return !strings.Contains(text, words) })
	if len(fitting) != 1 {
		return "", fmt.Errorf("%d examples in %s hold %q, and one should", len(fitting), page, words)
	}
	return fitting[0], nil
}

func examples(page string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(Root(), "docs", page))
	if errors.Is(err, fs.ErrNotExist) {
		text, err = os.ReadFile(filepath.Join(Root(), page))
	}
	var found []string
	for _, block := range regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$").FindAllStringSubmatch(string(text),
		-1) {
		if language := block[1]; language != "" {
			found = append(found, block[2])
		}
	}
	return found, err
}
