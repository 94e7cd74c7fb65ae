package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/subprocess"
	"smith.example/smith/internal/workspace/gateway"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// connection is smith's end of one helper.
type connection struct {
	wire       *wire
	mechanisms Mechanisms
	monitor    *monitor.Monitor
	gateway    *gateway.Gateway
	gone       chan struct{}

	// submitting orders requests, since each may refer to the one before.
	submitting sync.Mutex
	last       *policy.Confinement

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan reply
	retired bool
}

func connect(want setup) (*connection, error) {
	w, process, err := launch(want)
	if err != nil {
		return nil, err
	}
	var hello reply
	c := &connection{wire: w, monitor: monitor.New(), gone: make(chan struct{}), waiting: map[uint64]chan reply{}}
	_ = w.conn.SetDeadline(time.Now().Add(limits.HelperStart))
	if err = w.send(want, nil); err == nil {
		hello.fds, err = w.receive(&hello)
	}
	if err == nil && hello.Error != "" {
		err = errors.New(hello.Error)
	}
	var release func()
	if err == nil {
		c.gateway, release, err = openGateway(hello.Network, hello.fds)
	}
	if err != nil {
		_ = w.conn.Close()
		_ = process.Kill()
		_, _ = process.Wait()
		return nil, err
	}
	_ = w.conn.SetDeadline(time.Time{})
	c.mechanisms = *hello.Mechanisms
	c.monitor.HandleSockets(c.gateway.Handle)
	go func() {
		defer close(c.gone)
		defer release()
		c.listen(process)
	}()
	return c, nil
}

// launch starts the helper, with a socket to it.
func launch(want setup) (*wire, *os.Process, error) {
	cmd, err := subprocess.Command(helperArgument)
	if err != nil {
		return nil, nil, err
	}
	setNamespaces(cmd.SysProcAttr, want)
	fds, err := socketPair()
	if err != nil {
		return nil, nil, fmt.Errorf("making a socket: %w", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "helper socket")
	defer theirs.Close()
	w, err := newWire(fds[0])
	if err != nil {
		return nil, nil, err
	}
	cmd.Env, cmd.Stderr = []string{"GOMAXPROCS=2", "GOGC=50"}, nil
	cmd.ExtraFiles = withRoom(theirs)
	if err := cmd.Start(); err != nil {
		_ = w.conn.Close()
		return nil, nil, err
	}
	return w, cmd.Process, nil
}

// withRoom passes a socket on twice, the second time under a high number, which gives the helper room for a view's
// descriptors from the start. Once a process has threads, Linux takes some 10 ms to make room for more than 64.
func withRoom(socket *os.File) []*os.File {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil || limit.Cur < 2*spareSocket {
		return []*os.File{socket}
	}
	files := make([]*os.File, spareSocket-helperSocket+1)
	files[0], files[len(files)-1] = socket, socket
	return files
}

func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	return fds, err
}

func (c *connection) listen(process *os.Process) {
	for {
		var r reply
		fds, err := c.wire.receive(&r)
		if err == nil && r.Listener && len(fds) == 1 {
			err = c.monitor.Listen(fds[0])
		}
		if r.fds = fds; err != nil || !c.deliver(r) {
			break
		}
	}
	c.retire()
	_, _ = process.Wait()
	defer c.monitor.Close() // an observer that is asking the user returns once its command has its answer
	defer c.gateway.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, replies := range c.waiting {
		close(replies)
	}
}

// deliver hands a reply on, and reports whether the helper is still wanted.
func (c *connection) deliver(r reply) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.Idle {
		c.retired = c.retired || r.ID == c.lastID
		return !c.retired
	}
	if replies, ok := c.waiting[r.ID]; ok {
		if !r.Terminal {
			delete(c.waiting, r.ID)
		}
		replies <- r
	}
	return true
}

// submitted is a request that has been sent.
type submitted struct {
	// replies gets its reply, or is closed if the helper dies.
	replies <-chan reply
	// kill ends its command, and forget is called after its reply.
	kill, forget func()
}

func (c *connection) submit(r request, fds []int, o monitor.Observer) (submitted, error) {
	c.submitting.Lock()
	defer c.submitting.Unlock()
	replies := make(chan reply, 2) // for a terminal, and the end
	c.mu.Lock()
	if c.retired {
		c.mu.Unlock()
		return submitted{}, errors.New("the helper process has ended")
	}
	c.lastID++
	r.ID = c.lastID
	c.waiting[r.ID] = replies
	c.mu.Unlock()

	if r.Confinement != nil {
		c.gateway.Publish(r.Confinement.Ports)
	}
	if r.Confinement == nil || r.Confinement.Equal(c.last) {
		r.Confinement = nil
	} else {
		c.last = r.Confinement
	}
	sent := submitted{replies: replies, forget: func() {}}
	// This can fail only if the helper is gone, and the command with it.
	sent.kill = func() { _ = c.wire.send(request{ID: r.ID, Kill: true}, nil) }
	if o != nil {
		forget := c.monitor.Expect(r.ID, o)
		sent.forget = func() {
			forget()
			c.gateway.Sweep()
		}
	}
	if err := c.wire.send(r, fds); err != nil {
		c.retire()
		return submitted{}, fmt.Errorf("writing to the helper process: %w", err)
	}
	return sent, nil
}

func (c *connection) usable() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.retired
}

func (c *connection) isUnused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastID == 0
}

func (c *connection) retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retired = true
	_ = c.wire.conn.Close()
}

func (c *connection) close() {
	c.retire()
	<-c.gone
}
