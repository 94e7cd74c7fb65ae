package journal

import "golang.org/x/sys/unix"

const (
	setLock = unix.F_OFD_SETLK
	getLock = unix.F_OFD_GETLK
)

// flush leaves out the file's times, which fsync would store as well.
func (f *osFile) flush() error {
	return f.control("sync", func(fd uintptr) error { return unix.Fdatasync(int(fd)) })
}
