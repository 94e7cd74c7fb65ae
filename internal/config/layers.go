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
		errs = append(errs, c.addSettingsFile(filepath.Join(c.Project, folder, settingsFile), folder == piFolder))
	}
	return errors.Join(errs...)
}

// addSettingsFile adds a file as a layer, if it exists.
func (c *Config) addSettingsFile(path string, isPi bool) error {
	doc, err := readDocument(path)
	if missing(err) {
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
	return c.add(l)
}

func (c *Config) addOverrides(overrides map[string]any) error {
	if len(overrides) == 0 {
		return nil
	}
	// The round trip gives the overrides the shape of a file's values.
	var l layer
	if err := roundTrip(overrides, &l.values); err != nil {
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
		s.store(&c.Settings, l.get(splitName(s.Name)))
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

func (l layer) decode(keys []string, into any) error {
	return decodeSetting([]layer{l}, keys, l.get(keys), into)
}

// Value returns a copy of a setting or a section by its dotted name, as JSON decodes
// it, with the defaults filled in. The empty name means all settings. It is for
// callers that get the name at run time; others read [Config.Settings].
func (c *Config) Value(name string) any {
	keys := splitName(name)
	value := layer{values: c.table.defaults()}.get(keys)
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

// Setting decodes the setting called name, such as "retry" or "retry.enabled",
// into what into points at; the empty name means all of them. What is not set
// is left as it is, so fill into with the defaults first. The user's file is
// weakest and the overrides strongest: objects merge, and all else replaces.
func (c *Config) Setting(name string, into any) error {
	keys := splitName(name)
	var value any
	for _, l := range c.layers {
		value = merge(value, l.get(keys))
	}
	return decodeSetting(c.layers, keys, value, into)
}

// EachSetting returns a setting's value from every source that has it, weakest
// first. It is for rules, which a project may add to but not take away.
func EachSetting[T any](c *Config, name string) ([]T, error) {
	keys := splitName(name)
	var all []T
	for _, l := range c.layers {
		if l.get(keys) == nil {
			continue
		}
		var value T
		if err := l.decode(keys, &value); err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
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

func roundTrip(value, into any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// decodeSetting decodes a value that came from some layers, and in an error says from where.
func decodeSetting(from []layer, keys []string, value, into any) error {
	if value == nil {
		return nil
	}
	err := roundTrip(value, into)
	if err == nil {
		return nil
	}
	cause := fmt.Sprintf("%s: %v", strings.Join(keys, "."), err)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		keys = append(keys, splitName(wrong.Field)...)
		cause = mismatch(strings.Join(keys, "."), wrong)
	}
	// The strongest source that has the value, or the most of its path, is to blame.
	for depth := len(keys); ; depth-- {
		for _, l := range slices.Backward(from) {
			if l.get(keys[:depth]) != nil {
				return fmt.Errorf("%s: %s", l.position(keys[:depth]), cause)
			}
		}
	}
}
