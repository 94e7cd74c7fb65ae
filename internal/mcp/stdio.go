package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/sandbox"
)

// supervisorScript leads a server's process group. It kills the group, and any stray process that has left the group
// but has its marker in the environment. If it reads a line, it kills the group at once. If its input just closes,
// which happens however smith dies, it sends SIGTERM a second earlier. A stray, which may be a browser, always gets
// SIGTERM first.
const supervisorScript = `trap '' TERM INT HUP
strays() { grep -lsFxz -e "$0" /proc/[0-9]*/environ | cut -d/ -f3; }
read _ || { kill -s TERM 0 $(strays); sleep 1; }
left=$(strays)
[ -n "$left" ] && kill -s TERM $left && for _ in 1 2 3 4 5; do sleep 0.1; left=$(strays); [ -n "$left" ] || break; done
kill -s KILL $left 0`

// minSecretLength keeps a value such as "true" from being taken for a key.
const minSecretLength = 8

// process is the transport to a server that smith runs. It is its own [sdk.Connection].
type process struct {
	supervisor      *exec.Cmd
	supervisorInput io.WriteCloser
	input           *os.File
	output          *os.File
	lines           *bufio.Scanner
	log             tail
	// keys are the values of its variables that are secret.
	keys []string
	// exited is closed when exit is set.
	exited chan struct{}
	exit   string
	stop   sync.Once

	mu      sync.Mutex
	waiting map[jsonrpc.ID]context.Context
}

func (s *server) environment() []string {
	return slices.DeleteFunc(s.config.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return s.pool.Withholds(name)
	})
}

func (s *server) command(ctx context.Context) (*exec.Cmd, error) {
	c := s.config
	env := s.environment()
	for name, value := range s.Env {
		value, err := c.Expand(ctx, value)
		if err != nil {
			return nil, fmt.Errorf("its variable %s %w", name, err)
		}
		env = append(env, name+"="+value)
	}
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		if strings.HasPrefix(word, "~/") {
			words[i] = c.Path(word)
		}
	}
	cmd := &exec.Cmd{Path: words[0], Args: words, Env: env, Dir: c.Path(s.Cwd), WaitDelay: limits.OutputDrain}
	if _, err := os.Stat(cmd.Dir); err != nil {
		return nil, fmt.Errorf("its cwd cannot be used: %w", err)
	}
	var found bool
	if cmd.Path, found = sandbox.LookPath(cmd.Path, env); !found {
		return nil, fmt.Errorf("the command %q is not on PATH; it is one program, and its arguments go in args",
			s.Command)
	}
	return cmd, nil
}

func (s *server) startProcess(ctx context.Context) (*process, error) {
	cmd, err := s.command(ctx)
	if err != nil {
		return nil, err
	}
	p := &process{exited: make(chan struct{}), waiting: map[jsonrpc.ID]context.Context{}}
	for _, pair := range cmd.Env {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minSecretLength && s.pool.Withholds(name) {
			p.keys = append(p.keys, value)
		}
	}
	marker := "SMITH_SERVER=" + rand.Text()
	cmd.Env = append(cmd.Env, marker)
	if err := p.startSupervisor(marker); err != nil {
		return nil, err
	}
	theirInput, input, inputErr := os.Pipe()
	output, theirOutput, outputErr := os.Pipe()
	defer theirInput.Close()
	defer theirOutput.Close()
	p.input, p.output, p.lines = input, output, bufio.NewScanner(output)
	p.lines.Buffer(nil, limits.MCPMessageBytes)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirInput, theirOutput, &p.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.supervisor.Process.Pid}
	if err = cmp.Or(inputErr, outputErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		close(p.exited)
		p.close(nil)
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		p.exit = cmd.ProcessState.String()
		close(p.exited)
		// A child that it left behind may hold the pipe open.
		_ = output.SetReadDeadline(time.Now().Add(limits.OutputDrain))
	}()
	return p, nil
}

