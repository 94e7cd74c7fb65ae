//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/testing/check"
)

type cost struct {
	cpu     time.Duration
	peakKiB int
}

func (c *cost) add(other cost) { c.cpu, c.peakKiB = c.cpu+other.cpu, max(c.peakKiB, other.peakKiB) }

// measure returns the cost of the processes that work starts, and of theirs.
func (r *rig) measure(work func()) (c cost) {
	// A helper that smith does not wait for falls to this process, and so is counted.
	check.NoError(r, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	before := reap()
	var mu sync.Mutex
	sample := func() {
		mu.Lock()
		defer mu.Unlock()
		c.peakKiB = max(c.peakKiB, peakBelow("self"))
	}
	r.model.beforeLast = sample
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for wait := time.Millisecond; ; wait = min(2*wait, 20*time.Millisecond) {
			select {
			case <-time.After(wait):
				sample()
			case <-done:
				return
			}
		}
	})
	func() {
		defer sampler.Wait()
		defer close(done)
		work()
	}()
	c.cpu = reap() - before
	return c
}

// reap waits for every child, and returns the CPU time of all that have ended so far.
func reap() time.Duration {
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); err == unix.ECHILD {
			break
		}
	}
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // it fails only for wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// peakBelow sums the resident high-water marks of a process's descendants. One
// that ends meanwhile counts for nothing.
func peakBelow(pid string) (kib int) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			kib += peakOf(child) + peakBelow(child)
		}
	}
	return kib
}

func peakOf(pid string) (kib int) {
	const flagsField, forkedOnly = 8, 0x40 // until exec, a child shows its parent's memory
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat))
	if len(fields) <= flagsField {
		return 0
	}
	if flags, _ := strconv.Atoi(fields[flagsField]); flags&forkedOnly != 0 {
		return 0
	}
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, mark, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(mark, &kib)
	return kib
}
