// Package plugins holds the built-in Lua plugins, one folder each.
package plugins

import "embed"

// FS has the Lua files of every folder here.
//
//go:embed */*.lua
var FS embed.FS
