// Package limits holds every bound in smith, each with its reason.
// docs/limits.md is generated from it.
package limits

//go:generate go run ./gen ../../docs/limits.md
