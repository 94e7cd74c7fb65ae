package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// shareNetwork returns what [openGateway] takes, and begins to serve its requests.
func (m *machine) shareNetwork() (namespace string, fds []int, err error) {
	if m.network == nil || !m.Monitor {
		return "", nil, nil
	}
	var tables int
	err = m.network.inside(func() (err error) {
		if namespace, err = os.Readlink("/proc/thread-self/ns/net"); err == nil {
			tables, err = unix.Open("/proc/thread-self/net", unix.O_PATH|unix.O_CLOEXEC, 0)
		}
		return err
	})
	if err != nil {
		return "", nil, err
	}
	pair, err := socketPair()
	if err != nil {
		return "", nil, err
	}
	w, err := newWire(pair[0])
	if err != nil {
		return "", nil, err
	}
	go m.network.makeSockets(w)
	return namespace, []int{pair[1], tables}, nil
}

// makeSockets serves smith until it closes the wire.
func (n *network) makeSockets(w *wire) {
	defer w.conn.Close()
	for {
		var r socketRequest
		if _, err := w.receive(&r); err != nil {
			return
		}
		var made []int
		errno, _ := errors.AsType[unix.Errno](n.inside(func() error {
			fd, err := unix.Socket(r.Family, r.Type|unix.SOCK_CLOEXEC, 0)
			if err == nil {
				made = []int{fd}
			}
			return err
		}))
		_ = w.send(int(errno), made) // if smith is gone, the next read will tell
		closeAll(made)
	}
}
