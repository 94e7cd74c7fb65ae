package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
)

// commits is a change to the history in a task's repository.
type commits struct {
	// Refs is all that names the task's commits: the content of HEAD, of each
	// branch and new tag, and of the stash, by its path in the git directory.
	Refs map[string]string `cbor:"1,keyasint"`
	// Pack has the objects that they need, but for those of the base and of earlier packs.
	Pack []byte   `cbor:"2,keyasint,omitempty"`
	LFS  [][]byte `cbor:"3,keyasint,omitempty"`
}

// history is what the log knows of a checkout's commits.
type history struct {
	refs map[string]string
	// committed are the paths in which HEAD differs from the base. They count even if git ignores them.
	committed []string
	sentLFS   map[string]bool
	bytes     int
}

const branchRefs, stashLog = "refs/heads/", "logs/refs/stash"

func isKeptRef(name string) bool {
	if name == "HEAD" || name == "refs/stash" || name == stashLog {
		return true
	}
	return inTree(name) && filepath.Clean(name) == name && !strings.HasSuffix(name, ".lock") &&
		(strings.HasPrefix(name, branchRefs) || strings.HasPrefix(name, "refs/tags/"))
}

// readRefs runs no git, since the task controls the repository.
func (c *checkout) readRefs() map[string]string {
	text := func(name string) string {
		if file, err := c.read(".git/"+name, limits.TaskChangedBytes); err == nil && file.Mode.IsRegular() {
			return string(file.Data)
		}
		return ""
	}
	refs, loose := map[string]string{}, []string{"HEAD", stashLog}
	_ = fs.WalkDir(c.root.FS(), ".git/refs", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			loose = append(loose, strings.TrimPrefix(name, ".git/"))
		}
		return nil
	})
	for _, name := range loose {
		if content := text(name); content != "" && isKeptRef(name) {
			refs[name] = content
		}
	}
	// This comes second, since git packs a ref before it deletes its file. The packed tags are the repository's own.
	for line := range strings.Lines(text("packed-refs")) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if refs[name] == "" && isKeptRef(name) && !strings.HasPrefix(name, "refs/tags/") {
			refs[name] = commit + "\n"
		}
	}
	return refs
}

// head returns the commit that HEAD names, or "" if it names none.
func (h *history) head() string {
	commit := strings.TrimSpace(h.refs["HEAD"])
	if branch, isBranch := strings.CutPrefix(commit, "ref: "); isBranch {
		commit = strings.TrimSpace(h.refs[branch])
	}
	if !isHex(commit) {
		return ""
	}
	return commit
}

// revisions lists the commits that refs name, a line for each, after a prefix.
func revisions(prefix string, refs map[string]string) (lines []byte) {
	values := slices.Collect(maps.Values(refs))
	for _, entry := range git.ParseReflog(refs[stashLog]) {
		values = append(values, entry.Commit)
	}
	for _, value := range values {
		if value = strings.TrimSpace(value); isHex(value) {
			lines = fmt.Appendf(lines, "%s%s\n", prefix, value)
		}
	}
	return lines
}

var errCommitsUnreadable = errors.New("its commits cannot be read, so only its files are replicated")

// newCommits returns how the history has changed since it last did, or nil.
func (c *checkout) newCommits(ctx context.Context) (*commits, error) {
	own, now := c.repos[0], &commits{Refs: c.readRefs()}
	if maps.Equal(now.Refs, c.refs) || now.Refs["HEAD"] == "" {
		return nil, nil
	}
	// Git reads the task's objects from inside the sandbox, since they may point to any other repository's.
	all := fmt.Appendf(revisions("", now.Refs), "^%s\n", own.base)
	wanted := slices.Concat(all, revisions("^", c.refs))
	pack := func(revisions []byte) ([]byte, error) {
		return c.confine(ctx, c.dir, filepath.Join(c.dir, ".git"), revisions,
			"pack-objects", "--quiet", "--revs", "--stdout")
	}
	var err error
	if now.Pack, err = pack(wanted); err != nil && !errors.Is(err, errTooMuchOutput) {
		now.Pack, err = pack(all) // the task may have pruned the earlier ones
	}
	if err == nil {
		now.LFS, err = c.unsentLFS()
	}
	if errors.Is(err, errTooMuchOutput) || c.bytes+now.size() > limits.TaskChangedBytes {
		return nil, errTooMuch()
	}
	if err == nil {
		err = now.store(ctx, own.git, own.private)
	}
	if err == nil {
		_, err = own.git.Run(ctx, wanted, "rev-list", "--objects", "--quiet", "--stdin") // all must have arrived
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errCommitsUnreadable, err))
	}
	c.record(now)
	return now, c.listCommitted(ctx)
}

