package config_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/testing/check"
)

func TestEveryTagIsWellFormed(t *testing.T) {
	c := newMachine(t).load()
	var checkSection func(section reflect.Type, prefix string)
	checkSection = func(section reflect.Type, prefix string) {
		for field := range section.Fields() {
			words := strings.Split(field.Tag.Get("setting"), ",")
			name := prefix + words[0]
			for _, option := range words[1:] {
				if !slices.Contains([]string{"additive", "restricts", "lenient", "smith-only"}, option) {
					t.Errorf("%s has the unknown option %q", name, option)
				}
			}
			if _, has := field.Tag.Lookup("default"); words[0] == "" || has && c.Value(name) == nil {
				t.Errorf("%s lacks a name, or its default is not JSON", field.Name)
			}
			if field.Type.Kind() == reflect.Struct {
				checkSection(field.Type, name+".")
			}
		}
	}
	checkSection(reflect.TypeFor[config.Settings](), "")
	for _, s := range config.Table() {
		if s.Min >= s.Max {
			t.Errorf("%s ranges from %v to %v", s.Name, s.Min, s.Max)
		}
	}
	defaults, err := newMachine(t).tryLoad(c.Value("").(map[string]any), nil)
	check.NoError(t, err)
	if !reflect.DeepEqual(defaults.Settings, c.Settings) || len(defaults.Warnings()) > 0 {
		t.Errorf("the defaults, written out, give %+v and %q", defaults.Settings, defaults.Warnings())
	}
}

func TestWrongValues(t *testing.T) {
	for content, want := range map[string]string{
		`{"retry": {"maxRetries": 1.5}}`:       "1:26: retry.maxRetries must be a whole number (found: 1.5)",
		`{"retry": {"maxRetries": -1}}`:        "retry.maxRetries must be from 0 to 65535 (found: -1)",
		`{"httpIdleTimeoutMs": -1}`:            "httpIdleTimeoutMs must be at least 0",
		`{"pluginLimits": {"memoryMiB": 1}}`:   "pluginLimits.memoryMiB must be from 32 to 65536",
		`{"compaction": {"enabled": "false"}}`: "compaction.enabled must be true or false, without quotes",
		`{"permissions": {"deny": ["a", 1]}}`:  "each item of permissions.deny must be a string",
		`{"steeringMode": "some"}`:             "1:18: the setting steeringMode is some; choose from one-at-a-time, all",
		`{"defaultThinkingLevel": "hard"}`:     "choose from off, minimal",
		`{"plugins": []}`:                      "plugins must be an object",
	} {
		m := newMachine(t)
		m.userSettings(content)
		_, err := m.tryLoad(nil, nil)
		check.ErrorContains(t, err, want)
	}
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"followUpMode": " All", "theme": "", "notify": "loud", "defaultTools": [],
		"permissions": {"deny": "bash"}, "retry": {"maxRetries": 5.0, "enabled": null}}`)
	m.inProject(".smith/settings.json", `{"permissions": {"deny": ["edit"]}}`)
	c, err := m.tryLoad(nil, new(true))
	check.NoError(t, err)
	s := c.Settings
	got := fmt.Sprintln(s.FollowUpMode, s.Theme, s.Notify, s.DefaultTools != nil, s.Permissions.Deny, s.Retry)
	if want := "all system bell true [bash edit] {true 5 2000}\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if got := c.Warnings(); len(got) != 1 || !strings.Contains(got[0], "the setting notify is loud") {
		t.Errorf("got warnings %q", got)
	}
}

func TestAValueIsACopy(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"plugins": {"mine": {"list": ["a"]}}}`)
	c := m.load()
	c.Value("plugins.mine.list").([]any)[0] = "b"
	clear(c.Values("plugins")[0].(map[string]any))
	if got := fmt.Sprint(c.Value("plugins")); got != "map[mine:map[list:[a]]]" {
		t.Errorf("got %s", got)
	}
}

func TestPiSettingsThatSmithWouldRefuseAreNotImported(t *testing.T) {
	values := map[string]any{
		"httpIdleTimeoutMs": "disabled", "sessionDir": "x", "quietStartup": true,
		"retry": map[string]any{"maxRetries": 5.0, "provider": 1.0},
	}
	removed := slices.Sorted(maps.Keys(config.FilterPiSettings(values)))
	const want = "map[retry:map[maxRetries:5]] [httpIdleTimeoutMs quietStartup retry.provider sessionDir]"
	if got := fmt.Sprint(values, removed); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestARestrictionPastedFromAWebPageHolds(t *testing.T) {
	m := newMachine(t)
	m.userSettings(`{"permissions": {"deny": ["bash(git\u00a0push)"], "allow": ["bash(go\u00a0test)"]}}`)
	rules := m.load().Settings.Permissions
	if !slices.Contains(rules.Deny, "bash(git push)") || len(rules.Allow) != 1 {
		t.Errorf("got %q", rules)
	}
}
