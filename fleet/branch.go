package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// Branch makes a new branch in the repository at dir, and returns how many commits it adds to the task's base.
// They are the task's own, and one more with whatever it left uncommitted, so that the branch has its final files.
// Changes inside [Result.Submodules] are committed there, on a branch of the same name. No file of the work tree, and
// no other branch, changes.
func (r Result) Branch(ctx context.Context, task Summary, dir, name string) (added int, _ error) {
	g := git.Runner{Dir: dir, Env: os.Environ()}
	if _, err := g.Run(ctx, nil, "rev-parse", "--git-dir"); err != nil {
		return 0, session.Errorf(session.ErrInvalid, "%w; run this in a clone of %s", err, task.Repo)
	}
	if top, err := gitLine(ctx, g, nil, "rev-parse", "--show-toplevel"); err == nil {
		g = g.In(top) // from a subfolder, git applies only that folder's part of a patch
	}
	if err := r.checkBranch(ctx, g, task, name); err != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	if r.Pack != nil {
		if _, err := g.Run(ctx, r.Pack, "index-pack", "--stdin", "--strict"); err != nil {
			return 0, err
		}
	}
	b := &brancher{Result: r, task: task, name: name}
	tip, err := b.commitRest(ctx, g, "", task.Base, cmp.Or(r.Head, task.Base))
	if err != nil {
		return 0, err
	}
	commits, err := gitLine(ctx, g, nil, "rev-list", tip, "^"+task.Base, "--")
	for _, t := range append(b.inSubmodules, branchTip{g, tip}) {
		if err == nil {
			_, err = t.git.Run(ctx, nil, "branch", "--no-track", "--", name, t.commit)
		}
	}
	return len(strings.Fields(commits)), err
}

func (r Result) checkBranch(ctx context.Context, g git.Runner, task Summary, name string) error {
	fails := func(args ...string) bool {
		_, err := g.Run(ctx, nil, args...)
		return err != nil
	}
	switch {
	case !isHex(task.Base) || !isHex(cmp.Or(r.Head, task.Base)):
		return invalid("the task %s never began, so it has no commit for a branch", task.ID)
	case strings.HasPrefix(name, "-") || name == "HEAD" || fails("check-ref-format", branchRefs+name):
		return invalid("%q cannot be the name of a branch", name)
	case !fails("show-ref", "--verify", "--quiet", branchRefs+name):
		return invalid("the branch %s exists; name another, or delete it first", name)
	case fails("cat-file", "-e", task.Base+"^{commit}"):
		return invalid("this repository lacks the commit %.12s that the task began from; fetch it from %s first",
			task.Base, task.Repo)
	}
	return nil
}

// brancher makes the commits of a result's branch.
type brancher struct {
	Result
	task Summary
	name string
	// inSubmodules are the new commits that need a branch to keep them.
	inSubmodules []branchTip
}

type branchTip struct {
	git    git.Runner
	commit string
}

