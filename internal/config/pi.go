package config

import (
	"errors"
	"maps"
	"strings"
)

// piSettingNames lists the settings that Pi has, or still reads, and smith lacks.
const piSettingNames = `
autocompleteMaxVisible branchSummary cacheWarming codemode collapseChangelog
compaction.modelOverrides deviceId editorPaddingX enableAnalytics enableSkillCommands
extensionChangelogVersions extensions fullscreenCopyOnSelect fullscreenExitOutput
fullscreenScrollbar fullscreenWheelScrollLines httpProxy images lastChangelogVersion
markdown modelThinkingLevels notices npmCommand outputPad packages queueMode quietStartup
radiusIntroShown retry.maxAgentDelayMs retry.maxDelayMs retry.provider selfUpdateCommand
sessionShareDestination showCacheMissNotices showHardwareCursor terminal thinkingBudgets
trackingId transport treeFilterMode warnings websocketConnectTimeoutMs websockets
`

// dropPiSettings removes what is meant for Pi from a layer of a project's .pi/,
// where it is not a mistake and so gets no warning.
func (t table) dropPiSettings(l layer) {
	for name := range strings.FieldsSeq(piSettingNames) {
		l.remove(splitName(name))
	}
	maps.DeleteFunc(l.values, func(written string, _ any) bool {
		name, known := t.properName(nil, written)
		s := t.find([]string{name})
		return known && s != nil && s.smithOnly
	})
}

// FilterPiSettings removes from Pi's settings those that smith cannot use. It
// returns the reason for each, by dotted name.
func FilterPiSettings(values map[string]any) map[string]error {
	t, l, removed := table(Table()), layer{values: values}, map[string]error{}
	for _, p := range t.check(values, nil) {
		l.remove(p.keys)
		removed[strings.Join(p.keys, ".")] = p.err
	}
	for _, s := range t {
		if s.smithOnly && l.get(s.keys) != nil {
			l.remove(s.keys)
			removed[s.Name] = errors.New("it would not mean the same in smith; set it again if you want it")
		}
	}
	return removed
}

func (l layer) remove(keys []string) {
	section, _ := l.get(keys[:len(keys)-1]).(map[string]any)
	delete(section, keys[len(keys)-1])
}
