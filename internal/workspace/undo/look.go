package undo

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

// A file's times come from a clock that ticks every few milliseconds, and on
// some file systems only every other second.
const (
	clockTick  = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// racy reports whether something that happened at a moment, or later, could have been given a file's time.
func racy(fileTime, moment int64) bool {
	if fileTime%1e9 == 0 {
		return fileTime > moment-int64(coarseTick)
	}
	return fileTime > moment-int64(clockTick)
}

// stamp sums up metadata. It takes in the change time, which no program can set.
func stamp(stat *unix.Stat_t) uint64 {
	var sum uint64
	for _, field := range [...]uint64{uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano()), stat.Ino, uint64(stat.Mode)} {
		sum = (sum ^ field) * 0x9e3779b97f4a7c15
		sum ^= sum >> 32
	}
	return sum | 1
}

func mode(stat *unix.Stat_t) uint32 { return uint32(stat.Mode) } //nolint:unconvert // it is narrower on darwin

// absent reports whether an error means that nothing is at a path, as is so
// when a file or a symlink stands in the place of one of its directories.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func isAbsent(path string) bool { return absent(unix.Lstat(path, new(unix.Stat_t))) }

// sight is what was found at a path.
type sight struct {
	entry
	// changed is when it last changed, and born when it was made if that is known.
	changed, born int64
}

// looker examines paths, following no symlink. Those of one directory are quickest in a row.
type looker struct {
	log *Log
	// save is given each content. Without it, contents are only hashed.
	save   func(name string, sum hash, length int64, data io.Reader) error
	dir    *os.File
	dirOf  string
	buffer []byte
	names  map[string]map[string]bool // by directory
}

// lookUnlocked returns a looker that takes the log's lock for each content.
func (l *Log) lookUnlocked(ctx context.Context) *looker {
	return &looker{log: l, save: func(name string, sum hash, length int64, data io.Reader) error {
		return l.locked(ctx, func() error { return l.keep(name, sum, length, data) })
	}}
}

func (k *looker) close() {
	if k.dir != nil {
		_ = k.dir.Close()
		k.dir = nil
	}
}

// spelled reports whether a path that can be opened is also spelled so on the disk. Where
// letter case is ignored, as on macOS, a file that was renamed still answers to its old name.
func (k *looker) spelled(name string) bool {
	if k.names == nil {
		k.names = map[string]map[string]bool{}
	}
	for ; name != "." && !filepath.IsAbs(name); name = filepath.Dir(name) {
		parent := filepath.Dir(name)
		if k.names[parent] == nil {
			dir, err := files.OpenDir(k.log.path(parent))
			if err != nil {
				return true
			}
			names, err := dir.Readdirnames(-1)
			_ = dir.Close()
			if err != nil {
				return true
			}
			k.names[parent] = set(names)
		}
		if !k.names[parent][filepath.Base(name)] {
			return false
		}
	}
	return true
}

// look fails only if the content cannot be saved.
func (k *looker) look(name string) (s sight, err error) {
	const attempts = 3
	for range attempts {
		if s, err = k.lookOnce(name); !errors.Is(err, errMutated) {
			return s, err
		}
	}
	s.Version.Hash, s.Version.Gap = hash{}, unreadable
	return s, nil
}

func (k *looker) lookOnce(name string) (s sight, err error) {
	s.Path = name
	path, now := k.log.path(name), time.Now().UnixNano()
	if dir := filepath.Dir(path); k.dir == nil || dir != k.dirOf {
		k.close()
		k.dirOf = dir
		k.dir, err = files.OpenDir(dir)
	}
	var stat unix.Stat_t
	if err == nil {
		err = unix.Fstatat(int(k.dir.Fd()), filepath.Base(path), &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		if !absent(err) {
			s.Version.Gap = unreadable
		}
		return s, nil
	}
	s.entry = entry{Path: name, Version: version{Mode: mode(&stat)}, Stamp: stamp(&stat), Inode: stat.Ino}
	s.changed = stat.Ctim.Nano()
	switch {
	case s.Version.isDir():
		s.Stamp = 0
	case s.Version.isFile() && stat.Size > limits.WholeFileBytes:
		s.Version.Gap = oversized
	case s.Version.isFile() || stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		s.born = born(int(k.dir.Fd()), filepath.Base(path), &stat)
		err = k.read(&s, filepath.Base(path))
	default:
		s.Version.Gap = special
	}
	// With no stamp, the next smith takes a copy of its own.
	if s.Version.Gap == 0 && (racy(s.changed, now) || k.log.fleeting(name)) {
		s.Stamp = 0
	}
	return s, err
}

func (k *looker) read(s *sight, base string) error {
	if k.buffer == nil {
		k.buffer = make([]byte, 64<<10)
	}
	var content io.ReaderAt
	if s.Version.isFile() {
		file, err := files.OpenIn(int(k.dir.Fd()), base)
		if errors.Is(err, fs.ErrPermission) {
			s.Version.Gap = unreadable
			return nil
		} else if err != nil {
			return errMutated
		}
		defer file.Close()
		content = file
	} else {
		n, err := unix.Readlinkat(int(k.dir.Fd()), base, k.buffer)
		if err != nil {
			return errMutated
		}
		content = strings.NewReader(string(k.buffer[:n]))
	}
	sum := sha256.New()
	length, err := io.CopyBuffer(sum, io.NewSectionReader(content, 0, limits.WholeFileBytes+1), k.buffer)
	if err != nil || length > limits.WholeFileBytes {
		return errMutated
	}
	s.Version.Hash = hash(sum.Sum(nil))
	if k.save == nil {
		return nil
	}
	return k.save(s.Path, s.Version.Hash, length, io.NewSectionReader(content, 0, length))
}
