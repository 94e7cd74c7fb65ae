package search

import (
	"cmp"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
)

// Omitted is what a search skipped for one reason.
type Omitted struct {
	Count int      `json:"count"`
	Paths []string `json:"paths" doc:"The first few: directories before files, and the outermost first."`
}

// Omissions are what a search skipped, of all that it would have looked at.
type Omissions struct {
	Symlinks   Omitted `json:"symlinks" doc:"Links to directories, and for grep to files too."`
	Ignored    Omitted `json:"ignored" doc:"What ignore files name. A directory counts as one."`
	Binary     Omitted `json:"binary"`
	Denied     Omitted `json:"denied" doc:"What the policy hides."`
	Unreadable Omitted `json:"unreadable"`
}

// omissions gathers them from the threads of a walk.
type omissions struct {
	Omissions
	mu sync.Mutex
}

// maxOmittedPaths is how many of the paths that a search skipped are named, for each reason.
const maxOmittedPaths = 5

// omit records that an entry was skipped.
func (c *collector[T]) omit(reason *Omitted, path string, isDir bool) {
	path = c.displayPath(path)
	if isDir {
		path += "/"
	}
	c.omitted.mu.Lock()
	defer c.omitted.mu.Unlock()
	reason.Count++
	at, _ := slices.BinarySearchFunc(reason.Paths, path, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
	})
	if at < maxOmittedPaths {
		reason.Paths = slices.Insert(reason.Paths, at, path)
		reason.Paths = reason.Paths[:min(len(reason.Paths), maxOmittedPaths)]
	}
}

// rank puts first what may hide the most.
func rank(path string) int {
	const afterEveryDirectory = 1 << 16
	if strings.HasSuffix(path, "/") {
		return strings.Count(path, "/")
	}
	return afterEveryDirectory + strings.Count(path, "/")
}

// omitIgnored records an ignored entry, if it is or may hold a result.
func (c *collector[T]) omitIgnored(f *filter, entry Entry) {
	if entry.Name != ".git" && entry.Name != ".jj" && (f.selects(entry) || c.descends(f, entry)) {
		c.omit(&c.omitted.Ignored, entry.Path, entry.Type.IsDir())
	}
}

// omitSymlink records a link in whose place a directory would have been entered
// or, if opensFiles is set, a file opened.
func (c *collector[T]) omitSymlink(f *filter, entry Entry, opensFiles bool) {
	if entry.Type&fs.ModeSymlink == 0 {
		return
	}
	target, err := os.Stat(entry.Path)
	if err != nil {
		return
	}
	entry.Type = target.Mode().Type()
	if c.descends(f, entry) || opensFiles && entry.Type.IsRegular() && f.selects(entry) {
		c.omit(&c.omitted.Symlinks, entry.Path, entry.Type.IsDir())
	}
}
