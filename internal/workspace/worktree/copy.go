package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/search"
	"smith.example/smith/internal/workspace/undo"
)

// walker divides a project into its source files, which merges compare, and the rest, which is ignored or generated.
type walker struct {
	store   *Store
	root    string
	tracked tracked
	// skipGenerated leaves dependencies and caches out of the rest.
	skipGenerated bool
	// visit is called side by side, for a folder before what it holds.
	visit func(entry search.Entry, name string, isSource bool) error

	mu sync.Mutex
	// rest is the folders that are not source, apart from any tracked files in them.
	rest []string
	err  error
}

func (w *walker) fail(path string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && err != nil {
		w.err = fmt.Errorf("%s: %w", path, err)
	}
}

// walk visits the source, and with all the rest too.
func (w *walker) walk(ctx context.Context, all bool) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tree := search.Tree{Root: w.root, Project: w.root, Excludes: w.store.Excludes(), GitOnly: true}
	visit := func(e search.Entry, ignored bool) (enter bool) {
		name := e.Path[len(w.root)+1:]
		isTracked := w.tracked.has(name) || e.Type.IsDir() && w.tracked.hasUnder(name)
		isSource := isTracked || !ignored && (!e.Type.IsDir() || !isGenerated(e))
		// Python's bytecode holds the paths of its sources, and tells their versions apart only to the second.
		if e.Name == ".git" || e.Name == ".jj" || !isSource && (!all || e.Name == "__pycache__") ||
			!isSource && w.skipGenerated && e.Type.IsDir() && isGenerated(e) ||
			w.root == w.store.Root && w.store.Hidden(e.Path) {
			return false
		}
		if err := w.visit(e, name, isSource); err != nil {
			w.fail(e.Path, err)
			stop()
		}
		if e.Type.IsDir() && !tree.Ignored && (ignored || !isSource) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.rest = append(w.rest, e.Path)
			return false
		}
		return true
	}
	tree.Skipped = func(e search.Entry) { visit(e, true) }
	tree.Unreadable = func(path string, err error) {
		// What cannot be read is left out of a copy. In a tree, it may hide work.
		if !files.IsAbsent(err) && (!all || !errors.Is(err, fs.ErrPermission)) {
			w.fail(path, err)
		}
	}
	visitor := func() search.Visitor { return func(e search.Entry) bool { return visit(e, tree.Ignored) } }
	err := search.Walk(ctx, tree, visitor)
	tree.Ignored, tree.Skipped = true, nil
	for _, tree.Root = range w.rest {
		if err := search.Walk(ctx, tree, visitor); err != nil && ctx.Err() == nil {
			tree.Unreadable(tree.Root, err)
		}
	}
	return cmp.Or(w.err, err, ctx.Err())
}

// isGenerated knows the dependencies and caches that a project may have forgotten to ignore.
func isGenerated(dir search.Entry) bool {
	has := func(marker string) bool { return unix.Faccessat(dir.Dir, dir.Name+"/"+marker, unix.F_OK, 0) == nil }
	return dir.Name == "node_modules" || dir.Name == "__pycache__" || has("pyvenv.cfg") || has("CACHEDIR.TAG")
}

// copier copies a project. It makes no hard link, through which a tree could write to the user's files.
type copier struct {
	relocation
	base    *base
	target  int
	buffers sync.Pool
}

func (s *Store) copyProject(ctx context.Context, to string, b *base) error {
	target, err := files.OpenDir(to)
	if err != nil {
		return err
	}
	defer target.Close()
	c := &copier{relocation: relocation{s.Root, to}, base: b, target: int(target.Fd())}
	c.buffers.New = func() any { return new([]byte) }
	w := walker{store: s, root: s.Root, tracked: readTracked(s.Root), visit: c.copy}
	return w.walk(ctx, true)
}

func (c *copier) copy(e search.Entry, name string, isSource bool) error {
	switch {
	case e.Type.IsDir():
		var stat unix.Stat_t
		_ = unix.Fstatat(e.Dir, e.Name, &stat, unix.AT_SYMLINK_NOFOLLOW) // one that has just gone becomes an empty one
		return unix.Mkdirat(c.target, name, modeOf(&stat)&0o777|0o700)
	case e.Type&fs.ModeSymlink != 0:
		target, err := readLink(e.Dir, e.Name)
		if err != nil {
			return ignoreAbsent(err)
		}
		if err := unix.Symlinkat(c.link(name, target), c.target, name); err != nil || !isSource {
			return err
		}
		link, err := readContentIn(c.target, name)
		c.base.set(name, link)
		return err
	case e.Type.IsRegular():
		return c.copyFile(e, name, isSource)
	}
	return nil // a socket or a pipe belongs to a running program
}

