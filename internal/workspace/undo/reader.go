package undo

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/files"
)

// A file's times come from a clock that ticks every few milliseconds, and on some file systems every other second.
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
	for _, field := range [...]int64{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), int64(stat.Ino), int64(stat.Mode)} {
		sum = (sum ^ uint64(field)) * 0x9e3779b97f4a7c15
		sum ^= sum >> 32
	}
	return sum | 1
}

func mode(stat *unix.Stat_t) uint32 { return uint32(stat.Mode) } //nolint:unconvert // it is narrower on darwin

func isAbsent(path string) bool { return files.IsAbsent(unix.Lstat(path, new(unix.Stat_t))) }

// statResult is what was found at a path. It is valid while its directory stays open.
type statResult struct {
	unix.Stat_t
	// name is the log's name for the file, which lies at base in the open directory dir.
	name, base string
	dir        int
	// err is nil if something is there.
	err error
}

// statPath looks at a path that has no symlink but perhaps at its end.
func statPath(name, path string) *statResult {
	f := &statResult{name: name, base: path, dir: unix.AT_FDCWD}
	f.err = unix.Lstat(path, &f.Stat_t)
	return f
}

func (f *statResult) exists() bool { return f.err == nil }
func (f *statResult) kind() uint32 { return mode(&f.Stat_t) & unix.S_IFMT }
func (f *statResult) isFile() bool { return f.exists() && f.kind() == unix.S_IFREG }
func (f *statResult) isDir() bool  { return f.exists() && f.kind() == unix.S_IFDIR }
func (f *statResult) born() int64  { return born(f.dir, f.base, &f.Stat_t) }

// isLarge reports whether a copy is worth avoiding.
func (l *Log) isLarge(f *statResult) bool { return f.isFile() && f.Size > l.config.LargeBytes }

func (f *statResult) isLinked() bool { return f.exists() && !f.isDir() && f.Nlink > 1 }

func (f *statResult) hasContent() bool { return f.isFile() || f.exists() && f.kind() == unix.S_IFLNK }

// outline is the version of what has no content, and the rest of the version of what has.
func (f *statResult) outline() version {
	switch {
	case files.IsAbsent(f.err):
		return version{}
	case f.err != nil:
		return version{Gap: unreadable}
	case f.kind() == unix.S_IFCHR || f.kind() == unix.S_IFBLK:
		return version{Mode: mode(&f.Stat_t), Gap: special}
	}
	return version{Mode: mode(&f.Stat_t)}
}

func (f *statResult) byIdentity() version {
	return version{Mode: mode(&f.Stat_t), Hash: identity(&f.Stat_t, f.born()), Gap: byIdentity}
}

// open follows no symlink, or a command that swapped one in could have a hidden file copied and later restored.
func (f *statResult) open() (int, error) {
	if f.dir == unix.AT_FDCWD {
		return files.OpenPath(f.base)
	}
	return files.OpenAt(f.dir, f.base, unix.O_RDONLY, 0)
}

// openFile fails for all but a regular file.
func (f *statResult) openFile() (*os.File, error) {
	if !f.isFile() {
		return nil, errUnreadable
	}
	fd, err := f.open()
	if err != nil {
		return nil, errUnreadable
	}
	return os.NewFile(uintptr(fd), f.name), nil
}

