package shell_test

import (
	"testing"

	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

func TestARepositoryMadeWithoutTheMonitorRunsNothing(t *testing.T) {
	t.Parallel()
	need(t, "git")
	const create = "git init -q -b main . && git remote add origin https://example.invalid/x && git commit -q " +
		"--allow-empty -m first"
	plain(t).succeeds(create, "")

	b := newBox(t).open(shell.Config{Sandbox: sandbox.Options{NoMonitor: true}}, "partial")
	r := b.run(create + ` && git config core.fsmonitor 'touch ran' && git config pager.fetch 'touch ran' &&
		printf '#!/bin/sh\ntouch ran' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`)
	if len(r.Denials) == 0 || string(r.Denials[0].Rule) != "write:"+b.project+"/.git/config" {
		t.Errorf("got %+v", r)
	}
	got := b.outside(
		"git status -s; git commit -q --allow-empty -m second; git log --format=%s; git remote; " +
			"git config pager.fetch || ls")
	if got != "second\nfirst\norigin\n" {
		t.Errorf("git, outside the sandbox, gave %q", got)
	}
}

func TestWhatTheUserSetsInGitDuringACommandStays(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.repository()
	r := b.runWhile(
		func() { b.outside("git config extensions.worktreeConfig true && git config --worktree user.name mine") },
		"true")
	if got := b.outside("git config user.name"); got != "mine\n" || len(r.Denials) > 0 {
		t.Errorf("the name is %q, after %+v", got, r)
	}
}

func TestAProjectInASealedDirectoryIsOpenAndItsSiblingsAreNot(t *testing.T) {
	t.Parallel()
	under(t, "both namespaces landlock", func(b *box, c shell.Config) {
		b.project = b.home + "/data/one/work"
		b.write("mine", "mine\n")
		b.write("../../two/work/theirs", "theirs\n")
		b.open(c, "partial").succeeds("mkdir new && cp mine new && cat new/mine", "mine\n")
		b.fails("cat ../../two/work/theirs")
		b.fails("touch ../beside")
	})
}
