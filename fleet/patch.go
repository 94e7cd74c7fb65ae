package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
)

// scanTimeout is how long git may take to find a task's changed files. It would wait forever on a .gitignore
// that is a pipe.
const scanTimeout = 2 * time.Minute

// differing lists the tracked paths that differ from the base, and the others that
// are not ignored, but for the set-up's own. Unlike `git status`, it runs nothing in a nested repository.
func (c *checkout) differing(ctx context.Context, r *repository) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	info, err := os.Lstat(r.git.Dir)
	if r.prefix != "" && (err != nil || !info.IsDir() || c.behindLink(r.prefix+"file")) {
		// The submodule is gone, and so are all its files.
		out, err := r.git.In(r.private).With("GIT_WORK_TREE="+r.private).Run(ctx, nil, "ls-files", "-z")
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
	}
	// Git reads in full each file that is from the same second as the index, until it writes a later index.
	if !r.made.IsZero() && time.Now().Unix() > r.made.Add(time.Second/10).Unix() {
		r.made = time.Time{}
		_, err := r.git.Run(ctx, nil, "update-index", "-q", "--ignore-submodules", "--refresh", "--force-write-index")
		if err != nil {
			return nil, err
		}
	}
	paths, err := r.listFiles(ctx, r.git, "--modified", "--killed")
	paths = slices.DeleteFunc(paths, func(path string) bool { return c.isFromSetUp(r.prefix + path) })
	if r.prefix == "" {
		paths = append(paths, c.committed...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

func (r *repository) listFiles(ctx context.Context, g git.Runner, also ...string) (paths []string, err error) {
	out, err := g.Run(ctx, nil, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, also...)...)
	for path := range strings.SplitSeq(string(out), "\x00") {
		if !strings.HasSuffix(path, "/") {
			paths = append(paths, path)
			continue
		}
		// Git stops at a repository that the task has made. To the task, those are files too.
		nested := filepath.Join(g.Dir, path)
		within, err := r.listFiles(ctx,
			g.In(nested).With("GIT_WORK_TREE="+nested, "GIT_INDEX_FILE="+filepath.Join(r.private, "no-index")))
		if err != nil {
			return nil, err
		}
		for _, name := range within {
			paths = append(paths, path+name)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !inTree(path) }), err
}

// fillResult adds the task's files and commits to a result.
func (c *checkout) fillResult(ctx context.Context, result *Result) (err error) {
	for _, r := range c.repos {
		patch, err := c.patch(ctx, r)
		if err != nil {
			return err
		}
		if result.Patch = append(result.Patch, patch...); r.prefix != "" && len(patch) > 0 {
			result.Submodules = append(result.Submodules, strings.TrimSuffix(r.prefix, "/"))
			result.SubmoduleBytes += len(patch)
		}
		for _, name := range r.newLFS(os.DirFS(r.private)) {
			content, err := os.ReadFile(filepath.Join(r.private, name))
			if err != nil {
				return err
			}
			result.LFS = append(result.LFS, content)
		}
	}
	if own, head := c.repos[0], c.head(); head != "" && head != own.base {
		result.Head = head
		result.Pack, err = own.git.Run(ctx, []byte(head+"\n^"+own.base+"\n"),
			"pack-objects", "--quiet", "--revs", "--stdout")
	}
	return err
}

// patch returns what takes the base to the files as they are, but for those that
// are ignored. Git reads copies of them, since a process of the task's could
// swap a folder for a link to a secret while it does.
func (c *checkout) patch(ctx context.Context, r *repository) (_ []byte, err error) {
	if len(c.known) == 0 {
		return nil, nil
	}
	paths, err := c.differing(ctx, r)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	dir, err := os.MkdirTemp(r.private, "")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	copies, index := filepath.Join(dir, "files"), filepath.Join(dir, "index")
	// Git replaces this link, and leaves the index as it is.
	if err := errors.Join(os.Mkdir(copies, 0o700), os.Link(filepath.Join(r.private, "index"), index)); err != nil {
		return nil, err
	}
	gone, present, err := c.copyFiles(r.prefix, paths, copies)
	g := r.git.In(copies).With("GIT_WORK_TREE="+copies, "GIT_INDEX_FILE="+index)
	if gone != nil && err == nil {
		_, err = g.Run(ctx, gone, "update-index", "--force-remove", "-z", "--stdin")
	}
	if present != nil && err == nil {
		_, err = g.Run(ctx, present, "update-index", "--add", "--replace", "-z", "--stdin")
	}
	if err != nil {
		return nil, err
	}
	return g.Run(ctx, nil, "diff-index", "--cached", "--binary", "--ignore-submodules", "--no-ext-diff",
		"--no-textconv", "--src-prefix=a/"+r.prefix, "--dst-prefix=b/"+r.prefix, r.base)
}

// copyFiles returns the paths that it could not copy and those that it did, each ended by a zero byte.
func (c *checkout) copyFiles(prefix string, paths []string, to string) (gone, present []byte, _ error) {
	root, err := os.OpenRoot(to)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	for _, path := range paths {
		ch, err := c.read(prefix+path, limits.TaskChangedBytes)
		if ch.Path = path; err == nil && ch.Gone {
			gone = append(append(gone, path...), 0)
		} else if err == nil {
			present, err = append(append(present, path...), 0), put(root, ch)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return gone, present, nil
}
