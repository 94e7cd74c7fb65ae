package undo_test

import (
	"testing"

	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/undo"
)

// gitState prints all that a user can see of a repository.
const gitState = `git status --porcelain --branch; git for-each-ref refs/heads refs/tags; git ls-files --stage
	git stash list; git diff; git fsck --no-dangling`

// inRepository runs a test under the monitor and on the walk, in a repository with a commit and a remote.
func inRepository(t *testing.T, test func(t *testing.T, a *agent)) {
	t.Parallel()
	for name, options := range map[string]sandbox.Options{"monitor": {}, "walk": {NoMonitor: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAgent(t, options)
			a.user(`git init -q; git init -q --bare ../tmp/remote; git remote add origin ../tmp/remote
				echo a >a; echo b >b; echo c >c; git add .; git commit -qm first; git push -q origin main`)
			test(t, a)
		})
	}
}

func (a *agent) sees(line, want string) {
	if a.t.Helper(); a.user(line) != want {
		a.t.Fatalf("%s\ngives\n%s\nwant\n%s", line, a.user(line), want)
	}
}

func TestGitsOwnStateGoesBackWithTheFiles(t *testing.T) {
	inRepository(t, func(_ *testing.T, a *agent) {
		a.user("echo stashed >>a; git stash -q; echo uncommitted >>b; git branch other; git pack-refs --all")
		for _, line := range []string{
			"git commit -qam second",
			"git stash pop",
			"git mv c d",
			"git reset -q --hard; git stash clear",
			"git switch -qc topic/x; git commit -qam second; git tag v1; git update-ref -d refs/heads/other",
			"git commit -qam second; git switch -q other; echo x >b; git commit -qam third; ! git merge main",
		} {
			before := a.user(gitState)
			id := a.run(line)
			after := a.user(gitState) // which refreshes the index
			undone := a.whole(a.undo(id))
			a.sees(gitState, before)
			redone := a.whole(a.undo(undone.Operation))
			a.sees(gitState, after)
			a.whole(a.undo(redone.Operation))
			a.sees(gitState, before)
		}
	})
}

func TestPoppedWorkStaysInTheFilesIfItsStashCannotBePutBack(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		for since, why := range map[string]string{
			"echo mine >>b; git stash -q -- b": "it has been moved since",
			"git gc -q --prune=now":            "git has pruned its commit",
		} {
			a.user("git reset -q --hard; git stash clear; echo work >>a; git stash -q")
			id := a.run("git stash pop")
			a.user(since)
			says(t, a.undo(id), why, "a Action:conflict Reason:it may hold the work of a stash")
			a.sees("cat a; git fsck --no-dangling", "a\nwork\n")
		}
	})
}

func TestABranchComesBackOnlyWithItsCommit(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		a.user("git branch lost $(git commit-tree -m lost HEAD^{tree}); git branch packed; git repack -adq")
		id := a.run("git update-ref -d refs/heads/lost; git update-ref -d refs/heads/packed")
		a.user("git repack -adq; git prune")
		says(t, a.undo(id), "lost Action:left Reason:git has pruned its commit", "packed Action:restored")
		a.user("git fsck")
	})
}

func TestNoObjectIsDeleted(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		id := a.run("echo new >a; git commit -qam second")
		commit := a.user("git rev-parse HEAD")
		says(t, a.whole(a.undo(id)), "Files:[{Path:.git/index", "{Path:.git/refs/heads/main Action:restored")
		a.sees("git gc -q --prune=now; git show -s --format=%s "+commit, "second\n")
	})
}

func TestACommitStaysIfItWasPushedOrBuiltOn(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		for since, reason := range map[string]string{
			"git push -q origin HEAD~:main":       "its commits have been pushed",
			"git commit -q --allow-empty -m mine": "it has been moved since",
		} {
			id := a.run("echo new >>a; git commit -qam second; git commit -q --allow-empty -m third")
			head := a.user(since + "; git rev-parse HEAD")
			result := a.restore(undo.RestoreRequest{Span: undo.Span{Revert: []string{id}}, Force: true})
			says(t, result, ".git/refs/heads/main Action:left Reason:"+reason, ".git/index Action:left")
			a.sees("git rev-parse HEAD; git status --porcelain; git checkout -q a", head+" M a\n")
		}
	})
}

