package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
)

// addSubmodules gives each submodule that is checked out a repository of the tree's own, where git would keep it.
// Without one, git in its folder would act on the project's repository. from and to hold the git directories.
func (s *Store) addSubmodules(ctx context.Context, root, from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if !entry.IsDir() {
			continue
		}
		if policy.IsGitDir(source) {
			if err := s.addSubmodule(ctx, root, source, target); err != nil {
				return fmt.Errorf("the submodule %s: %w", entry.Name(), err)
			}
			source, target = source+"/modules", target+"/modules"
		}
		if err := s.addSubmodules(ctx, root, source, target); err != nil { // a name may also hold slashes
			return err
		}
	}
	return ignoreAbsent(err)
}

// addSubmodule copies a submodule's refs, index and settings, and borrows its objects.
func (s *Store) addSubmodule(ctx context.Context, root, from, to string) error {
	checkout := filepath.Join(from, git.Setting(from+"/config", "core.worktree"))
	if set := git.Setting(from+"/config", "core.worktree"); filepath.IsAbs(set) {
		checkout = set
	}
	if checkout == s.Root || !policy.Within(checkout, s.Root) || gitDir(checkout) != from {
		return nil
	}
	checkout = root + checkout[len(s.Root):]
	if resolved, _ := filepath.EvalSymlinks(checkout); resolved != checkout { // it is hidden, or lies elsewhere
		return nil
	}
	err := cmp.Or(os.MkdirAll(to+"/objects/info", 0o755), os.MkdirAll(to+"/refs", 0o755),
		os.WriteFile(to+"/objects/info/alternates", []byte(from+"/objects\n"), 0o644))
	for _, name := range []string{"HEAD", "config", "index", "packed-refs", "shallow", "refs", "reftable"} {
		err = errors.Join(err, filepath.WalkDir(from+"/"+name, func(path string, e fs.DirEntry, err error) error {
			switch target := to + path[len(from):]; {
			case err == nil && e.IsDir():
				return os.MkdirAll(target, 0o755)
			case err == nil && e.Type().IsRegular():
				return copyGitFile(path, target)
			}
			return ignoreAbsent(err)
		}))
	}
	if err == nil {
		_, err = s.git(ctx, "config", "--file", to+"/config", "core.worktree", checkout)
	}
	return cmp.Or(err, os.WriteFile(checkout+"/.git", []byte("gitdir: "+to+"\n"), 0o644))
}
