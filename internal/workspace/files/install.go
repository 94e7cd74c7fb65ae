package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/session"
)

// install carries out an intent, and says whether it took effect.
func install(intent session.Effect, old *locked, after Content, made *madeDirs) (session.Evidence, error) {
	dir, err := made.open(filepath.Dir(intent.Target))
	if err != nil {
		made.remove()
		return session.NotApplied, err
	}
	defer dir.Close()
	fd, name := int(dir.Fd()), filepath.Base(intent.Target)
	if after.Exists() {
		err = replace(fd, name, temporaryPrefix(intent)+rand.Text()[:8], old, after)
	} else {
		err = remove(fd, name, old)
	}
	if err != nil {
		made.remove()
		return session.NotApplied, err
	}
	if err := syncDir(dir); err != nil {
		return session.Unknown, fmt.Errorf("%w: %w", ErrUnsynced, err)
	}
	return session.Applied, nil
}

// replace writes data beside the file and renames it into place.
func replace(dir int, name, temporary string, old *locked, after Content) (err error) {
	mode := uint32(0o666)
	if old.Exists() || after.Mode != 0 {
		mode = 0o600
	}
	fd, err := OpenAt(dir, temporary, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("needs a new file in its directory, which cannot be made: %s", err.Error())
	}
	defer func() {
		if err != nil {
			_ = unix.Unlinkat(dir, temporary, 0)
		}
	}()
	file, template, mode := os.NewFile(uintptr(fd), name), old.file, permissions(&old.stat)
	if !old.Exists() && after.Mode != 0 {
		template, mode = file, uint32(after.Mode) // it keeps its own owner
	}
	if err := fill(file, after.Data, template, mode); err != nil {
		return err
	}
	if !old.Exists() {
		return create(dir, temporary, name)
	}
	if err := old.verify(dir, name); err != nil {
		return err
	}
	return unix.Renameat(dir, temporary, dir, name)
}

func remove(dir int, name string, old *locked) error {
	if err := old.verify(dir, name); err != nil {
		return err
	}
	return unix.Unlinkat(dir, name, 0)
}

func permissions(stat *unix.Stat_t) uint32 {
	return uint32(stat.Mode) & 0o7777 //nolint:unconvert // it is narrower on darwin
}

// fill writes a new file durably, and closes it. Given a template, it gets
// that file's owner and attributes, and the permissions.
func fill(file *os.File, data []byte, template *os.File, permissions uint32) error {
	_, err := file.Write(data)
	if err == nil && template != nil {
		err = copyMetadata(int(file.Fd()), int(template.Fd()), permissions)
	}
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

func copyMetadata(file, template int, permissions uint32) error {
	var stat unix.Stat_t
	if err := unix.Fstat(template, &stat); err != nil {
		return err
	}
	// Only root may give a file away, but a member may keep its group.
	if unix.Fchown(file, int(stat.Uid), int(stat.Gid)) != nil {
		_ = unix.Fchown(file, -1, int(stat.Gid))
	}
	copyAttributes(template, file)
	err := unix.Fchmod(file, permissions)
	if errors.Is(err, unix.EPERM) || errors.Is(err, errors.ErrUnsupported) {
		return nil // a file system without modes, such as FAT
	}
	return err
}

// copyAttributes carries over the extended attributes, and with them Linux's
// access lists and labels, that this user may set.
func copyAttributes(from, to int) {
	if size, err := unix.Flistxattr(from, nil); err != nil || size == 0 {
		return
	}
	buffer := make([]byte, 64<<10) // Linux's limit on a list and on a value
	size, err := unix.Flistxattr(from, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		// Any write takes a program's capabilities away.
		if size, err := unix.Fgetxattr(from, name, buffer); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(to, name, buffer[:size], 0)
		}
	}
}

// create renames a temporary file, unless the name has been taken meanwhile.
func create(dir int, temporary, name string) error {
	err := renameExclusive(dir, temporary, name)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		// Network file systems cannot check and rename in one step.
		if err = unix.Fstatat(dir, name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW); err == nil {
			return ErrChanged
		}
		err = unix.Renameat(dir, temporary, dir, name)
	}
	if errors.Is(err, fs.ErrExist) {
		return ErrChanged
	}
	return err
}

func syncDir(dir *os.File) error {
	err := dir.Sync()
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // this file system cannot sync a directory
	}
	return err
}

// madeDirs are the directories that a write has made, outermost first.
type madeDirs []string

// open opens a directory, durably making it and its parents if need be.
func (m *madeDirs) open(path string) (*os.File, error) {
	dir, err := OpenDir(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	parent, err := m.open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := unix.Mkdirat(int(parent.Fd()), filepath.Base(path), 0o777); err == nil {
		*m = append(*m, path)
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := syncDir(parent); err != nil {
		return nil, err
	}
	return OpenDirIn(int(parent.Fd()), filepath.Base(path))
}

// remove deletes those that are still empty.
func (m *madeDirs) remove() {
	for _, path := range slices.Backward(*m) {
		if parent, err := descend(filepath.Dir(path)); err == nil {
			_ = unix.Unlinkat(parent, filepath.Base(path), unix.AT_REMOVEDIR)
			closeFD(parent)
		}
	}
}

// temporaryPrefix follows from the intent, so that recovery can find the file.
func temporaryPrefix(intent session.Effect) string {
	return ".smith-" + NewContent([]byte(intent.Target + intent.After)).Hash[:16] + "-"
}

func removeTemporaries(intent session.Effect) {
	dir, err := OpenDir(filepath.Dir(intent.Target))
	if err != nil {
		return
	}
	defer dir.Close()
	prefix := temporaryPrefix(intent)
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			_ = unix.Unlinkat(int(dir.Fd()), name, 0)
		}
	}
}
