package search_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/search"
)

// realTree is part of Go's own source, or the tree that SEARCH_TREE names.
func realTree(t testing.TB) search.Query {
	root := os.Getenv("SEARCH_TREE")
	if root == "" {
		goroot, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			t.Skip("go is not on the PATH")
		}
		root = filepath.Join(strings.TrimSpace(string(goroot)), "src", "encoding")
	}
	root = check.Must(filepath.EvalSymlinks(root))
	return search.Query{Tree: search.Tree{Root: root, Project: root}, Base: root, Limit: 10 * limits.SearchResults}
}

// peer runs rg or fd with the options that make it look where smith does.
func peer(t testing.TB, q search.Query, program string, args ...string) []string {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(program + " is not installed")
	}
	cmd := exec.Command(program, append([]string{"--hidden", "--no-require-git"}, args...)...)
	cmd.Dir, cmd.Env = q.Root, []string{}
	out, _ := cmd.Output() // no match is an exit code
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func rg(t testing.TB, q search.Query, pattern string) []string {
	return peer(t, q, "rg", "--glob=!.git", "--crlf", "--line-number", "--max-columns=500", "--regexp", pattern)
}

func fd(t testing.TB, q search.Query, glob string) []string {
	return peer(t, q, "fd", "--exclude=.git", "--glob", glob)
}

func patterns() []string {
	return []string{
		`ErrUnexpectedEOF`, `return nil, err$`, `(?i)deadline exceeded`, `func \(\w+ \*Decoder\)`, `FIXME|XXX|BUG\(`,
		`\w+Error\(\) string`, `\b[A-Z]{3}\d{4}\b`, `[a-z]{20,}`, `^\s*\p{Greek}`,
	}
}

func globs() []string { return []string{"*_test.go", "readme*", "*.{s,c,h}"} }

func sameSet(t *testing.T, what string, got, want []string) {
	slices.Sort(got)
	slices.Sort(want)
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Errorf("%s: %d results, want %d; they part at %q and %q",
				what, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
			return
		}
	}
}

func TestSameMatchesAsRipgrep(t *testing.T) {
	q := realTree(t)
	for _, pattern := range patterns() {
		var got, want []string
		for _, line := range rg(t, q, pattern) {
			if fields := strings.SplitN(line, ":", 3); !strings.HasPrefix(fields[1], " WARNING") {
				want = append(want, fields[0]+":"+fields[1])
			}
		}
		for _, match := range check.Must(search.Grep(t.Context(), q, search.Pattern{Text: pattern}, 0)).Found {
			got = append(got, fmt.Sprintf("%s:%d", match.Path, match.Line))
		}
		sameSet(t, pattern, got, want)
	}
}

func TestSamePathsAsFd(t *testing.T) {
	q := realTree(t)
	for _, q.Glob = range append(globs(), "*") {
		sameSet(t, q.Glob, check.Must(search.Find(t.Context(), q)).Found, fd(t, q, q.Glob))
	}
}

func BenchmarkGrep(b *testing.B) {
	q := realTree(b)
	for _, pattern := range patterns() {
		compare(b, pattern, "rg", func(b *testing.B) { rg(b, q, pattern) }, func(b *testing.B) {
			check.Must(search.Grep(b.Context(), q, search.Pattern{Text: pattern}, 0))
		})
	}
}

func BenchmarkFind(b *testing.B) {
	q := realTree(b)
	for _, q.Glob = range globs() {
		compare(b, q.Glob, "fd", func(b *testing.B) { fd(b, q, q.Glob) },
			func(b *testing.B) { check.Must(search.Find(b.Context(), q)) })
	}
}

// compare runs a peer and smith by turns, so that both meet the same noise.
func compare(b *testing.B, name, peerName string, theirs, ours func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		var spent [2][]float64
		for b.Loop() {
			for i, run := range []func(*testing.B){theirs, ours} {
				start := b.Elapsed()
				run(b)
				spent[i] = append(spent[i], (b.Elapsed()-start).Seconds()*1000)
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(slices.Min(spent[0]), peerName+"-ms")
		b.ReportMetric(slices.Min(spent[1]), "smith-ms")
		b.ReportMetric(slices.Min(spent[1])/slices.Min(spent[0]), "ratio")
	})
}
