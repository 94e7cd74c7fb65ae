package search

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/files"
)

// maxSimilarPaths is how many names are suggested for a path that does not exist.
const maxSimilarPaths = 3

// OtherSpellings returns the existing paths that differ from a missing one only in
// how they are spelled: in letter case, Unicode normal form, or the kind of space,
// quote or dash. Resolve follows the symlinks in a path.
func OtherSpellings(path string, resolve func(string) (string, error), mayRead func(string) bool) []string {
	if _, err := files.Stat(path); err == nil {
		return []string{path}
	} else if path == "/" {
		return nil
	}
	var found []string
	name := filepath.Base(path)
	folded := fold(name)
	for _, dir := range OtherSpellings(filepath.Dir(path), resolve, mayRead) {
		dir, err := resolve(dir)
		if err != nil || !mayRead(dir) {
			continue
		}
		names := namesIn(dir)
		if slices.Contains(names, name) {
			names = []string{name}
		}
		for _, other := range names {
			if fold(other) == folded && len(found) < maxSimilarPaths {
				found = append(found, filepath.Join(dir, other))
			}
		}
	}
	return found
}

func fold(name string) string { return strings.ToLower(files.NormalizeName(name)) }

// maxSimilarEntries is how many files and directories are looked at to find them.
const maxSimilarEntries = 100000

func namesIn(path string) []string {
	dir, err := files.OpenDir(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxSimilarEntries) // some are better than none
	slices.Sort(names)
	return names
}

// Similar returns the paths that a missing one may be a typo of, the likeliest
// first: similar names in its directory, and the same name elsewhere in the tree.
func Similar(ctx context.Context, q Query, path string) []string {
	name, dir := fold(filepath.Base(path)), filepath.Dir(path)
	var found []string
	if q.MayRead(dir) {
		for _, other := range namesIn(dir) {
			if isNearMiss(name, fold(other)) {
				found = append(found, filepath.Join(dir, other))
			}
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var mu sync.Mutex
	var visited atomic.Int64
	_ = Walk(ctx, q.Tree, func() Visitor { // what it has found by an error still helps
		return func(entry Entry) bool {
			if visited.Add(1) > maxSimilarEntries {
				cancel()
			}
			if fold(entry.Name) == name {
				mu.Lock()
				found = append(found, entry.Path)
				mu.Unlock()
			}
			return entry.Type.IsDir() && q.MayRead(entry.Path)
		}
	})
	distances := map[string]int{}
	for _, other := range found {
		distances[other] = plain.Distance(fold(path), fold(other))
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	found = slices.DeleteFunc(slices.Compact(found), func(other string) bool { return other == path })
	return found[:min(len(found), maxSimilarPaths)]
}

// isNearMiss reports whether two names differ only in their extensions, or by a typo.
func isNearMiss(a, b string) bool {
	stem := func(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }
	if stem(a) == stem(b) || a == stem(b) || stem(a) == b {
		return true
	}
	typos := min(2, (len(stem(a))+1)/4)
	return max(len(a)-len(b), len(b)-len(a)) <= typos && plain.Distance(a, b) <= typos
}
