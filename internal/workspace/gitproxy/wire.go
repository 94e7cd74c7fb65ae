package gitproxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
)

// request is what a stub was asked to do. Nothing in it can be trusted.
type request struct {
	Token, Stub string
	Args        []string
	// Input is what is to be signed, or the description of a credential.
	Input []byte
	// Key is a public key to sign with, and Protocol the value of GIT_PROTOCOL.
	Key, Protocol string
}

// reply ends a request.
type reply struct {
	Code   int
	Output []byte
	Error  string
}

const (
	socketName = "socket"
	// requestBytes is far more than a commit's message takes.
	requestBytes = 16 << 20
	streamCount  = 3
)

// atSocket gives use an address for the socket in dir, whose own path may be too long for one.
func atSocket(dir string, use func(*net.UnixAddr) error) error {
	const longest = 100
	path := dir + "/" + socketName
	if len(path) > longest && runtime.GOOS == "linux" {
		open, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer open.Close()
		path = fmt.Sprintf("/proc/self/fd/%d/%s", open.Fd(), socketName)
	}
	return use(&net.UnixAddr{Name: path, Net: "unix"})
}

func dial(dir string) (conn *net.UnixConn, err error) {
	err = atSocket(dir, func(address *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, address)
		return err
	})
	return conn, err
}

// send passes this process's standard streams, and then the request.
func send(conn *net.UnixConn, r request) error {
	body, err := json.Marshal(r)
	if err == nil {
		_, _, err = conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(0, 1, 2), nil)
	}
	if err == nil {
		_, err = conn.Write(body)
	}
	return err
}

func receive(conn *net.UnixConn) (r request, streams []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(streamCount*4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return r, nil, err
	}
	controls, _ := syscall.ParseSocketControlMessage(rights[:size])
	for i := range controls {
		fds, _ := syscall.ParseUnixRights(&controls[i])
		for _, fd := range fds {
			streams = append(streams, os.NewFile(uintptr(fd), "stream"))
		}
	}
	if len(streams) != streamCount {
		return r, streams, errors.New("the standard streams are missing")
	}
	err = json.NewDecoder(io.LimitReader(conn, requestBytes)).Decode(&r)
	return r, streams, err
}

func closeAll(streams []*os.File) {
	for _, stream := range streams {
		_ = stream.Close()
	}
}
