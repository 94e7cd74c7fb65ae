// Package limits holds the limits that a user, a model or a plugin can reach,
// each with its reason. docs/reference/limits.md is generated from it.
//
// Any other limit is an unexported constant in the package that uses it. The
// few that several packages share are at the end of a file here, below a
// comment that begins "Tuning,", and the page leaves them out.
package limits

//go:generate go run ./gen ../../docs/reference/limits.md
