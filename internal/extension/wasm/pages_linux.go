package wasm

import (
	"encoding/binary"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// anonymousFile makes a file that has no name.
func anonymousFile() (*os.File, error) {
	const name = "smith-plugin"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

var pageMap = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/pagemap") })

// written lists the offsets of the pages of a private mapping that are no longer
// its file's. It lists none if the kernel does not tell.
func written(mapping []byte) (offsets []int) {
	const entryBytes, present, swapped, ofFile = 8, 1 << 63, 1 << 62, 1 << 61
	file, err := pageMap()
	if err != nil {
		return nil
	}
	page, first := os.Getpagesize(), int64(uintptr(unsafe.Pointer(&mapping[0])))
	entries := make([]byte, len(mapping)/page*entryBytes)
	if _, err := file.ReadAt(entries, first/int64(page)*entryBytes); err != nil {
		return nil
	}
	for at := 0; at < len(entries); at += entryBytes {
		if entry := binary.NativeEndian.Uint64(entries[at:]); entry&swapped != 0 || entry&(present|ofFile) == present {
			offsets = append(offsets, at/entryBytes*page)
		}
	}
	return offsets
}
