package isolate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxRSSUnit is how many bytes getrusage counts as one.
const maxRSSUnit = 1024

// confineCommand has nothing to do, since the process confines itself.
func confineCommand(*exec.Cmd) error { return nil }

// confine leaves this process only computing and its open pipes.
func confine(memory uint64) error {
	if err := limitMemory(memory); err != nil {
		return err
	}
	if err := filterSystemCalls(); err != nil {
		return fmt.Errorf("this kernel refuses a seccomp filter: %w", err)
	}
	if _, err := os.Stat("/"); err == nil {
		return errors.New("the seccomp filter has no effect")
	}
	return nil
}

// limitMemory limits growth from here on. The data limit is the tight one, but
// lets one mapping of any size through where Go has reserved the addresses.
func limitMemory(memory uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var size, data, other uint64
	if _, err := fmt.Sscan(string(statm), &size, &other, &other, &other, &other, &data); err != nil {
		return err
	}
	page := uint64(os.Getpagesize())
	for resource, limit := range map[int]uint64{
		unix.RLIMIT_DATA: data*page + memory,
		unix.RLIMIT_AS:   size*page + memory + addressSlack,
		unix.RLIMIT_CORE: 0,
	} {
		var now unix.Rlimit
		if err := unix.Getrlimit(resource, &now); err != nil {
			return err
		}
		limit = min(limit, now.Cur)
		if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	return nil
}

// addressSlack is for addresses that are reserved and not used: Go's next heap
// arena, and in a program with cgo, the C library's for each thread.
const addressSlack = 256 << 20

// runtimeCalls are the system calls that the Go runtime needs, none of which
// opens anything or reaches another process.
func runtimeCalls() []uint32 {
	return []uint32{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_EPOLL_PWAIT, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD,
		unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MADVISE, unix.SYS_MPROTECT, unix.SYS_BRK, unix.SYS_RT_SIGACTION,
		unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
		unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_GETTIMEOFDAY, unix.SYS_GETRANDOM, unix.SYS_GETPID,
		unix.SYS_GETTID, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_EPOLL_CTL,
		unix.SYS_CLOSE, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	}
}

func filterSystemCalls() error {
	const (
		numberAt, archAt, firstArgumentAt = 0, 4, 16 // in struct seccomp_data

		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifBits  = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	)
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if arch == 0 {
		return fmt.Errorf("none is written for %s", runtime.GOARCH)
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	// ENOSYS, so that a C library falls back from clone3 to clone.
	deny := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	filter := []unix.SockFilter{
		{Code: load, K: archAt},
		{Code: ifEqual, K: arch, Jt: 1},
		deny,
		{Code: load, K: numberAt},
	}
	for _, call := range runtimeCalls() {
		filter = append(filter, unix.SockFilter{Code: ifEqual, K: call, Jf: 1}, allow)
	}
	allowIf := func(call uint32, test uint16, argument uint32) {
		filter = append(filter,
			unix.SockFilter{Code: ifEqual, K: call, Jf: 4},
			unix.SockFilter{Code: load, K: firstArgumentAt},
			unix.SockFilter{Code: test, K: argument, Jf: 1},
			allow,
			deny,
		)
	}
	allowIf(unix.SYS_CLONE, ifBits, unix.CLONE_THREAD)
	allowIf(unix.SYS_TGKILL, ifEqual, uint32(os.Getpid()))
	filter = append(filter, deny)

	runtime.LockOSThread() // no_new_privs belongs to a thread
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if thread != 0 {
		return fmt.Errorf("thread %d did not take it", thread)
	}
	return nil
}
