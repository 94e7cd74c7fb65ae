// Package extension is the plugin registry: it loads plugins into generations,
// serves them the API, and answers the host's questions from what they register.
//
// A [Runtime] belongs to one session, and holds its current generation. Every
// call from a plugin comes in by [generation.Invoke], and every call to a plugin
// goes out by [generation.Run]. Each other file has one subject: its entries of
// the API, and the methods of [host.Generation] that use what those register.
package extension

import (
	"slices"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/entries"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Table lists every entry of the API, in the order of the reference.
func Table() []api.Entry {
	return slices.Concat(
		eventEntries(), toolEntries(), demandEntries(), commandEntries(), promptEntries(), flagEntries(), providerEntries(),
		interfaceEntries(), actionEntries(), childEntries(), jobEntries(), scriptEntries(), stateEntries(), timeEntries(),
		entries.Entries(), uiEntries(), contextEntries(), reportEntries(), navigationEntries(),
	)
}

// Types lists the structs that only "type" tags mention, by their zero values.
func Types() []any {
	return []any{
		plugin.Result{}, plugin.Verdict{}, plugin.Completion{}, plugin.Finding{}, session.Work{},
		plugin.BashInput{}, plugin.ReadInput{}, plugin.WriteInput{}, plugin.EditInput{}, plugin.GrepInput{}, plugin.FindInput{}, plugin.LsInput{},
		plugin.ApplyPatchInput{}, EquivalentCall{},
		ProviderRequest{}, ProviderReply{}, ShownResult{}, RenderOptions{}, entries.FileProblem{},
	}
}

// alsoOnContext adds, for each entry, its twin that acts on the session of a ctx.
func alsoOnContext(list []api.Entry) []api.Entry {
	return append(list, collect(list, func(entry api.Entry) api.Entry {
		entry.Doc = "`" + entry.Title() + "`, for this context's session."
		entry.Name = "ctx." + entry.Name
		return entry
	})...)
}

func index(list []api.Entry) map[string]*api.Entry {
	byName := make(map[string]*api.Entry, len(list))
	for i := range list {
		byName[list[i].Name] = &list[i]
	}
	return byName
}

var (
	entriesByName = sync.OnceValue(func() map[string]*api.Entry { return index(Table()) })
	queriesByName = sync.OnceValue(func() map[string]*api.Entry { return index(queryEntries()) })
)
