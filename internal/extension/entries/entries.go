// Package entries declares the entries of the plugin API that need nothing of
// the registry: those that only compute, and those that reach files, commands and
// the network. Each of the latter puts its access to the workspace's policy.
package entries

import (
	"slices"

	"smith.example/smith/internal/extension/api"
)

// Entries lists them in the order of the reference.
func Entries() []api.Entry {
	return slices.Concat(
		textEntries(), readEntries(), changeEntries(), searchEntries(), resourceEntries(),
		systemEntries(), policyEntries(), undoEntries(), repoEntries(),
	)
}

// failing returns a maker of entries that take one capability, and whose errors are to be expected.
func failing(needs api.Capability, phase api.Phase) func(name, doc string, fn any, params ...string) api.Entry {
	return func(name, doc string, fn any, params ...string) api.Entry {
		return api.Entry{Name: name, Doc: doc, Params: params, Needs: needs, Phase: phase, Fails: true, Func: fn}
	}
}
