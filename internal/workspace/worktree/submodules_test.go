package worktree_test

import (
	"testing"

	"smith.example/smith/internal/testing/check"
)

func TestASubmoduleHasARepositoryOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q ../lib; echo one > ../lib/f; git -C ../lib add f; git -C ../lib commit -qm lib
		git init -q; git -c protocol.file.allow=always submodule add -q "$PWD/../lib" vendor/lib; git commit -qm app`)
	tree := p.create("a")
	inside := `git submodule update --init; git status --short
		cd vendor/lib; echo two > f; git commit -qam changed; git log --format=%s`
	check.Equal(t, p.sh(tree.Root, inside), "changed\nlib\n", "the tree's history")
	check.Equal(t, p.sh(p.Root, "git status --short; git -C vendor/lib log --format=%s"), "lib\n", "the project's")
	p.merge("a")
	check.Equal(t, p.sh(p.Root, "cat vendor/lib/f"), "two\n", "the merged file")
	check.Equal(t, check.Must(p.Remove(t.Context(), "a", false)).Removed, true, "removed")
	check.Equal(t, p.sh(p.Root, "git worktree list | grep -c ."), "1\n", "worktrees")
}
