// Package docs holds the manual, so that the binary can show it to a user or to a model.
package docs

import "embed"

// FS has the guides, and in reference/ the generated pages and the annotations for lua-language-server.
//
//go:embed *.md reference
var FS embed.FS
