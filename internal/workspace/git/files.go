// Package git runs git, and reads the few files of a repository that smith
// needs sooner than a program can start.
package git

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"smith.example/smith/internal/limits"
)

// ReadFile returns one of git's small files without the blanks around it, or ""
// if it cannot. It neither blocks on a FIFO nor reads without end, since a
// command may have put anything there. It follows symlinks, as git does.
func ReadFile(path string) string { return readUpTo(path, limits.GitFileBytes) }

func readUpTo(path string, size int64) string {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, size))
	return strings.TrimSpace(string(data))
}

// Link returns the path in the .git file of a worktree or a submodule, as it is written there.
func Link(dotGit string) (target string, ok bool) {
	target, ok = strings.CutPrefix(ReadFile(dotGit), "gitdir:")
	return strings.TrimSpace(target), ok
}

// Dirs returns where a .git leads: to its own data, and to that which worktrees have in common.
func Dirs(dotGit string) (own, common string) {
	follow := func(from, to string) string {
		if filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	target, linked := Link(dotGit)
	if !linked {
		return dotGit, dotGit
	}
	own = follow(filepath.Dir(dotGit), target)
	return own, follow(own, ReadFile(own+"/commondir"))
}

// Head returns the branch that a git directory is on, or else its commit. Both are empty if its files do not say.
func Head(dir string) (branch, commit string) {
	const longest = 1024 // a command may have written anything
	line, _, _ := strings.Cut(ReadFile(filepath.Join(dir, "HEAD")), "\n")
	// With reftable storage, the file names no real branch.
	if branch, ok := strings.CutPrefix(line, "ref: refs/heads/"); ok && branch != ".invalid" && len(branch) <= longest {
		return branch, ""
	} else if strings.Trim(line, "0123456789abcdef") == "" {
		return "", line
	}
	return "", ""
}

// Branch returns a project's branch, the start of its commit if it is on none,
// or "" if it is no repository.
func Branch(project string) string {
	own, _ := Dirs(filepath.Join(project, ".git"))
	branch, commit := Head(own)
	return cmp.Or(branch, commit[:min(len(commit), 7)])
}

// UserExcludes locates the ignore file that git applies to all of a user's repositories.
func UserExcludes(getenv func(string) string) string {
	home := getenv("HOME")
	gitHome := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), home+"/.config"), "git")
	const key = "core.excludesfile"
	path := cmp.Or(Setting(home+"/.gitconfig", key), Setting(gitHome+"/config", key), gitHome+"/ignore")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home, rest)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}
