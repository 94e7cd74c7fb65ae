package print

import "golang.org/x/sys/unix"

// discardInput drops what has been typed on a terminal and not yet read.
func discardInput(fd int) { _ = unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
