package search

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Query is what [Find] and [Grep] have in common.
type Query struct {
	Tree
	// Base is the working directory. Paths under it are given relative to it.
	Base string
	// Glob selects entries; empty selects all.
	Glob string
	// Limit is how many results are wanted.
	Limit int
	// MayRead, if set, is asked before a directory is entered or a file opened.
	MayRead func(path string) bool
}

// Results are the first of all results in the order of paths, so the same tree
// always gives the same ones.
type Results[T any] struct {
	Found []T
	// More says that there are others beyond the limit.
	More bool
	// Skipped counts files and directories that could not or must not be read.
	Skipped int
	// Omitted is complete only if there are no More.
	Omitted Omissions
}

// Find returns the paths that a glob selects; a directory's ends in a slash. A
// glob without capitals matches in either case.
func Find(ctx context.Context, q Query) (Results[string], error) {
	filter, err := newFilter(q.Glob, q, true)
	if err != nil {
		return Results[string]{}, err
	}
	c := &collector[string]{Query: q}
	err = c.walk(ctx, filter, func() Visitor {
		return func(entry Entry) bool {
			if filter.selects(entry) {
				displayPath := c.displayPath(entry.Path)
				if entry.Type.IsDir() {
					displayPath += "/"
				}
				c.add(entry.Path, displayPath)
			}
			c.omitSymlink(filter, entry, false)
			return c.enters(filter, entry)
		}
	})
	return c.results(), err
}

// collector keeps the first results in the order of paths. Once it has enough,
// the walk skips all that would come after them.
type collector[T any] struct {
	Query
	cutoff  atomic.Pointer[string]
	omitted omissions

	mu    sync.Mutex
	found []keyed[T]
}

type keyed[T any] struct {
	path  string
	order int
	value T
}

func (c *collector[T]) walk(ctx context.Context, f *filter, newVisitor func() Visitor) error {
	tree := c.Tree
	tree.Unreadable = func(path string, _ error) { c.omit(&c.omitted.Unreadable, path, true) }
	tree.Skipped = func(entry Entry) { c.omitIgnored(f, entry) }
	return Walk(ctx, tree, func() Visitor {
		visit := newVisitor()
		return func(entry Entry) bool { return c.wants(entry.Path) && visit(entry) }
	})
}

func (c *collector[T]) wants(path string) bool {
	cutoff := c.cutoff.Load()
	return cutoff == nil || path < *cutoff
}

// descends reports whether the entry is a directory that may hold results.
func (c *collector[T]) descends(f *filter, entry Entry) bool {
	return entry.Type.IsDir() && entry.Depth != c.MaxDepth && (!f.negated || f.selects(entry))
}

func (c *collector[T]) enters(f *filter, entry Entry) bool {
	return c.descends(f, entry) && c.mayRead(entry)
}

func (c *collector[T]) mayRead(entry Entry) bool {
	if c.MayRead == nil || c.MayRead(entry.Path) {
		return true
	}
	c.omit(&c.omitted.Denied, entry.Path, entry.Type.IsDir())
	return false
}

func (c *collector[T]) displayPath(path string) string {
	if c.Base == "" {
		return path
	}
	return strings.TrimPrefix(path, withSlash(c.Base))
}

func (c *collector[T]) add(path string, values ...T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, value := range values {
		c.found = append(c.found, keyed[T]{path, i, value})
	}
	if len(c.found) > 2*c.Limit || len(c.found) > c.Limit && c.cutoff.Load() == nil {
		c.trim()
	}
}

// trim keeps one result more than the limit, as proof that there are more.
func (c *collector[T]) trim() {
	slices.SortFunc(c.found,
		func(a, b keyed[T]) int { return cmp.Or(strings.Compare(a.path, b.path), a.order-b.order) })
	if len(c.found) > c.Limit {
		c.found = c.found[:c.Limit+1]
		c.cutoff.Store(new(c.found[c.Limit].path))
	}
}

func (c *collector[T]) results() Results[T] {
	c.trim()
	found := make([]T, min(len(c.found), c.Limit))
	for i := range found {
		found[i] = c.found[i].value
	}
	omitted := c.omitted.Omissions
	return Results[T]{found, len(c.found) > c.Limit, omitted.Denied.Count + omitted.Unreadable.Count, omitted}
}