func ignoreAbsent(err error) error {
	if files.IsAbsent(err) {
		return nil
	}
	return err
}

// copyFile keeps the file's times, so that build tools find their output up to date.
func (c *copier) copyFile(e search.Entry, name string, isSource bool) error {
	from, err := files.OpenAt(e.Dir, e.Name, unix.O_RDONLY, 0)
	if errors.Is(err, fs.ErrPermission) && !isSource {
		return nil
	} else if err != nil {
		return ignoreAbsent(err)
	}
	defer unix.Close(from)
	var stat unix.Stat_t
	if err := unix.Fstat(from, &stat); err != nil || modeOf(&stat)&unix.S_IFMT != unix.S_IFREG {
		return err
	}
	to, err := files.OpenAt(c.target, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	mode := modeOf(&stat) &^ (unix.S_ISUID | unix.S_ISGID)
	if stat.Size > limits.WholeFileBytes {
		err = copyLarge(to, from)
	} else {
		err = c.copySmall(to, from, stat.Size, func(data []byte) []byte {
			if !isSource {
				return c.file(name, data)
			}
			c.base.set(name, newContent(mode, data))
			return data
		})
	}
	if err = cmp.Or(err, unix.Fchmod(to, mode&0o7777), unix.Close(to)); err != nil {
		return err
	}
	if stat.Size > limits.WholeFileBytes && isSource && c.base != nil {
		large, err := readContentIn(c.target, name)
		if c.base.set(name, large); err != nil {
			return err
		}
	}
	return unix.UtimesNanoAt(c.target, name, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

// copySmall uses bare descriptors, since an [os.File] would cost as many system calls again.
func (c *copier) copySmall(to, from int, size int64, convert func([]byte) []byte) error {
	buffer := c.buffers.Get().(*[]byte)
	defer c.buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(size))
	data := *buffer
	for int64(len(data)) < size {
		n, err := unix.Read(from, data[len(data):size])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		} else if n == 0 {
			break
		}
		data = data[:len(data)+max(0, n)]
	}
	for data = convert(data); len(data) > 0; {
		n, err := unix.Write(to, data)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		data = data[max(0, n):]
	}
	return nil
}

// copyLarge lets the kernel copy, which shares the blocks where the file system can.
func copyLarge(to, from int) error {
	var ends [2]*os.File
	for i, fd := range []int{to, from} {
		own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		ends[i] = os.NewFile(uintptr(own), "")
		defer ends[i].Close()
	}
	_, err := io.Copy(ends[0], ends[1])
	return err
}

// moveAlong takes a new tree to another step of the undo log, which its base then is too.
func (s *Store) moveAlong(ctx context.Context, t Worktree, request WorktreeRequest, b *base) (
	caveats []string, err error,
) {
	if s.Undo == nil {
		return nil, errors.New("undo is off, so no earlier step is known; set undo.enabled to true to turn it on")
	}
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var gone []string
	span := undo.Span{Revert: request.Revert, Apply: request.Apply}
	caveats, err = s.Undo.FilesAlong(ctx, span, func(name string, node files.Node) error {
		if slices.Contains(request.Keep, s.show(name)) {
			return nil
		} else if node.Mode == 0 {
			gone = append(gone, name)
			return nil
		}
		return put(root, relocation{s.Root, t.Root}, name, node)
	})
	for _, name := range slices.Backward(gone) {
		_ = root.Remove(name) // a folder that holds other files stays
	}
	if err != nil || b == nil {
		return caveats, err
	}
	if err := b.writer.Flush(); err != nil {
		return nil, err
	}
	return caveats, s.eachChange(ctx, t, b, func(name string, _, now content) error {
		b.set(name, now)
		return nil
	})
}

// put replaces what is at a path of a new tree.
func put(root *os.Root, r relocation, name string, node files.Node) error {
	permissions, kind := fs.FileMode(node.Mode&0o777), node.Mode&unix.S_IFMT
	if info, err := root.Lstat(name); err == nil && info.IsDir() && kind == unix.S_IFDIR {
		return nil
	}
	if err := cmp.Or(ignoreAbsent(root.RemoveAll(name)), root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	switch kind {
	case unix.S_IFDIR:
		return root.Mkdir(name, permissions|0o700)
	case unix.S_IFLNK:
		var target strings.Builder
		if err := node.Content(&target); err != nil {
			return err
		}
		return root.Symlink(r.link(name, target.String()), name)
	case unix.S_IFREG:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		return cmp.Or(node.Content(file), file.Chmod(permissions), file.Close())
	}
	return nil
}
