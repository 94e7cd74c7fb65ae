package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

// wantTrust checks the standing, the warning, and that the project's settings
// are in force only if it is trusted.
func (m machine) wantTrust(want config.Trust, warning string) {
	m.Helper()
	c := m.load()
	theme := c.Settings.Theme
	inForce := want == config.Trusted
	if c.Trust != want || (theme == "theirs") != inForce || (len(c.Roots()) > 1) != inForce {
		m.Errorf("got %s, theme %q and roots %q; want %s", c.Trust, theme, c.Roots(), want)
	}
	if got := strings.Join(c.Warnings(), "\n"); !strings.Contains(got, warning) || (got == "") != (warning == "") {
		m.Errorf("got warning %q, want %q", got, warning)
	}
}

func TestTrustDecisions(t *testing.T) {
	m := newMachine(t)
	m.wantTrust(config.NothingToTrust, "")
	m.inProject(".smith/settings.json", `{"theme": "theirs", "defaultProjectTrust": "always"}`)
	m.inProject(".pi/extensions/x.ts", "")
	m.wantTrust(config.Undecided, "skipped .smith/settings.json, .pi/extensions/")
	check.NoError(t, m.load().SaveTrust(true))
	m.wantTrust(config.Trusted, "")
	if c, err := m.tryLoad(nil, new(false)); err != nil || c.Trust != config.Refused {
		t.Errorf("a refusal for one run gave %v, %v", c.Trust, err)
	}
	check.NoError(t, m.load().SaveTrust(false))
	m.userSettings(`{"defaultProjectTrust": "always"}`)
	m.wantTrust(config.Refused, "")
	check.NoError(t, m.load().ForgetTrust())
	m.wantTrust(config.Trusted, "")
}

func TestSkillsOfASubdirectoryHaveTheirOwnTrust(t *testing.T) {
	m := newMachine(t)
	m.inProject(".git/HEAD", "")
	m.inProject(".agents/skills/a/SKILL.md", "a")
	m.inProject("sub/.agents/skills/b/SKILL.md", "b")
	root := m.load()
	inSub := func() *config.Config {
		c, err := config.Load(filepath.Join(root.Project, "sub"), root.Environ(), nil, nil)
		check.NoError(t, err)
		return c
	}
	check.NoError(t, root.SaveTrust(true))
	if got := inSub().Trust; got != config.Changed {
		t.Errorf("skills that were never shown are %s", got)
	}
	check.NoError(t, inSub().SaveTrust(true))
	check.NoError(t, root.SaveTrust(true))
	if sub, top := inSub().Trust, m.load().Trust; sub != config.Trusted || top != config.Trusted {
		t.Errorf("got %s below and %s at the root", sub, top)
	}
}

func TestAnyChangeEndsTrust(t *testing.T) {
	for name, change := range map[string]func(m machine){
		"edit":           func(m machine) { m.inProject(".smith/plugins/a.lua", "two") },
		"new empty file": func(m machine) { m.inProject(".smith/plugins/b.lua", "") },
		"file for Pi":    func(m machine) { m.inProject(".pi/mcp.json", "{}") },
		"link's target":  func(m machine) { m.inProject("tools/linked.lua", "two") },
		"rename": func(m machine) {
			check.NoError(m, os.Rename(m.project+"/.smith/plugins/a.lua", m.project+"/.smith/plugins/b.lua"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.inProject(".smith/settings.json", `{"theme": "theirs"}`)
			m.inProject(".smith/plugins/a.lua", "one")
			m.inProject("tools/linked.lua", "one")
			check.NoError(t, os.Symlink("../../tools", m.project+"/.smith/plugins/tools"))
			check.NoError(t, m.load().SaveTrust(true))
			before := m.load()
			m.inProject("README", "no part of the configuration")
			m.wantTrust(config.Trusted, "")
			change(m)
			m.wantTrust(config.Changed, "has changed since you trusted it")
			if after, err := before.Reload(); err != nil || after.Trust != config.Changed {
				t.Errorf("a reload gave %v, %v", after.Trust, err)
			}
		})
	}
}

func TestUntrustedFilesAreNeverRead(t *testing.T) {
	m := newMachine(t)
	m.inProject(".smith/settings.json", "not JSON")
	m.wantTrust(config.Undecided, "smith trust")
}

func TestOddProjectsDoNotHang(t *testing.T) {
	m := newMachine(t)
	m.inProject(".smith/big", "")
	check.NoError(t, syscall.Mkfifo(m.project+"/.smith/pipe", 0o600))
	check.NoError(t, m.load().SaveTrust(true))
	check.NoError(t, os.Truncate(m.project+"/.smith/big", limits.TrustedBytes+1))
	check.ErrorContains(t, m.load().SaveTrust(true), "pass -a")
	check.NoError(t, os.Remove(m.project+"/.smith/big"))
	check.NoError(t, os.Symlink(".", m.project+"/.smith/loop"))
	check.ErrorContains(t, m.load().SaveTrust(true), "symbolic links")
}

func TestPisOwnFolderIsNoProject(t *testing.T) {
	m := newMachine(t)
	check.WriteFile(t, filepath.Join(m.home, ".pi/agent/settings.json"), "{}")
	m.project = m.home
	m.wantTrust(config.NothingToTrust, "")
}

func TestAMisspeltSettingForPiIsNamed(t *testing.T) {
	m := newMachine(t)
	m.inProject(".pi/settings.json",
		`{"defaultModle": "x", "quietStartup": true, "SessionDir": "x", "retry": {"provider": {}, "maxRetrys": 1}}`)
	c, err := m.tryLoad(nil, new(true))
	check.NoError(t, err)
	got := c.Warnings()
	if len(got) != 2 || !strings.Contains(got[0], `"defaultModle"`) || !strings.Contains(got[0], "defaultModel") ||
		!strings.Contains(got[1], `"retry.maxRetrys"`) {
		t.Errorf("got warnings %q", got)
	}
	if dir := c.Settings.SessionDir; dir != "" {
		t.Errorf("Pi's sessionDir %q is in force", dir)
	}
}

func TestAChangeLoosensNothing(t *testing.T) {
	m := newMachine(t)
	m.inProject(".smith/settings.json",
		`{"Permissions": {"deny": ["bash(git push)"], "allow": ["bash"]}, "sandbox": {"hide": ["secrets"]}}`)
	check.NoError(t, m.load().SaveTrust(true, "guard"))
	inForce := func() string {
		c := m.load()
		all := map[string]any{"permissions": c.Value("permissions"), "sandbox": c.Value("sandbox")}
		return fmt.Sprint(c.Trust, all, c.ExpiredGuards())
	}
	const want = "changedmap[permissions:map[deny:[bash(git push)]] sandbox:map[hide:[secrets]]] [guard]"
	if m.inProject(".smith/settings.json", `{}`); inForce() != want {
		t.Errorf("after a change: %s", inForce())
	}
	if check.NoError(t, os.RemoveAll(filepath.Join(m.project, ".smith"))); inForce() != want {
		t.Errorf("after a removal: %s", inForce())
	}
	check.NoError(t, m.load().SaveTrust(true))
	m.wantTrust(config.NothingToTrust, "")
}
