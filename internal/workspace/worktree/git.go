package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
)

// git runs with no hook, fsmonitor or transport, whatever the repository's settings name.
func (s *Store) git(ctx context.Context, args ...string) (string, error) {
	runner := git.Runner{Dir: s.Root, Env: s.Env}.Without("GIT_").With(
		"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0="+os.DevNull,
		"GIT_CONFIG_KEY_1=core.fsmonitor", "GIT_CONFIG_VALUE_1=false")
	out, err := runner.Run(ctx, nil, args...)
	return strings.TrimSpace(string(out)), err
}

// chooseBranch finds the commit to begin at, and a branch name that is free. A project with no commit gets neither.
func (s *Store) chooseBranch(ctx context.Context, r *record) error {
	if !files.Exists(filepath.Join(s.Root, ".git")) {
		return nil
	}
	if r.Commit, _ = s.git(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}"); r.Commit == "" || r.Scratch {
		return ctx.Err()
	}
	out, err := s.git(ctx, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads/smith", "refs/heads/smith-*")
	taken, stem := strings.Fields(out), "smith/"+r.Name
	if slices.Contains(taken, "smith") { // a branch cannot also be a folder of branches
		stem = "smith-" + r.Name
	}
	r.Branch = stem
	for n := 2; slices.Contains(taken, r.Branch); n++ {
		r.Branch = stem + "-" + strconv.Itoa(n)
	}
	return err
}

// register makes the tree's folder, as a git worktree with the project's index if it can be one.
func (s *Store) register(ctx context.Context, r record) error {
	if r.Commit == "" {
		return os.Mkdir(r.Root, 0o755)
	}
	// The sandbox hides a tree from other sessions, so without the lock their `git gc` would prune it.
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--lock", "--detach"}
	if r.Branch != "" {
		args = append(args[:len(args)-1], "-b", r.Branch)
	}
	if _, err := s.git(ctx, append(args, r.Root, r.Commit)...); err != nil {
		return err
	}
	from, to := gitDir(s.Root), gitDir(r.Root)
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		name := entry.Name()
		if entry.Type().IsRegular() && (name == "index" || strings.HasPrefix(name, "sharedindex.")) {
			err = errors.Join(err, copyGitFile(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}

func gitDir(root string) string {
	own, _ := git.Dirs(filepath.Join(root, ".git"))
	own, _ = filepath.EvalSymlinks(own)
	return own
}

func copyGitFile(from, to string) error {
	source, err := files.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// unregister has git forget a tree whose folder is gone, and returns its branch if that stays. A failure is not
// reported, since git may never have known of the tree.
func (s *Store) unregister(ctx context.Context, r record) (keptBranch string) {
	if r.Commit == "" {
		return ""
	}
	_, _ = s.git(ctx, "worktree", "remove", "--force", "--force", r.Root)
	if r.Branch == "" {
		return ""
	}
	switch at, _ := s.git(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+r.Branch); at {
	case "":
		return ""
	case r.Commit:
		// Unlike update-ref, this refuses a branch that is checked out somewhere.
		if _, err := s.git(ctx, "branch", "--delete", "--force", r.Branch); err == nil {
			return ""
		}
	}
	return r.Branch
}

// tracked is the sorted paths in a git index.
type tracked []string

func readTracked(root string) (names tracked) {
	file, err := files.Open(filepath.Join(gitDir(root), "index"))
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(file) // what cannot be read is not tracked
	for name := range strings.SplitSeq(git.IndexNames(bytes.NewReader(data)), "\x00") {
		// A command could have written any name there.
		if fs.ValidPath(strings.ToValidUTF8(name, "_")) && !strings.Contains(strings.ToLower("/"+name+"/"), "/.git/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (t tracked) has(name string) bool {
	_, found := slices.BinarySearch(t, name)
	return found
}

func (t tracked) hasUnder(dir string) bool {
	at, _ := slices.BinarySearch(t, dir+"/")
	return at < len(t) && strings.HasPrefix(t[at], dir+"/")
}
