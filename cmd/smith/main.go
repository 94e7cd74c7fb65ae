// Smith is a coding agent for the terminal. Run smith --help for its usage.
package main

import (
	"os"

	"smith.example/smith"
	"smith.example/smith/internal/footprint"
	"smith.example/smith/internal/frontend/cli"
)

func main() {
	smith.RunHelper()
	footprint.Launch()
	os.Exit(cli.Main(os.Args[1:]))
}
