package vcs

import (
	"os"
	"path/filepath"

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
	branch, commit := git.Head(dir)
	head := &Head{Tool: "git", Branch: branch, Detached: commit != ""}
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
