package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/plain"
	"smith.example/smith/options"
)

// Processes that are left running still need smith: it answers the monitor, relays their connections and reads their
// output. So under --keep-processes smith runs as the child of a launcher. When the run ends, the launcher exits with
// its code, and the child stays for as long as the processes do. If the launcher is killed, so is the child.

// launcherVariable gives the child the descriptor of its socket to the launcher.
const launcherVariable = "SMITH_LAUNCHER"

// launch runs smith again as a child, and exits as that says. It returns only if the child cannot be started.
func launch() error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("--keep-processes cannot find smith's own program: %w", err)
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return fmt.Errorf("--keep-processes cannot make a socket: %w", err)
	}
	unix.CloseOnExec(fds[0])
	child := &exec.Cmd{
		Path: self, Args: os.Args, Env: append(os.Environ(), fmt.Sprint(launcherVariable, "=", fds[1])),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	signals, handled := make(chan os.Signal, 4), []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP}
	handled = slices.DeleteFunc(handled, signal.Ignored)
	signal.Reset(handled...)
	signal.Notify(signals, handled...)
	if err := child.Start(); err != nil {
		return fmt.Errorf("--keep-processes cannot start smith again: %w", err)
	}
	_ = unix.Close(fds[1])
	go func() {
		for s := range signals {
			_ = child.Process.Signal(s) // it may have just exited
		}
	}()
	socket, code := os.NewFile(uintptr(fds[0]), "child"), []byte{0}
	if n, _ := socket.Read(code); n == 1 {
		os.Exit(int(code[0]))
	}
	if failure, failed := errors.AsType[*exec.ExitError](child.Wait()); failed {
		if status := failure.Sys().(syscall.WaitStatus); status.Signaled() {
			os.Exit(128 + int(status.Signal()))
		}
	}
	os.Exit(child.ProcessState.ExitCode())
	return nil
}

// keeper holds the processes that the child's sessions have left running.
type keeper struct {
	launcher *os.File

	mu   sync.Mutex
	kept []options.Leftovers
	// released is set once the launcher has been told to exit.
	released bool
}

// keepProcesses acts on --keep-processes. Only the child returns from it without an error.
func (in *invocation) keepProcesses() error {
	fd, err := strconv.Atoi(os.Getenv(launcherVariable))
	if err != nil {
		return launch()
	}
	unix.CloseOnExec(fd)
	k := &keeper{launcher: os.NewFile(uintptr(fd), "launcher")}
	in.keeper, in.options.Workspace.Keep = k, func(left options.Leftovers) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.kept = append(k.kept, left)
	}
	go func() {
		_, _ = k.launcher.Read([]byte{0}) // which returns when the launcher is gone
		k.mu.Lock()
		defer k.mu.Unlock()
		if !k.released {
			_ = unix.Kill(os.Getpid(), unix.SIGKILL)
		}
	}()
	return os.Unsetenv(launcherVariable)
}

// stay lists what still runs, has the launcher exit with code, and waits until the processes end or ctx does. After
// a signal it only ends them. A nil keeper does nothing.
func (k *keeper) stay(ctx context.Context, in *invocation, code int) {
	if k == nil {
		return
	}
	k.mu.Lock()
	kept := slices.DeleteFunc(k.kept, hasEnded)
	k.released = ctx.Err() == nil && len(kept) > 0
	k.mu.Unlock()
	if k.released {
		in.listKept(kept)
		detach()
		_, _ = k.launcher.Write([]byte{byte(code)})
	}
	for _, left := range kept {
		select {
		case <-left.Ended:
		case <-ctx.Done():
		}
		left.Stop()
	}
}

func hasEnded(left options.Leftovers) bool {
	select {
	case <-left.Ended:
		return true
	default:
		return false
	}
}

func (in *invocation) listKept(kept []options.Leftovers) {
	const commandChars = 160
	fmt.Fprintf(in.stderr, "smith: these processes are still running; to stop them all, run: kill %d\n", os.Getpid())
	for _, left := range kept {
		for _, command := range left.Commands {
			fmt.Fprintln(in.stderr, "  "+plain.Excerpt(command, commandChars))
		}
		for _, port := range left.Ports {
			if port.Outside == 0 {
				fmt.Fprintf(in.stderr, "  port %d could not be opened to this machine\n", port.Inside)
			} else {
				fmt.Fprintf(in.stderr, "  port %d is at localhost:%d\n", port.Inside, port.Outside)
			}
		}
	}
}

// detach lets go of the terminal and of the streams, whose readers wait for their end.
func detach() {
	_, _ = unix.Setsid() // which cannot fail, since the launcher leads the group if either does
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		defer null.Close()
		for fd := range 3 {
			_ = unix.Dup2(int(null.Fd()), fd)
		}
	}
}