// hasWriter reports whether a process has the file open for writing, and whether that could be found out.
func (f *statResult) hasWriter() (writer, known bool) {
	if !f.isFile() {
		return false, true
	}
	fd, err := f.open()
	if err != nil {
		return false, false
	}
	defer unix.Close(fd)
	if writer, known = files.HasWriter(fd); known {
		return writer, true
	}
	// A database holds a lock for as long as it is open.
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	writer = unix.FcntlFlock(uintptr(fd), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
	return writer, writer
}

// fileReader examines paths, following no symlink. Those of one directory are quickest in a row.
type fileReader struct {
	log *Log
	// into gets the contents. If it is nil, they are only hashed.
	into *segment
	// copies gathers the files that have been copied and that some version knows by identity. The caller records them.
	copies []copied
	// knowsInode is [Log.knowsInode], for callers that hold l.mu and those that do not.
	knowsInode func(uint64) bool

	dir    *os.File
	dirFD  int
	dirOf  string
	dirErr error
	buffer []byte
	names  map[string]map[string]bool // by directory
}

// newReader is for a caller that does not hold l.mu.
func (l *Log) newReader(into *segment) *fileReader {
	return &fileReader{log: l, into: into, knowsInode: func(inode uint64) bool {
		l.mu.RLock()
		defer l.mu.RUnlock()
		return l.knowsInode(inode)
	}}
}

// newLockedReader is for a caller that does.
func (l *Log) newLockedReader(into *segment) *fileReader {
	return &fileReader{log: l, into: into, knowsInode: l.knowsInode}
}

func (r *fileReader) close() {
	if r.dir != nil {
		_ = r.dir.Close()
	}
	r.dir, r.dirOf = nil, ""
}

func (r *fileReader) stat(name string) *statResult {
	path := r.log.path(name)
	f := &statResult{name: name, base: filepath.Base(path)}
	if dir := filepath.Dir(path); dir != r.dirOf {
		r.close()
		if r.dir, r.dirErr = files.OpenDir(dir); r.dirErr == nil {
			r.dirFD = int(r.dir.Fd())
		}
		r.dirOf = dir
	}
	if f.err = r.dirErr; f.err != nil {
		return f
	}
	f.dir = r.dirFD
	f.err = unix.Fstatat(f.dir, f.base, &f.Stat_t, unix.AT_SYMLINK_NOFOLLOW)
	return f
}

// errUnreadable wraps the errors that are the file's, and not the store's.
var errUnreadable = errors.New("it cannot be read")

// copy returns a file's version, with its content saved.
func (r *fileReader) copy(f *statResult) (version, error) { return r.copyWith(f, r.copyLarge) }

// copyAgain is copy for a file whose content is probably saved already, as git's index mostly is. It hashes a large
// file first, which takes a fifth of the time of cutting it into chunks.
func (r *fileReader) copyAgain(f *statResult) (version, error) {
	return r.copyWith(f, func(f *statResult) (hash, error) {
		if sum, err := new(fileReader).copyLarge(f); err != nil || r.into == nil || r.into.hasAllChunks(sum) {
			return sum, err
		}
		return r.copyLarge(f)
	})
}

func (r *fileReader) copyWith(f *statResult, copyLarge func(*statResult) (hash, error)) (v version, err error) {
	if v = f.outline(); !f.hasContent() {
		return v, nil
	}
	if f.Size > maxChunk && !r.log.memoryOnly(f.name) {
		v.Hash, err = copyLarge(f)
	} else if data, readErr := r.bytes(f); readErr != nil {
		err = errUnreadable
	} else if r.into == nil {
		v.Hash = sha256.Sum256(data)
	} else {
		v.Hash, err = r.log.keep(r.into, f.name, data)
	}
	if err == nil && r.into != nil && r.knowsInode(f.Ino) {
		r.copies = append(r.copies, copied{Identity: f.byIdentity().Hash, Hash: v.Hash})
	}
	return v, err
}

func (r *fileReader) takeCopies() []copied {
	copies := r.copies
	r.copies = nil
	return copies
}

func (r *fileReader) copyLarge(f *statResult) (hash, error) {
	file, err := f.openFile()
	if err != nil {
		return hash{}, err
	}
	defer file.Close()
	content := io.NewSectionReader(file, 0, f.Size)
	if r.into != nil {
		return r.into.saveChunked(content)
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return hash{}, errUnreadable
	}
	return hash(sum.Sum(nil)), nil
}

// bytes returns a file's content or a symlink's target, which is valid until the next call.
func (r *fileReader) bytes(f *statResult) ([]byte, error) {
	if !f.isFile() {
		r.buffer = slices.Grow(r.buffer[:0], unix.PathMax)
		n, err := unix.Readlinkat(f.dir, f.base, r.buffer[:unix.PathMax])
		return r.buffer[:max(0, n)], err
	}
	fd, err := f.open()
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	r.buffer = slices.Grow(r.buffer[:0], int(f.Size))
	for int64(len(r.buffer)) < f.Size {
		n, err := unix.Read(fd, r.buffer[len(r.buffer):f.Size])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return r.buffer, err
		}
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	return r.buffer, nil
}

// holds reports whether what was found is a version.
func (r *fileReader) holds(f *statResult, v version) bool {
	if v.Gap == byIdentity {
		return f.exists() && f.byIdentity() == v
	}
	if f.outline().Mode != v.Mode {
		return false
	}
	hasher := fileReader{log: r.log, buffer: r.buffer}
	now, err := hasher.copy(f)
	r.buffer = hasher.buffer
	return err == nil && now == v
}

// spelled reports whether a path that can be opened is also spelled so on the disk. Where letter case is ignored, as
// on macOS, a file that was renamed still answers to its old name.
func (r *fileReader) spelled(name string) bool {
	if r.names == nil {
		r.names = map[string]map[string]bool{}
	}
	for ; name != "." && !filepath.IsAbs(name); name = filepath.Dir(name) {
		parent := filepath.Dir(name)
		if r.names[parent] == nil {
			dir, err := files.OpenDir(r.log.path(parent))
			if err != nil {
				return true
			}
			names, err := dir.Readdirnames(-1)
			_ = dir.Close()
			if err != nil {
				return true
			}
			r.names[parent] = set(names)
		}
		if !r.names[parent][filepath.Base(name)] {
			return false
		}
	}
	return true
}
