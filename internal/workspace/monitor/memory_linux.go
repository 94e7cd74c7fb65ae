package monitor

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// OpenMemory carries out the open of /proc/PID/mem or /proc/PID/task/TID/mem, by which a debugger sets breakpoints.
// The process must be the caller or one that it traces, whose memory it could write anyway. All else in /proc stays
// read-only. The result is zero for any other path, which leaves the call to the sandbox.
func (c *Call) OpenMemory(path string) syscall.Errno {
	names := strings.Split(strings.TrimPrefix(path, "/proc/"), "/")
	if len(names) != 2 && (len(names) != 4 || names[1] != "task") {
		return 0
	}
	caller := processOf(c.thread)
	var memory *os.File
	eachProcess(func(process, _ int) {
		if memory == nil {
			memory = openMemory(process, names[0], caller, c.openFlags&unix.O_ACCMODE)
		}
	})
	if memory == nil {
		return 0
	}
	defer memory.Close()
	given, err := c.Give(int(memory.Fd()), AnyFD, c.openFlags)
	if err != nil {
		return unix.EMFILE
	}
	return c.Return(given)
}

// openMemory returns nil unless a process has this name in its own namespace, and is the caller or its tracee.
func openMemory(process int, name string, caller, access int) *os.File {
	dir, err := os.OpenRoot("/proc/" + strconv.Itoa(process)) // which holds to the process if its number is reused
	if err != nil {
		return nil
	}
	defer dir.Close()
	status, _ := fs.ReadFile(dir.FS(), "status")
	last := func(field string) string {
		_, rest, _ := strings.Cut(string(status), "\n"+field+":")
		line, _, _ := strings.Cut(rest, "\n")
		return line[strings.LastIndexByte(line, '\t')+1:]
	}
	if name != last("NSpid") && (name != "self" || process != caller) {
		return nil
	}
	if tracer, _ := strconv.Atoi(last("TracerPid")); process != caller && processOf(tracer) != caller {
		return nil
	}
	memory, _ := dir.OpenFile("mem", access, 0)
	return memory
}
