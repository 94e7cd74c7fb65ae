package undo

import (
	"errors"

	"golang.org/x/sys/unix"
)

// born returns when a file was made, or zero if its file system does not say.
func born(dir int, name string, _ *unix.Stat_t) int64 {
	var stat unix.Statx_t
	err := unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// hasWriter reports whether any process has a file open or mapped for writing, which is when the kernel refuses a
// read lease. Only the file's owner can ask. The caller ends the lease at once, by closing the file.
func hasWriter(fd int) (writer, known bool) {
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

// syncsWholeDisk is set if syncDisk works, which is cheaper than a sync for each of many files.
const syncsWholeDisk = true

func syncDisk(fd int) error { return unix.Syncfs(fd) }
