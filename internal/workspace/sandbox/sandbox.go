// Package sandbox starts commands so that they keep to a confinement and do
// not outlive smith.
//
// Commands are children of a helper, which is this same binary. The helper ends
// them all when its socket to smith closes, however smith died. On Linux it is
// the first process of its own user, mount and PID namespaces where it can be.
// For each confinement it keeps a view: one thread that has taken on the mounts,
// the network and the Landlock rules for good, and that commands are forked
// from. So confining is paid for once, and a command costs a bare spawn. A view
// also has the monitor's filter, whose listener the helper hands to smith.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/terminal"
	"smith.example/smith/options"
)

// Process is a program to run.
type Process struct {
	// Argv begins with the program: a path, or a name to find on Env's PATH.
	Argv []string
	Dir  string
	Env  []string
	// Stdin is all of the input, after which the program reads the end of file.
	Stdin []byte
	// With a nil Stderr both streams go to Stdout, in the order written.
	Stdout, Stderr io.Writer
	// Group is for [Sandbox.EndGroup].
	Group uint64
	// Terminal, if set, takes the place of all three. Stdout gets the lines that it has shown.
	Terminal *terminal.Terminal
	// Launched, if set, is called once the process would outlast a Close that keeps processes.
	Launched func()
}

// Exit is how a process ended.
type Exit struct {
	// Code is 128 plus the signal's number if Signal, such as "SIGKILL", ended it.
	Code   int
	Signal string
}

// ErrNotStarted marks the failures after which a process is known not to have run.
var ErrNotStarted = errors.New("the command did not start")

// Options change how the helper runs.
type Options struct {
	// These leave a mechanism unused, as on a machine that lacks it.
	NoNamespaces, NoLandlock, NoMonitor bool
	// Unreported names system calls to leave out of the monitor's filter, so that a test can miss them.
	Unreported []string
	// Keep, if set, is handed what still runs at Close. A command whose context ends with [session.ErrClosed] is
	// then left running too.
	Keep func(options.Leftovers) `json:"-"`
	// Idle defaults to [limits.HelperIdle].
	Idle time.Duration
}

// Sandbox is safe for concurrent use. It starts its helper when first needed.
type Sandbox struct {
	options Options
	groups  atomic.Uint64
	started sync.Once

	mu sync.Mutex
	// helpers are keyed by Confinement.Off: unconfined commands have their own,
	// since they must see the machine as it is.
	helpers map[bool]*connection
	closed  bool

	// closing guards left, which is set once the processes have been handed to Keep.
	closing sync.RWMutex
	left    bool
}

// New returns a sandbox that has done no work yet.
func New(o Options) *Sandbox { return &Sandbox{options: o, helpers: map[bool]*connection{}} }

// Mechanisms says what confines commands on this machine, as probes have shown.
func (s *Sandbox) Mechanisms() (Mechanisms, error) {
	helper, err := s.helper(false)
	if err != nil {
		return Mechanisms{}, err
	}
	return helper.mechanisms, nil
}

// Start has the helper for confined commands start in the background. What goes wrong will show when one is run.
func (s *Sandbox) Start() {
	s.started.Do(func() {
		go func() { _, _ = s.helper(false) }() // Close waits for the mutex, and a later call starts nothing
	})
}

// Prepare has the helper get ready for commands under c, unless it has had one. It does not wait for that.
func (s *Sandbox) Prepare(c *policy.Confinement) {
	if helper, err := s.helper(c.Off); err == nil && helper.isUnused() {
		_, _ = helper.submit(request{Confinement: c}, nil, nil)
	}
}

// Execute runs p until it exits, and leaves its background children running.
// If ctx ends first, it ends the process and all that it started. An observer,
// if there is one, sees what they all do for as long as any of them runs.
func (s *Sandbox) Execute(ctx context.Context, p Process, c *policy.Confinement, o monitor.Observer) (Exit, error) {
	streams, err := openStreams(p)
	if err != nil {
		return Exit{}, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	start := request{Group: p.Group, Argv: p.Argv, Dir: p.Dir, Env: p.Env, Confinement: c, Terminal: p.Terminal != nil}
	sent, err := s.start(start, streams.childEnds(), o)
	streams.flow()
	defer streams.drain()
	if err != nil {
		return Exit{}, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	defer sent.forget()
	launched := func() {
		if p.Launched != nil {
			p.Launched()
		}
	}
	if p.Terminal == nil { // the helper takes its requests in order
		launched()
	}
	r, ok := s.await(ctx, sent)
	if r.Terminal {
		streams.attach(p, r.fds)
		launched()
		r, ok = s.await(ctx, sent)
	}
	switch {
	case !ok:
		return Exit{}, errors.New("the sandbox ended while the command was running")
	case r.Survived:
		return Exit{}, errors.New("the command runs as another user, so it could not be ended and is still running")
	case r.Error != "":
		return Exit{}, fmt.Errorf("%w: %s", ErrNotStarted, r.Error)
	}
	return r.Exit, nil
}

// start tries twice, since a helper may go at any moment, and one that cannot
// be written to has run nothing.
func (s *Sandbox) start(r request, fds []int, o monitor.Observer) (sent submitted, err error) {
	for range 2 {
		var helper *connection
		if helper, err = s.helper(r.Confinement.Off); err != nil {
			break
		}
		if o != nil && !helper.mechanisms.Monitor {
			return sent, errors.New("the monitor has stopped working: " + helper.mechanisms.NoMonitor)
		}
		if sent, err = helper.submit(r, fds, o); err == nil {
			break
		}
	}
	return sent, err
}

func (s *Sandbox) helper(off bool) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the workspace is closed")
	}
	if helper := s.helpers[off]; helper != nil && helper.usable() {
		return helper, nil
	}
	want := setup{
		Confine: !off, Namespaces: hasNamespaces && !off && !s.options.NoNamespaces, NoLandlock: s.options.NoLandlock,
		// The filter would keep an unconfined command from using sudo.
		Monitor: !off && !s.options.NoMonitor, Unreported: s.options.Unreported,
		Idle: cmp.Or(s.options.Idle, limits.HelperIdle),
	}
	helper, err := connect(want)
	if err != nil && want.Namespaces {
		why := err.Error()
		want.Namespaces = false
		if helper, err = connect(want); err == nil {
			helper.mechanisms.Missing = append(helper.mechanisms.Missing,
				"user namespaces, which this system does not allow ("+why+")")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("starting the helper process: %w", err)
	}
	s.helpers[off] = helper
	return helper, nil
}

// Close ends every process and returns once they are gone, unless they are kept.
func (s *Sandbox) Close() error {
	if s.options.Keep == nil {
		s.endAll()
	} else if kept, found := s.leave(); found {
		s.options.Keep(kept)
	}
	return nil
}

func (s *Sandbox) endAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, helper := range s.helpers {
		helper.close()
	}
}
