package files

import "golang.org/x/sys/unix"

// searchOnly opens a directory that may be passed through but not listed.
const searchOnly = unix.O_PATH

func renameExclusive(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}
