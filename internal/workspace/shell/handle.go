package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/terminal"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// Handle lets other work take over a running command: a job that it is moved to, or a call that types into it. Each
// records an intent of its own, and undo counts what the command changes from then on as that work's.
type Handle struct {
	// Terminal is nil for a command that has pipes.
	Terminal *terminal.Terminal

	started chan struct{}
	// These are set by the time that started is closed.
	shell       *Shell
	command     Command
	confinement *policy.Confinement
	readOnly    bool
	output      *capture
	watcher     *observer
	dir         string

	observer atomic.Pointer[monitor.Observer]

	mu sync.Mutex
	// end ends the current recording. It is nil between two.
	end     func(session.Evidence) error
	refusal error
	ended   bool
}

// NewHandle returns the handle for one command, with a terminal if it is to have one.
func NewHandle(tty bool) *Handle {
	h := &Handle{started: make(chan struct{})}
	if tty {
		h.Terminal = terminal.New()
	}
	return h
}

// Started is closed once the command is being started. It never is for a command that was refused.
func (h *Handle) Started() <-chan struct{} { return h.started }

// giveTerminal has a process run on its command's terminal, if that has one.
func (s *Shell) giveTerminal(p *sandbox.Process, c Command) error {
	switch {
	case c.Handle == nil || c.Handle.Terminal == nil:
		return nil
	case s.config.Executor != nil:
		return errors.New("commands cannot have a terminal here; run it without tty, and pipe its input")
	case len(c.Stdin) > 0:
		return errors.New("a command with tty takes no stdin; type into its job instead")
	}
	p.Terminal = c.Handle.Terminal
	return nil
}

// follow returns a recording that stands for the first one and all that replace it. A nil handle returns the first.
func (h *Handle) follow(s *Shell, c Command, confinement *policy.Confinement, first undo.Recording) undo.Recording {
	if h == nil {
		return first
	}
	h.shell, h.command, h.confinement, h.readOnly = s, c, confinement, s.config.Policy.ReadOnly()
	h.end = first.End
	all := undo.Recording{End: func(evidence session.Evidence) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ended = true
		h.endRecording(evidence)
		return h.refusal
	}}
	if first.Observer != nil {
		h.observer.Store(&first.Observer)
		all.Observer = currentObserver{&h.observer}
	}
	return all
}

// currentObserver passes each call to the observer of the latest recording.
type currentObserver struct {
	latest *atomic.Pointer[monitor.Observer]
}

func (o currentObserver) Changing(call *monitor.Call, change monitor.Change) syscall.Errno {
	return (*o.latest.Load()).Changing(call, change)
}

func (o currentObserver) Unreadable(call *monitor.Call, why error) syscall.Errno {
	return (*o.latest.Load()).Unreadable(call, why)
}

// start lets other work take over the command. A nil handle does nothing.
func (h *Handle) start(o *observer, output *capture, dir string) {
	if h != nil {
		h.watcher, h.output, h.dir = o, output, dir
		close(h.started)
	}
}

// notes returns where the sandbox's notes on a job go, so that the model sees them while it runs.
func (h *Handle) notes(output io.Writer) io.Writer {
	if h != nil && h.Terminal != nil {
		return h.Terminal.Notes()
	}
	return output
}

// explain tells of what the sandbox has refused a line on the terminal, since the program may run long after that.
func (h *Handle) explain(line string) {
	if h.Terminal == nil || h.confinement.Off {
		return
	}
	o, result := h.watcher, Result{Exit: sandbox.Exit{Code: 1}} // only the words can show a failure
	_, result.Stdout.Text = h.Terminal.Text()
	o.explain(Command{Line: line, ForModel: true}, h.dir, result)
	o.mu.Lock()
	denials := slices.Clone(o.denials)
	o.mu.Unlock()
	for _, d := range denials {
		o.Refused(d.Reason, d.Rule)
	}
}

// endRecording is called with the mutex held.
func (h *Handle) endRecording(evidence session.Evidence) {
	if h.end != nil {
		if refusal := h.end(evidence); refusal != nil {
			h.refusal = refusal
		}
		h.end = nil
	}
}

// record begins a new recording, and only then ends the last, so that no change falls between them.
func (h *Handle) record(ctx context.Context, work Work, describe func(*undo.Command)) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return terminal.ErrClosed
	}
	described := h.shell.describe(work, h.command, h.confinement)
	describe(&described)
	next, err := h.shell.config.Undo.Command(ctx, work, described)
	if err != nil {
		return err
	}
	if next.Observer != nil {
		h.observer.Store(&next.Observer)
	}
	h.endRecording(session.Applied)
	h.end = next.End
	return nil
}

// Move makes a command that has started the lasting command of other work, which gets its progress from now on.
func (h *Handle) Move(ctx context.Context, work Work, progress func(tail string, bytes int64)) error {
	h.watcher.timeout.Stop()
	h.watcher.moveTo(work, h.notes(&h.output.stdout))
	h.explain(h.command.Line)
	out := h.output
	out.mu.Lock()
	out.command.Lasting, out.command.Progress = true, progress
	out.stdout.report(limits.CommandOutputBytes)
	out.mu.Unlock()
	err := h.record(ctx, work, func(c *undo.Command) { c.Lasting = true })
	if errors.Is(err, terminal.ErrClosed) {
		return nil
	}
	return err
}

// Type sends keys to the terminal of a command that has started, as an effect of work. The effect lasts until wait
// returns. It returns whether any key was sent.
func (h *Handle) Type(ctx context.Context, work Work, keys string, wait func()) (sent bool, err error) {
	name, _, _ := strings.Cut(h.shell.describe(work, h.command, h.confinement).Intent.Target, "\n")
	if err := h.permitInput(ctx, work, name, keys); err != nil {
		return false, err
	}
	err = h.record(ctx, work, func(c *undo.Command) {
		c.Lasting = false
		c.Intent = session.Effect{Kind: "input", Target: fmt.Sprintf("%s <<< %q", name, keys)}
	})
	if err != nil {
		return false, err
	}
	evidence := session.NotApplied
	n, err := h.Terminal.Type(ctx, keys)
	if n > 0 {
		evidence = session.Applied
	}
	if err == nil {
		wait()
		h.explain(keys)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endRecording(evidence)
	return n > 0, err
}

// permitInput keeps input from using rights that a new command would not have.
func (h *Handle) permitInput(ctx context.Context, work Work, name, keys string) error {
	p := h.shell.config.Policy
	if p.ReadOnly() && !h.readOnly {
		return &policy.Denied{Message: "the job began before read-only mode, so it takes no input"}
	}
	if !h.confinement.Off || p.Off() {
		return nil
	}
	return p.RequestUnsandboxed(ctx, work, fmt.Sprintf("`%s` runs outside the sandbox.\nTo type: %q", name, keys))
}
