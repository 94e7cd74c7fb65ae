package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// OS returns the machine's file system.
func OS() FS { return osFS{} }

type osFS struct{}

func (o osFS) Create(path string) (File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	file, err := openFile(path, flags)
	if errors.Is(err, fs.ErrNotExist) {
		if err = o.makeDir(filepath.Dir(path)); err == nil {
			return openFile(path, flags)
		}
	}
	return file, err
}

func (o osFS) makeDir(dir string) error {
	parent := filepath.Dir(dir)
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = o.makeDir(parent); err == nil {
			err = os.Mkdir(dir, 0o700)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return o.SyncDir(parent)
}

func (osFS) Open(path string, write bool) (File, error) {
	if write {
		return openFile(path, os.O_RDWR)
	}
	return openFile(path, os.O_RDONLY)
}

func openFile(path string, flags int) (File, error) {
	// O_NONBLOCK keeps a FIFO from hanging the open, and means nothing to a file.
	file, err := os.OpenFile(path, flags|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	return &osFile{File: file}, nil
}

func (osFS) SyncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (osFS) Rename(from, to string) error              { return os.Rename(from, to) }
func (osFS) Remove(path string) error                  { return os.Remove(path) }
func (osFS) ReadDir(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }
func (osFS) Stat(path string) (fs.FileInfo, error)     { return os.Stat(path) }

type osFile struct {
	*os.File
	locked bool
	// linked is whether the file had a name when it was locked. Some file
	// systems count no links at all.
	linked bool
}

// Sync fails for a writer's file that has been deleted or replaced, which the
// system would continue writing and syncing until it is closed.
func (f *osFile) Sync() error {
	err := f.flush()
	if err == nil && f.linked && f.hasNoLink() {
		return ErrDeleted
	}
	return err
}

func (f *osFile) hasNoLink() bool {
	var stat unix.Stat_t
	return f.control("stat", func(fd uintptr) error { return unix.Fstat(int(fd), &stat) }) == nil && stat.Nlink == 0
}

func (f *osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, ErrForeign
	}
	return info.Size(), nil
}

// Lock uses a lock that belongs to the opening and not to the process, so that
// closing an observer cannot drop it. Such a lock names no process; the length
// of the locked range carries the id instead.
func (f *osFile) Lock() (int, error) {
	for {
		err := f.fcntl(setLock, &unix.Flock_t{Type: unix.F_WRLCK, Len: int64(os.Getpid())})
		if !errors.Is(err, unix.EAGAIN) {
			f.locked, f.linked = err == nil, !f.hasNoLink()
			return 0, err
		}
		if pid, err := f.Holder(); pid != 0 || err != nil {
			return pid, err
		}
	}
}

func (f *osFile) Holder() (int, error) {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Len: 1}
	if err := f.fcntl(getLock, &lock); err != nil || lock.Type == unix.F_UNLCK {
		return 0, err
	}
	if lock.Len == 0 { // another program has locked the whole file
		return int(lock.Pid), nil
	}
	return int(lock.Len), nil
}

// Close unlocks first: a child between fork and exec shares the opening, and
// would keep the lock a moment longer.
func (f *osFile) Close() error {
	if f.locked {
		_ = f.fcntl(setLock, &unix.Flock_t{Type: unix.F_UNLCK})
	}
	return f.File.Close()
}

func (f *osFile) fcntl(command int, lock *unix.Flock_t) error {
	return f.control("lock", func(fd uintptr) error { return unix.FcntlFlock(fd, command, lock) })
}

func (f *osFile) control(op string, call func(fd uintptr) error) error {
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	closed := conn.Control(func(fd uintptr) {
		for err = call(fd); errors.Is(err, unix.EINTR); {
			err = call(fd)
		}
	})
	if err = errors.Join(closed, err); err != nil {
		return &fs.PathError{Op: op, Path: f.Name(), Err: err}
	}
	return nil
}
