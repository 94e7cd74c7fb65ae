// Smith is a coding agent for the terminal. Run smith --help for its usage.
package main

import (
	"os"
	"time"

	"smith.example/smith"
	"smith.example/smith/internal/footprint"
	"smith.example/smith/internal/frontend/cli"
)

// launched is long enough for the first request or the first frame to be out.
const launched = 100 * time.Millisecond

func main() {
	smith.RunHelper()
	time.AfterFunc(launched, footprint.Settle)
	os.Exit(cli.Main(os.Args[1:]))
}
