package monitor

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Available reports whether a filter with a listener can be installed. It tries on a thread that then ends.
func Available() bool {
	result := make(chan bool)
	go func() {
		runtime.LockOSThread()              // never unlocked, so the runtime cannot reuse it
		if unix.Gettid() == unix.Getpid() { // the main thread would outlive this goroutine
			defer runtime.UnlockOSThread()
			result <- Available()
			return
		}
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		allow := answer(unix.SECCOMP_RET_ALLOW)
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&unix.SockFprog{Len: 1, Filter: &allow})))
		if errno == 0 {
			_ = unix.Close(int(fd))
		}
		result <- errno == 0
	}()
	return <-result
}
