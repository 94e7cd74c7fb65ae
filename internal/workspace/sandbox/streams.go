package sandbox

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/terminal"
)

// pipeBytes is what a pipe holds, so that one read can empty it.
const pipeBytes = 64 << 10

// streams are the pipes between smith and one process.
type streams struct {
	child   []*os.File // stdin, stdout and, unless merged, stderr
	input   *os.File
	stdin   []byte
	outputs map[*os.File]io.Writer
	flowing sync.WaitGroup
	// slave keeps a terminal from hanging up on a process that closes its streams.
	slave    *os.File
	terminal *terminal.Terminal
}

func openStreams(p Process) (*streams, error) {
	s := &streams{stdin: p.Stdin, outputs: map[*os.File]io.Writer{}, terminal: p.Terminal}
	if p.Terminal != nil {
		return s, nil
	}
	var stdin *os.File
	var err error
	if len(p.Stdin) == 0 {
		stdin, err = os.Open(os.DevNull)
	} else {
		stdin, s.input, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	s.child = append(s.child, stdin)
	for _, to := range []io.Writer{p.Stdout, p.Stderr} {
		if to == nil {
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			s.flow()
			s.drain()
			return nil, err
		}
		s.child = append(s.child, w)
		s.outputs[r] = to
	}
	return s, nil
}

func (s *streams) childEnds() []int {
	if s.terminal != nil {
		return nil
	}
	return []int{int(s.child[0].Fd()), int(s.child[1].Fd()), int(s.child[len(s.child)-1].Fd())}
}

// flow lets go of the process's ends, and begins to copy.
func (s *streams) flow() {
	for _, f := range s.child {
		_ = f.Close()
	}
	if s.input != nil {
		s.flowing.Go(func() {
			_, _ = s.input.Write(s.stdin) // a process need not read its input
			_ = s.input.Close()
		})
	}
	for from, to := range s.outputs {
		s.flowing.Go(func() { copyOutput(to, from) })
	}
}

// attach begins to copy from the terminal that the helper has made.
func (s *streams) attach(p Process, fds []int) {
	if len(fds) != 2 { // smith has run out of descriptors
		closeAll(fds)
		return
	}
	master := os.NewFile(uintptr(fds[0]), "terminal")
	s.slave, s.outputs[master] = os.NewFile(uintptr(fds[1]), "terminal"), s.terminal
	s.terminal.Attach(master, s.slave, p.Stdout)
	s.flow()
}

// drain waits for the output of a process that has exited, but only briefly
// for that of its children.
func (s *streams) drain() {
	if s.terminal != nil {
		_ = s.slave.Close()
		defer s.terminal.Close()
	}
	if s.input != nil {
		_ = s.input.SetWriteDeadline(time.Now())
	}
	for from := range s.outputs {
		_ = from.SetReadDeadline(time.Now().Add(limits.OutputDrain))
	}
	s.flowing.Wait()
}

func copyOutput(to io.Writer, from *os.File) {
	buffer := make([]byte, 4<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			_, _ = to.Write(buffer[:n])
		}
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			detach(to, from)
			return
		case err != nil:
			_ = from.Close()
			return
		case n == len(buffer) && n < pipeBytes: // most commands print too little to pay for this
			buffer = make([]byte, pipeBytes)
		}
	}
}

// detach takes what a slow writer has left in the pipe, and discards the rest
// until the last child is gone: a closed pipe would kill a background server
// when it next logs.
func detach(to io.Writer, from *os.File) {
	_ = from.SetReadDeadline(time.Time{})
	if raw, err := from.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			buffer := make([]byte, pipeBytes)
			if n, _ := syscall.Read(int(fd), buffer); n > 0 {
				_, _ = to.Write(buffer[:n])
			}
			return true
		})
	}
	go func() {
		_, _ = io.Copy(io.Discard, from)
		_ = from.Close()
	}()
}
