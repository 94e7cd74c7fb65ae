// Package usershell runs a command of the user's own on a pseudo-terminal. Its output
// is read as text until it needs the keyboard, and then it is joined to the real terminal.
package usershell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"smith.example/smith/internal/workspace/terminal"
)

const (
	// keptBytes is how much of the latest output is kept as it was written.
	keptBytes = 256 << 10
	// graceTime is how long a stopped command has to end, and what it left running to print.
	graceTime = time.Second
	// A program gets a screen of its own, so that the transcript shows its output only once.
	enterScreen, leaveScreen = "\x1b[?1049h\x1b[H\x1b[2J", "\x1b[?1049l"
)

// Process is a command that has started.
type Process struct {
	// Terminal has its output as text, and knows when it waits for input.
	*terminal.Terminal
	// Done is closed when it has ended, and State is set by then.
	Done  chan struct{}
	State *os.ProcessState

	master *os.File
	stop   context.CancelFunc

	mu sync.Mutex
	// raw is the output that the real terminal has not had or, once that is joined, that Terminal has not.
	raw    []byte
	joined io.Writer
}

// Start runs a line in a shell, on a terminal of some width, until it or ctx ends.
func Start(ctx context.Context, shell, line, dir string, env []string, width int) (*Process, error) {
	device, err := terminal.Open()
	if err != nil {
		return nil, err
	}
	size := &unix.Winsize{Row: terminal.Rows, Col: uint16(min(max(width, 20), terminal.Columns))}
	_ = unix.IoctlSetWinsize(device.Master, unix.TIOCSWINSZ, size) // It keeps its first size.
	open := func(fd int) *os.File { return os.NewFile(uintptr(fd), device.Path) }
	program, slave := open(device.Program), open(device.Slave)
	defer program.Close()
	p := &Process{Terminal: terminal.New(), Done: make(chan struct{}), master: open(device.Master)}
	ctx, p.stop = context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, shell, "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, env, program, program, program
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP) }, graceTime
	if err := cmd.Start(); err != nil {
		p.stop()
		return nil, errors.Join(fmt.Errorf("cannot start the shell: %w", err), slave.Close(), p.master.Close())
	}
	p.Attach(p.master, slave, io.Discard)
	go p.serve(cmd, slave)
	return p, nil
}

// serve reads the command's output until it has ended.
func (p *Process) serve(cmd *exec.Cmd, slave *os.File) {
	defer close(p.Done)
	defer p.stop()
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy((*output)(p), p.master) }) // It ends with an error, as the terminal closes.
	_ = cmd.Wait()                                                // Its state says how it ended.
	p.State = cmd.ProcessState
	_ = slave.Close()
	_ = p.master.SetReadDeadline(time.Now().Add(graceTime))
	reading.Wait()
	_ = p.master.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.joined != nil {
		_, _ = p.Write(p.raw)
	}
	p.Close()
}

type output Process

// Write passes output to one terminal only, since each would answer the program's queries.
func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.raw = append(o.raw, data...); len(o.raw) > 2*keptBytes {
		o.raw = append(o.raw[:0], o.raw[len(o.raw)-keptBytes:]...)
	}
	if o.joined != nil {
		return o.joined.Write(data)
	}
	return o.Terminal.Write(data)
}

// Ended reports whether the command has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.Done:
		return true
	default:
		return false
	}
}

// Join gives the command the real terminal until it ends. It is shown the title, and its output so far.
func (p *Process) Join(in, out *os.File, title string) error {
	saved, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	defer func() { _ = term.Restore(int(in.Fd()), saved) }() // It fails only if the terminal is gone.
	keys, err := uv.NewCancelReader(in)
	if err != nil {
		return fmt.Errorf("read the terminal: %w", err)
	}
	defer keys.Close()
	p.mu.Lock()
	fmt.Fprintf(out, "%s%s\r\n%s", enterScreen, title, p.raw)
	p.raw, p.joined = nil, out
	p.mu.Unlock()
	defer fmt.Fprint(out, leaveScreen)
	var typing sync.WaitGroup
	typing.Go(func() {
		_, _ = io.Copy(p.master, keys)
		p.stop() // The real terminal is gone, unless the command has ended.
	})
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for !p.Ended() {
		p.takeSize(out)
		select {
		case <-resized:
		case <-p.Done:
		}
	}
	if keys.Cancel() {
		typing.Wait()
	}
	return nil
}

// takeSize gives the command's terminal the size of another.
func (p *Process) takeSize(of *os.File) {
	size, err := unix.IoctlGetWinsize(int(of.Fd()), unix.TIOCGWINSZ)
	if device, closed := p.master.SyscallConn(); err == nil && closed == nil {
		_ = device.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) })
	}
}
