package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

// Setting describes one field of [Settings].
type Setting struct {
	// Name is the dotted name, such as "retry.enabled".
	Name string
	// Label is its name in /settings, or "" if it is not listed there.
	Label string
	// Default is the default as JSON decodes it, or nil if there is none.
	Default any
	// Choices lists the values that it can have, if they are few: words, or true and false.
	Choices []any
	// Min and Max are the range of a number.
	Min, Max float64
	// Additive is set if each file's list adds to the others.
	Additive bool
	// Kind is the kind of the field's type.
	Kind reflect.Kind

	restricts, lenient, smithOnly bool
	keys                          []string // the parts of Name
	field                         []int    // for reflect.Value.FieldByIndex
}

// NoMax is the Max of a number that has none: the largest whole number that JSON holds exactly.
const NoMax = 1 << 53

// Table lists every setting, in the order of [Settings].
func Table() []Setting { return describe(make(table, 0, 48), reflect.TypeFor[Settings](), nil, nil) }

type table []Setting

func describe(t table, section reflect.Type, path []string, parent []int) table {
	for i := range section.NumField() {
		field, index := section.Field(i), append(slices.Clip(parent), i)
		name, options, _ := strings.Cut(field.Tag.Get("setting"), ",")
		keys := append(slices.Clip(path), name)
		if field.Type.Kind() == reflect.Struct {
			t = describe(t, field.Type, keys, index)
			continue
		}
		s := Setting{
			Name: strings.Join(keys, "."), Label: field.Tag.Get("label"), Kind: field.Type.Kind(),
			keys: keys, field: index,
			Min: numberTag(field.Tag, "min", 0), Max: numberTag(field.Tag, "max", NoMax),
			Additive: strings.Contains(options, "additive"), restricts: strings.Contains(options, "restricts"),
			lenient: strings.Contains(options, "lenient"), smithOnly: strings.Contains(options, "smith-only"),
		}
		s.Choices, s.Default = choicesAndDefault(field)
		t = append(t, s)
	}
	return t
}

func numberTag(tag reflect.StructTag, key string, fallback float64) float64 {
	if text, ok := tag.Lookup(key); ok {
		fallback, _ = strconv.ParseFloat(text, 64) // a test checks every tag
	}
	return fallback
}

func choicesAndDefault(field reflect.StructField) (choices []any, value any) {
	for word := range strings.FieldsSeq(field.Tag.Get("choices")) {
		choices = append(choices, word)
		value = choices[0]
	}
	switch field.Type {
	case reflect.TypeFor[bool]():
		choices = []any{true, false}
	case reflect.TypeFor[llm.ThinkingLevel]():
		for _, level := range llm.ThinkingLevels() {
			choices = append(choices, string(level))
		}
	}
	if text, ok := field.Tag.Lookup("default"); ok {
		value = text
		if field.Type.Kind() != reflect.String {
			value = gjson.Parse(text).Value()
		}
	}
	return choices, value
}

// find returns the setting that keys lead to, or nil.
func (t table) find(keys []string) *Setting {
	for i := range t {
		if slices.Equal(t[i].keys, keys) {
			return &t[i]
		}
	}
	return nil
}

