package sandbox

import (
	"cmp"
	"sync"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/workspace/gateway"
)

// socketRequest asks the helper for a socket in the commands' network, which smith cannot enter. The answer is an
// error number, or zero with the socket.
type socketRequest struct{ Family, Type int }

// openGateway makes the gateway for a helper. If that has a network namespace, its greeting has come with a wire
// for socket requests and with the namespace's folder in /proc. Call release once nothing uses the gateway.
func openGateway(namespace string, fds []int) (g *gateway.Gateway, release func(), err error) {
	if len(fds) != 2 {
		return gateway.New(nil), func() {}, nil
	}
	w, err := newWire(fds[0])
	if err != nil {
		closeAll(fds[1:])
		return nil, nil, err
	}
	var turn sync.Mutex
	socket := func(family, kind int) (int, error) {
		turn.Lock()
		defer turn.Unlock()
		if err := w.send(socketRequest{family, kind}, nil); err != nil {
			return -1, err
		}
		var errno int
		made, err := w.receive(&errno)
		if err != nil || len(made) == 0 {
			return -1, cmp.Or[error](err, cmp.Or(unix.Errno(errno), unix.EMFILE))
		}
		return made[0], nil
	}
	release = func() {
		_ = w.conn.Close()
		closeAll(fds[1:])
	}
	return gateway.New(&gateway.Namespace{Name: namespace, Tables: fds[1], Socket: socket}), release, nil
}
