package piimport

import (
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"smith.example/smith/internal/config"
)

// settings merges Pi's settings.json into smith's.
func (m *setupImporter) settings() {
	values := m.read("settings.json")
	removed := config.FilterPiSettings(values)
	for _, name := range slices.Sorted(maps.Keys(removed)) {
		switch {
		case name == "lastChangelogVersion": // Pi wrote it, not the user
		case name == "packages" || name == "extensions":
			m.skip("setting "+name, "smith does not run Pi's packages or extensions; "+
				"name a folder of their skills or prompts in the settings skills and prompts")
		case errors.Is(removed[name], config.ErrUnknownSetting):
			m.skip("setting "+name, "smith has no such setting")
		default:
			m.report("setting "+name, removed[name])
		}
	}
	provider, _ := values["defaultProvider"].(string)
	modelErr := m.checkDefaultModel(provider)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if isCopied(name) {
			m.makeAbsolute(value)
		}
		switch {
		case name == "$schema" || reflect.DeepEqual(value, map[string]any{}):
		case (name == "defaultProvider" || name == "defaultModel") && modelErr != nil:
			m.report("setting "+name, modelErr)
		default:
			m.report("setting "+name, m.put("settings.json", value, name))
		}
	}
}

// checkDefaultModel says why defaultProvider and defaultModel, which go together, cannot be imported.
func (m *setupImporter) checkDefaultModel(provider string) error {
	var own map[string]any
	_ = config.ReadJSON(filepath.Join(m.to, "settings.json"), &own) // put reports an error in it
	switch {
	case own["defaultProvider"] != nil || own["defaultModel"] != nil:
		return errExists
	case provider != "" && !m.hasProvider(provider):
		return errors.New("smith has no provider " + provider)
	}
	return nil
}

// isCopied reports whether a name is that of a folder that is copied, and of its setting.
func isCopied(name string) bool { return name == "skills" || name == "prompts" || name == "themes" }

// makeAbsolute makes a list's relative paths, which start at Pi's directory, absolute.
// Those into a folder that is copied stay as they are.
func (m *setupImporter) makeAbsolute(value any) {
	list, _ := value.([]any)
	for i := range list {
		entry, _ := list[i].(string)
		path := strings.TrimLeft(entry, "+-!")
		sign := strings.TrimSuffix(entry, path)
		top, _, _ := strings.Cut(filepath.Clean(path), "/")
		isRelative := path != "" && top != "" && top != "~"
		matchesAnywhere := strings.HasPrefix(sign, "!") && !strings.Contains(path, "/")
		if isRelative && !isCopied(top) && !matchesAnywhere {
			list[i] = sign + filepath.Join(m.from, path)
		}
	}
}