func (c *checkout) unsentLFS() (objects [][]byte, _ error) {
	gitDir, _ := fs.Sub(c.root.FS(), ".git") // the name is valid
	room := limits.TaskChangedBytes
	for _, name := range c.repos[0].newLFS(gitDir) {
		if c.sentLFS[name] {
			continue
		}
		file, err := c.read(".git/"+name, room)
		if err != nil {
			return nil, errors.Join(errTooMuchOutput, err)
		}
		objects, room = append(objects, file.Data), room-len(file.Data)
	}
	return objects, nil
}

func (n *commits) size() int {
	size := len(n.Pack)
	for _, object := range n.LFS {
		size += len(object)
	}
	return size
}

// store adds the objects to a git directory that no task controls.
func (n *commits) store(ctx context.Context, g git.Runner, gitDir string) error {
	const emptyPack = 32 // a header and a checksum
	if len(n.Pack) > emptyPack {
		if _, err := g.With("GIT_DIR="+gitDir).Run(ctx, n.Pack, "index-pack", "--stdin"); err != nil {
			return err
		}
	}
	return storeLFS(gitDir, n.LFS)
}

func (h *history) record(n *commits) {
	h.refs, h.bytes = n.Refs, h.bytes+n.size()
	for _, object := range n.LFS {
		h.sentLFS[lfsPath(object)] = true
	}
}

func (c *checkout) listCommitted(ctx context.Context) error {
	own := c.repos[0]
	out, err := own.git.Run(ctx, nil,
		"diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", own.base, cmp.Or(c.head(), own.base), "--")
	c.committed = slices.DeleteFunc(strings.Split(string(out), "\x00"), func(path string) bool { return !inTree(path) })
	return err
}

// applyCommits takes in commits from the log. The task must not have begun to run here.
func (c *checkout) applyCommits(ctx context.Context, n *commits) error {
	if n == nil {
		return nil
	}
	own := c.repos[0]
	c.record(n)
	return cmp.Or(n.store(ctx, own.git, own.private), n.store(ctx, own.git, filepath.Join(c.dir, ".git")))
}

// restoreRefs makes the last commits that were applied the repository's, and leaves the files as they are.
func (c *checkout) restoreRefs(ctx context.Context) error {
	if maps.Equal(c.refs, c.readRefs()) {
		return nil
	}
	for name, content := range c.refs {
		if !isKeptRef(name) {
			return fmt.Errorf("the task's log names the ref %q, which is not one that is kept", name)
		} else if err := put(c.root, change{Path: ".git/" + name, Mode: 0o644, Data: []byte(content)}); err != nil {
			return err
		}
	}
	g := c.repos[0].git.With("GIT_DIR=" + filepath.Join(c.dir, ".git"))
	_, err := g.Run(ctx, nil, "read-tree", "--reset", cmp.Or(c.head(), c.repos[0].base))
	if err == nil && c.repos[0].usesLFS {
		// Without this, git takes an LFS file whose size is not in the index for changed.
		_, err = g.Run(ctx, nil, "update-index", "-q", "--ignore-submodules", "--refresh")
	}
	return cmp.Or(err, c.listCommitted(ctx))
}
