package footprint

import (
	"debug/elf"

	"golang.org/x/sys/unix"
)

// shed unmaps the binary's code and constants. They stay in the page cache, and
// those that are still in use come back at the cost of a minor fault.
func shed() {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return
	}
	defer self.Close()
	if self.Type != elf.ET_EXEC {
		return // a position-independent binary lies elsewhere than its headers say
	}
	for _, segment := range self.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 {
			// If it fails, the pages only stay.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(segment.Vaddr), uintptr(segment.Filesz), unix.MADV_DONTNEED)
		}
	}
}
