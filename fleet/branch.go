package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/session"
)

// Branch makes a new branch in the repository at dir, and returns how many commits it adds to the task's base.
// They are the task's own, and one more with whatever it left uncommitted, so that the branch has its final files.
// Changes inside [Result.Submodules] are left out. No file of the work tree, and no other branch, changes.
func (r Result) Branch(ctx context.Context, task Summary, dir, name string) (added int, _ error) {
	g := git.Runner{Dir: dir, Env: os.Environ()}
	gitDir, err := gitLine(ctx, g, nil, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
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
	tip, err := r.commitRest(ctx, g, task)
	if err = cmp.Or(err, storeLFS(gitDir, r.LFS)); err != nil {
		return 0, err
	}
	commits, err := gitLine(ctx, g, nil, "rev-list", tip, "^"+task.Base, "--")
	if err == nil {
		_, err = g.Run(ctx, nil, "branch", "--no-track", "--", name, tip)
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

// commitRest returns the task's last commit if that has its final files, or else a new one on top of it.
func (r Result) commitRest(ctx context.Context, g git.Runner, task Summary) (_ string, err error) {
	scratch, err := os.MkdirTemp("", "smith-branch-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	g = g.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	head := cmp.Or(r.Head, task.Base)
	step := func(input []byte, args ...string) (out string) {
		if err == nil {
			out, err = gitLine(ctx, g, input, args...)
		}
		return out
	}
	step(nil, "read-tree", task.Base)
	// A patch does not say which commit a submodule is at.
	step(movedSubmodules(step(nil, "diff-tree", "-r", "-z", "--no-renames", task.Base, head, "--")),
		"update-index", "-z", "--index-info")
	if own := r.Patch[:max(0, len(r.Patch)-max(0, r.SubmoduleBytes))]; len(own) > 0 {
		step(own, "apply", "--cached", "--whitespace=nowarn")
	}
	tree := step(nil, "write-tree")
	if tree == step(nil, "rev-parse", head+"^{tree}") {
		return head, err
	}
	message := fmt.Appendf(nil, "%s\n\nThe changes that the fleet's task %s left uncommitted.\n", task.Title, task.ID)
	commit := step(message, "commit-tree", "-p", head, tree)
	if err != nil && tree != "" {
		err = fmt.Errorf("cannot commit what the task left uncommitted: %w; git needs user.name and user.email", err)
	}
	return commit, err
}

// movedSubmodules turns the submodules that a raw diff moves or removes into input for update-index.
func movedSubmodules(diff string) []byte {
	entries := []byte{}
	for parts := strings.Split(diff, "\x00"); len(parts) > 1; parts = parts[2:] {
		// The fields are the old and the new mode, the old and the new object, and a letter.
		f := strings.Fields(parts[0])
		if len(f) == 5 && f[0] == ":"+gitlinkMode && (f[1] == gitlinkMode || f[4] == "D") {
			entries = fmt.Appendf(entries, "%s %s\t%s\x00", f[1], f[3], parts[1])
		}
	}
	return entries
}

func gitLine(ctx context.Context, g git.Runner, input []byte, args ...string) (string, error) {
	out, err := g.Run(ctx, input, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}
