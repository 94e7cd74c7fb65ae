package install

import (
	"slices"
	"strings"

	"smith.example/smith/internal/extension/api"
)

// reserved reports whether only a built-in plugin can have a name. Those added since may share theirs with a plugin
// that a user already has.
func reserved(name string) bool {
	const names = "agents code compaction fetch jobs layout permissions plan prompt rules session skills templates " +
		"tool_search tools undo vcs"
	return slices.Contains(strings.Fields(names), name)
}

const builtInPrefix = "smith:"

// builtInName is a name for a built-in plugin that no other plugin can have.
func builtInName(name string) string {
	if reserved(name) {
		return name
	}
	return builtInPrefix + name
}

// ShortenNames turns each built-in plugin's smith:NAME into NAME, unless another of the plugins has that name.
func ShortenNames(plugins []*api.Plugin) {
	for _, p := range plugins {
		name, found := strings.CutPrefix(p.Name, builtInPrefix)
		if found && p.Tier == api.BuiltIn &&
			!slices.ContainsFunc(plugins, func(other *api.Plugin) bool { return other.Name == name }) {
			p.Name = name
		}
	}
}
