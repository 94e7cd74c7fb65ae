package vcs

import (
	"os"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/workspace/git"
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
	dir, _ := git.Dirs(filepath.Join(root, ".git"))
	line, _, _ := strings.Cut(git.ReadFile(filepath.Join(dir, "HEAD")), "\n")
	head := &Head{Tool: "git", Detached: line != "" && strings.Trim(line, "0123456789abcdef") == ""}
	const longest = 1024 // the name goes into the prompt, and a command may have written anything
	// With reftable storage, the file names no real branch.
	if branch, ok := strings.CutPrefix(line, "ref: refs/heads/"); ok && branch != ".invalid" && len(branch) <= longest {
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
