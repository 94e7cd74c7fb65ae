package search

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func readDir(dir int, keep func(name string, kind fs.FileMode) bool) (entries []Listed, err error) {
	own, err := unix.FcntlInt(uintptr(dir), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(own), "directory")
	defer file.Close()
	all, err := file.ReadDir(-1)
	for _, entry := range all {
		if keep(entry.Name(), entry.Type()) {
			entries = append(entries, Listed{entry.Name(), entry.Type()})
		}
	}
	return entries, err
}
