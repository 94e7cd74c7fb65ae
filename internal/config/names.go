package config

import (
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

func suggestSetting(path []string, written string) string {
	if len(path) == 0 && strings.Contains(written, ".") {
		return `; write a dotted name as nested objects: {"retry": {"enabled": false}}`
	}
	return plain.Suggest(written, namesUnder(path))
}
