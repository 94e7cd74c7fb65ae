// Package complete finds the files that a word in the editor may mean.
package complete

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/search"
)

// staleAfter is how long a listing goes unused before it is made again.
const staleAfter = 3 * time.Second

// Files lists a working directory when it is first asked, and keeps the list
// while the questions keep coming. One goroutine at a time uses it.
type Files struct {
	Config *config.Config

	paths []string
	used  time.Time
}

// Match returns the best paths for a query. A directory's ends in a slash. A
// query that leads out of the working directory is completed one step at a time.
func (f *Files) Match(ctx context.Context, query string) []string {
	var paths []string
	if strings.HasPrefix(query, "/") || strings.HasPrefix(query, "~/") || strings.HasPrefix(query, "./") || strings.HasPrefix(query, "../") {
		paths = f.step(query[:strings.LastIndexByte(query, '/')+1])
	} else {
		if time.Since(f.used) > staleAfter {
			f.paths = f.walk(ctx)
		}
		paths, f.used = f.paths, time.Now()
	}
	var best []string
	for _, i := range picker.Rank(query, paths, limits.CompletionItems) {
		best = append(best, paths[i])
	}
	return best
}

func (f *Files) step(dir string) []string {
	entries, _ := os.ReadDir(f.Config.Path(dir)) // What cannot be listed offers nothing.
	paths := make([]string, len(entries))
	for i, entry := range entries {
		if paths[i] = dir + entry.Name(); entry.IsDir() {
			paths[i] += "/"
		}
	}
	return paths
}

func (f *Files) walk(ctx context.Context) []string {
	ctx, enough := context.WithTimeout(ctx, limits.CompletionWalk)
	defer enough()
	var mutex sync.Mutex
	var paths []string
	root := strings.TrimSuffix(f.Config.Dir, "/") + string(filepath.Separator)
	visit := func(entry search.Entry) bool {
		path := strings.TrimPrefix(entry.Path, root)
		if entry.Type.IsDir() {
			path += "/"
		}
		mutex.Lock()
		defer mutex.Unlock()
		if paths = append(paths, path); len(paths) >= limits.CompletionFiles {
			enough()
		}
		return true
	}
	tree := search.Tree{Root: f.Config.Dir, Project: f.Config.Project, Excludes: search.UserExcludes(f.Config.Getenv)}
	_ = search.Walk(ctx, tree, func() search.Visitor { return visit }) // Part of a vast tree is still of use.
	slices.Sort(paths)
	// With no query, and among equals, the top of the tree comes first.
	var levels [4][]string
	for _, path := range paths {
		depth := min(strings.Count(strings.TrimSuffix(path, "/"), "/"), len(levels)-1)
		levels[depth] = append(levels[depth], path)
	}
	return slices.Concat(levels[:]...)
}
