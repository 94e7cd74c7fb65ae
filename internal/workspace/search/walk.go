// Package search walks directory trees in parallel, honouring ignore files, and
// finds files by name and lines by content. Like package files, it takes
// resolved paths and follows no symlink.
package search

import (
	"context"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// Tree says what to walk.
type Tree struct {
	// Root is walked even if an ignore file names it.
	Root string
	// Project limits the search for ignore files above a Root that is in no
	// repository.
	Project string
	// Excludes is the user's own ignore file, if any: see git.UserExcludes.
	Excludes string
	// IgnoreTexts takes the place of what is in some ignore files, by their paths.
	IgnoreTexts map[string]string
	// GitOnly leaves out the rules of .ignore files, which git does not read.
	GitOnly bool
	// MaxDepth is how many levels are visited; zero means all.
	MaxDepth int
	// Ignored has ignored entries visited too. Those of .git and .jj never are.
	Ignored bool
	// Skipped, if set, is called for each entry that is not visited for those reasons.
	Skipped func(Entry)
	// List, if set, takes the place of [List]. What it returns is not changed.
	List func(dir int, path string) ([]Listed, error)
	// Wanted, if set, saves work: a file whose name it refuses need not be visited. It must not keep the name.
	Wanted func(name string) bool
	// Urgent, if set, has the walk leave one processor to others until it is closed.
	Urgent <-chan struct{}
	// Unreadable, if set, is called for each directory that cannot be listed.
	Unreadable func(path string, err error)
}

// Entry is something found in a tree.
type Entry struct {
	// Path is absolute, and Name is its last part.
	Path, Name string
	// Type has the type bits alone. A symlink is not followed.
	Type fs.FileMode
	// Depth is 1 for the entries of the root.
	Depth int
	// Dir is a descriptor of the directory that holds the entry, for calls such
	// as fstatat. It is valid until the visitor returns.
	Dir int
}

// Visitor is given entries one at a time. For a directory, it says whether to enter.
type Visitor func(Entry) (enter bool)

// maxThreads is the most threads that walk a tree. Beyond it they only contend for the kernel's locks.
const maxThreads = 8

// Walk visits what lies under the tree's root, roughly in the order of paths. It
// asks for one visitor for each of its threads.
//
// fastwalk is as fast, but goes by paths. This goes by open directories, so
// that a symlink that a command swaps in cannot lead it past the policy.
func Walk(ctx context.Context, tree Tree, newVisitor func() Visitor) error {
	top, err := files.OpenDir(tree.Root)
	if err != nil {
		return err
	}
	root, err := openDirIn(int(top.Fd()), ".")
	if _ = top.Close(); err != nil {
		return err
	}
	if tree.List == nil {
		tree.List = func(dir int, _ string) ([]Listed, error) { return listSome(dir, tree.Wanted) }
	}
	w := &walker{ctx: ctx, tree: tree}
	w.wake.L = &w.mu
	var inherited *ignoreFile
	if !tree.Ignored {
		inherited = ignoreFilesAbove(tree)
	}
	if w.stack, err = w.list(root, tree.Root, 1, inherited); err != nil {
		return err
	}
	var threads sync.WaitGroup
	done := make(chan struct{})
	for i := range min(runtime.GOMAXPROCS(0), maxThreads) - 1 {
		visit := newVisitor()
		threads.Go(func() {
			if i == 0 && tree.Urgent != nil {
				select {
				case <-tree.Urgent:
				case <-done:
				}
			}
			w.work(visit)
		})
	}
	w.work(newVisitor())
	close(done)
	threads.Wait()
	return ctx.Err()
}

func openDirIn(dir int, name string) (int, error) {
	return files.OpenAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
}

// directory is open for as long as a task refers to it.
type directory struct {
	fd     int
	prefix string // its path and a slash
	depth  int    // of its entries
	ignore *ignoreFile
	tasks  atomic.Int32
}

// task is either some entries of a directory to visit, or one to enter.
type task struct {
	dir     *directory
	entries []Listed
	enter   string
}

// batchSize is small enough to share out one directory, and large enough that
// threads seldom meet at the stack.
const batchSize = 16

type walker struct {
	ctx  context.Context
	tree Tree

	mu    sync.Mutex
	wake  sync.Cond
	stack []task // depth first, so that few directories are open at once
	busy  int
}

func (w *walker) work(visit Visitor) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.stack) > 0 || w.busy > 0 {
		if len(w.stack) == 0 {
			w.wake.Wait()
			continue
		}
		next := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		w.busy++
		w.mu.Unlock()
		more := w.run(next, visit)
		w.mu.Lock()
		w.busy--
		w.stack = append(w.stack, more...)
		if len(w.stack) > 1 || w.busy == 0 && len(w.stack) == 0 {
			w.wake.Broadcast()
		}
	}
}

// run does a task and returns those that follow from it, last first.
func (w *walker) run(t task, visit Visitor) (more []task) {
	dir := t.dir
	defer func() {
		if dir.tasks.Add(-1) == 0 {
			_ = unix.Close(dir.fd)
		}
	}()
	if w.ctx.Err() != nil {
		return nil
	}
	if t.enter != "" {
		fd, err := openDirIn(dir.fd, t.enter)
		if err == nil {
			more, err = w.list(fd, dir.prefix+t.enter, dir.depth+1, dir.ignore)
		}
		if err != nil && w.tree.Unreadable != nil {
			w.tree.Unreadable(dir.prefix+t.enter, err)
		}
		return more
	}
	for _, found := range t.entries {
		entry := Entry{dir.prefix + found.Name, found.Name, found.Type, dir.depth, dir.fd}
		if entry.Name == ".git" || entry.Name == ".jj" || dir.ignore.ignores(entry) {
			if w.tree.Skipped != nil {
				w.tree.Skipped(entry)
			}
			continue
		}
		if visit(entry) && entry.Type.IsDir() && dir.depth != w.tree.MaxDepth {
			dir.tasks.Add(1)
			more = append(more, task{dir: dir, enter: entry.Name})
		}
	}
	slices.Reverse(more)
	return more
}

// list reads a directory and its ignore files. The tasks take over the descriptor.
func (w *walker) list(fd int, path string, depth int, inherited *ignoreFile) ([]task, error) {
	entries, err := w.tree.List(fd, path)
	if err != nil || len(entries) == 0 {
		_ = unix.Close(fd)
		return nil, err
	}
	dir := &directory{fd: fd, prefix: withSlash(path), depth: depth}
	if !w.tree.Ignored {
		dir.ignore = inherited.below(w.tree, dir.prefix, func(name string) bool {
			_, found := slices.BinarySearchFunc(entries, name,
				func(e Listed, name string) int { return strings.Compare(e.Name, name) })
			return found
		})
	}
	tasks := make([]task, 0, len(entries)/batchSize+1)
	for batch := range slices.Chunk(entries, batchSize) {
		tasks = append(tasks, task{dir: dir, entries: batch})
	}
	dir.tasks.Store(int32(len(tasks)))
	slices.Reverse(tasks)
	return tasks, nil
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
