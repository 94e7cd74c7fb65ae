package shell_test

import (
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/workspace/shell"
)

func masked(secret string) string {
	return "\u00abmask\u00bb" + strings.Repeat("*", len(secret)-8)
}

func TestSecretsThatACommandPrintsAreMasked(t *testing.T) {
	t.Parallel()
	const key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	b := plain(t)
	b.write(".gitignore", ".env*\n")
	b.write("apps/web/.env.local",
		"\ufeffexport API_KEY = 'made-up-1234' # ours\r\nDB=postgres://app:p%40ssw0rd1@localhost/app\r\n")
	b.write("id_rsa", "-----BEGIN-----\n"+key+"\n")
	b.succeeds("echo nothing to hide", "nothing to hide\n")
	b.write(".env", "DB_PASSWORD=postgres\nHOST=api2.example.com\nSIGNING=abcdefghij0123456789abcdef\nTOKEN=\n=\n")

	r := b.run("cat .env id_rsa; tail -c +4 apps/web/.env.local")
	want := "DB_PASSWORD=postgres\nHOST=api2.example.com\nSIGNING=" + masked(
		"abcdefghij0123456789abcdef",
	) + "\nTOKEN=\n=\n-----BEGIN-----\n" + masked(
		key,
	) +
		"\nexport API_KEY = '" + masked(
		"made-up-1234",
	) + "' # ours\nDB=postgres://app:" + masked("p%40ssw0rd1") + "@localhost/app\n"
	if r.Stdout.Text != want || len(r.Denials) != 3 {
		t.Errorf("got %+v, want %q", r, want)
	}

	r = b.run("yes made-up-1234 | head -c 1300000")
	saved, err := os.ReadFile(r.Stdout.Path)
	must(t, err)
	if string(saved) != strings.Repeat(masked("made-up-1234")+"\n", 100_000) ||
		strings.Contains(r.Stdout.Text, "1234") {
		t.Error("a long output was not masked throughout")
	}

	b.open(shell.Config{}, "partial", string(r.Denials[0].Rule)).succeeds("echo made-up-1234", "made-up-1234\n")
}

func TestARepositoryThatACommandMakesRunsNothing(t *testing.T) {
	t.Parallel()
	need(t, "git")
	const create = "git init -q -b main . && git remote add origin https://example.invalid/x && git commit -q " +
		"--allow-empty -m first"
	plain(t).succeeds(create, "")

	b := plain(t)
	r := b.run(create + ` && git config core.fsmonitor 'touch ran' && git config pager.fetch 'touch ran' &&
		printf '#!/bin/sh\ntouch ran' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`)
	if len(r.Denials) != 2 || string(r.Denials[0].Rule) != "write:"+b.project+"/.git" {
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

func TestACacheStaysWritableWhenTheSmithThatMadeItEnds(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.outside("mkdir bin && touch bin/npm && chmod +x bin/npm")
	b.path = b.project + "/bin:"
	b.open(shell.Config{}, "partial").succeeds("true", "")
	first := b.shell
	b.open(shell.Config{}, "partial").succeeds("true", "")
	r := b.runWhile(func() { must(t, first.Close()) }, "touch ~/.npm/used")
	if r.Code != 0 {
		t.Errorf("got %+v", r)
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
