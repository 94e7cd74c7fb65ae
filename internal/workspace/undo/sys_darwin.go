package undo

import (
	"errors"

	"golang.org/x/sys/unix"
)

// born returns when a file was made, or zero if its file system does not say.
func born(_ int, _ string, stat *unix.Stat_t) int64 { return max(0, stat.Btim.Nano()) }

const syncsWholeDisk = false

func syncDisk(int) error { return errors.ErrUnsupported }
