package shell

import (
	"context"
	"slices"
	"sync"
	"syscall"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/gitguard"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
)

// observer is what the monitor tells of one command, and of whatever it leaves running. Its guards may refuse a
// call, and undo sees the rest. It also collects the command's denials, with or without the monitor.
//
// Each guard and each other kind of call has its methods in a file of its own. They may run concurrently, and after
// the command has ended.
type observer struct {
	policy      *policy.Policy
	confinement *policy.Confinement
	// mechanisms says what the kernel enforces of the confinement, and whether there is a monitor.
	mechanisms sandbox.Mechanisms
	// readOnly is set if the command began in read-only mode.
	readOnly bool
	// cacheDir and wanted are the shell's.
	cacheDir func() string
	wanted   *sync.Map
	// undo is nil if undo is off, or follows the command by the walk.
	undo monitor.Observer
	// unlessLeft keeps from undo what processes do once they have outlived it.
	unlessLeft func(func())
	// git is nil without the sandbox. gitRefusals has the error for each rule of git's that is not asked for again.
	git         *gitguard.Command
	gitRefusals sync.Map

	network connections
	// timeout is nil if the command has none. It stands still while the user is asked.
	timeout *countdown

	// asking admits one question at a time.
	asking sync.Mutex

	mu sync.Mutex
	// work is nil once the command has ended, since the monitor keeps its observers and is not to keep their sessions.
	// ctx ends then too, and with it any question.
	work    Work
	ctx     context.Context
	cancel  context.CancelFunc
	denials []Denial
	// refused and refusedIncidentally become denials once it is known how the command has ended.
	refused, refusedIncidentally []refusal
}

// newObserver is followed by a call of end.
func (s *Shell) newObserver(ctx context.Context, work Work, c *policy.Confinement) *observer {
	o := &observer{policy: s.config.Policy, confinement: c, work: work, unlessLeft: s.sandbox.UnlessLeft}
	o.readOnly, o.cacheDir, o.wanted = o.policy.ReadOnly(), s.cacheDir, s.wanted
	o.ctx, o.cancel = context.WithCancel(ctx)
	if !c.Off {
		o.mechanisms, _ = s.sandbox.Mechanisms()
	}
	return o
}

// Changing shows a change to each guard, and then to undo. A guard returns zero to let it through.
func (o *observer) Changing(call *monitor.Call, change monitor.Change) syscall.Errno {
	guards := [...]func(*observer, *monitor.Call, monitor.Change) syscall.Errno{
		(*observer).guardReadOnly,
		(*observer).guardGit, // before guardPaths, since it writes git's config through a read-only zone
		(*observer).makeCache,
		(*observer).guardPaths,
		(*observer).noteSecretFile,
		(*observer).saveForUndo, // last, since what is refused needs no copy
	}
	for _, guard := range guards {
		if errno := guard(o, call, change); errno != 0 {
			return errno
		}
	}
	return 0
}

func (o *observer) saveForUndo(call *monitor.Call, change monitor.Change) (errno syscall.Errno) {
	if o.undo != nil {
		o.unlessLeft(func() { errno = o.undo.Changing(call, change) })
	}
	return errno
}

// Unreadable passes on a call whose effect cannot be worked out.
func (o *observer) Unreadable(call *monitor.Call, why error) (errno syscall.Errno) {
	if o.reliesOnMonitor() {
		o.deny(o.needsUnsandboxed("A call was refused since it could not be checked: " + why.Error()))
		return syscall.EPERM
	}
	o.git.Unreadable(call)
	if o.undo != nil {
		o.unlessLeft(func() { errno = o.undo.Unreadable(call, why) })
	}
	return errno
}

// deny adds to what the command's result says was refused.
func (o *observer) deny(d Denial) {
	o.mu.Lock()
	defer o.mu.Unlock()
	repeats := func(other Denial) bool { return other == d || d.Rule != "" && other.Rule == d.Rule }
	if len(o.denials) < limits.CommandDenials && !slices.ContainsFunc(o.denials, repeats) {
		o.denials = append(o.denials, d)
	}
}

// asker returns who can be asked about the command, and a context that ends with the command. After that there is
// nobody, and the context has ended.
func (o *observer) asker() (context.Context, policy.Asker) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.work == nil {
		return o.ctx, nil
	}
	return o.ctx, o.work
}

// end withdraws any question, and returns the denials.
func (o *observer) end() []Denial {
	o.cancel()
	o.asking.Lock()
	defer o.asking.Unlock()
	o.mu.Lock()
	defer o.mu.Unlock()
	ended, cancel := context.WithCancel(context.Background()) // the command's own context holds its session
	cancel()
	o.network.end(o.policy, o.work)
	o.work, o.ctx, o.cancel = nil, ended, cancel
	return slices.Clone(o.denials)
}
