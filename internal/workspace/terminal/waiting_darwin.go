package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	getModes = unix.TIOCGETA
	// maxLineBytes is the kernel's buffer for a line in canonical mode.
	maxLineBytes = 1024
)

// macOS shows neither, so the terminal's mode and its silence decide.
func hasBlockedReader(*os.File) bool { return false }
func isComputing(*os.File) bool      { return false }
