// Package files reads and changes single files without ever damaging one.
//
// Every path given to it is absolute, has had its symlinks resolved, and has
// been allowed by the policy. The package follows no symlink itself, so a link
// that a running command swaps in after the check leads nowhere.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
)

// Reasons why a file is not read or changed.
var (
	ErrDirectory = errors.New("is a directory")
	ErrSpecial   = errors.New("is a pipe, socket or device, not a regular file")
	ErrBinary    = errors.New("is a binary file")
	ErrTooLarge  = fmt.Errorf("is larger than %d MiB", limits.WholeFileBytes>>20)
	ErrChanged   = errors.New("was changed by another program meanwhile")
	ErrLocked    = errors.New("is locked by another program")
	// ErrUnsynced is the only one that comes after a file has been changed.
	ErrUnsynced = errors.New("was changed, but the change may not survive a power cut")
)

// Open opens a regular file to read. It never blocks on a pipe or a device.
func Open(path string) (*os.File, error) {
	if path == "/" {
		return nil, ErrDirectory
	}
	dir, err := descend(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer closeFD(dir)
	return OpenIn(dir, filepath.Base(path))
}

// readTimeout is how long a read waits for a file that has no data yet. Some of the kernel's files look regular
// but never have any.
const readTimeout = 2 * time.Second

// OpenIn is like [Open], for a name in an open directory.
func OpenIn(dir int, name string) (*os.File, error) {
	// Merely opening a device or a pipe has effects, so look first.
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return nil, err
	}
	if err := requireRegular(&stat); err != nil {
		return nil, err
	}
	fd, err := OpenAt(dir, name, unix.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Fstat(fd, &stat); err == nil {
		err = requireRegular(&stat)
	}
	if err != nil {
		closeFD(fd)
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	if stat.Size == 0 {
		_ = file.SetReadDeadline(time.Now().Add(readTimeout)) // files on a disk take none
	}
	return file, nil
}

func requireRegular(stat *unix.Stat_t) error {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return nil
	case unix.S_IFDIR:
		return ErrDirectory
	case unix.S_IFLNK:
		return ErrChanged
	}
	return ErrSpecial
}

// OpenDir opens a directory to list it.
func OpenDir(path string) (*os.File, error) {
	if fd, ok := openAtOnce(path, unix.O_RDONLY|unix.O_DIRECTORY); ok {
		return os.NewFile(uintptr(fd), "."), nil
	}
	dir, err := descend(path)
	if err != nil {
		return nil, err
	}
	defer closeFD(dir)
	return OpenDirIn(dir, ".")
}

// OpenDirIn is like [OpenDir], for a name in an open directory.
func OpenDirIn(dir int, name string) (*os.File, error) {
	fd, err := openAt(dir, name, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// OpenAt opens a name in a directory, neither following a symlink nor waiting
// for the other end of a pipe, and returns the bare descriptor.
func OpenAt(dir int, name string, flags int, mode uint32) (int, error) {
	return openAt(dir, name, flags|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
}

func openAt(dir int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// descend opens a directory as a base for other names, and follows no symlink.
// Going one component at a time works everywhere, and its error says what is there.
func descend(path string) (int, error) {
	if dir, ok := openAtOnce(path, searchOnly|unix.O_DIRECTORY); ok {
		return dir, nil
	}
	dir, err := openAt(unix.AT_FDCWD, "/", searchOnly|unix.O_DIRECTORY, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || name == "" {
			continue
		}
		parent := dir
		dir, err = openAt(parent, name, searchOnly|unix.O_DIRECTORY, 0)
		closeFD(parent)
	}
	return dir, err
}

// closeFD closes a descriptor that nothing was written through.
func closeFD(fd int) { _ = unix.Close(fd) }

// Read returns all of a file's bytes.
func Read(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAll(file)
}

// Head returns the text that a regular file begins with, and nothing for
// anything else: a command may have put a pipe or an endless file there.
func Head(path string, size int64) string {
	file, err := Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, size))
	return Text(data)
}

func readAll(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limits.WholeFileBytes {
		return nil, ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(file, limits.WholeFileBytes+1))
	if size > limits.WholeFileBytes {
		return nil, ErrTooLarge
	}
	return data.Bytes(), err
}

// FileInfo describes a file or directory.
type FileInfo struct {
	Type     string      `json:"type" type:"\"file\"|\"directory\"|\"other\""`
	Size     int64       `json:"size" doc:"In bytes."`
	Mode     fs.FileMode `json:"mode" doc:"The permission bits."`
	Modified int64       `json:"modified" doc:"In Unix milliseconds."`
}

// Stat describes what is at a path.
func Stat(path string) (FileInfo, error) {
	dir, err := descend(filepath.Dir(path))
	if err != nil {
		return FileInfo{}, err
	}
	defer closeFD(dir)
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, filepath.Base(path), &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return FileInfo{}, err
	}
	info := FileInfo{
		Type:     "other",
		Size:     stat.Size,
		Mode:     fs.FileMode(stat.Mode).Perm(),
		Modified: stat.Mtim.Nano() / 1e6,
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type = "file"
	case unix.S_IFDIR:
		info.Type = "directory"
	case unix.S_IFLNK:
		info.Type = "symlink"
	}
	return info, nil
}
