// Package terminal is the outside of a command's pseudo-terminal. It types into it, reads its screen as text, and
// tells when the program waits for input.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// The size of a terminal. It is wide, since a model reads long lines better than wrapped ones.
const (
	Columns = 160
	Rows    = 40
)

// ErrClosed is the error for input to a program that has ended.
var ErrClosed = errors.New("the command has ended")

// Terminal serves one command. It is safe for concurrent use.
type Terminal struct {
	// Raw, if set, also gets the program's output as it was written.
	Raw io.Writer

	// ready is closed by Attach, or by Close if there was none.
	ready     chan struct{}
	markReady func()

	mu            sync.Mutex
	master, slave *os.File
	screen        *screen
	closed        bool
	// active is the time of the last output or input.
	active time.Time
	// before is the text at the last input.
	before text
}

// New returns a terminal that has no device yet.
func New() *Terminal {
	t := &Terminal{ready: make(chan struct{})}
	t.markReady = sync.OnceFunc(func() { close(t.ready) })
	return t
}

// Attach gives the terminal its device. Both files are non-blocking. The caller copies the master to the terminal,
// and closes it. Log gets each line that scrolls off the screen, and the rest at Close.
func (t *Terminal) Attach(master, slave *os.File, log io.Writer) {
	defer t.markReady()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.master, t.slave, t.active = master, slave, time.Now()
	t.screen = newScreen(log, func(answer []byte) {
		// A program that asks about the terminal and never reads must not block its own output.
		control(master, func(fd int) { _, _ = unix.Write(fd, answer) })
	})
}

// Write takes the program's output.
func (t *Terminal) Write(output []byte) (int, error) {
	if t.Raw != nil {
		_, _ = t.Raw.Write(output)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen != nil {
		t.screen.write(output)
	}
	t.active = time.Now()
	return len(output), nil
}

// Notes returns a writer for lines that are not the program's. They go above the screen.
func (t *Terminal) Notes() io.Writer { return notes{t} }

type notes struct{ *Terminal }

func (n notes) Write(line []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.screen != nil {
		n.screen.addToHistory(strings.TrimSuffix(string(line), "\n"))
	}
	return len(line), nil
}

// Close logs what is on the screen. The text can still be read afterwards.
func (t *Terminal) Close() {
	defer t.markReady()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed = true; t.screen != nil {
		t.screen.close()
	}
}

// Text returns the screen with the latest lines above it, and the part of that which has changed since the last input.
func (t *Terminal) Text() (all, recent string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen == nil {
		return "", ""
	}
	now := t.screen.text()
	all = strings.Join(now.lines, "\n")
	if t.screen.isFullScreen() {
		return all, all
	}
	return all, strings.Join(now.since(t.before), "\n")
}

// Active returns the time of the last output or input.
func (t *Terminal) Active() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.active
}

// typingTimeout is how long a program has to take more input than the device holds.
const typingTimeout = 5 * time.Second

// Type presses keys, and returns how many bytes the device took. A line break is the Enter key.
func (t *Terminal) Type(ctx context.Context, keys string) (int, error) {
	select {
	case <-t.ready:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return 0, ErrClosed
	}
	t.before, t.active = t.screen.text(), time.Now()
	keys = t.screen.encode(keys)
	t.mu.Unlock()
	for line := range strings.SplitSeq(keys, "\r") {
		if len(line) >= maxLineBytes && editsLines(t.master) {
			return 0, fmt.Errorf("the terminal would cut a line of %d bytes to %d; put the text in a file",
				len(line), maxLineBytes-1)
		}
	}
	_ = t.master.SetWriteDeadline(time.Now().Add(typingTimeout))
	n, err := t.master.WriteString(keys)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return n, fmt.Errorf("the program is not reading, and took only the first %d bytes of the input", n)
	} else if err != nil {
		return n, ErrClosed
	}
	return n, nil
}

const (
	// settleTime is how long a terminal is silent before its program can be said to wait.
	settleTime = 50 * time.Millisecond
	// keyTime is that for a program that reads single keys, which it may do while it works.
	keyTime = 200 * time.Millisecond
	// promptTime is that for one whose only sign of waiting is a cursor after some text.
	promptTime = 2 * time.Second
)

// Waiting reports whether the program appears to wait for input, with all its output read.
func (t *Terminal) Waiting() bool {
	t.mu.Lock()
	if t.closed || t.screen == nil {
		t.mu.Unlock()
		return false
	}
	active, prompts := t.active, t.screen.afterText()
	t.mu.Unlock()
	silence := time.Since(active)
	if silence < settleTime || readable(t.slave) {
		return false
	}
	waits := hasBlockedReader(t.slave) ||
		(silence >= keyTime && !editsLines(t.master) || silence >= promptTime && prompts) && !isComputing(t.master)
	return waits && !readable(t.master) && t.Active().Equal(active)
}

// control calls fn with a file's descriptor, unless the file is closed.
func control(f *os.File, fn func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { fn(int(fd)) })
	}
}

func readable(f *os.File) (ready bool) {
	control(f, func(fd int) {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		ready = n != 0
	})
	return ready
}

// editsLines reports whether the device is in canonical mode, in which the program gets whole lines.
func editsLines(master *os.File) (canonical bool) {
	control(master, func(fd int) {
		modes, err := unix.IoctlGetTermios(fd, getModes)
		canonical = err != nil || modes.Lflag&unix.ICANON != 0
	})
	return canonical
}
