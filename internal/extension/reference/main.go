// Command reference writes the plugin API's reference page and its LuaLS
// annotations, from the one table that declares the API.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

//go:generate go run . ../../../docs

const generated = "Generated from the API table by `make generate`; do not edit."

// files returns the text of each generated file, by its name in docs.
func files() map[string]string {
	m := describeAPI()
	return map[string]string{"plugin-api.md": m.page(), "plugin-types.md": m.typesPage(), "smith.d.lua": m.annotations()}
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: reference DOCS-FOLDER")
		os.Exit(2)
	}
	for name, text := range files() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o644); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
