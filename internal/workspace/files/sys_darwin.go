package files

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY

func renameExclusive(dir int, from, to string) error {
	return unix.RenameatxNp(dir, from, dir, to, unix.RENAME_EXCL)
}

func openAtOnce(string, uint64) (dir int, ok bool) { return -1, false }

// makePipe fails, since macOS cannot make one in an open directory.
func makePipe(int, string) error { return unix.ENOTSUP }

// HasWriter cannot tell on macOS whether a file is open for writing.
func HasWriter(int) (writer, known bool) { return false, false }
