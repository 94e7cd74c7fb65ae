package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
)

// settingNames lists every setting, so that a misspelt one can be told from a
// real one. Whatever lies under a listed name is left to the code that reads it.
const settingNames = `
$schema

defaultProjectTrust
sessionDir

defaultProvider
defaultModel
defaultThinkingLevel
enabledModels
fallbackModels
httpIdleTimeoutMs

steeringMode
followUpMode
retry.enabled
retry.maxRetries
retry.baseDelayMs
compaction.enabled
compaction.reserveTokens
compaction.keepRecentTokens

shellPath
shellCommandPrefix
sandbox.allow
sandbox.hide
sandbox.passEnv
permissions.allow
permissions.ask
permissions.deny
undo.enabled

defaultTools
agents
skills
prompts

plugins
pluginLimits.computeSeconds
pluginLimits.memoryMiB

theme
themes
tuiMode
hideThinkingBlock
doubleEscapeAction
externalEditor
notify
`

// namesUnder lists the names that may follow a path, which is empty at the top.
func namesUnder(path []string) []string {
	prefix := strings.Join(append(slices.Clip(path), ""), ".")
	var names []string
	for full := range strings.FieldsSeq(settingNames) {
		if rest, ok := strings.CutPrefix(full, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// properName returns the name under a path that was written in any letter case.
func properName(path []string, written string) (string, bool) {
	for _, name := range namesUnder(path) {
		if strings.EqualFold(name, written) {
			return name, true
		}
	}
	return "", false
}

// checkNames warns of each name in a section that is no setting, and mends one
// that differs from a setting only in letter case.
func (c *Config) checkNames(l layer, section map[string]any, path []string) error {
	for _, written := range slices.Sorted(maps.Keys(section)) {
		name, ok := properName(path, written)
		if !ok {
			keys := append(slices.Clip(path), written)
			c.Warn("%s: %q is not a setting and is ignored%s", l.place(keys), strings.Join(keys, "."), suggestSetting(path, written))
			continue
		}
		value := section[written]
		delete(section, written)
		section[name] = value

		keys := append(slices.Clip(path), name)
		below := namesUnder(keys)
		if len(below) == 0 || value == nil {
			continue // the code that reads the setting decides what it may hold
		}
		inner, ok := value.(map[string]any)
		if !ok {
			return fmt.Errorf("%s: %s must be an object in { }, with any of: %s", l.place(keys), strings.Join(keys, "."), strings.Join(below, ", "))
		}
		if err := c.checkNames(l, inner, keys); err != nil {
			return err
		}
	}
	return nil
}

// checkRepeats refuses a setting that is written twice. Decoding would keep the
// second alone, and so a pasted block of rules would quietly undo an older one.
func (d *Document) checkRepeats(path ...string) error {
	seen := map[string]bool{}
	for _, member := range members(d.find(d.spelling(path))) {
		name, ok := properName(path, memberName(member))
		if !ok {
			continue
		}
		keys := append(slices.Clip(path), name)
		if seen[name] {
			return fmt.Errorf("%s: %s is set twice; merge the two", d.place(member.Value.StartOffset), strings.Join(keys, "."))
		}
		seen[name] = true
		if err := d.checkRepeats(keys...); err != nil {
			return err
		}
	}
	return nil
}

func suggestSetting(path []string, written string) string {
	if len(path) == 0 && strings.Contains(written, ".") {
		return `; write a dotted name as nested objects: {"retry": {"enabled": false}}`
	}
	return plain.Suggest(written, namesUnder(path))
}
