package tui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/tui/keymap"
	"smith.example/smith/internal/frontend/tui/panel"
	"smith.example/smith/internal/frontend/tui/picker"
	"smith.example/smith/session"
)

// loadSettings reads the settings, the keys and the theme. Invalid ones are reported and skipped.
func (a *app) loadSettings() {
	a.settings = a.config.Settings
	s := &a.settings
	s.TUIMode = cmp.Or(a.options.Mode, s.TUIMode)
	s.Theme = cmp.Or(a.options.Theme, s.Theme)
	a.themes.term, a.themes.config = a.term, a.config
	a.themes.extraPaths = func() []string { return slices.Concat(s.Themes, a.plugins.ThemePaths) }
	if len(a.options.Models) > 0 {
		s.EnabledModels = a.options.Models
	}
	for _, problem := range a.loadKeys() {
		if problem != nil {
			a.warn(problem.Error())
		}
	}
	if a.options.Attached { // Otherwise the session has the same warnings.
		for _, warning := range a.config.Warnings() {
			a.warn(warning)
		}
	}
	a.startTheme()
}

// warn shows a warning, after the history if that is still to come.
func (a *app) warn(text string) {
	if a.loaded {
		a.notice("warning", text)
	} else {
		a.view.warnings = append(a.view.warnings, text)
	}
}

func (a *app) loadKeys() (problems []error) {
	path := filepath.Join(a.config.ConfigDir, "keybindings.json")
	var changes map[string]json.RawMessage
	if err := config.ReadJSON(path, &changes); !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	keys, wrong := keymap.New(changes)
	for _, err := range wrong {
		problems = append(problems, fmt.Errorf("%s: %w", shortPath(a.config, path), err))
	}
	*a.keys = *keys // Editors and panels hold the same map.
	return problems
}

// saveSetting writes a setting to the user's file, and reports whether that worked.
func (a *app) saveSetting(name string, value any) bool {
	if a.report(a.config.SaveSetting(name, value)) {
		return false
	}
	if fresh, err := a.config.Reload(); !a.report(err) {
		a.config = fresh
	}
	return true
}

func (a *app) pickSetting() {
	listed := slices.DeleteFunc(config.Table(), func(s config.Setting) bool {
		onServer := s.Name == "defaultModel" || s.Name == "compaction.enabled" // A server has its own file for these.
		return s.Label == "" || a.options.Attached && onServer
	})
	items := func() (items []picker.Item) {
		for _, s := range listed {
			value := fmt.Sprint(cmp.Or(a.config.Value(s.Name), any("automatic")))
			if s.Name == "theme" {
				value = a.settings.Theme // A flag may have chosen it.
			}
			items = append(items, picker.Item{Value: s.Name, Label: s.Label, Description: value})
		}
		return items
	}
	chooser := panel.NewChooser(a.panelFrame("Settings"), items(), nil)
	chooser.Stays = true
	chooser.Choose = func(name string) {
		switch name {
		case "theme":
			chooser.Close()
			a.pickTheme("")
		case "defaultModel":
			chooser.Close()
			a.chooseModel("")
		default:
			a.cycleSetting(listed[slices.IndexFunc(listed, func(s config.Setting) bool { return s.Name == name })])
			chooser.SetItems(items())
		}
	}
	a.focus.show(chooser)
}

// cycleSetting gives a setting its next value.
func (a *app) cycleSetting(s config.Setting) {
	next := s.Next(a.config.Value(s.Name))
	if !a.saveSetting(s.Name, next) {
		return
	}
	s.Store(&a.settings, next)
	switch s.Name {
	case "tuiMode", "hideThinkingBlock", "notify", "doubleEscapeAction": // These are read from a.settings.
	case "steeringMode":
		a.configure(session.Settings{SteeringMode: a.settings.SteeringMode})
	case "followUpMode":
		a.configure(session.Settings{FollowUpMode: a.settings.FollowUpMode})
	default:
		a.runCommand("/reload")
	}
}

// reload reads the settings and the plugins' registrations again.
func (a *app) reload() {
	if fresh, err := a.config.Reload(); !a.report(err) {
		a.config = fresh
		a.loadSettings()
	}
	a.spawn(request(a, describePlugins, func(described plugins) { a.plugins = described }))
}
