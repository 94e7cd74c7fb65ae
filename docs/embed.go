// Package docs holds the manual, so that the binary can show it to a user or to a model.
package docs

import "embed"

// FS has every page, and the plugin API's annotations for lua-language-server.
//
//go:embed *.md smith.d.lua
var FS embed.FS
