package git_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/git"
)

// FuzzParseConfig holds the parser to git itself: in whatever it accepts, git finds the same keys.
func FuzzParseConfig(f *testing.F) {
	for _, seed := range []string{
		"\ufeff[Core]\r\n\tBare\r\n[a.B]c=d ; e\n", "[remote \"a\\\"].b\"] url = \"x # y\" z\\\n\tpager = w\n",
		"[user]name=a\\\\\n[core]pager=b", "[user]name=a # \\\n[core]pager=b", "[user]name=a\r[core]pager=b\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := git.ParseConfig(text)
		if err != nil {
			return
		}
		again, err := git.ParseConfig(git.FormatConfig(entries))
		if err != nil || !slices.Equal(again, entries) {
			t.Fatalf("%q became %q, %v", entries, again, err)
		}
		path := t.TempDir() + "/config"
		check.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		listed, err := exec.Command("git", "config", "--file", path, "--list", "--name-only", "-z").Output()
		var keys strings.Builder
		for _, e := range entries {
			keys.WriteString(e.Key() + "\x00")
		}
		if err != nil || string(listed) != keys.String() {
			t.Errorf("git lists %q, %v, and the parser %q", listed, err, keys.String())
		}
	})
}