// namesUnder lists the names that may follow a path, which is empty at the top.
func (t table) namesUnder(path []string) []string {
	var names []string
	for i := range t {
		if name, ok := t[i].nameUnder(path); ok {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// nameUnder returns the part of the setting's name that follows path, if it starts with path.
func (s *Setting) nameUnder(path []string) (string, bool) {
	if len(s.keys) <= len(path) || !slices.Equal(s.keys[:len(path)], path) {
		return "", false
	}
	return s.keys[len(path)], true
}

// properName returns the name under a path that was written in any letter case.
func (t table) properName(path []string, written string) (string, bool) {
	for i := range t {
		if name, ok := t[i].nameUnder(path); ok && strings.EqualFold(name, written) {
			return name, true
		}
	}
	return "", false
}

// defaults returns the defaults in the shape of a settings file.
func (t table) defaults() map[string]any {
	values := map[string]any{}
	for _, s := range t {
		if s.Default == nil {
			continue
		}
		section, keys := values, s.keys
		for _, key := range keys[:len(keys)-1] {
			if section[key] == nil {
				section[key] = map[string]any{}
			}
			section = section[key].(map[string]any)
		}
		section[keys[len(keys)-1]] = s.Default
	}
	return values
}

// Next returns the choice that follows a value, or the first one.
func (s *Setting) Next(value any) any {
	return s.Choices[(slices.Index(s.Choices, value)+1)%len(s.Choices)]
}

// normalize checks a value from a file, and returns it in the one form that readers get.
func (s *Setting) normalize(value any) (any, error) {
	switch value := value.(type) {
	case bool:
		if s.Kind == reflect.Bool {
			return value, nil
		}
	case float64:
		if s.Kind == reflect.Float64 ||
			(s.Kind == reflect.Int || s.Kind == reflect.Int64) && value == math.Trunc(value) {
			return value, s.checkRange(value)
		}
	case string:
		if s.Kind == reflect.String {
			return s.normalizeText(value)
		}
		if s.Kind == reflect.Slice {
			return s.normalizeList([]any{value})
		}
	case []any:
		if s.Kind == reflect.Slice {
			return s.normalizeList(value)
		}
	case map[string]any:
		if s.Kind == reflect.Map {
			return value, nil
		}
	}
	return nil, fmt.Errorf("%s must be %s (found: %s)", s.Name, jsonType(s.Kind), found(value))
}

func (s *Setting) checkRange(number float64) error {
	switch {
	case number < s.Min && s.Max == NoMax:
		return fmt.Errorf("%s must be at least %s (found: %s)", s.Name, found(s.Min), found(number))
	case number < s.Min || number > s.Max:
		return fmt.Errorf("%s must be from %s to %s (found: %s)", s.Name, found(s.Min), found(s.Max), found(number))
	}
	return nil
}

// normalizeList checks that a list holds only text. A restriction that was pasted
// from a web page, with no-break spaces, also applies with ordinary spaces.
func (s *Setting) normalizeList(list []any) (any, error) {
	for _, item := range list {
		text, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("each item of %s must be %s (found: %s)",
				s.Name, jsonType(reflect.String), found(item))
		}
		if spaced := strings.ReplaceAll(text, "\u00a0", " "); s.restricts && !slices.Contains(list, any(spaced)) {
			list = append(list, spaced)
		}
	}
	return list, nil
}

// normalizeText accepts a choice in any letter case. Empty text means the default.
func (s *Setting) normalizeText(text string) (any, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case word == "" && s.Default != nil:
		return s.Default, nil
	case s.Choices == nil:
		return text, nil
	case word == "" || slices.Contains(s.Choices, any(word)):
		return word, nil
	}
	words := make([]string, len(s.Choices))
	for i, choice := range s.Choices {
		words[i] = fmt.Sprint(choice)
	}
	return nil, fmt.Errorf("the setting %s is %.40s; choose from %s", s.Name, text, strings.Join(words, ", "))
}

// found describes a wrong value. It never quotes text, which may be a secret.
func found(value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	case string:
		return "string"
	case []any:
		return "list"
	case map[string]any:
		return "object"
	}
	return "null"
}

// Store puts a valid value, as JSON decodes it, in the setting's field. Nil changes nothing.
func (s *Setting) Store(settings *Settings, value any) {
	if value == nil {
		return
	}
	field := reflect.ValueOf(settings).Elem().FieldByIndex(s.field)
	switch value := value.(type) {
	case []any:
		list := make([]string, 0, len(value)) // an empty list differs from none
		if s.Additive {
			list = append(list, field.Interface().([]string)...)
		}
		for _, item := range value {
			list = append(list, item.(string))
		}
		field.Set(reflect.ValueOf(list))
	case map[string]any:
		field.Set(reflect.ValueOf(merge(field.Interface(), value)))
	default:
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
}
