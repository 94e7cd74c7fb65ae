// Package footprint keeps a process's resident memory to what it uses.
//
// Every linked package runs its init in every process, which maps about half of
// the binary. A helper never touches most of those pages again, and nor does a
// mode that has no use for the terminal UI or for WASM.
package footprint

import (
	"os"
	"runtime/debug"
	"time"
)

// While launching there is room for twice Go's usual garbage, so that no
// collection comes before the first request or frame. Afterwards there is room
// for half: the heap is mostly a context that stays, so collecting costs little.
const (
	launchPercent  = 200
	settledPercent = 50
	launchTime     = 100 * time.Millisecond
)

// Launch puts speed first for a moment, and then calls [Settle].
func Launch() {
	allowGarbage(launchPercent)
	time.AfterFunc(launchTime, Settle)
}

// Settle lets go of what only starting up needed, and keeps less garbage from then on.
func Settle() {
	allowGarbage(settledPercent)
	shed()
}

func allowGarbage(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
