package entries

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/session"
)

// terminalPoll is how often a terminal is looked at while someone waits for it.
const terminalPoll = 25 * time.Millisecond

// movable is a command that runs in the foreground, and can become a job.
type movable struct {
	handle *shell.Handle
	// move is signalled when the user asks for that.
	move chan struct{}
	stop context.CancelCauseFunc
	// done is closed once result and err are set.
	done   chan struct{}
	result shell.Result
	err    error
}

// runMovable runs a command to its end, unless it becomes a job first.
func runMovable(c *api.Call, command shell.Command, o ExecOptions) (ExecResult, error) {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(c.Ctx))
	m := &movable{handle: command.Handle, move: make(chan struct{}, 1), stop: stop, done: make(chan struct{})}
	if err := c.Ctx.Err(); err != nil {
		stop(err)
	}
	go func() {
		defer close(m.done)
		defer stop(nil)
		m.result, m.err = c.Workspace.Shell.Run(ctx, c.Scope, command)
	}()
	t := extension.PerSession[jobs](c)
	if c.Tool == nil || c.Tool.ID != "" { // a plugin or a user that calls a tool relies on its final result
		t.foreground.Store(m, true)
	}
	leaves := m.await(c)
	t.foreground.Delete(m)
	if leaves {
		result, err := m.becomeJob(c, command, o.AsJob)
		if err == nil {
			return result, nil
		}
		stop(fmt.Errorf("it could not become a job: %w", err))
	}
	<-m.done
	return execResult(c, o, m.result, m.err)
}

// await reports whether the command is to become a job. Otherwise it has ended, or is ending.
func (m *movable) await(c *api.Call) bool {
	var poll <-chan time.Time
	if m.handle.Terminal != nil {
		poll = time.Tick(terminalPoll)
	}
	var move <-chan struct{}
	var shown time.Time
	for started := m.handle.Started(); ; {
		select {
		case <-m.done:
			return false
		case <-c.Ctx.Done():
			m.stop(context.Cause(c.Ctx))
			return false
		case <-started:
			started, move = nil, m.move
		case <-move:
			return true
		case <-poll:
			t := m.handle.Terminal
			if t.Waiting() {
				return true
			}
			if active := t.Active(); !active.Equal(shown) {
				shown = active
				text, _ := t.Text()
				text = extension.Secrets(c).Mask(text)
				c.Scope.Progress(plain.Text(text[max(len(text)-limits.CommandProgressBytes, 0):]), nil)
			}
		}
	}
}

func (m *movable) becomeJob(c *api.Call, command shell.Command, note api.Func) (ExecResult, error) {
	title := command.Line + strings.Join(command.Argv, " ")
	moved := make(chan error, 1)
	j, err := launchJob(c, title, note, func(run *api.Call, j *job) (text string, err error) {
		j.attach(m.handle)
		err = m.handle.Move(run.Ctx, j, j.Output)
		if moved <- err; err != nil {
			return "", err
		}
		defer context.AfterFunc(run.Ctx, func() { m.stop(context.Cause(run.Ctx)) })()
		<-m.done
		result, err := execResult(run, ExecOptions{}, m.result, m.err)
		if err == nil {
			err = note.Call(run, &text, j.id, result)
		}
		return text, err
	})
	if err == nil {
		err = <-moved
	}
	if err != nil {
		return ExecResult{}, err
	}
	info, _ := j.describe()
	return ExecResult{Stdout: info.Output, Job: &info}, nil
}

// moveToBackground returns how many commands it has asked to move.
func moveToBackground(c *api.Call) (count int) {
	for key := range extension.PerSession[jobs](c).foreground.Range {
		select {
		case key.(*movable).move <- struct{}{}:
		default:
		}
		count++
	}
	return count
}

func typeIntoJob(c *api.Call, id, keys string, wait JobWait) (info Job, err error) {
	if within, _ := c.GrantedFor(api.Exec, ""); !within {
		return info, errors.New(`typing into a job needs the "exec" capability, for any program`)
	}
	j, err := extension.PerSession[jobs](c).find(id)
	if err != nil {
		return info, err
	}
	if len(keys) > limits.CommandBytes {
		return info, fmt.Errorf("the input has %d bytes and the limit is %d; put it in a file",
			len(keys), limits.CommandBytes)
	}
	if !j.typing.TryLock() {
		return info, fmt.Errorf("another call is typing into job %s", id)
	}
	defer j.typing.Unlock()
	handle, err := j.awaitTerminal(c.Ctx)
	if err != nil {
		return info, err
	}
	var waitErr error
	sent, err := handle.Type(c.Ctx, c.Scope, keys, func() { info, waitErr = awaitJob(c, id, wait) })
	if sent {
		j.update(func(info *Job) { info.Typed = unfinishedLine(info.Typed + keys) })
	}
	if err == nil && info.Result == "" {
		info, _ = j.describe() // with what the sandbox has refused
	}
	notifyUndoGaps(c)
	return info, errors.Join(err, waitErr)
}

// commandStart is how long a new job has to start its command.
const commandStart = 5 * time.Second

// awaitTerminal returns the job's command, once that has started on a terminal.
func (j *job) awaitTerminal(ctx context.Context) (*shell.Handle, error) {
	ctx, cancel := context.WithTimeout(ctx, commandStart)
	defer cancel()
	for {
		info, changed := j.current()
		handle := j.handle.Load()
		var started <-chan struct{}
		switch {
		case info.Result != "":
			return nil, fmt.Errorf("job %s has ended, so it takes no input", j.id)
		case ctx.Err() != nil || handle != nil && handle.Terminal == nil:
			return nil, fmt.Errorf("job %s has no terminal to type into; stop it, and run it again with tty", j.id)
		case handle != nil:
			started = handle.Started()
		}
		select {
		case <-started:
			return handle, nil
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// unfinishedLine returns the keys after the last Enter or Ctrl-C. A backslash continues a line.
func unfinishedLine(keys string) string {
	keys = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(keys)
	for i := len(keys) - 1; i >= 0; i-- {
		if keys[i] == '\x03' || keys[i] == '\n' && (i == 0 || keys[i-1] != '\\') {
			return keys[i+1:]
		}
	}
	return keys
}

// attach makes a command the one that the job shows and takes input for.
func (j *job) attach(handle *shell.Handle) {
	j.handle.Store(handle)
	j.update(func(*Job) {})
}

// describe is current, with what the job's terminal shows.
func (j *job) describe() (Job, <-chan struct{}) {
	info, changed := j.current()
	if handle := j.handle.Load(); handle != nil && handle.Terminal != nil {
		info.TTY, info.Waiting = true, handle.Terminal.Waiting()
		all, recent := handle.Terminal.Text()
		filter := j.shell.Filter(j)
		if info.Recent = api.ValidText(filter.Mask(recent)); info.Result != session.Done {
			info.Output = api.ValidText(filter.Mask(all))
		}
	}
	return info, changed
}
