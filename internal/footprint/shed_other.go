//go:build !linux

package footprint

// shed does nothing on this system.
func shed() {}
