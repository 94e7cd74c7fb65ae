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

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/filestamp"
	"smith.example/smith/internal/limits"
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
	dir  string
	root *os.Root
	// repos are the task's repository and then its submodules.
	repos   []*repository
	confine confineFunc
	log     func(error)
	history

	mu sync.Mutex
	// written are the paths that tools have written since the last scan, and
	// ranCommand is set if any other effect has ended since.
	written    []string
	ranCommand bool

	// known holds each path that has ever differed from the base.
	known map[string]version
	// fromSetUp holds the paths that this node's set-up changed, as it left them.
	fromSetUp map[string]version
}

// version is a path as it was last replicated.
type version struct {
	sum   [sha256.Size]byte
	size  int
	stamp filestamp.Stamp
}

func newCheckout(ctx context.Context, cl *cloner, repo, rev string, log func(error)) (*checkout, error) {
	if err := cl.clone(ctx, repo, rev, ""); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(cl.dir)
	if err != nil {
		return nil, err
	}
	c := &checkout{dir: cl.dir, root: root, repos: cl.repos, confine: cl.confine, log: log, known: map[string]version{}}
	c.history = history{refs: c.readRefs(), sentLFS: map[string]bool{}}
	return c, nil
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

// unpublished returns how the files and the commits have changed since it last did.
// It is not called twice at once.
func (c *checkout) unpublished(ctx context.Context) (b batch, err error) {
	c.mu.Lock()
	paths, ranCommand := c.written, c.ranCommand
	c.written, c.ranCommand = nil, false
	c.mu.Unlock()
	if ranCommand {
		// A task that has broken its repository can still fix it, and still has its files.
		if b.Commits, err = c.newCommits(ctx); errors.Is(err, errCommitsUnreadable) {
			c.log(err)
		} else if err != nil {
			return b, err
		}
		paths = slices.AppendSeq(paths, maps.Keys(c.known))
		for _, r := range c.repos {
			differing, err := c.differing(ctx, r)
			if err != nil {
				return b, err
			}
			for _, path := range differing {
				paths = append(paths, r.prefix+path)
			}
		}
	}
	if paths != nil {
		b.Changes, err = c.changes(paths)
	}
	return b, err
}

// changes returns those of the paths that are not as they were last replicated, deletions first.
func (c *checkout) changes(paths []string) (changes []change, _ error) {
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
