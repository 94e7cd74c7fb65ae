package wasm

import (
	"os"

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