func (p *process) startSupervisor(marker string) (err error) {
	p.supervisor = exec.Command("/bin/sh", "-c", supervisorScript, marker)
	p.supervisor.Env = []string{"PATH=/usr/bin:/bin"}
	p.supervisor.Dir = "/"
	p.supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.supervisorInput, err = p.supervisor.StdinPipe(); err != nil {
		return err
	}
	return p.supervisor.Start()
}

func (p *process) exitsWithin(timeout time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(timeout):
		return false
	}
}

// exitGrace is how long a server has to exit by itself once its input is closed. Every exit of smith may wait
// for it.
const exitGrace = 100 * time.Millisecond

// close gives no time to a server that has no session, and so nothing to finish.
func (p *process) close(session *sdk.ClientSession) {
	if session == nil {
		p.end(0)
		return
	}
	p.end(exitGrace)
	_ = session.Close()
}

// stopTimeout is how long a server has to exit after SIGTERM, or to answer the request that ends its HTTP
// session.
const stopTimeout = time.Second

func (p *process) end(grace time.Duration) {
	p.stop.Do(func() {
		// The group's id is the supervisor's, so it cannot be reused until the supervisor is reaped.
		group := -p.supervisor.Process.Pid
		_ = p.input.Close()
		if !p.exitsWithin(grace) {
			_ = syscall.Kill(group, syscall.SIGTERM)
			p.exitsWithin(stopTimeout)
		}
		_, _ = io.WriteString(p.supervisorInput, "\n")
		_ = p.supervisorInput.Close()
		killTimer := time.AfterFunc(2*stopTimeout, func() { _ = syscall.Kill(group, syscall.SIGKILL) })
		_ = p.supervisor.Wait()
		killTimer.Stop()
		p.exitsWithin(stopTimeout)
		_ = p.output.Close()
	})
}

func (p *process) explain(err error) error {
	if errors.Is(err, errLost) || errors.Is(err, sdk.ErrConnectionClosed) {
		if p.exitsWithin(exitGrace + limits.OutputDrain) {
			err = fmt.Errorf("it has ended (%s)", p.exit)
		}
	} else if _, answered := errors.AsType[*jsonrpc.Error](err); answered {
		return err
	}
	if last := p.log.String(); last != "" {
		for _, key := range p.keys {
			last = strings.ReplaceAll(last, key, "[redacted]")
		}
		return fmt.Errorf("%w; its last output: %s", err, last)
	}
	return err
}

func (p *process) Connect(context.Context) (sdk.Connection, error) { return p, nil }
func (p *process) SessionID() string                               { return "" }

func (p *process) Close() error {
	p.end(exitGrace)
	return nil
}

// Read skips lines that are not messages, such as a banner.
func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		message, err := jsonrpc.DecodeMessage(bytes.Clone(p.lines.Bytes()))
		if err != nil {
			_, _ = p.log.Write(p.lines.Bytes())
			_, _ = io.WriteString(&p.log, "\n")
			continue
		}
		if response, is := message.(*jsonrpc.Response); is {
			p.mu.Lock()
			if ctx := p.waiting[response.ID]; ctx != nil {
				updateRequest(ctx, func(r *request) { r.result = func() json.RawMessage { return response.Result } })
			}
			p.mu.Unlock()
		}
		return message, nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge()
	}
	return nil, errLost
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	call, isRequest := message.(*jsonrpc.Request)
	if isRequest && call.IsCall() {
		p.await(ctx, call.ID)
	}
	// Half a message corrupts the stream, so a server that has stopped reading is closed.
	written := make(chan struct{})
	defer close(written)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-written:
		case <-time.After(stopTimeout):
			p.close(nil)
		}
	})()
	if _, err := p.input.Write(append(data, '\n')); err != nil {
		return sdk.ErrConnectionClosed
	}
	updateRequest(ctx, func(r *request) { r.delivered = true })
	return nil
}

func (p *process) await(ctx context.Context, id jsonrpc.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting[id] = ctx
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, id)
	})
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	last []byte
}

// maxLogBytes is how much of the end of a server's own output is kept to explain a failure.
const maxLogBytes = 1 << 10

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, data[max(len(data)-maxLogBytes, 0):]...)
	t.last = t.last[max(len(t.last)-maxLogBytes, 0):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return plain.Line(string(t.last))
}
