package monitor

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// OpenTerminal carries out the open of a path in /dev/pts, if that terminal is the command's own. Landlock could
// only open the whole folder, and with it the user's terminals.
func (c *Call) OpenTerminal(path string) syscall.Errno {
	if !c.ownsTerminal(path) {
		return unix.EACCES
	}
	flags := c.openFlags & (unix.O_ACCMODE | unix.O_NONBLOCK | unix.O_APPEND)
	fd, err := unix.Open(path, flags|unix.O_NOCTTY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return unix.EIO
	}
	defer unix.Close(fd)
	given, err := c.Give(fd, AnyFD, c.openFlags)
	if err != nil {
		return unix.EMFILE
	}
	return c.Return(given)
}

// ownsTerminal reports whether a process of the command has either end of the terminal open.
func (c *Call) ownsTerminal(path string) bool {
	if holdsTerminal(c.thread, path) {
		return true
	}
	m, found := c.command.monitor, false
	eachProcess(func(process, session int) {
		m.mu.Lock()
		own := m.sessions[session] == c.command
		m.mu.Unlock()
		found = found || own && holdsTerminal(process, path)
	})
	return found
}

func holdsTerminal(process int, path string) bool {
	index := []byte("\ntty-index:\t" + strings.TrimPrefix(path, "/dev/pts/") + "\n")
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", process))
	for _, entry := range entries {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", process, entry.Name()))
		if target != path && !strings.HasSuffix(target, "/ptmx") {
			continue
		}
		info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%s", process, entry.Name()))
		_, rest, _ := strings.Cut(string(info), "flags:")
		var flags int
		// A descriptor that only names a file can be had for anyone's terminal.
		_, err := fmt.Sscanf(rest, "%o", &flags)
		if err == nil && flags&unix.O_PATH == 0 && (target == path || bytes.Contains(info, index)) {
			return true
		}
	}
	return false
}
