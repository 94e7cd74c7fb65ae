package isolate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/subprocess"
)

// processKey tells apart the processes of one smith.
type processKey struct {
	name, hash string
	limits     api.Limits
}

// running holds the plugins' processes. It is global because one process
// serves every session of this program, however those were opened.
var running struct {
	sync.Mutex
	processes map[processKey]*process
}

// process is a plugin's process, seen from smith.
type process struct {
	key   processKey
	cmd   *exec.Cmd
	in    *os.File
	users int // guarded by running

	lastID atomic.Uint64
	// received counts messages, so that a call can tell silence from a queue.
	received atomic.Uint64

	mu    sync.Mutex
	calls map[uint64]chan *message
	// reason says why the process is gone. It is final once gone is closed.
	reason string
	gone   chan struct{}
}

// acquire returns the plugin's process, and starts it if there is none.
func acquire(key processKey) (*process, error) {
	running.Lock()
	defer running.Unlock()
	p := running.processes[key]
	if p == nil {
		var err error
		if p, err = startProcess(key); err != nil {
			return nil, fmt.Errorf("cannot start its process: %w", err)
		}
		if running.processes == nil {
			running.processes = map[processKey]*process{}
		}
		running.processes[key] = p
	}
	p.users++
	return p, nil
}

// release ends the process once no session uses it.
func (p *process) release() {
	running.Lock()
	p.users--
	last := p.users == 0
	if last {
		p.forget()
	}
	running.Unlock()
	if last {
		p.kill("it was unloaded")
		<-p.gone
	}
}

func (p *process) forget() {
	if running.processes[p.key] == p {
		delete(running.processes, p.key)
	}
}

func startProcess(key processKey) (*process, error) {
	cmd, err := subprocess.Command(helperFlag, key.name, strconv.FormatInt(key.limits.Memory, 10))
	if err == nil {
		err = confineCommand(cmd)
	}
	if err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	cmd.Stdin, cmd.Env = theirs, []string{"GOMAXPROCS=1"}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	p := &process{key: key, cmd: cmd, in: ours, calls: map[uint64]chan *message{}, gone: make(chan struct{})}
	go p.listen(out)
	return p, nil
}

// listen hands each message to its call, until the process is gone.
func (p *process) listen(out io.Reader) {
	if err := p.deliverAll(bufio.NewReader(out)); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.kill("") // how it exits will tell why
	} else {
		p.kill("it was stopped: " + err.Error())
	}
	exit := p.cmd.Wait()
	_ = p.in.Close()
	p.kill(p.explain(subprocess.Stderr(p.cmd), exit))
	running.Lock()
	p.forget()
	running.Unlock()
	close(p.gone)
}

func (p *process) deliverAll(r *bufio.Reader) error {
	for {
		m, err := readMessage(r, largestFromPlugin)
		if err != nil {
			return err
		}
		if err := p.deliver(m); err != nil {
			return err
		}
	}
}

func (p *process) deliver(m *message) error {
	p.received.Add(1)
	p.mu.Lock()
	inbox := p.calls[m.ID]
	p.mu.Unlock()
	if inbox == nil { // smith has given up on the call
		if m.Op == opInvoke {
			p.send(&message{Op: opReply, ID: m.ID, Error: &failed{Text: "the call was aborted"}})
		}
		return nil
	}
	select {
	case inbox <- m:
		return nil
	default:
		return errors.New("it sent a message out of turn")
	}
}

// explain says why a process died that smith did not end.
func (p *process) explain(stderr string, exit error) string {
	if p.ranOutOfMemory(stderr) {
		return fmt.Sprintf("it was stopped for using over %d MiB of memory", p.key.limits.Memory>>20)
	}
	if line, _, _ := strings.Cut(stderr, "\n"); line != "" {
		return "its process died: " + plain.Line(line)
	}
	return fmt.Sprintf("its process died (%v)", exit)
}

// ranOutOfMemory reports whether the process died at its memory limit. The Go
// runtime has no way to say so except on standard error. Where it does not check an
// allocation it just crashes, which counts only if the process had grown large.
func (p *process) ranOutOfMemory(stderr string) bool {
	for _, refusal := range []string{"out of memory", "cannot allocate", "failed to allocate", "address space"} {
		if strings.Contains(stderr, refusal) {
			return true
		}
	}
	usage, ok := p.cmd.ProcessState.SysUsage().(*syscall.Rusage)
	const runtimeCrash = 2 // the exit code
	return ok && p.cmd.ProcessState.ExitCode() == runtimeCrash && usage.Maxrss*maxRSSUnit > p.key.limits.Memory/2
}

// kill ends the process. The first reason given is kept.
func (p *process) kill(reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reason == "" {
		p.reason = reason
	}
	_ = p.cmd.Process.Kill() // it may have exited already
}

// silenceLimit is how long the process may be silent while a call is waiting for it.
func (p *process) silenceLimit() time.Duration {
	return p.key.limits.Compute + limits.PluginAnswerGrace
}

func (p *process) killForSilence() {
	p.kill(fmt.Sprintf("it was stopped after not answering for %v", p.silenceLimit()))
}

// send writes a message. If that fails the process ends, which its calls notice.
func (p *process) send(m *message) {
	frame, err := m.frame()
	if err != nil {
		p.kill("it was stopped: " + err.Error())
		return
	}
	_ = p.in.SetWriteDeadline(time.Now().Add(p.silenceLimit()))
	if _, err := p.in.Write(frame); errors.Is(err, os.ErrDeadlineExceeded) {
		p.killForSilence()
	}
}

// exchange sends a load or a call, and serves its API calls until it is done.
func (p *process) exchange(c *api.Call, m *message) (*message, error) {
	x := &conversation{process: p, id: m.ID, inbox: make(chan *message, 1), ended: c.Ctx.Done()}
	p.mu.Lock()
	p.calls[x.id] = x.inbox
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		delete(p.calls, x.id)
		p.mu.Unlock()
	}()
	spent := account{budget: c.Budget}
	for {
		m.Spent = spent.report()
		p.send(m)
		answer, err := x.await(c)
		if err != nil {
			return nil, err
		}
		spent.accept(answer.Spent)
		if answer.Op != opInvoke {
			return answer, answer.Error.err()
		}
		value, err := c.Invoke(answer.Entry, answer.Args)
		m = &message{Op: opReply, ID: x.id, Value: value, Error: fromError(err)}
	}
}

// conversation is one exchange.
type conversation struct {
	*process
	id    uint64
	inbox chan *message
	// ended is the call's Done, and nil once the process has been told of it.
	ended   <-chan struct{}
	aborted bool
}

// await waits for the process's next message. It counts ticks, not time, so that
// suspending smith is not taken for silence.
func (x *conversation) await(c *api.Call) (*message, error) {
	const tick = 250 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var silent, overdue time.Duration
	received := x.received.Load()
	for {
		select {
		case m := <-x.inbox:
			return m, nil
		case <-x.gone:
			return nil, &api.Stopped{Reason: x.reason}
		case <-x.ended:
			x.ended, x.aborted = nil, true
			x.send(&message{Op: opAbort, ID: x.id})
		case <-ticker.C:
			if now := x.received.Load(); now != received {
				received, silent = now, 0
			}
			silent += tick
			if silent > x.silenceLimit() {
				x.killForSilence()
			}
			if x.aborted {
				overdue += tick
				if overdue > limits.PluginAnswerGrace {
					return nil, c.Ctx.Err()
				}
			}
		}
	}
}
