package monitor

import "syscall"

// OpenTerminal is never called, since no call is reported.
func (*Call) OpenTerminal(string) syscall.Errno { return syscall.ENOSYS }
