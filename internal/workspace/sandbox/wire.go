package sandbox

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/options"
)

// setup is smith's first message. The helper answers it with its Mechanisms.
type setup struct {
	Confine, Namespaces, NoLandlock bool
	Monitor                         bool
	// Unreported names system calls that the monitor is not to see.
	Unreported []string
	Idle       time.Duration
}

// request starts a command, whose three standard streams come with it. With no
// Argv it only prepares the view.
type request struct {
	ID   uint64
	Argv []string
	Dir  string
	Env  []string
	// Confinement is nil if it is that of the request before.
	Confinement *policy.Confinement
	// Terminal has the helper make a terminal, in place of streams.
	Terminal bool
	// Group is that of [Process]. EndGroup asks, instead, that all of its processes be ended.
	Group    uint64
	EndGroup bool
	// Kill asks, instead, that the command with this ID be ended.
	Kill bool
	// Leave says, instead, that what still runs is to be left running.
	Leave bool
}

// reply ends a request.
type reply struct {
	ID         uint64
	Exit       Exit
	Error      string
	Mechanisms *Mechanisms
	// Network comes with the Mechanisms, and names the commands' network namespace if there is one.
	Network string
	// Found answers EndGroup. Survived says that a command could not be ended.
	Found, Survived bool
	// Idle says, instead, that nothing has run for long since the request ID.
	Idle bool
	// Listener says, instead, that the listener of a new view's filter comes with it.
	Listener bool
	// Terminal says, instead, that the master and the slave of the command's terminal come with it.
	Terminal bool
	// Running and Ports answer Leave.
	Running []string
	Ports   []options.Port

	fds []int
}

// wire carries messages as a length and CBOR, which unlike JSON keeps
// arguments and paths that are not UTF-8.
type wire struct {
	conn    *net.UnixConn
	decoder cbor.DecMode
	sending sync.Mutex
}

func newWire(fd int) (*wire, error) {
	file := os.NewFile(uintptr(fd), "helper socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	decoder, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	return &wire{conn: conn.(*net.UnixConn), decoder: decoder}, err
}

func (w *wire) send(message any, fds []int) error {
	body, err := cbor.Marshal(message)
	if err != nil {
		return err
	}
	frame := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	w.sending.Lock()
	defer w.sending.Unlock()
	n, _, err := w.conn.WriteMsgUnix(frame, rights, nil)
	if err == nil && n < len(frame) {
		_, err = w.conn.Write(frame[n:])
	}
	return err
}

func (w *wire) receive(message any) (fds []int, err error) {
	header, rights := make([]byte, 4), make([]byte, unix.CmsgSpace(3*4))
	n, rightsLen, _, _, err := w.conn.ReadMsgUnix(header, rights)
	if err != nil {
		return nil, err
	}
	if controls, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(controls) > 0 {
		fds, _ = unix.ParseUnixRights(&controls[0])
	}
	if _, err := io.ReadFull(w.conn, header[n:]); err != nil {
		return fds, err
	}
	body := make([]byte, binary.BigEndian.Uint32(header))
	if _, err := io.ReadFull(w.conn, body); err != nil {
		return fds, err
	}
	return fds, w.decoder.Unmarshal(body, message)
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
