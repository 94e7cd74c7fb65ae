package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
)

// ErrUnknownSetting is matched by the error for a name that is not in [Settings].
var ErrUnknownSetting = errors.New("is not a setting")

// problem is a name or a value in a settings file that smith cannot use.
type problem struct {
	keys []string
	err  error
	// fatal is set if smith must not start, because it would not do what the user meant.
	fatal bool
}

// check fixes the letter case of a section's names, normalizes its values, and
// removes those that are wrong. It leaves unknown names in place.
func (t table) check(section map[string]any, path []string) (problems []problem) {
	for _, written := range slices.Sorted(maps.Keys(section)) {
		name, known := t.properName(path, written)
		if !known {
			problems = append(problems, t.unknown(path, written))
			continue
		}
		value, keys := section[written], append(slices.Clip(path), name)
		delete(section, written)
		if value == nil {
			continue
		}
		if s := t.find(keys); s != nil {
			if value, err := s.normalize(value); err != nil {
				problems = append(problems, problem{keys, err, !s.lenient})
			} else {
				section[name] = value
			}
		} else if inner, ok := value.(map[string]any); ok {
			section[name] = inner
			problems = append(problems, t.check(inner, keys)...)
		} else {
			err := fmt.Errorf("%s must be an object in { }, with any of: %s",
				strings.Join(keys, "."), strings.Join(t.namesUnder(keys), ", "))
			problems = append(problems, problem{keys, err, true})
		}
	}
	return problems
}

func (t table) unknown(path []string, written string) problem {
	hint := plain.Suggest(written, t.namesUnder(path))
	if len(path) == 0 && strings.Contains(written, ".") {
		hint = `; write a dotted name as nested objects: {"retry": {"enabled": false}}`
	}
	keys := append(slices.Clip(path), written)
	err := fmt.Errorf("%q %w and is ignored%s", strings.Join(keys, "."), ErrUnknownSetting, hint)
	return problem{keys: keys, err: err}
}

// checkRepeats refuses a setting that is written twice. Decoding would keep only
// the second, so a pasted block of rules would silently replace an older one.
func (t table) checkRepeats(d *Document, path ...string) error {
	seen := map[string]bool{}
	for _, member := range members(d.find(d.spelling(path))) {
		name, ok := t.properName(path, memberName(member))
		if !ok {
			continue
		}
		keys := append(slices.Clip(path), name)
		if seen[name] {
			return fmt.Errorf("%s: %s is set twice; merge the two",
				d.position(member.Value.StartOffset), strings.Join(keys, "."))
		}
		seen[name] = true
		if err := t.checkRepeats(d, keys...); err != nil {
			return err
		}
	}
	return nil
}
