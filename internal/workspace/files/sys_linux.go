package files

import "golang.org/x/sys/unix"

// searchOnly opens a directory that may be passed through but not listed.
const searchOnly = unix.O_PATH

func renameExclusive(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

// descendAtOnce is [descend] in one system call, from Linux 5.6 on.
func descendAtOnce(path string) (dir int, ok bool) {
	how := unix.OpenHow{Flags: searchOnly | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	dir, err := unix.Openat2(unix.AT_FDCWD, "/"+path, &how)
	return dir, err == nil
}

func makePipe(dir int, name string) error { return unix.Mkfifoat(dir, name, 0o600) }
