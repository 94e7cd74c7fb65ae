package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/git"
)

func TestUserExcludes(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	check.WriteFile(t, home+"/.config/git/ignore", "")
	if got := git.UserExcludes(getenv); got != home+"/.config/git/ignore" {
		t.Errorf("by default: %q", got)
	}
	check.WriteFile(t, home+"/mine", "")
	check.WriteFile(t, home+"/.gitconfig", "[core]\r\n\texcludesfile = \"~/mine\"\r\n")
	if got := git.UserExcludes(getenv); got != home+"/mine" {
		t.Errorf("as configured: %q", got)
	}
}

func TestAWorktreeHasItsOwnBranchAndSharesTheRest(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	g := git.Runner{Dir: dir, Env: os.Environ()}.Unconfigured()
	for _, line := range []string{
		"init --initial-branch=trunk repo",
		"-C repo -c user.name=t -c user.email=t@example.com commit --allow-empty -m first",
		"-C repo worktree add -b topic ../linked",
	} {
		if _, err := g.Run(t.Context(), nil, strings.Fields(line)...); err != nil {
			t.Fatal(err)
		}
	}
	check.WriteFile(t, dir+"/reftable/.git/HEAD", "ref: refs/heads/.invalid\n")
	for project, want := range map[string]string{"repo": "trunk", "linked": "topic", "nowhere": "", "reftable": ""} {
		if got := git.Branch(filepath.Join(dir, project)); got != want {
			t.Errorf("%s is on %q, not %q", project, got, want)
		}
	}
	if own, common := git.Dirs(dir + "/linked/.git"); own != dir+"/repo/.git/worktrees/linked" ||
		common != dir+"/repo/.git" {
		t.Errorf("the worktree's folders are %s and %s", own, common)
	}
	_, err := g.In(dir+"/repo").Run(t.Context(), nil, "-c", "core.abbrev=9", "checkout", "absent")
	if err == nil || !strings.HasPrefix(err.Error(), "git checkout: ") || !strings.Contains(err.Error(), "absent") {
		t.Errorf("a failure reads %v", err)
	}
}
