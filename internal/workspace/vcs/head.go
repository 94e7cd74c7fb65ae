package vcs

import (
	"os"
	"path/filepath"
	"strings"
)

// Head is what a repository's own files say of it, without running a program or
// looking at the working tree.
type Head struct {
	Tool       string `json:"tool" type:"\"git\"|\"jj\""`
	Branch     string `json:"branch,omitempty" doc:"Git's branch, if that can be told."`
	Detached   bool   `json:"detached,omitzero" doc:"Git is on no branch."`
	InProgress string `json:"in_progress,omitempty" type:"\"rebase\"|\"merge\"|\"cherry-pick\"|\"revert\"|\"bisect\"" doc:"What git is in the middle of."`
}

// ReadHead describes the repository at root, or returns nil if there is none.
func ReadHead(root string) *Head {
	r, err := Open(root, nil)
	if err != nil {
		return nil
	}
	if r.jj {
		return &Head{Tool: "jj"}
	}
	dir := filepath.Join(root, ".git")
	if link, ok := strings.CutPrefix(readLine(dir), "gitdir: "); ok { // a linked worktree or a submodule
		if dir = link; !filepath.IsAbs(link) {
			dir = filepath.Join(root, link)
		}
	}
	line := readLine(filepath.Join(dir, "HEAD"))
	head := &Head{Tool: "git", Detached: line != "" && strings.Trim(line, "0123456789abcdef") == ""}
	// With reftable storage, the file names no real branch.
	if branch, ok := strings.CutPrefix(line, "ref: refs/heads/"); ok && branch != ".invalid" {
		head.Branch = branch
	}
	for _, state := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Lstat(filepath.Join(dir, state[0])); err == nil {
			head.InProgress = state[1]
			break
		}
	}
	return head
}

// maxLineBytes is more than a path or a reference takes.
const maxLineBytes = 8 << 10

// readLine returns the first line of a small regular file, or "".
func readLine(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxLineBytes {
		return ""
	}
	data, _ := os.ReadFile(path) // what cannot be read says nothing
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
