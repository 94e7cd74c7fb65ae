package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/session"
)

// ErrNotEmpty is why a directory is not removed.
var ErrNotEmpty = errors.New("is not empty")

// Node is a file, a symlink, a pipe or a directory. The zero value is nothing.
type Node struct {
	// Mode has the type and the permissions, as stat gives them.
	Mode uint32
	// Content writes a file's content or a symlink's target.
	Content func(io.Writer) error
}

// The functions in this file are how undo changes a path. The caller records its intent before, and calls [SyncDir]
// after.

// inDir calls fn with a path's open directory, and its name there.
func inDir(path string, fn func(dir int, name string) error) error {
	dir, err := descend(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer closeFD(dir)
	return fn(dir, filepath.Base(path))
}

// Stage makes a node, other than a directory, beside a path, for [Install] to put in place. It gets the owner and
// attributes of the file that it is to replace. Unless sync is set, the caller syncs the file system in between.
func Stage(path string, node Node, sync bool) error {
	return inDir(path, func(dir int, name string) error {
		staged := stagedName(path)
		err := stage(dir, name, staged, node, sync)
		if errors.Is(err, fs.ErrExist) && unix.Unlinkat(dir, staged, 0) == nil {
			err = stage(dir, name, staged, node, sync)
		}
		if err != nil {
			_ = unix.Unlinkat(dir, staged, 0)
		}
		return err
	})
}

// Install renames what was staged for a path into place. Unless replace is set, nothing may be there.
func Install(path string, replace bool) error {
	return inDir(path, func(dir int, name string) error {
		if replace {
			return unix.Renameat(dir, stagedName(path), dir, name)
		}
		return create(dir, stagedName(path), name)
	})
}

// Unlink removes a file, or a directory if it is empty.
func Unlink(path string, isDir bool) error {
	return inDir(path, func(dir int, name string) error {
		if !isDir {
			return unix.Unlinkat(dir, name, 0)
		}
		err := unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
		if errors.Is(err, fs.ErrExist) {
			return ErrNotEmpty
		}
		return err
	})
}

// StageExisting moves what is at from to where [Install] finds it for a path. With link, it stays at from too.
func StageExisting(from, path string, link bool) error {
	return inDir(from, func(fromDir int, fromName string) error {
		return inDir(path, func(dir int, _ string) error {
			if link {
				return unix.Linkat(fromDir, fromName, dir, stagedName(path), 0)
			}
			return unix.Renameat(fromDir, fromName, dir, stagedName(path))
		})
	})
}

// Link gives what is at a path a second name, in a place that no command can change.
func Link(path, to string) error {
	return inDir(path, func(dir int, name string) error { return unix.Linkat(dir, name, unix.AT_FDCWD, to, 0) })
}

// OpenPath is [OpenAt] for reading what is at a path.
func OpenPath(path string) (fd int, err error) {
	if fd, ok := openAtOnce(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY); ok {
		return fd, nil
	}
	err = inDir(path, func(dir int, name string) (err error) {
		fd, err = OpenAt(dir, name, unix.O_RDONLY, 0)
		return err
	})
	return fd, err
}

// Chmod sets the permissions of what is at a path.
func Chmod(path string, mode uint32) error {
	return inDir(path, func(dir int, name string) error { return chmod(dir, name, mode) })
}

func chmod(dir int, name string, mode uint32) error {
	fd, err := OpenAt(dir, name, unix.O_RDONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return unix.Fchmodat(dir, name, mode&0o7777, unix.AT_SYMLINK_NOFOLLOW) // on Linux, this takes 6.6
	} else if err != nil {
		return err
	}
	defer closeFD(fd)
	return unix.Fchmod(fd, mode&0o7777)
}

// PutDir makes a directory unless it exists, and sets its permissions.
func PutDir(path string, mode uint32) error {
	return inDir(path, func(dir int, name string) error { return putDir(dir, name, mode) })
}

// Overwrite writes a file in place, so that its other hard links get the content too.
func Overwrite(path string, node Node) error {
	return inDir(path, func(dir int, name string) error {
		if err := chmod(dir, name, node.Mode|0o200); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		fd, err := OpenAt(dir, name, unix.O_WRONLY|unix.O_TRUNC, 0)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), name)
		err = node.Content(file)
		_ = unix.Fchmod(fd, node.Mode&0o7777) // only its owner can have changed that
		return cmp.Or(err, file.Sync(), file.Close())
	})
}

// adopt gives what root has made to the owner of its directory.
func adopt(dir int, name string) {
	var parent unix.Stat_t
	if os.Geteuid() == 0 && unix.Fstat(dir, &parent) == nil && parent.Uid != 0 {
		_ = unix.Fchownat(dir, name, int(parent.Uid), int(parent.Gid), unix.AT_SYMLINK_NOFOLLOW)
	}
}

func putDir(parent int, name string, mode uint32) error {
	if err := unix.Mkdirat(parent, name, 0o700); err == nil {
		adopt(parent, name)
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	var stat unix.Stat_t
	err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return cmp.Or(err, error(unix.ENOTDIR))
	}
	return chmod(parent, name, mode)
}

func stage(dir int, name, staged string, node Node, sync bool) error {
	switch node.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		var target strings.Builder
		if err := node.Content(&target); err != nil {
			return err
		}
		defer adopt(dir, staged)
		return unix.Symlinkat(target.String(), dir, staged)
	case unix.S_IFIFO:
		if err := makePipe(dir, staged); err != nil {
			return err
		}
		adopt(dir, staged)
		return chmod(dir, staged, node.Mode)
	}
	fd, err := OpenAt(dir, staged, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = node.Content(descriptor(fd))
	if old, openErr := OpenIn(dir, name); err == nil && openErr == nil {
		err = copyMetadata(fd, int(old.Fd()), node.Mode&0o7777)
		_ = old.Close()
	} else if err == nil {
		adopt(dir, staged)
		_ = unix.Fchmod(fd, node.Mode&0o7777) // some file systems have no modes
	} else if openErr == nil {
		_ = old.Close()
	}
	if err != nil || !sync {
		return cmp.Or(err, unix.Close(fd))
	}
	file := os.NewFile(uintptr(fd), name)
	return cmp.Or(file.Sync(), file.Close())
}

// descriptor writes to a file without the cost of an [os.File].
type descriptor int

func (d descriptor) Write(data []byte) (written int, err error) {
	for written < len(data) {
		n, err := unix.Write(int(d), data[written:])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return written, err
		}
		written += max(0, n)
	}
	return written, nil
}

const temporarySuffix = "restored"

func stagedName(path string) string {
	return temporaryPrefix(session.Effect{Target: path}) + temporarySuffix
}

// StagedPath is where what is staged for a path lies.
func StagedPath(path string) string { return filepath.Join(filepath.Dir(path), stagedName(path)) }

// IsTemporary reports whether a name is one that a write uses on its way.
func IsTemporary(name string) bool {
	return strings.HasPrefix(name, ".smith-") && len(name) == len(stagedName(""))
}

// RemoveStaged clears what was staged for a path and not installed.
func RemoveStaged(path string) {
	if dir, err := descend(filepath.Dir(path)); err == nil {
		_ = unix.Unlinkat(dir, stagedName(path), 0)
		closeFD(dir)
	}
}

// SyncDir makes the names in a directory durable, if it is still there.
func SyncDir(path string) error {
	dir, err := OpenDir(path)
	if err != nil {
		return nil //nolint:nilerr // its parent's sync covers its removal
	}
	defer dir.Close()
	return syncDir(dir)
}
