// Package complete finds the files that a word in the editor may mean.
package complete

import (
	"context"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/search"
)

// staleAfter is how long a listing goes unused before it is dropped.
const staleAfter = 3 * time.Second

// Files lists a working directory on first use, and keeps the list
// while it is in use. One goroutine at a time uses it.
type Files struct {
	Config *config.Config

	listing atomic.Pointer[listing]
	expiry  *time.Timer
}

// listing is a walk that goes on while the user types.
type listing struct {
	done  chan struct{}
	paths []string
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
		paths = f.candidates(ctx, query)
	}
	var best []string
	for _, i := range picker.Rank(query, paths, maxItems) {
		best = append(best, paths[i])
	}
	return best
}

// candidates does not wait for the whole tree if there is no query, and the top of the tree fills the list.
func (f *Files) candidates(ctx context.Context, query string) []string {
	if f.expiry == nil {
		f.expiry = time.AfterFunc(staleAfter, f.drop)
	}
	f.expiry.Stop()
	defer f.expiry.Reset(staleAfter)
	tree := search.Tree{Root: f.Config.Dir, Project: f.Config.Project, Excludes: git.UserExcludes(f.Config.Getenv)}
	var top []string
	for shallow := tree; query == "" && len(top) < maxItems && shallow.MaxDepth < orderedLevels; {
		shallow.MaxDepth++
		top = walk(ctx, shallow)
	}
	l := f.listing.Load()
	if l == nil {
		l = &listing{done: make(chan struct{})}
		f.listing.Store(l)
		go func() {
			defer close(l.done)
			l.paths = walk(ctx, tree)
		}()
	}
	if len(top) >= maxItems {
		return top
	}
	<-l.done
	return l.paths
}

// manyFiles is the size of a listing whose memory is worth giving back at once. An idle program collects no garbage.
const manyFiles = 20_000

func (f *Files) drop() {
	if l := f.listing.Swap(nil); l != nil {
		if <-l.done; len(l.paths) > manyFiles {
			debug.FreeOSMemory()
		}
	}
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

// orderedLevels is how many levels of a tree come first, one after the other.
const orderedLevels = 3

// walk sorts paths by their depth and then by name, which is their order with no query and among equal matches.
func walk(ctx context.Context, tree search.Tree) []string {
	ctx, enough := context.WithTimeout(ctx, walkTimeout)
	defer enough()
	var count atomic.Int64
	var threads []*packedPaths
	root := len(strings.TrimSuffix(tree.Root, "/") + "/")
	_ = search.Walk(ctx, tree, func() search.Visitor { // A partial listing is still useful.
		found := &packedPaths{}
		threads = append(threads, found)
		return func(entry search.Entry) bool {
			found.add(min(entry.Depth, orderedLevels+1), entry.Path[root:], entry.Type.IsDir())
			if count.Add(1) >= maxFiles {
				enough()
			}
			return true
		}
	})
	paths := make([]string, 0, count.Load())
	for _, found := range threads {
		for _, block := range append(found.full, found.last.String()) {
			for block != "" {
				var path string
				path, block, _ = strings.Cut(block, "\x00")
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	for i := range paths {
		paths[i] = paths[i][1:]
	}
	return paths
}

// packedPaths holds paths in blocks, which take a third of the memory of a string for each. A path comes after one
// byte for its level, and before a NUL.
type packedPaths struct {
	full []string
	last strings.Builder
}

func (p *packedPaths) add(level int, path string, isDir bool) {
	const blockBytes = 32 << 10
	if p.last.Len()+len(path)+len("1/\x00") > p.last.Cap() {
		p.full = append(p.full, p.last.String())
		p.last.Reset()
		p.last.Grow(blockBytes)
	}
	p.last.WriteByte(byte(level))
	p.last.WriteString(path)
	if isDir {
		p.last.WriteByte('/')
	}
	p.last.WriteByte(0)
}
