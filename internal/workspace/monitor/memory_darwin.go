package monitor

import "syscall"

// OpenMemory is never called, since no call is reported.
func (*Call) OpenMemory(string) syscall.Errno { return syscall.ENOSYS }
