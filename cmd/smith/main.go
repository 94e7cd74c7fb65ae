// Smith is a coding agent for the terminal. Run smith --help for its usage.
package main

import (
	"os"
	"runtime/debug"
	"time"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/cli"
)

func main() {
	app.RunHelper()
	tuneGC()
	os.Exit(cli.Main(os.Args[1:]))
}

// tuneGC allows twice Go's usual garbage during launch, so that no collection
// comes before the first request or frame. Afterwards it allows half: the heap
// is mostly a context that stays, so collecting costs little.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(200)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(50) })
}
