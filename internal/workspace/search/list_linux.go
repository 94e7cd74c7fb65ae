package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

type listBuffer [8 << 10]byte

var listBuffers sync.Pool

// readDir allocates only for the entries that it keeps, unlike [os.File.ReadDir]. keep must not hold on to a name.
func readDir(dir int, keep func(name string, kind fs.FileMode) bool) (entries []Listed, err error) {
	const lengthAt, typeAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	buffer, _ := listBuffers.Get().(*listBuffer)
	if buffer == nil {
		buffer = new(listBuffer)
	}
	defer listBuffers.Put(buffer)
	for {
		n, err := unix.Getdents(dir, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return entries, err
		}
		for records := buffer[:n]; len(records) > 0; {
			record := records[:binary.NativeEndian.Uint16(records[lengthAt:])]
			records = records[len(record):]
			name := unsafe.String(&record[nameAt], bytes.IndexByte(record[nameAt:], 0))
			if name == "" || name == "." || name == ".." {
				continue
			}
			mode := uint32(record[typeAt]) << 12
			if mode == unix.DT_UNKNOWN { // not every file system says
				var stat unix.Stat_t
				if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
					continue
				} else if err != nil {
					return entries, err
				}
				mode = stat.Mode
			}
			if kind := typeOf(mode); keep(name, kind) {
				entries = append(entries, Listed{strings.Clone(name), kind})
			}
		}
	}
}

func typeOf(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	case unix.S_IFIFO:
		return fs.ModeNamedPipe
	case unix.S_IFSOCK:
		return fs.ModeSocket
	case unix.S_IFCHR:
		return fs.ModeDevice | fs.ModeCharDevice
	}
	return fs.ModeDevice
}
