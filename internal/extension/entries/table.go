// Package entries declares the plugin API: one file for each subject, with its
// entries, their types and what they need. An entry that reaches files, commands or
// the network asks the workspace's policy first.
package entries

import (
	"slices"
	"sync"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// Table lists every entry of the API, in the order of the reference. The list must not be changed.
func Table() []api.Entry { return sharedTable() }

var sharedTable = sync.OnceValue(newTable)

func newTable() []api.Entry {
	return slices.Concat(
		eventEntries(),
		toolEntries(),
		demandEntries(),
		commandEntries(),
		promptEntries(),
		flagEntries(),
		providerEntries(),
		interfaceEntries(),
		actionEntries(),
		childEntries(),
		jobEntries(),
		scriptEntries(),
		stateEntries(),
		timeEntries(),
		textEntries(),
		readEntries(),
		changeEntries(),
		searchEntries(),
		resourceEntries(),
		systemEntries(),
		policyEntries(),
		undoEntries(),
		repoEntries(),
		treeEntries(),
		uiEntries(),
		contextEntries(),
		historyEntries(),
		workEntries(),
		reportEntries(),
		navigationEntries(),
	)
}

// Types lists the structs that only "type" tags mention, by their zero values.
func Types() []any {
	return []any{
		plugin.Result{},
		plugin.Verdict{},
		plugin.Completion{},
		plugin.Finding{},
		session.Work{},
		plugin.BashInput{},
		plugin.ReadInput{},
		plugin.WriteInput{},
		plugin.EditInput{},
		plugin.GrepInput{},
		plugin.FindInput{},
		plugin.LsInput{},
		plugin.ApplyPatchInput{},
		plugin.BashDetails{},
		plugin.ReadDetails{},
		plugin.ChangeDetails{},
		plugin.SearchDetails{},
		extension.EquivalentCall{},
		Selection{},
		SelectChange{},
		extension.ProviderRequest{},
		extension.ProviderReply{},
		session.ShownResult{},
		RenderOptions{},
		EditorLook{},
		session.EditorQuery{},
		session.EditorChange{},
		FileProblem{},
	}
}

// alsoOnContext adds, for each entry, its twin that acts on the session of a ctx.
func alsoOnContext(list []api.Entry) []api.Entry {
	return append(list, api.Collect(list, func(entry api.Entry) api.Entry {
		entry.Doc = "`" + entry.Title() + "`, for this context's session."
		entry.Name = "ctx." + entry.Name
		return entry
	})...)
}

var entriesByName = sync.OnceValue(func() map[string]*api.Entry {
	list := Table()
	byName := make(map[string]*api.Entry, len(list))
	for i := range list {
		byName[list[i].Name] = &list[i]
	}
	return byName
})

// API returns what a runtime serves to its plugins and frontends.
func API() extension.API {
	return extension.API{Entries: entriesByName(), Query: answerQuery, Check: checkImplementations}
}

// registryOf returns the registry of the generation that a call runs under.
func registryOf(c *api.Call) *extension.Registry { return extension.Of(c).Registry }

// failing returns a maker of entries that take one capability, and whose errors are to be expected.
func failing(
	needs, untrusted api.Capability, phase api.Phase,
) func(name, doc string, fn any, params ...string) api.Entry {
	return func(name, doc string, fn any, params ...string) api.Entry {
		return api.Entry{
			Name:      name,
			Doc:       doc,
			Params:    params,
			Needs:     needs,
			Untrusted: untrusted,
			Phase:     phase,
			Fails:     true,
			Func:      fn,
		}
	}
}
