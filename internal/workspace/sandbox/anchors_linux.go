package sandbox

import (
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
)

// anchors are the files that stood at the zones' paths when a view was made.
// Mounts and Landlock rules hold to files, not to paths: when git replaces its
// config from outside, the view no longer guards it.
type anchors map[string]anchored

type anchored struct {
	// fd is -1 for an absent file. It keeps the inode's number from being reused.
	fd         int
	dev, inode uint64
	dir        bool
}

func anchor(zones []policy.Zone) anchors {
	found := anchors{}
	for _, zone := range zones {
		a := anchored{fd: -1}
		if fd, err := openPath(zone.Path); err == nil {
			a.fd = fd
		}
		var stat unix.Stat_t
		if unix.Lstat(zone.Path, &stat) == nil {
			if a.fd >= 0 {
				_ = unix.Fstat(a.fd, &stat)
			}
			a.dev, a.inode, a.dir = stat.Dev, stat.Ino, stat.Mode&unix.S_IFMT == unix.S_IFDIR
		}
		found[zone.Path] = a
	}
	return found
}

// openPath follows no symlink. Zones are resolved, so one that has appeared on
// the way since may have been put there by a command.
func openPath(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

func (found anchors) current() bool {
	for path, a := range found {
		var stat unix.Stat_t
		_ = unix.Lstat(path, &stat)
		if stat.Dev != a.dev || stat.Ino != a.inode {
			return false
		}
	}
	return true
}

func (found anchors) close() {
	for _, a := range found {
		if a.fd >= 0 {
			_ = unix.Close(a.fd)
		}
	}
}
