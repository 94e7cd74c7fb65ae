// Package wit holds the contract of WASM plugins, and its libraries for Go and Rust,
// so that the binary can hand them to a new plugin.
package wit

import "embed"

// FS has the WIT file, the source of package guest, and the Rust module.
//
//go:embed smith-plugin.wit guest/*.go rust/*.rs
var FS embed.FS
