// Command reference writes the plugin API's reference pages, its LuaLS
// annotations and its bindings for Go and Rust, from the one table that declares the API.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

//go:generate go run . ../../..

const generated = "Generated from the API table by `make generate`; do not edit."

// files returns the text of each generated file, by its path in the repository.
func files() map[string]string {
	m := describeAPI()
	methods, types := m.goFiles()
	return map[string]string{
		"docs/reference/plugin-api.md":         m.page(),
		"docs/reference/plugin-types.md":       m.typesPage(false),
		"docs/reference/plugin-event-types.md": m.typesPage(true),
		"docs/reference/smith.d.lua":           m.annotations(),
		"plugin/smithapi/methods.go":           methods,
		"plugin/smithapi/types.go":             types,
		"wit/guest/api.go":                     m.goGuest(),
		"wit/rust/api.rs":                      m.rustGuest(),
	}
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: reference REPOSITORY")
		os.Exit(2)
	}
	for name, text := range files() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(text), 0o644); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
