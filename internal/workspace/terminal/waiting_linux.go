package terminal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	getModes = unix.TCGETS
	// maxLineBytes is the kernel's buffer for a line in canonical mode.
	maxLineBytes = 4096
)

// hasBlockedReader reports whether a process is blocked in a read of the terminal. Such a reader holds the terminal's
// read lock, so a non-blocking read of no bytes fails.
func hasBlockedReader(slave *os.File) (blocked bool) {
	control(slave, func(fd int) {
		_, err := unix.Read(fd, nil)
		blocked = err == unix.EAGAIN
	})
	return blocked
}

// isComputing reports whether a process in the terminal's foreground is running, or waiting for a disk.
func isComputing(master *os.File) bool {
	foreground := 0
	control(master, func(fd int) { foreground, _ = unix.IoctlGetInt(fd, unix.TIOCGPGRP) })
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		stat, _ := os.ReadFile(dir + "/stat")
		state, parent, group := "", 0, 0
		_, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group)
		if err == nil && group == foreground && (state == "R" || state == "D") {
			return true
		}
	}
	return false
}
