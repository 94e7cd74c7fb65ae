// Package subprocess starts this program again as a helper: to run commands or
// a plugin, in a process that can be confined, limited and ended.
package subprocess

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
)

// serves says that this program calls [Serve]. Starting one that does not would
// run its main a second time.
var serves atomic.Bool

// Serve calls run and exits, if this process was started by [Command] with that flag.
func Serve(flag string, run func(args []string) error) {
	if len(os.Args) < 2 || os.Args[1] != flag {
		serves.Store(true)
		return
	}
	if err := run(os.Args[2:]); err != nil {
		Exit(err)
	}
	syscall.Exit(0) // os.Exit lingers for a second under the race detector
}

// Exit prints the cause to standard error and ends this process.
func Exit(cause any) {
	fmt.Fprintln(os.Stderr, cause)
	os.Exit(1)
}

// Command prepares a process with no environment, so it holds no secret to leak,
// and keeps the start of its standard error. It gets a session of its own, so
// the terminal's signals do not reach it.
func Command(flag string, args ...string) (cmd *exec.Cmd, err error) {
	if !serves.Load() {
		return nil, errors.New("this program must call smith.RunHelper() first in main")
	}
	self := "/proc/self/exe" // the running binary, even after an upgrade has replaced its file
	if runtime.GOOS != "linux" {
		self, err = os.Executable()
	}
	return &exec.Cmd{
		Path: self, Args: append([]string{os.Args[0], flag}, args...), Env: []string{}, Dir: "/",
		Stderr: new(firstBytes), SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}, err
}

// Stderr returns the start of what an ended process wrote to its standard error.
func Stderr(cmd *exec.Cmd) string { return string(*cmd.Stderr.(*firstBytes)) }

type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const enough = 400 // the cause, without the stacks that follow it
	*b = append(*b, p[:min(len(p), enough-len(*b))]...)
	return len(p), nil
}

// WatchMemory ends this process once a garbage collection leaves over limit bytes.
func WatchMemory(limit uint64, message string) {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		if sample[0].Value.Uint64() > limit {
			Exit(message)
		}
		WatchMemory(limit, message)
	}, struct{}{})
}
