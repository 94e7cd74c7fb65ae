// Package wit holds the contract of WASM plugins, and its library for Go guests,
// so that the binary can hand them to a new plugin.
package wit

import "embed"

// FS has the WIT file, and the source of package guest.
//
//go:embed smith-plugin.wit guest/*.go
var FS embed.FS
