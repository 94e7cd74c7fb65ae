package provider

import (
	"slices"
	"strconv"

	"smith.example/smith/internal/provider/wire"
)

// describeCaching says how a model's cache and reasoning can be kept. A gateway
// may refuse what is new, so that is sent only to a service's own address.
func describeCaching(t *wire.Target, ownAddress bool) {
	name := words(t.ID)
	named := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(name, word) })
	}
	since := func(major, minor int) bool { return slices.Compare(versionOf(name), []int{major, minor}) >= 0 }
	c := &t.Compat
	c.BoundThinking = named("claude") && since(5, 0)
	if !ownAddress {
		return
	}
	c.LongCache = t.Provider == "anthropic" || t.Provider == "openrouter"
	c.ToolChanges = t.Provider == "anthropic" && (since(5, 5) || named("opus", "fable") && since(4, 8))
	c.AdditionalTools = t.Provider == "openai" && since(5, 6) && named("sol", "terra", "luna", "astra") && !named("healthcare")
}

// versionOf returns the first two numbers in a name's words, zero where there is none.
func versionOf(name []string) []int {
	version := []int{0, 0}
	if at := slices.IndexFunc(name, isNumber); at >= 0 {
		for i, word := range name[at:min(at+2, len(name))] {
			version[i], _ = strconv.Atoi(word)
		}
	}
	return version
}
