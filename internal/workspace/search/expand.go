package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
)

// Expand lists the paths that a shell in dir would make of a pattern. Unlike
// filepath.Glob it lets no wildcard match a leading dot, lists only the
// directories that mayList allows, and limits its work.
func Expand(ctx context.Context, dir, pattern string, mayList func(dir string) bool) ([]string, error) {
	paths, seen := []string{strings.TrimSuffix(dir, "/")}, 0
	for name := range strings.SplitSeq(strings.TrimLeft(pattern, "/"), "/") {
		var next []string
		for _, path := range paths {
			if !strings.ContainsAny(name, "*?[") {
				next = append(next, path+"/"+name)
				continue
			}
			if !mayList(path + "/") {
				continue
			}
			entries, _ := os.ReadDir(path + "/") // a shell also skips what it cannot list
			seen += len(entries)
			if seen > limits.SearchResults {
				return nil, fmt.Errorf("%s reaches more than %d paths", pattern, limits.SearchResults)
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, entry := range entries {
				matches, _ := filepath.Match(strings.ReplaceAll(name, "[!", "[^"), entry.Name())
				if matches && (name[0] == '.' || entry.Name()[0] != '.') {
					next = append(next, path+"/"+entry.Name())
				}
			}
		}
		paths = next
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil || !mayList(filepath.Dir(path))
	}), nil
}
