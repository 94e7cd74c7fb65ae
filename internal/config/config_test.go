package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/testing/check"
)

// machine is a home directory and a repository.
type machine struct {
	testing.TB
	home, project string
}

func newMachine(t testing.TB) machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check.NoError(t, err)
	m := machine{t, filepath.Join(root, "home"), filepath.Join(root, "project")}
	m.inProject(".git/HEAD", "")
	return m
}

func (m machine) inProject(name, content string) {
	check.WriteFile(m, filepath.Join(m.project, name), content)
}

func (m machine) userSettings(content string) {
	check.WriteFile(m, filepath.Join(m.home, ".config/smith/settings.json"), content)
}

func (m machine) tryLoad(overrides map[string]any, trust *bool) (*config.Config, error) {
	return config.Load(m.project, []string{"HOME=" + m.home}, overrides, trust)
}

func (m machine) load() *config.Config {
	m.Helper()
	c, err := m.tryLoad(nil, nil)
	check.NoError(m, err)
	return c
}

func TestDirectories(t *testing.T) {
	m := newMachine(t)
	m.inProject("a/b/file", "")
	link := filepath.Join(filepath.Dir(m.project), "link")
	check.NoError(t, os.Symlink(filepath.Join(m.project, "a/b"), link))
	c, err := config.Load(link,
		[]string{"HOME=/wrong", "HOME=" + m.home, "XDG_DATA_HOME=/data", "XDG_CACHE_HOME=relative"}, nil, nil)
	check.NoError(t, err)
	got := []string{c.Dir, c.Project, c.ConfigDir, c.DataDir, c.CacheDir, c.StateDir, c.Path("~/x"), c.Path("../y")}
	want := []string{
		m.project + "/a/b", m.project, m.home + "/.config/smith", "/data/smith", m.home + "/.cache/smith",
		m.home + "/.local/state/smith", m.home + "/x", m.project + "/a/y",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if top := m.load(); top.ProjectKey() != c.ProjectKey() || top.DirKey() == c.DirKey() ||
		!strings.HasPrefix(c.DirKey(), "b-") {
		t.Errorf("keys: %s %s at the top, and %s %s below", top.ProjectKey(), top.DirKey(), c.ProjectKey(), c.DirKey())
	}
	if _, err := os.Stat(m.home); err == nil {
		t.Error("loading wrote to the home directory")
	}
	_, err = config.Load(filepath.Join(m.project, "absent"), nil, nil, nil)
	check.ErrorContains(t, err, "cannot use the working directory")
}

func TestSettingsMerge(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"retry": {"enabled": false, "maxRetries": 1}, "defaultTools": ["a", "b"]}`)
	m.inProject(".smith/settings.json", `{"retry": {"maxRetries": 2}, "defaultTools": ["c"]}`)
	c, err := m.tryLoad(map[string]any{"retry": map[string]int{"maxRetries": 3}}, new(true))
	check.NoError(t, err)

	if got := c.Settings.Retry; got.Enabled || got.MaxRetries != 3 || got.BaseDelayMs != 2000 {
		t.Errorf("got %+v, want the user's false, the options' 3 and the default 2000", got)
	}
	if got := fmt.Sprint(c.Value("retry")); got != "map[baseDelayMs:2000 enabled:false maxRetries:3]" {
		t.Errorf("plugins see %s", got)
	}
	if got := fmt.Sprint(c.Settings.DefaultTools, c.Values("defaultTools")); got != "[c] [[a b] [c]]" {
		t.Errorf("merged and each: %s", got)
	}
}

func TestMisspeltSettings(t *testing.T) {
	for content, want := range map[string]string{
		`{"defualtModel": "x"}`:            `settings.json:1:18: "defualtModel" is not a setting and is ignored; did you mean "defaultModel"?`,
		`{"model": "x"}`:                   `did you mean "defaultModel"?`,
		`{"retry": {"maxRetry": 1}}`:       `"retry.maxRetry" is not a setting and is ignored; did you mean "maxRetries"?`,
		`{"retry.enabled": false}`:         "nested objects",
		`{"plugins": {"mine": {"x": 1}}}`:  "",
		`{"Retry": {"ENABLED": false}}`:    "",
		`{"$schema": "x", "theme": null }`: "",
	} {
		m := newMachine(t)
		m.userSettings(content)
		if got := strings.Join(m.load().Warnings(), "\n"); !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s: got warning %q, want %q", content, got, want)
		}
	}
}

func TestSettingNamesInAnyCase(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"Retry": {"MAXRETRIES": 7}}`)
	if retries := m.load().Settings.Retry.MaxRetries; retries != 7 {
		t.Errorf("got %d retries, want 7", retries)
	}
}

func TestWrongTypeNamesItsPlace(t *testing.T) {
	m := newMachine(t)
	m.userSettings("{\n  // often\n  \"retry\": {\"maxRetries\": \"5\"}\n}")
	m.inProject(".smith/settings.json", `{"retry": {"enabled": true}}`)
	_, err := m.tryLoad(nil, new(true))
	check.ErrorContains(t, err, ".config/smith/settings.json:3:27: retry.maxRetries must be a whole number")
}

func TestSectionOfTheWrongTypeIsNotIgnored(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"retry": false}`)
	_, err := m.tryLoad(nil, nil)
	check.ErrorContains(t, err, "settings.json:1:11: retry must be an object")
}

func TestWarningsAreLimitedAndNotRepeated(t *testing.T) {
	c := newMachine(t).load()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 2 * limits.Warnings {
				c.Warn("warning %d", i)
			}
		})
	}
	group.Wait()
	if got := c.Warnings(); len(got) != limits.Warnings || got[1] != "warning 1" {
		t.Errorf("got %d warnings, beginning %q", len(got), got[:2])
	}
}

func BenchmarkLoad(b *testing.B) {
	m := newMachine(b)
	m.userSettings(`{"defaultModel": "sonnet", "retry": {"maxRetries": 5}, "theme": "dark"}`)
	b.Run("plain project", func(b *testing.B) {
		for b.Loop() {
			m.load()
		}
	})
	m.inProject(".smith/settings.json", `{"defaultModel": "opus"}`)
	m.inProject(".smith/plugins/lint.lua", strings.Repeat("-- comment\n", 200))
	check.NoError(b, m.load().SaveTrust(true))
	b.Run("trusted project", func(b *testing.B) {
		for b.Loop() {
			m.load()
		}
	})
}

func TestASettingHasOnePlaceInAFile(t *testing.T) {
	m := newMachine(t)
	m.userSettings("{\"permissions\": {\"deny\": [\"bash\"]},\n\"Permissions\": {}}")
	_, err := m.tryLoad(nil, nil)
	check.ErrorContains(t, err, "settings.json:2:16: permissions is set twice")
	m.userSettings(`{"Retry": {"enabled": true, "enabled": false}}`)
	_, err = m.tryLoad(nil, nil)
	check.ErrorContains(t, err, "retry.enabled is set twice")

	m.userSettings(`{"//": "one", "//": "two", "Retry": {"MaxRetries": 1}}`)
	check.NoError(t, m.load().SaveSetting("retry.maxRetries", 2))
	if retries := m.load().Settings.Retry.MaxRetries; retries != 2 {
		t.Errorf("the saved setting reads %d", retries)
	}
}
