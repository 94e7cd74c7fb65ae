package policy_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/session"
)

// layout is a home directory, inside a temp directory, with a project in it.
func layout(t testing.TB) (home string, c policy.Config) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	check.NoError(t, err)
	check.NoError(t, os.MkdirAll(home+"/project/.git", 0o755))
	check.NoError(t, os.MkdirAll(home+"/other/deep", 0o755))
	for link, target := range map[string]string{"out": "../other/deep", "dangling": "../other/new",
		"keys": home + "/.ssh", "loop": "loop"} {
		check.NoError(t, os.Symlink(target, home+"/project/"+link))
	}
	return home, policy.Config{
		Dir: home + "/project", Env: []string{"HOME=" + home}, Hidden: []string{"private"},
		Sealed: []string{home + "/data"}, Fixed: []string{home + "/config"}, GrantsFile: home + "/data/grants",
	}
}

func open(t testing.TB, c policy.Config) *policy.Policy {
	p, err := policy.New(c)
	check.NoError(t, err)
	return p
}

func verdicts(t *testing.T, p *policy.Policy, want map[string]string) {
	t.Helper()
	for path, want := range want {
		if got := fmt.Sprint(
			p.Check(policy.Read, path).Verdict, " ", p.Check(policy.Write, path).Verdict,
		); got != want {
			t.Errorf("%s: reading and writing are %q, want %q", path, got, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	_, c := layout(t)
	verdicts(t, open(t, c), map[string]string{
		"new/file":               "allow allow",
		"/tmp/file":              "allow allow",
		"~/go/pkg/mod/x":         "allow allow",
		"out/../../project/x":    "allow allow",
		"../project-2/x":         "allow ask",
		"~/go/bin/x":             "allow ask",
		"/etc/hosts":             "allow ask",
		"out/x":                  "allow ask",
		"out/../x":               "allow ask",
		"dangling":               "allow ask",
		"absent/../out/x":        "allow ask",
		".git/config":            "allow ask",
		"sub/.GIT/hooks/x":       "allow ask",
		".gitignore":             "allow allow",
		".env":                   "ask allow",
		"a/.ENV.local":           "ask allow",
		"prod.env":               "ask allow",
		".env.example":           "allow allow",
		"keys/id":                "deny deny",
		"~/.aws":                 "deny deny",
		"private/x":              "deny deny",
		"~/data/x":               "deny deny",
		"/proc/self/environ":     "deny deny",
		"~/config/settings.json": "allow deny",
		"loop":                   "deny deny",
		"a\x00":                  "deny deny",
	})
}

func TestGrantsAreNarrow(t *testing.T) {
	_, c := layout(t)
	c.Allow = []string{"write:~", "read:~/.ssh/known_hosts", "read:.env", "write:~/data", "write:~/config"}
	verdicts(t, open(t, c), map[string]string{
		"~/other/x":          "allow allow",
		"~/.ssh/known_hosts": "allow deny",
		"~/.ssh/id":          "deny deny",
		".git/config":        "allow ask",
		".env":               "allow allow",
		".env.local":         "ask allow",
		"~/data/x":           "deny deny",
		"~/config/x":         "allow deny",
	})
}

func TestGrantsMayBeSavedByAnyEditor(t *testing.T) {
	_, c := layout(t)
	c.GrantsFile = t.TempDir() + "/grants"
	for _, saved := range []string{"\ufeffnet\r\n\r\n", "\xff\xfen\x00e\x00t\x00"} {
		check.NoError(t, os.WriteFile(c.GrantsFile, []byte(saved), 0o600))
		if !open(t, c).Granted(nil, policy.Net) {
			t.Errorf("%q grants no network", saved)
		}
	}
}

func TestAHomeDirectoryIsNoProject(t *testing.T) {
	home, c := layout(t)
	c.Root = home
	verdicts(t, open(t, c), map[string]string{"x": "allow allow", "~/x": "allow ask"})
	c.Dir = home
	verdicts(t, open(t, c), map[string]string{"x": "allow ask"})
}

func TestWhatACommandCanWriteWidensNothing(t *testing.T) {
	home, c := layout(t)
	check.NoError(t, os.WriteFile(c.Dir+"/.git/config", []byte("[core]\nhooksPath = ~/.ssh/id\n"), 0o644))
	c.Env = append(c.Env, "GOCACHE="+c.Dir+"/out")
	p := open(t, c)
	verdicts(t, p, map[string]string{"~/.ssh/id": "deny deny", "out/x": "allow ask"})
	if mode := p.Confinement(nil).ModeOf(home + "/.ssh/id"); mode != policy.Hidden {
		t.Errorf("commands get the mode %d", mode)
	}
}

func TestReadOnlyModeHoldsWithTheSandboxOff(t *testing.T) {
	_, c := layout(t)
	c.Off = true
	p := open(t, c)
	verdicts(t, p, map[string]string{"~/.ssh/id": "allow allow"})
	p.SetReadOnly(true)
	verdicts(t, p, map[string]string{"x": "allow deny"})
	if c := p.Confinement(nil); c.Off || c.ModeOf(p.Root()) != policy.ReadOnly {
		t.Errorf("commands get %+v", c)
	}
}

type user struct {
	answer string
	asked  []session.Dialog
}

func (u *user) Ask(_ context.Context, d session.Dialog) (session.Answer, bool) {
	u.asked = append(u.asked, d)
	return session.Answer{Value: u.answer}, u.answer != ""
}

func TestAnAnswerLastsAsLongAsItSays(t *testing.T) {
	// The digits: allowed to the same work, to other work, after a restart.
	for answer, want := range map[string]string{
		policy.AllowOnce: "100", policy.AllowSession: "110", policy.AllowProject: "111", policy.Refuse: "000",
		"other": "000", "": "000",
	} {
		home, c := layout(t)
		p, u := open(t, c), &user{answer: answer}
		path, err := p.Require(t.Context(), u, policy.Write, "out/a b")
		var allowed []byte
		for _, d := range []policy.Decision{
			p.CheckFor(u, policy.Write, "out/a b"), p.CheckFor(&user{}, policy.Write, "out/a b"),
			open(t, c).Check(policy.Write, "out/a b"),
		} {
			allowed = append(allowed, map[bool]byte{true: '1', false: '0'}[d.Verdict == policy.Allow])
		}
		got, target := string(allowed), home+"/other/deep/a b"
		if _, denied := errors.AsType[*policy.Denied](err); got != want || denied != (want == "000") ||
			!denied && path != target {
			t.Errorf("%q: got %s, %q, %v", answer, got, path, err)
		}
		if u.asked[0].Title != "Allow write:"+target+"?" || p.Check(policy.Write, "out/a").Verdict != policy.Ask {
			t.Errorf("%q: the rule is not the narrow one shown: %+v", answer, u.asked)
		}
		if answer == "" && !strings.HasSuffix(err.Error(), "--allow 'write:"+target+"'") {
			t.Errorf("with nobody to ask: %v", err)
		}
	}
}

func TestARefusalDoesNotRepeatAHugeCommand(t *testing.T) {
	_, c := layout(t)
	command := "echo " + strings.Repeat("é", 100_000)
	for answer, want := range map[string]string{"": "Nobody is here", policy.Refuse: "do not try another way"} {
		said := open(t, c).Request(t.Context(), &user{answer: answer}, "To run: "+command, policy.Rule("run:"+command)).
			Error()
		if len(said) > 5000 || !strings.Contains(said, want) {
			t.Errorf("%d bytes: %.100s", len(said), said)
		}
	}
}

func TestWhatNoGrantOpensIsNotAsked(t *testing.T) {
	home, c := layout(t)
	u := &user{answer: policy.AllowSession}
	if err := open(t, c).Request(t.Context(), u, "why", policy.Net, policy.Rule("read:"+home+"/data")); err == nil ||
		len(u.asked) > 0 {
		t.Errorf("got %v after %+v", err, u.asked)
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	_, c := layout(t)
	for _, rule := range []string{"", "network", "port:0", "port:65536", "port:http", "write:", "write:loop",
		"write:a\nnet"} {
		c.Allow = []string{rule}
		if _, err := policy.New(c); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", rule)) {
			t.Errorf("%q gave %v", rule, err)
		}
	}
}

func TestResolveAgreesWithTheKernel(t *testing.T) {
	_, c := layout(t)
	p := open(t, c)
	names := rapid.SampledFrom([]string{"", ".", "..", "out", "project", "other", "deep", "loop", ".git"})
	rapid.Check(t, func(t *rapid.T) {
		path := c.Dir + "/" + strings.Join(rapid.SliceOfN(names, 0, 6).Draw(t, "names"), "/")
		want, err := os.Stat(path)
		if err != nil {
			return
		}
		resolved, _ := p.Resolve(path)
		if got, err := os.Lstat(resolved); err != nil || !os.SameFile(got, want) {
			t.Fatalf("%s became %s", path, resolved)
		}
	})
}

func BenchmarkCheckResolved(b *testing.B) {
	_, c := layout(b)
	p, path := open(b, c), c.Dir+"/internal/some/package/file.go"
	for b.Loop() {
		p.CheckResolved(policy.Read, path)
	}
}

func BenchmarkConfinement(b *testing.B) {
	_, c := layout(b)
	p := open(b, c)
	for b.Loop() {
		p.Confinement(nil)
	}
}

func TestAFolderIsOfferedOnlyWhereItIsNarrow(t *testing.T) {
	home, c := layout(t)
	for path, want := range map[string]bool{
		"~/other/deep/a": true, "~/a": false, "~/.config/a": false, "~/.local/bin/a": false, ".git/hooks/a": false,
	} {
		p, u := open(t, c), &user{answer: policy.AllowFolder}
		_, err := p.Require(t.Context(), u, policy.Write, path)
		sibling := p.Check(policy.Write, path+"2").Verdict == policy.Allow
		if (err == nil) != want || sibling != want || p.Check(policy.Write, home+"/b").Verdict == policy.Allow {
			t.Errorf("%s: %v, and its sibling is allowed: %v", path, err, sibling)
		}
	}
}
