package terminal

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Device is a new pseudo-terminal, as descriptors that its opener closes.
type Device struct {
	// Path names the slave.
	Path string
	// Program is the slave as the program gets it. Master and Slave are for [Terminal.Attach].
	Program, Master, Slave int
}

// Open makes a pseudo-terminal in the calling thread's /dev.
func Open() (Device, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return Device{}, fmt.Errorf("making a terminal: %w", err)
	}
	defer master.Close()
	defer slave.Close()
	d := Device{Path: slave.Name()}
	errs := [5]error{pty.Setsize(slave, &pty.Winsize{Cols: Columns, Rows: Rows})}
	d.Program, errs[1] = unix.Open(d.Path, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	d.Slave, errs[2] = unix.Open(d.Path, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	d.Master, errs[3] = unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	errs[4] = syscall.SetNonblock(d.Master, true)
	if err := errors.Join(errs[:]...); err != nil {
		d.Close()
		return Device{}, fmt.Errorf("setting up a terminal: %w", err)
	}
	return d, nil
}

// Close closes the descriptors.
func (d Device) Close() {
	for _, fd := range []int{d.Program, d.Master, d.Slave} {
		_ = unix.Close(fd)
	}
}
