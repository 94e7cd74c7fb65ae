package provider

import (
	"slices"

	"smith.example/smith/internal/provider/wire"
)

// describeCaching says how a model's cache and reasoning can be kept. A gateway
// may refuse what is new, so that is sent only to a service's own address.
func describeCaching(t *wire.Target, ownAddress bool) {
	id := makersID(t.ID)
	name := words(id)
	named := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(name, word) })
	}
	_, version := family(id)
	atLeast := func(least ...int) bool { return slices.Compare(version, least) >= 0 }
	c := &t.Compat
	c.BoundThinking = named("claude") && atLeast(5)
	if !ownAddress {
		return
	}
	c.LongCache = t.Provider == "anthropic" || t.Provider == "openrouter"
	c.ToolChanges = t.Provider == "anthropic" && (atLeast(5, 5) || named("opus", "fable") && atLeast(4, 8))
	c.AdditionalTools = (t.Provider == "openai" || t.Provider == chatGPT) && atLeast(5, 6) &&
		named("sol", "terra", "luna", "astra") && !named("healthcare")
}
