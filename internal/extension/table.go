// Package extension is the plugin registry: it loads plugins into generations,
// serves them the API, and answers the host's questions from what they register.
package extension

import (
	"slices"
	"sync"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/primitives"
)

// Table lists every entry of the API, in the order of the reference.
func Table() []api.Entry {
	return slices.Concat(primitives.Files(), primitives.System(), primitives.UI())
}

// Events lists every event, in the order of the reference.
func Events() []api.Event { return nil }

// Types lists the structs that only "type" tags mention, by their zero values.
func Types() []any { return nil }

var _ = sync.OnceValue[int]
