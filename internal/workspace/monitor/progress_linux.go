package monitor

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// returnedTicks is the user time, in hundredths of a second, that shows a thread to have left the kernel. The count is
// an estimate, which can rise by one while it has not.
const returnedTicks = 3

// hasComputed reports whether the thread has run its own code since this was first asked. The kernel does not say
// where a running thread is, and one that only computes makes no other call.
func (c *Call) hasComputed() bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", c.thread))
	const userTime = 11 // counted from after the program's name
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= userTime {
		return false
	}
	ticks, err := strconv.ParseInt(string(fields[userTime]), 10, 64)
	if err != nil {
		return false
	}
	c.returnedAt.CompareAndSwap(0, ticks+returnedTicks)
	return ticks >= c.returnedAt.Load()
}