func TestAPushedBranchKeepsItsUpstream(t *testing.T) {
	a := monitored(t) // without the monitor, git's config is read-only
	a.user(`git init -q; git init -q --bare ../tmp/remote; git remote add origin ../tmp/remote
		git commit -q --allow-empty -m first`)
	id := a.run("git switch -qc topic; git commit -q --allow-empty -m second; git push -qu origin topic")
	says(t, a.undo(id), ".git/config Action:left Reason:it goes with .git/refs/heads/topic")
	a.sees("git rev-parse --abbrev-ref @{upstream}", "origin/topic\n")
}

func TestWhatTheUserHasStagedSinceStaysStaged(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		id := a.run("git mv a moved")
		a.user("echo mine >b; echo new >new; git add b new; git update-index --index-version 4")
		a.whole(a.undo(id))
		a.sees("git status --porcelain; git fsck --no-dangling", "M  b\nA  new\n")

		id = a.run("git rm -q --cached c")
		a.user("echo mine >c; git add c")
		says(t, a.undo(id), ".git/index Action:conflict Reason:c has been staged since")
	})
}

func TestABranchIsFoundOnceGitHasPackedItAndStaysWhileCheckedOut(t *testing.T) {
	inRepository(t, func(t *testing.T, a *agent) {
		id := a.run("echo new >a; git commit -qam second")
		a.user("git pack-refs --all")
		a.whole(a.undo(id))
		a.sees("git log --format=%s; git status --porcelain", "first\n")

		id = a.run("git branch topic")
		a.user("git switch -q topic")
		says(t, a.undo(id), "topic Action:left Reason:it is checked out")
		a.user("git switch -q main; touch .git/refs/heads/topic.lock")
		says(t, a.undo(id), "topic Action:left Reason:git is at work on it")
		a.user("rm .git/refs/heads/topic.lock")
		a.whole(a.undo(id))
		a.sees("git branch", "* main\n")
	})
}

func TestANestedRepositoryComesBackAndANewOneGoes(t *testing.T) {
	a := monitored(t)
	a.user("git init -q; git init -q nested; cd nested; echo a >a; git add a; git commit -qm first")
	a.roundTrip("rm -rf nested")
	a.roundTrip("git clone -q nested copy; cd copy; git commit -q --allow-empty -m second")
	a.roundTrip("git init -q new; cd new; echo a >a; git add a; git commit -qm first")

	id := a.run("git clone -q nested copy")
	a.user("cd copy; git commit -q --allow-empty -m mine")
	says(t, a.undo(id), "copy/.git/ Action:left")
	a.sees("git -C copy log --format=%s", "mine\nfirst\n")
}

func TestACommitInAWorktreeGoesBack(t *testing.T) {
	a := monitored(t)
	a.user(`git init -q ../home/main; cd ../home/main; echo a >a; git add a; git commit -qm first
		git worktree add -q -b topic ../../project`)
	a = a.restarted()
	before := a.user(gitState)
	a.whole(a.undo(a.run("echo new >a; git commit -qam second")))
	a.sees(gitState, before)
}

func TestGitsConfigGoesBack(t *testing.T) {
	t.Parallel()
	a := newAgent(t, sandbox.Options{})
	a.user("git init -q; git commit -q --allow-empty -m first; git branch -t topic main")
	const state = gitState + "; cat .git/config; git worktree list; ls .git"
	before := a.user(state)
	for _, line := range []string{
		"git remote add origin https://example.test/x && git branch -m topic renamed",
		"git branch --unset-upstream topic && git worktree add -q w",
	} {
		a.whole(a.undo(a.run(line)))
		a.sees(state, before)
	}
}
