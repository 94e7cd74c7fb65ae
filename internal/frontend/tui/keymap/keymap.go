// Package keymap says which keys do what. Actions have Pi's names, so that its
// keybindings.json works.
package keymap

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"smith.example/smith/internal/plain"
)

// Key is a key that was pressed: its name, such as "ctrl+a", and the text that
// it types, if any.
type Key struct{ Name, Text string }

// Binding is an action, its keys and what it does.
type Binding struct {
	Action, Help string
	Keys         []string
}

// Map holds every action's keys.
type Map struct {
	Bindings []Binding
	byKey    map[string][]string
}

// New returns the default keys, changed by a keybindings.json whose values are
// a key or a list of keys. What is wrong in it is skipped, and named.
func New(changes map[string]json.RawMessage) (*Map, []error) {
	m := &Map{byKey: map[string][]string{}}
	var actions []string
	for line := range strings.Lines(strings.TrimSpace(defaults)) {
		fields := strings.Split(line, "|")
		binding := Binding{strings.TrimSpace(fields[0]), strings.TrimSpace(fields[2]), strings.Fields(fields[1])}
		m.Bindings = append(m.Bindings, binding)
		actions = append(actions, binding.Action)
	}
	var problems []error
	for _, action := range slices.Sorted(maps.Keys(changes)) {
		keys, err := parseKeys(changes[action])
		switch at := slices.Index(actions, action); {
		case action == "$schema":
		case at < 0:
			problems = append(problems, fmt.Errorf("unknown action %q%s", action, plain.Suggest(action, actions)))
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %w", action, err))
		default:
			m.Bindings[at].Keys = keys
			m.bind(m.Bindings[at]) // The user's keys come before the defaults.
		}
	}
	for _, binding := range m.Bindings {
		m.bind(binding)
	}
	return m, problems
}

func (m *Map) bind(binding Binding) {
	for _, key := range binding.Keys {
		if !slices.Contains(m.byKey[key], binding.Action) {
			m.byKey[key] = append(m.byKey[key], binding.Action)
		}
	}
}

func parseKeys(value json.RawMessage) ([]string, error) {
	var sole string
	var keys []string
	if json.Unmarshal(value, &sole) == nil {
		keys = []string{sole}
	} else if json.Unmarshal(value, &keys) != nil {
		return nil, fmt.Errorf(`want a key such as "ctrl+g" or a list of keys, not %s`, value)
	}
	for i := range keys {
		var err error
		if keys[i], err = Normalize(keys[i]); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// Normalize returns a key's name as [Key] has it, from any spelling.
func Normalize(written string) (string, error) {
	rest := strings.ToLower(strings.TrimSpace(written))
	modifiers := []string{"ctrl+", "alt+", "shift+", "super+"}
	held := make([]string, len(modifiers))
	for range modifiers { // They may be written in any order.
		for i, modifier := range modifiers {
			if after, ok := strings.CutPrefix(rest, modifier); ok {
				rest, held[i] = after, modifier
			}
		}
	}
	if other, ok := map[string]string{"esc": "escape", "return": "enter", "pgup": "pageup",
		"pgdown": "pagedown"}[rest]; ok {
		rest = other
	}
	const named = "escape enter tab space backspace delete insert home end pageup pagedown up down left right f1 " +
		"f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"
	if utf8.RuneCountInString(rest) != 1 && !slices.Contains(strings.Fields(named), rest) {
		return "", fmt.Errorf(`%q is not a key; write one such as "ctrl+g", "alt+enter" or "f2"`, written)
	}
	return strings.Join(held, "") + rest, nil
}

// Is reports whether a key is bound to any of some actions.
func (m *Map) Is(key Key, actions ...string) bool {
	return slices.ContainsFunc(m.byKey[key.Name], func(bound string) bool { return slices.Contains(actions, bound) })
}

// Run calls the handler of the first of a key's actions that has one, and
// reports whether there was one. A handler may also be under the key's own name.
func (m *Map) Run(key Key, handlers map[string]func()) bool {
	handler := handlers[key.Name]
	for _, action := range m.byKey[key.Name] {
		if handler == nil {
			handler = handlers[action]
		}
	}
	if handler != nil {
		handler()
	}
	return handler != nil
}

// Resolve returns the name that [Map.Run] and [Map.Hints] know an action or a key by.
func (m *Map) Resolve(written string) (string, error) {
	if slices.ContainsFunc(m.Bindings, func(b Binding) bool { return b.Action == written }) {
		return written, nil
	}
	return Normalize(written)
}

// name returns an action's first key for a hint, or "" if it has none. A key's name is returned as it is.
func (m *Map) name(action string) string {
	for _, binding := range m.Bindings {
		if binding.Action != action {
			continue
		}
		if len(binding.Keys) == 0 {
			return ""
		}
		return strings.Replace(binding.Keys[0], "escape", "esc", 1)
	}
	return action
}

// Hints joins pairs of an action and a word into "key word · key word".
func (m *Map) Hints(pairs ...string) string {
	var hints []string
	for pair := range slices.Chunk(pairs, 2) {
		if key := m.name(pair[0]); key != "" {
			hints = append(hints, strings.TrimSpace(key+" "+pair[1]))
		}
	}
	return strings.Join(hints, " · ")
}
