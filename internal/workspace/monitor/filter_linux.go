package monitor

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// Install puts the calling thread, and all that it starts, under the filter, and returns its listener. The calls
// that are named are not reported, and opens for reading only if reads is set. Whoever holds the listener must not
// wait for this thread.
func Install(reads bool, except ...string) (listener int, err error) {
	if architectures() == nil {
		return -1, errors.New("it is not built for " + runtime.GOARCH)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	code := compile(reads, except)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	// Without SPEC_ALLOW, older kernels slow down every process that has a filter.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	switch errno {
	case 0:
		return int(fd), nil
	case unix.EBUSY:
		return -1, errors.New("smith runs under another program that monitors system calls")
	case unix.EINVAL:
		return -1, errors.New("it takes Linux 5.19")
	}
	return -1, fmt.Errorf("seccomp: %w", errno)
}

// Announce tells the monitor that the next process that the calling thread starts is the command with this id.
// It does so with a setsid that has an argument, which the monitor answers itself.
func Announce(id uint64) { _, _, _ = unix.Syscall(unix.SYS_SETSID, uintptr(id), 0, 0) }

func load(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func answer(verdict uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict}
}

// when runs a block, which must return, if a test of the loaded value passes.
func when(test uint16, value uint32, block ...unix.SockFilter) []unix.SockFilter {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(block))}
	return append([]unix.SockFilter{jump}, block...)
}

// compile builds the filter. Only the arguments of calls that it may report are looked at, so the kernel can tell in
// advance that all other calls are allowed, and does not run the filter for them.
func compile(reads bool, except []string) []unix.SockFilter {
	allow, report := answer(unix.SECCOMP_RET_ALLOW), answer(unix.SECCOMP_RET_USER_NOTIF)
	refuse := answer(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	code := []unix.SockFilter{load(archOffset)}
	for arch, column := range architectures() {
		block := []unix.SockFilter{load(numberOffset), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: x32Bit - 1}}
		for _, row := range syscalls() {
			if row.numbers[column] == none || slices.Contains(except, row.name) {
				continue
			}
			verdict := []unix.SockFilter{report}
			switch row.action {
			case refused:
				verdict[0] = refuse
			case usesSocket:
				verdict = socketVerdict(row)
			case opens:
				if reads {
					break
				}
				verdict[0] = load(argsOffset + 8*row.flags)
				verdict = append(verdict, when(unix.BPF_JSET, writingFlags, report)...)
				verdict = append(verdict, allow)
			}
			block = append(block, when(unix.BPF_JEQ, uint32(row.numbers[column]), verdict...)...)
		}
		code = append(code, when(unix.BPF_JEQ, arch, append(block, allow)...)...)
	}
	return append(code, refuse)
}
