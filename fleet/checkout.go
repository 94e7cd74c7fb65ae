package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// change is what a path of the checkout now holds.
type change struct {
	Path string `cbor:"1,keyasint"`
	// Gone is set if no file or link is there.
	Gone bool        `cbor:"2,keyasint,omitempty"`
	Mode fs.FileMode `cbor:"3,keyasint,omitempty"`
	Data []byte      `cbor:"4,keyasint,omitempty"` // of a link, its target
}

func (c change) sum() [sha256.Size]byte {
	hash := sha256.New()
	fmt.Fprintln(hash, c.Gone, uint32(c.Mode))
	hash.Write(c.Data)
	return [sha256.Size]byte(hash.Sum(nil))
}

// checkout is a task's working directory, and what the log knows of it.
type checkout struct {
	dir, base string
	root      *os.Root
	// git has a copy of the repository's data as it was made, out of the task's reach.
	git     git.Runner
	private string
	// made is when the files were checked out, until git has been told that they are as they were.
	made time.Time

	mu sync.Mutex
	// written are the paths that tools have written since the last scan, and
	// ranCommand is set if any other effect has ended since.
	written    []string
	ranCommand bool

	// known holds each path that has ever differed from the base.
	known map[string]version
}

// version is a path as it was last replicated.
type version struct {
	sum   [sha256.Size]byte
	size  int
	stamp filestamp.Stamp
}

func newCheckout(ctx context.Context, g git.Runner, mirror, commit, dir, private string) (*checkout, error) {
	c := &checkout{dir: dir, base: commit, private: private, known: map[string]version{}}
	g = g.Unconfigured()
	_, err := g.Run(ctx, nil, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", mirror, dir)
	if g.Dir = dir; err == nil {
		_, err = g.Run(ctx, nil, "checkout", "--quiet", "--detach", commit)
	}
	if err == nil {
		err = os.CopyFS(private, os.DirFS(filepath.Join(dir, ".git")))
	}
	if err == nil {
		// Git doubts a file that is no older than the index, and the copy must doubt the same ones.
		var index fs.FileInfo
		if index, err = os.Stat(filepath.Join(dir, ".git", "index")); err == nil {
			err = os.Chtimes(filepath.Join(private, "index"), time.Time{}, index.ModTime())
		}
	}
	if err == nil {
		c.git = g.With("GIT_DIR="+private, "GIT_WORK_TREE="+dir)
		c.made = time.Now()
		c.root, err = os.OpenRoot(dir)
	}
	return c, err
}

// inTree reports whether a path lies in the checkout, and in no repository's data.
func inTree(path string) bool {
	return filepath.IsLocal(path) && path != "." &&
		!slices.ContainsFunc(strings.Split(path, "/"),
			func(name string) bool { return strings.EqualFold(name, ".git") })
}

// apply makes changes from the log.
func (c *checkout) apply(changes []change) error {
	for _, ch := range changes {
		if !inTree(ch.Path) {
			return fmt.Errorf("the task's log names the path %q, which is outside its checkout", ch.Path)
		}
		if err := put(c.root, ch); err != nil {
			return fmt.Errorf("restoring %s: %w", ch.Path, err)
		}
		c.known[ch.Path] = version{sum: ch.sum(), size: len(ch.Data)}
	}
	return nil
}

func put(root *os.Root, ch change) error {
	if info, err := root.Lstat(ch.Path); ch.Gone && (err != nil || info.IsDir()) {
		return nil
	}
	if err := root.RemoveAll(ch.Path); err != nil {
		return err
	} else if ch.Gone {
		// Like git, leave no folder that this has emptied.
		for dir := filepath.Dir(ch.Path); dir != "." && unix.Rmdir(filepath.Join(root.Name(), dir)) == nil; {
			dir = filepath.Dir(dir)
		}
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(ch.Path), 0o755); err != nil {
		return err
	} else if ch.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(ch.Data), ch.Path)
	}
	return cmp.Or(root.WriteFile(ch.Path, ch.Data, 0o600), root.Chmod(ch.Path, ch.Mode.Perm()))
}

// touch notes that an effect has ended. The zero effect stands for any.
func (c *checkout) touch(effect session.Effect) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if effect.Kind != writeEffect {
		c.ranCommand = true
	} else if path, err := filepath.Rel(c.dir, effect.Target); err == nil && inTree(path) {
		c.written = append(c.written, path)
	}
}

// changes returns how the files have changed since it last did, deletions first.
// It is not called twice at once.
func (c *checkout) changes(ctx context.Context) (changes []change, err error) {
	c.mu.Lock()
	paths, ranCommand := c.written, c.ranCommand
	c.written, c.ranCommand = nil, false
	c.mu.Unlock()
	if ranCommand {
		differing, err := c.differing(ctx)
		if err != nil {
			return nil, err
		}
		paths = slices.Concat(paths, differing, slices.Collect(maps.Keys(c.known)))
	} else if paths == nil {
		return nil, nil
	}
	slices.Sort(paths)
	if paths = slices.Compact(paths); len(paths) > limits.TaskChangedFiles {
		return nil, errTooMuch()
	}
	room := limits.TaskChangedBytes
	for _, v := range c.known {
		room -= v.size
	}
	var gone []change
	for _, path := range paths {
		old, now := c.known[path], c.stamp(path)
		if now.Matches(old.stamp) {
			continue
		}
		ch, err := c.read(path, room+old.size)
		if err != nil {
			return nil, err
		}
		v := version{ch.sum(), len(ch.Data), now}
		if c.known[path], room = v, room+old.size-v.size; v.sum != old.sum && ch.Gone {
			gone = append(gone, ch)
		} else if v.sum != old.sum {
			changes = append(changes, ch)
		}
	}
	return append(gone, changes...), nil
}

func errTooMuch() error {
	return session.Errorf(session.ErrInvalid,
		"the task has changed more than %d files or %d MiB, which is the limit; list what is generated in .gitignore",
		limits.TaskChangedFiles, limits.TaskChangedBytes>>20)
}

func (c *checkout) stamp(path string) filestamp.Stamp {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(c.dir, path), &stat) != nil {
		return filestamp.Stamp{}
	}
	return filestamp.Of(&stat)
}

// read never follows a link, and takes what is neither a file nor a link for nothing.
func (c *checkout) read(path string, room int) (change, error) {
	gone := change{Path: path, Gone: true}
	info, err := c.root.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return gone, unreadable(path)
	case err != nil || c.behindLink(path):
		return gone, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := c.root.Readlink(path)
		return change{Path: path, Mode: fs.ModeSymlink, Data: []byte(target), Gone: err != nil}, nil
	case !info.Mode().IsRegular():
		return gone, nil
	case info.Size() > int64(room):
		return gone, errTooMuch()
	}
	file, err := c.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrPermission) {
		return gone, unreadable(path)
	} else if err != nil {
		return gone, nil // a command that is still running has removed it
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, info.Size()))
	return change{Path: path, Mode: info.Mode().Perm(), Data: data.Bytes()}, err
}

func unreadable(path string) error {
	return session.Errorf(session.ErrInvalid,
		"the task left %q unreadable, so it cannot be replicated; list it in .gitignore", path)
}

func (c *checkout) behindLink(path string) bool {
	dir := filepath.Join(c.dir, filepath.Dir(path))
	resolved, err := filepath.EvalSymlinks(dir)
	return err != nil || resolved != dir
}
