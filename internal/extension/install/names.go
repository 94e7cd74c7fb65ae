package install

import (
	"strings"

	"smith.example/smith/internal/extension/api"
)

// reserved reports whether only a built-in plugin can have a name. Those added since may share theirs with a plugin
// that a user already has.
func reserved(name string) bool {
	const names = " agents code compaction fetch jobs layout permissions plan prompt rules session skills templates " +
		"tool_search tools undo vcs "
	return strings.Contains(names, " "+name+" ")
}

// FreeName renames the built-in plugin of a name to smith:NAME, unless the name is reserved, so that both can load.
func FreeName(plugins []*api.Plugin, name string) {
	for _, p := range plugins {
		if p.Tier == api.BuiltIn && p.Name == name && !reserved(name) {
			p.Name = "smith:" + name
		}
	}
}
