package files

import (
	"errors"

	"golang.org/x/sys/unix"
)

// searchOnly opens a directory that may be passed through but not listed.
const searchOnly = unix.O_PATH

func renameExclusive(dir int, from, to string) error {
	return unix.Renameat2(dir, from, dir, to, unix.RENAME_NOREPLACE)
}

// openAtOnce opens a path that has no symlink in one system call, from Linux 5.6 on.
func openAtOnce(path string, flags uint64) (fd int, ok bool) {
	if path == "" || path[0] != '/' {
		path = "/" + path
	}
	how := unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	return fd, err == nil
}

func makePipe(dir int, name string) error { return unix.Mkfifoat(dir, name, 0o600) }

// HasWriter reports whether any process has a file open or mapped for writing, which is when the kernel refuses a
// read lease. Only the file's owner can ask. The caller ends the lease at once, by closing the file.
func HasWriter(fd int) (writer, known bool) {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		return false, true
	}
	var disk unix.Statfs_t
	// A network file system also refuses a lease that its server has not delegated.
	local := unix.Fstatfs(fd, &disk) == nil && disk.Type != unix.NFS_SUPER_MAGIC &&
		uint32(disk.Type) != unix.SMB2_SUPER_MAGIC && uint32(disk.Type) != unix.CIFS_SUPER_MAGIC
	known = local && errors.Is(err, unix.EAGAIN)
	return known, known
}
