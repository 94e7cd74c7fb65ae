package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/session"
)

// ListenUnix listens on a socket that only this user can open. It replaces
// a socket that a dead server left, and nothing else.
func ListenUnix(path string) (net.Listener, error) {
	if limit := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, session.Errorf(session.ErrInvalid,
			"a socket's path has at most %d bytes, and %s has more; give a shorter one with --socket", limit, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := removeDeadSocket(path); err != nil {
		return nil, err
	}
	// A socket accepts connections as soon as it exists, before any chmod.
	// The mask is the whole process's, so it leaves the owner's rights alone.
	mask := syscall.Umask(0o077)
	listener, err := net.Listen("unix", path)
	syscall.Umask(mask)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	refusal := fmt.Sprintf(`{"type":"response","command":"connect","success":false,`+
		`"error":"the server has %d clients, which is its limit"}`+"\n", limits.Connections)
	return &limitedListener{Listener: listener, refusal: refusal}, nil
}

func removeDeadSocket(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	if info.Mode().Type() != fs.ModeSocket {
		return session.Errorf(session.ErrInvalid, "%s exists and is not a socket; give another path with --socket",
			path)
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		return errors.Join(
			fmt.Errorf("a server is listening on %s already; use `smith attach`, or another --socket", path),
			conn.Close())
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // if it stays, listening says so
	}
	return nil
}

// ErrNeedsTLS is the refusal to listen beyond loopback with no certificate.
var ErrNeedsTLS = errors.New("it needs TLS")

// ListenTCP listens on HOST:PORT, where the host defaults to loopback. Any
// other host needs a certificate.
func ListenTCP(address string, certificate *tls.Certificate) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, session.Errorf(session.ErrInvalid, "--listen takes HOST:PORT, such as localhost:7433, not %q",
			address)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	if certificate == nil && !protocol.IsLoopback(host) {
		return nil, session.Errorf(session.ErrInvalid, "other machines can reach %s, so %w; "+
			"give --tls-cert and --tls-key, or listen on localhost", host, ErrNeedsTLS)
	}
	listener, err := (&net.ListenConfig{Control: protocol.NoticeSilence}).Listen(context.Background(), "tcp",
		net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	listener = &limitedListener{Listener: listener}
	if certificate != nil {
		listener = tls.NewListener(listener,
			&tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12})
	}
	return listener, nil
}

// limitedListener refuses clients past the limit, and disconnects stalled ones.
type limitedListener struct {
	net.Listener
	refusal string
	open    atomic.Int32
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &clientConn{conn, sync.OnceFunc(func() { l.open.Add(-1) })}
		if l.open.Add(1) <= limits.Connections {
			return c, nil
		}
		_, _ = c.Write([]byte(l.refusal)) // the client is refused whether or not it reads this
		_ = c.Close()
	}
}

type clientConn struct {
	net.Conn
	release func()
}

// writeChunk is how much a client must read within the deadline, so that a slow
// link is not mistaken for a stalled one.
const writeChunk = 64 << 10

func (c *clientConn) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, writeChunk) {
		_ = c.SetWriteDeadline(time.Now().Add(limits.StalledClient)) // it fails only if the write will
		n, err := c.Conn.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *clientConn) Close() error {
	c.release()
	return c.Conn.Close()
}
