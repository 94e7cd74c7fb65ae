package undo

import (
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

// syncsWholeDisk is set if syncDisk works, which is cheaper than a sync for each of many files.
const syncsWholeDisk = true

func syncDisk(fd int) error { return unix.Syncfs(fd) }
