// Package footprint keeps a process's resident memory to what it uses.
//
// Every linked package runs its init in every process, which maps about half of
// the binary. A helper never touches most of those pages again, and nor does a
// mode that has no use for the terminal UI or for WASM.
package footprint

import (
	"os"
	"runtime/debug"
)

// garbagePercent is half of Go's default. The heap is mostly a context that
// stays, so collecting twice as often costs little.
const garbagePercent = 50

// Settle lets go of what only starting up needed, and keeps less garbage from
// then on, unless GOGC says how much.
func Settle() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(garbagePercent)
	}
	shed()
}
