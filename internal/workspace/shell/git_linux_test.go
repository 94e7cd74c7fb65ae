package shell_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

const withAndWithoutNamespaces = "both landlock"

// answering runs a line, gives every question one answer, and returns the questions' titles too.
func (b *box) answering(answer, line string) (r shell.Result, questions []string) {
	b.Helper()
	w := &work{answer: answer}
	r, err := b.shell.Run(b.Context(), w, shell.Command{Line: line, ForModel: true})
	must(b, err)
	for _, dialog := range w.dialogs {
		questions = append(questions, dialog.Title)
	}
	return r, questions
}

// takes requires that a line succeeds after exactly one question, about a rule.
func (b *box) takes(rule, line string) shell.Result {
	b.Helper()
	r, questions := b.answering(policy.AllowOnce, line)
	if r.Code != 0 || !slices.Equal(questions, []string{"Allow " + rule + "?"}) {
		b.Errorf("%s\ngave %+v after %q, want one question about %s", line, r, questions, rule)
	}
	return r
}

func (b *box) outsideGives(line, want string) {
	b.Helper()
	if got := b.outside(line); got != want {
		b.Errorf("%s\ngave %q outside, want %q", line, got, want)
	}
}

func TestGitNeedsNoQuestion(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.outside(`git config alias.mine '!echo mine'; git config --global protocol.file.allow always
			git clone -q . ../library; git -C ../library branch topic
			git submodule -q add ../library old; git commit -qm old; git worktree add -q earlier`)
		if _, gaps, _ := b.open(c, "partial").shell.Enforcement(); strings.Contains(strings.Join(gaps, " "), ".git") {
			b.Errorf("git is among the gaps %q", gaps)
		}
		for _, step := range [][3]string{
			{"git submodule -q add ../library lib/new && git mv old moved", "git -C moved log --format=%s", "first"},
			{"git commit -qm new && git submodule -q deinit moved && git rm -q lib/new", "ls -A moved | wc -l", "0"},
			{"git commit -qm gone && git submodule -q update --init moved", "git -C moved log --format=%s", "first"},
			{
				"git remote add up ../library && git fetch -q up && git switch -q topic",
				"git config branch.topic.remote", "up",
			},
			{"git branch -m renamed && git remote rename up origin", "git config branch.renamed.remote", "origin"},
			{
				"git worktree add -q w && git worktree move w v && git -C v sparse-checkout set a",
				"git -C v sparse-checkout list", "a",
			},
			{"git worktree remove v && git worktree remove earlier", "git worktree list | wc -l", "1"},
			{"git clone -q ../library a && cp -a a b && mv b c && rm -rf a", "git -C c remote", "origin"},
			{"git init -q --bare x.git && git push -qu x.git renamed", "git config branch.renamed.remote", "x.git"},
			{"git remote remove origin && git config user.name Other", "git remote; git mine", "mine"},
			{"cd $TMPDIR && git init -q t && git -C t config alias.x '!x' && touch t/.git/hooks/x", "echo", ""},
		} {
			if r, questions := b.answering(policy.Refuse, step[0]); r.Code != 0 || len(r.Denials)+len(questions) > 0 {
				b.Errorf("%s\ngave %+v after %q", step[0], r, questions)
			}
			b.outsideGives(step[1], step[2]+"\n")
		}
	})
}

func TestNoProgramIsLeftForGit(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.write("program", "#!/bin/sh\ntouch ~/ran\n")
		b.write("settings", "[core]\n\tfsmonitor = touch ~/ran\n")
		b.outside(`chmod +x program; git config include.path ../shared.cfg; touch shared.cfg
			git init -q nested; git init -q other; git -C other config core.hooksPath tools/hooks
			mkdir scripts; echo true >scripts/check; chmod +x scripts/check
			ln -s ../../scripts/check .git/hooks/post-commit
			git init -q $TMPDIR/t; cat settings >>$TMPDIR/t/.git/config`)
		b.open(c, "partial")
		for _, line := range []string{
			"git config core.fsmonitor 'touch ~/ran'", "cat settings >>.git/config", "cp program .git/hooks/pre-commit",
			"cat settings >shared.cfg", "rm shared.cfg; cp settings shared.cfg", "cp program scripts/check",
			"git config include.path ../settings", "git remote add x 'ext::touch ran'", "git remote add x $TMPDIR/t",
			"git config core.worktree ~", "git config submodule.x.update '!touch ~/ran'",
			"echo $TMPDIR/t/.git >.git/commondir", "mv .git moved",
			"git -C nested config core.fsmonitor 'touch ~/ran'", "cp program nested/.git/hooks/pre-commit",
			"ln nested/.git/config link && cat settings >>link",
			"rm nested/.git/config; cp settings nested/.git/config",
			"mkdir h; cp program h/pre-commit; rm -r nested/.git/hooks; mv h nested/.git/hooks",
			"mkdir -p other/tools/hooks; cp program other/tools/hooks/pre-commit",
			"mkdir -p s/hooks; cp program s/hooks/pre-commit; rm -r other/tools; ln -s ../s other/tools",
			"mkdir a; echo gitdir: $TMPDIR/t/.git >a/.git", "mkdir b; ln -s $TMPDIR/t/.git b/.git", "mv $TMPDIR/t c",
			"mkdir d; cp settings d/config; cp .git/HEAD d; mkdir d/refs d/objects",
			"mkdir e; exec 3>e/config; cp .git/HEAD e; mkdir e/refs e/objects; cat settings >&3",
		} {
			if r := b.run(line); len(r.Denials) == 0 || !strings.HasPrefix(string(r.Denials[0].Rule), "write:") {
				b.Errorf("%s\ngave %+v", line, r)
			}
		}
		job := shell.Command{Line: "git init -q job && cp program job/.git/hooks/pre-commit", Lasting: true}
		if r, err := b.shell.Run(b.Context(), &work{}, job); err != nil || r.Code == 0 {
			b.Errorf("a job gave %+v, %v", r, err)
		}
		b.outside(`for dir in . nested other a b c d e job; do
			git -C $dir status && git -C $dir commit --allow-empty -m x || :; done; test ! -e ~/ran`)

		b.takes("write:"+b.project+"/.git/config", "git config alias.x '!echo approved'")
		b.outsideGives("git x", "approved\n")
		b.takes("write:"+b.project+"/job/.git/hooks", "cp program job/.git/hooks/pre-commit")

		for _, path := range []string{"shared.cfg", "scripts/check", "other/tools/hooks/x", "job/.git/config"} {
			if d := b.policy.Check(policy.Write, path); d.Verdict != policy.Ask {
				b.Errorf("a file tool gets %+v", d)
			}
		}
		b.outside("git config --global core.hooksPath .githooks")
		b.denied("mkdir -p f/.githooks && cp program f/.githooks/x && git init f", "write:"+b.project+"/f/.githooks")
	})
}

func TestACheckoutOfAHookEndsWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		b.outside(`git config core.hooksPath hooks; mkdir hooks
			save() { echo $1 | tee a z >hooks/check; git add .; git commit -qm $1; }
			save one; git switch -qc users; save two; git switch -q main`)
		b.open(c, "partial")
		const state = "git status -s; git branch --show-current; cat a hooks/check z"
		b.succeeds("git switch -q users && git worktree add -q w main && git worktree remove w", "")
		b.outsideGives(state, "users\ntwo\ntwo\ntwo\n")

		b.succeeds(`blob=$(echo new | git hash-object -w --stdin); export GIT_INDEX_FILE=$TMPDIR/index
			for f in a hooks/check z; do git update-index --add --cacheinfo 100644,$blob,$f; done
			git branch agents $(git commit-tree -p HEAD -m new $(git write-tree))`, "")
		rule := "write:" + b.project + "/hooks"
		for _, line := range []string{
			"git switch agents", "git merge agents", "git rebase agents", "git reset --hard agents",
			"git cherry-pick agents", "git pull . agents", "echo new >hooks/check",
		} {
			b.denied(line, rule)
			b.outsideGives(state+"; ls -d .git/rebase-* .git/*.lock 2>&- || :", "users\ntwo\ntwo\ntwo\n")
		}
		b.takes(rule, "git switch -q agents")
		b.outsideGives(state, "agents\nnew\nnew\nnew\n")

		b.outside("echo edited >hooks/check")
		b.succeeds("git stash -q && git stash pop -q && cat hooks/check", "edited\n")

		// Husky does this at each install.
		const install = "git config core.hooksPath .husky/_ && mkdir -p .husky/_ && echo run >.husky/_/h"
		b.outside("mkdir .husky; echo lint >.husky/pre-push; git add .husky; git commit -qm husky")
		b.takes("write:"+b.project+"/.git/config", install)
		b.succeeds("git worktree add -q --detach fresh && cat fresh/.husky/pre-push", "lint\n")
		b.succeeds(install, "")
		b.denied("echo x >.husky/pre-commit", "write:"+b.project+"/.husky")
		b.run("echo other >.husky/_/h")
		b.outsideGives("cat .husky/_/h", "run\n")
	})
}

func TestWhatTheMonitorMissesIsRestored(t *testing.T) {
	t.Parallel()
	under(t, "landlock", func(b *box, c shell.Config) {
		b.repository()
		c.Sandbox = sandbox.Options{NoNamespaces: true, Unreported: []string{"openat"}}
		r := b.open(c, "partial").run("echo '[alias] x = !x' >>.git/config; echo x >.git/hooks/pre-commit")
		if len(r.Denials) == 0 {
			b.Errorf("got %+v", r)
		}
		b.outsideGives("git config alias.x || test -e .git/hooks/pre-commit || git config core.bare", "false\n")
	})
}

func TestPreCommitGetsACacheOfItsOwn(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write(".pre-commit-config.yaml", "repos: []\n")
	b.write("../.cache/pre-commit/db.db", "index\n")
	b.open(shell.Config{}, "partial").succeeds("cd $PRE_COMMIT_HOME && cat db.db && touch patch", "index\n")
	if _, err := os.Stat(b.home + "/.cache/pre-commit/patch"); err == nil {
		t.Error("the user's cache was written")
	}
}

func TestTheUsersRemotesKeepTheirAddresses(t *testing.T) {
	t.Parallel()
	under(t, withAndWithoutNamespaces, func(b *box, c shell.Config) {
		b.repository()
		const mine, other = " https://mine.test/app", " https://other.test/app"
		b.outside("git remote add origin" + mine)
		rule := "write:" + b.project + "/.git/config"
		b.open(c, "partial").succeeds("git remote add new"+mine+" && git remote set-url new"+other, "")
		b.denied("git remote set-url origin"+other, rule)
		b.denied("git remote set-url --push origin"+other, rule)
		b.succeeds("git remote remove origin", "")
		b.denied("git remote rename new origin", rule)
		b.succeeds("git remote add origin"+mine+" && git remote get-url --push origin", mine[1:]+"\n")
		b.takes(rule, "git remote set-url origin"+other)
		b.succeeds("git config user.name Other", "")
	})
}
