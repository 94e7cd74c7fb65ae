package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const settingsFile = "settings.json"

// layer is one source of settings.
type layer struct {
	doc    *Document // nil for the overrides
	values map[string]any
}

// SettingsPath is the user's settings file.
func (c *Config) SettingsPath() string { return filepath.Join(c.ConfigDir, settingsFile) }

func (c *Config) addProjectSettings() error {
	var errs []error
	for _, folder := range slices.Backward(c.projectFolders()) {
		errs = append(errs, c.addSettingsFile(filepath.Join(c.Origin, folder, settingsFile), folder == piFolder))
	}
	return errors.Join(errs...)
}

// addSettingsFile adds a file as a layer, if it exists.
func (c *Config) addSettingsFile(path string, isPi bool) error {
	doc, err := readDocument(path)
	if isNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	l := layer{doc: doc}
	if err := doc.Decode(&l.values); err != nil {
		return err
	}
	if err := c.table.checkRepeats(doc); err != nil {
		return err
	}
	if isPi {
		c.table.dropPiSettings(l)
	}
	if path != c.SettingsPath() {
		c.dropUnsandboxed(l)
	}
	return c.add(l)
}

// dropUnsandboxed keeps a project, however trusted, from letting commands out of the sandbox.
func (c *Config) dropUnsandboxed(l layer) {
	sandbox, _ := l.values["sandbox"].(map[string]any)
	rules, _ := sandbox["allow"].([]any)
	kept := slices.DeleteFunc(rules, func(rule any) bool {
		text, _ := rule.(string)
		return strings.TrimSpace(text) == "unsandboxed"
	})
	if len(kept) < len(rules) {
		sandbox["allow"] = kept
		c.Warn("%s: a project cannot allow unsandboxed; pass --allow unsandboxed instead",
			l.position([]string{"sandbox", "allow"}))
	}
}

func (c *Config) addOverrides(overrides map[string]any) error {
	if len(overrides) == 0 {
		return nil
	}
	// The round trip gives the overrides the shape of a file's values.
	var l layer
	encoded, err := json.Marshal(overrides)
	if err == nil {
		err = json.Unmarshal(encoded, &l.values)
	}
	if err != nil {
		return fmt.Errorf("the settings given in the options are not JSON: %w", err)
	}
	return c.add(l)
}

// add checks a layer, and applies it over those that came before.
func (c *Config) add(l layer) error {
	for _, p := range c.table.check(l.values, nil) {
		if p.fatal {
			return fmt.Errorf("%s: %w", l.position(p.keys), p.err)
		}
		c.Warn("%s: %v", l.position(p.keys), p.err)
	}
	c.layers = append(c.layers, l)
	for _, s := range c.table {
		s.Store(&c.Settings, l.get(s.keys))
	}
	return nil
}

// position says where a setting was written, as nearly as it can.
func (l layer) position(keys []string) string {
	if l.doc == nil {
		return "options"
	}
	if value := l.doc.find(l.doc.spelling(keys)); value != nil {
		return l.doc.position(value.StartOffset)
	}
	return l.doc.path
}

func (l layer) get(keys []string) any {
	var value any = l.values
	for _, key := range keys {
		section, _ := value.(map[string]any)
		value = section[key]
	}
	return value
}

// Value returns a copy of a setting or a section by its dotted name, as JSON decodes
// it, with the defaults filled in. The empty name means all settings. It is for
// callers that get the name at run time; others read [Config.Settings].
func (c *Config) Value(name string) any {
	keys := splitName(name)
	value := layer{values: c.defaults}.get(keys)
	for _, l := range c.layers {
		value = merge(value, l.get(keys))
	}
	return clone(value)
}

// Values returns a copy of a setting from each source that has it, weakest first.
func (c *Config) Values(name string) (values []any) {
	for _, l := range c.layers {
		if value := l.get(splitName(name)); value != nil {
			values = append(values, clone(value))
		}
	}
	return values
}

// clone copies a decoded JSON value.
func clone(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = clone(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = clone(item)
		}
		return object
	}
	return value
}

// SaveSetting writes one setting to the user's file. It takes effect at the next load.
func (c *Config) SaveSetting(name string, value any) error {
	return UpdateJSON(c.SettingsPath(), 0o644, func(doc *Document) error {
		return doc.Set(value, doc.spelling(splitName(name))...)
	})
}

func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '.' })
}

// merge applies strong over weak, and changes neither. Objects merge, and any other value replaces.
func merge(weak, strong any) any {
	if strong == nil {
		return weak
	}
	under, weakIsObject := weak.(map[string]any)
	over, strongIsObject := strong.(map[string]any)
	if !weakIsObject || !strongIsObject {
		return strong
	}
	merged := make(map[string]any, len(under)+len(over))
	maps.Copy(merged, under)
	for key, value := range over {
		merged[key] = merge(under[key], value)
	}
	return merged
}