// commitRest returns a repository's head if that has the task's final files, or else a new commit on top of it.
// prefix is empty, or a submodule's path and a slash.
func (b *brancher) commitRest(ctx context.Context, repo git.Runner, prefix, base, head string) (_ string, err error) {
	scratch, err := os.MkdirTemp("", "smith-branch-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	g := repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	step := func(input []byte, args ...string) (out string) {
		if err == nil {
			out, err = gitLine(ctx, g, input, args...)
		}
		return out
	}
	// The index spells paths as the patch does.
	step(nil, "read-tree", "--prefix="+prefix, base)
	// A patch does not say which commit a submodule is at.
	step(movedSubmodules(prefix, step(nil, "diff-tree", "-r", "-z", "--no-renames", base, head, "--")),
		"update-index", "-z", "--index-info")
	if patch, filters := b.patchOf(prefix); len(patch) > 0 {
		step(patch, append([]string{"apply", "--cached", "--whitespace=nowarn"}, filters...)...)
	}
	for entry := range strings.SplitSeq(step(nil, "ls-files", "--stage", "-z"), "\x00") {
		fields, path, _ := strings.Cut(entry, "\t")
		holdsChanges := func(changed string) bool { return strings.HasPrefix(changed+"/", path+"/") }
		if err != nil || !strings.HasPrefix(fields, gitlinkMode) || !slices.ContainsFunc(b.Submodules, holdsChanges) {
			continue
		}
		inner := strings.TrimPrefix(path, prefix)
		if commit := step(nil, "rev-parse", base+":"+inner); err == nil {
			commit, err = b.commitSubmodule(ctx, repo.In(filepath.Join(repo.Dir, inner)), path, commit,
				strings.Fields(fields)[1])
			step(nil, "update-index", "--cacheinfo", gitlinkMode, commit, path)
		}
	}
	if gitDir := step(nil, "rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil {
		err = storeLFS(gitDir, b.LFS)
	}
	tree := step(nil, "write-tree", "--prefix="+prefix)
	if tree == step(nil, "rev-parse", head+"^{tree}") || err != nil {
		return head, err
	}
	const message = "%s\n\nThe changes that the fleet's task %s left uncommitted.\n"
	commit := step(fmt.Appendf(nil, message, b.task.Title, b.task.ID), "commit-tree", "-p", head, tree)
	if err != nil {
		err = fmt.Errorf("cannot commit what the task left uncommitted: %w; git needs user.name and user.email", err)
	}
	return commit, err
}

// patchOf returns the part of the patch that has a repository's files, and the options that select them from it.
func (b *brancher) patchOf(prefix string) (patch []byte, filters []string) {
	own := max(0, len(b.Patch)-max(0, b.SubmoduleBytes))
	if prefix == "" {
		return b.Patch[:own], nil
	}
	for _, path := range b.Submodules {
		if strings.HasPrefix(path, prefix) {
			filters = append(filters, "--exclude="+escapeGlob(path)+"/*")
		}
	}
	return b.Patch[own:], append(filters, "--include="+escapeGlob(prefix)+"*")
}

// commitSubmodule returns the commit of a submodule that has the task's final files.
func (b *brancher) commitSubmodule(ctx context.Context, g git.Runner, path, base, head string) (string, error) {
	has := func(name string) bool {
		_, err := g.Run(ctx, nil, "rev-parse", "--verify", "--quiet", name+"^{commit}")
		return err == nil
	}
	if !files.Exists(filepath.Join(g.Dir, ".git")) || !has(base) {
		return "", invalid("the task changed the submodule %s, whose commit %.12s is not here; "+
			"run `git submodule update --init --recursive` on the task's base first", path, base)
	}
	// The task may have moved it to a later commit of its remote. One that the task made itself is not kept.
	if !has(head) {
		if _, err := g.Run(ctx, nil, "fetch", "--quiet", "origin", head); err != nil {
			head = base
		}
	}
	commit, err := b.commitRest(ctx, g, path+"/", base, head)
	if err != nil || commit == head {
		return commit, err
	} else if has(branchRefs + b.name) {
		return "", invalid("the branch %s exists in the submodule %s; name another, or delete it first", b.name, path)
	}
	b.inSubmodules = append(b.inSubmodules, branchTip{g, commit})
	return commit, nil
}

// movedSubmodules turns the submodules that a raw diff moves or removes into input for update-index.
func movedSubmodules(prefix, diff string) []byte {
	entries := []byte{}
	for parts := strings.Split(diff, "\x00"); len(parts) > 1; parts = parts[2:] {
		// The fields are the old and the new mode, the old and the new object, and a letter.
		f := strings.Fields(parts[0])
		if len(f) == 5 && f[0] == ":"+gitlinkMode && (f[1] == gitlinkMode || f[4] == "D") {
			entries = fmt.Appendf(entries, "%s %s\t%s\x00", f[1], f[3], prefix+parts[1])
		}
	}
	return entries
}

func gitLine(ctx context.Context, g git.Runner, input []byte, args ...string) (string, error) {
	out, err := g.Run(ctx, input, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}
