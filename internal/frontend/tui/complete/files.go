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
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/search"
)

// staleAfter is how long a listing goes unused before it is made again.
const staleAfter = 3 * time.Second

// Files lists a working directory on first use, and caches the list
// while it is in use. One goroutine at a time uses it.
type Files struct {
	Config *config.Config

	paths []string
	used  time.Time
}

// maxItems is how many of the best matches a completion offers.
const maxItems = 50

// Match returns the best paths for a query. A directory's ends in a slash. A
// query that leads out of the working directory is completed one step at a time.
func (f *Files) Match(ctx context.Context, query string) []string {
	var paths []string
	if first, _, more := strings.Cut(query, "/"); more && slices.Contains([]string{"", "~", ".", ".."}, first) {
		paths = f.list(query[:strings.LastIndexByte(query, '/')+1])
	} else {
		if time.Since(f.used) > staleAfter {
			f.paths = f.walk(ctx)
		}
		paths = f.paths
		f.used = time.Now()
	}
	var best []string
	for _, i := range picker.Rank(query, paths, maxItems) {
		best = append(best, paths[i])
	}
	return best
}

func (f *Files) list(dir string) []string {
	entries, _ := os.ReadDir(f.Config.Path(dir)) // An unreadable directory has no completions.
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = dir + entry.Name()
		if entry.IsDir() {
			paths[i] += "/"
		}
	}
	return paths
}

// maxFiles is the most paths that @ completion lists, and holds in memory.
const maxFiles = 500_000

// walkTimeout is how long @ completion lists a tree before it offers what it has.
const walkTimeout = 2 * time.Second

func (f *Files) walk(ctx context.Context) []string {
	ctx, enough := context.WithTimeout(ctx, walkTimeout)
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
		paths = append(paths, path)
		if len(paths) >= maxFiles {
			enough()
		}
		return true
	}
	tree := search.Tree{Root: f.Config.Dir, Project: f.Config.Project, Excludes: git.UserExcludes(f.Config.Getenv)}
	_ = search.Walk(ctx, tree, func() search.Visitor { return visit }) // A partial listing is still useful.
	return topFirst(paths)
}

// topFirst sorts paths by their depth and then by name, which is their order
// with no query and among equal matches.
func topFirst(paths []string) []string {
	slices.Sort(paths)
	var levels [4][]string
	for _, path := range paths {
		depth := min(strings.Count(strings.TrimSuffix(path, "/"), "/"), len(levels)-1)
		levels[depth] = append(levels[depth], path)
	}
	return slices.Concat(levels[:]...)
}
