// Package shell runs commands under the policy: with no secret in their
// environment, with bounded time and output, and on the record.
package shell

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/secrets"
	"smith.example/smith/internal/workspace/undo"
	"smith.example/smith/session"
)

// Executor runs a process in place of the sandbox, and ends it if ctx ends.
type Executor func(ctx context.Context, p sandbox.Process) (sandbox.Exit, error)

// Work is the part of a plugin.Scope that a command needs.
type Work interface {
	policy.Asker
	Intend(ctx context.Context, intent session.Effect) (settle func(session.Evidence), err error)
}

// Config is what a shell runs on. Only Policy is required.
type Config struct {
	Policy *policy.Policy
	// Env is smith's own environment. Commands get it without what looks secret
	// or is named by Secrets, unless a pattern in PassEnv matches the name.
	Env     []string
	Secrets func() []string
	PassEnv []string
	// Program is the shell, by default bash or else sh, and Prefix is a line
	// that it runs before each command line.
	Program, Prefix string
	// OutputDir keeps output that was too long for the model.
	OutputDir string
	// CacheDir, which commands cannot write, keeps the empty folders that become build caches.
	CacheDir string
	// Undo, if set, records what each command does to the files.
	Undo     *undo.Log
	Executor Executor
	Sandbox  sandbox.Options
	// RemoteUser says that questions go to a fleet's client, who does not own this machine.
	RemoteUser bool
	// Shared, if set, is a longer-lived shell whose helper runs this one's commands.
	Shared *Shell
}

// Shell runs one workspace's commands. It is safe for concurrent use.
type Shell struct {
	config  Config
	sandbox *sandbox.Sandbox
	env     func() []string
	program func() string
	// stopWarmUp returns once the warm-up can create nothing more.
	stopWarmUp func()
	git        *gitState
	// group marks this shell's processes among those of the helper.
	group    uint64
	writable writablePeriod
	// wanted has the paths of the folders that commands were kept from making.
	wanted *sync.Map
	// spares maps a missing cache to its spare, once that has been made.
	spares sync.Map
	// cacheDir is free of symlinks.
	cacheDir func() string
	// ownCaches is a temp folder that tools make if they need it.
	ownCaches string
	// withheld names the variables that commands do not get as they are.
	withheld func() []string
	secrets  *secrets.Store
}

// New returns at once. The sandbox is made ready a moment later.
func New(c Config) *Shell {
	s := &Shell{config: c, sandbox: sandbox.New(c.Sandbox), git: new(gitState)}
	if c.Shared != nil {
		s.sandbox, s.git = c.Shared.sandbox, c.Shared.git
	}
	s.group, s.wanted = s.sandbox.NewGroup(), new(sync.Map)
	s.cacheDir = resolvedOnce(c.Policy, c.CacheDir)
	s.ownCaches = filepath.Join(cmp.Or(c.Policy.Getenv("TMPDIR"), "/tmp"), "smith-caches-"+rand.Text())
	s.withheld, s.secrets = sync.OnceValue(s.findWithheld), &secrets.Store{Variables: s.secretValues}
	s.env = sync.OnceValue(s.environment)
	s.program = sync.OnceValue(func() string {
		bash, _ := sandbox.LookPath("bash", s.env())
		return cmp.Or(c.Program, bash, "/bin/sh")
	})
	prepared := make(chan struct{})
	warmUp := time.AfterFunc(limits.HelperWarmUp, func() {
		if c.Executor == nil {
			s.program()
			s.prepare()
		}
		close(prepared)
		s.Filter(nil) // its search of the project
	})
	s.stopWarmUp = sync.OnceFunc(func() {
		if !warmUp.Stop() {
			<-prepared
		}
	})
	return s
}

func (s *Shell) prepare() {
	c := s.withGit(s.config.Policy.Confinement(nil))
	if !c.Off {
		m, _ := s.sandbox.Mechanisms()
		s.provideFolders(c, m, "")
	}
	s.sandbox.Prepare(c)
}

// Close ends every process that commands have left running.
func (s *Shell) Close() error {
	s.stopWarmUp()
	defer os.RemoveAll(s.ownCaches)
	if s.config.Shared != nil {
		return nil
	}
	defer s.git.close()
	return s.sandbox.Close()
}

// Command is a line for the shell, or else a program with its arguments.
type Command struct {
	Line string
	Argv []string
	// Dir defaults to the working directory, and Env is added to the environment.
	Dir   string
	Env   map[string]string
	Stdin []byte
	// Timeout defaults to [limits.CommandTimeout].
	Timeout time.Duration
	// Lasting marks a server or a watcher. It has no default timeout, and its
	// progress is as long as a result's output.
	Lasting bool
	// Unsandboxed runs it outside the sandbox, if the user approves.
	Unsandboxed bool
	// ForModel merges both streams into Result.Stdout, as a bounded tail of
	// valid text, and saves a longer output in a file.
	ForModel bool
	// Progress gets the end of the output now and then, as valid text, and the size of all that text.
	Progress func(tail string, bytes int64)
	// OnOutput gets every piece of "stdout" and "stderr", one at a time. The
	// command waits for it, and is ended by its error.
	OnOutput func(stream string, data []byte) error
	// Handle, if set, controls the command while it runs, and may give it a terminal.
	Handle *Handle
}

// Result is the end of a command that ran.
type Result struct {
	sandbox.Exit
	// TimedOut is the timeout, if that ended the command.
	TimedOut       time.Duration
	Stdout, Stderr Output
	Denials        []Denial
}

// Run is the one way that a command runs. An error means that it did not, or
// that how it ended is not known; a command that fails is a result.
func (s *Shell) Run(ctx context.Context, work Work, c Command) (Result, error) {
	process, err := s.process(c)
	if err != nil {
		return Result{}, err
	}
	if !c.Unsandboxed {
		if err := s.permitGitFolders(ctx, work, c.Line, process.Dir); err != nil {
			return Result{}, err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(s.writable.current(), func() { stop(errReadOnlyBegan) })()
	confinement, err := s.confine(ctx, work, c)
	if err != nil {
		return Result{}, err
	}
	process.Env, process.Group = s.withOwnCaches(s.withGrants(work, c, confinement), confinement), s.group
	recording, err := s.config.Undo.Command(ctx, work, s.describe(work, c, confinement))
	if err != nil {
		return Result{}, err
	}
	recording = c.Handle.follow(s, c, confinement, recording)
	result, err := s.execute(ctx, work, c, launch{process, confinement, recording.Observer})
	evidence := session.Applied
	if errors.Is(err, sandbox.ErrNotStarted) {
		evidence = session.NotApplied
	} else if err != nil && !errors.Is(err, ErrStopped) {
		evidence = session.Unknown
	}
	if refusal := recording.End(evidence); refusal != nil {
		reason := refusal.Error()
		if denied, ok := errors.AsType[*policy.Denied](refusal); ok {
			reason = denied.Message
		}
		result.Denials = []Denial{{Reason: reason}} // any other denial follows from this one
	}
	return result, err
}

// WithoutUndo is the rule that lets a command destroy what undo cannot save.
const WithoutUndo policy.Rule = "run:without-undo"

// describe tells undo of a command.
func (s *Shell) describe(work Work, c Command, confinement *policy.Confinement) undo.Command {
	described := undo.Command{
		Intent:    session.Effect{Kind: undo.Exec, Target: cmp.Or(c.Line, policy.Quote(c.Argv...))},
		Monitored: !confinement.Off && s.hasMonitor(), Lasting: c.Lasting,
		Permit: func(ctx context.Context, why string) error {
			return s.config.Policy.Request(ctx, work, why, WithoutUndo)
		},
	}
	if c.ForModel && !c.Unsandboxed && !described.Monitored && !s.config.Policy.Granted(work, WithoutUndo) {
		described.Confirm = described.Permit
		if confinement.Off || s.config.Executor != nil { // the user has chosen to run with no monitor
			described.Confirm = func(ctx context.Context, why string) error {
				return s.config.Policy.Confirm(ctx, work, why, WithoutUndo)
			}
		}
	}
	for _, zone := range confinement.Zones {
		if zone.Shared || zone.User != "" {
			described.Scratch = append(described.Scratch, zone.Path)
		}
	}
	return described
}

func (s *Shell) hasMonitor() bool {
	mechanisms, _ := s.sandbox.Mechanisms()
	return mechanisms.Monitor
}

// Monitored reports whether undo would follow a command that started now by the monitor.
func (s *Shell) Monitored() bool {
	p := s.config.Policy
	return s.config.Undo != nil && s.config.Executor == nil && (!p.Off() || p.ReadOnly()) && s.hasMonitor()
}

// launch is a process, and what it runs under.
type launch struct {
	sandbox.Process
	confinement *policy.Confinement
	// undo is nil unless undo follows the command by the monitor.
	undo monitor.Observer
}

func (s *Shell) process(c Command) (sandbox.Process, error) {
	p := sandbox.Process{Argv: c.Argv, Stdin: c.Stdin}
	if len(c.Argv) == 0 {
		if strings.TrimSpace(c.Line) == "" {
			return p, errors.New("the command is empty")
		}
		p.Argv = []string{s.program(), "-c", c.Line}
		if s.config.Prefix != "" {
			p.Argv[2] = s.config.Prefix + "\n" + c.Line
		}
	}
	for _, arg := range p.Argv {
		if len(arg) > limits.CommandBytes {
			return p, fmt.Errorf("the command has %d bytes and the limit is %d; put it in a file and run that",
				len(arg), limits.CommandBytes)
		}
		if strings.ContainsRune(arg, 0) {
			return p, errors.New(`the command holds a NUL byte; write it as $'\0' or use printf`)
		}
	}
	if c.Timeout < 0 || c.Timeout > limits.CommandTimeoutMax {
		return p, fmt.Errorf("a timeout is from 0 to %.0f seconds", limits.CommandTimeoutMax.Seconds())
	}
	if err := s.giveTerminal(&p, c); err != nil {
		return p, err
	}
	var err error
	p.Dir, err = s.config.Policy.Resolve(c.Dir)
	return p, err
}

// ErrStopped marks a command that ran until its caller had it ended.
var ErrStopped = errors.New("the command was stopped")

func (s *Shell) execute(parent context.Context, work Work, c Command, p launch) (Result, error) {
	confinement := p.confinement
	if err := parent.Err(); err != nil {
		return Result{}, fmt.Errorf("%w: %w", sandbox.ErrNotStarted, err)
	}
	stoppable, stop := context.WithCancelCause(parent)
	defer stop(nil)
	timeout := c.Timeout
	if !c.Lasting {
		timeout = cmp.Or(timeout, limits.CommandTimeout)
	}

	out := newCapture(c, s.config.OutputDir, func() *secrets.Filter { return s.Filter(work) }, stop)
	p.Stdout, p.Stderr = out.writers()
	ctx, cancel := context.WithCancel(stoppable)
	defer cancel()
	o := s.newObserver(ctx, work, confinement)
	o.undo = p.undo
	s.followGit(o, c, &p.Process)
	o.followNetwork(c, &p)
	if timeout > 0 {
		o.timeout = afterRunning(timeout, cancel)
		defer o.timeout.Stop()
	}
	if job, ok := work.(interface{ Launched() }); ok {
		p.Launched = job.Launched
	}
	c.Handle.start(o, out, p.Dir)
	exit, err := s.spawn(ctx, p, o)
	if o.git != nil {
		o.git.End(c.Lasting)
	}
	result := Result{Exit: exit}
	result.Stdout, result.Stderr = out.finish()
	if !confinement.Off {
		o.explain(c, p.Dir, result)
	}
	result.Denials = o.end()
	result.Denials = append(s.withheldFrom(work, c, p, result), out.masked...)
	switch {
	case err != nil:
	case stoppable.Err() != nil:
		err = fmt.Errorf("%w: %w", ErrStopped, context.Cause(stoppable))
	case ctx.Err() != nil:
		result.TimedOut = timeout
	}
	return result, err
}

// spawn runs a process to its end. That ctx ends it is no error.
func (s *Shell) spawn(ctx context.Context, p launch, o *observer) (sandbox.Exit, error) {
	if o.mechanisms.Monitor {
		return s.sandbox.Execute(ctx, p.Process, p.confinement, o)
	} else if s.config.Executor == nil {
		return s.sandbox.Execute(ctx, p.Process, p.confinement, p.undo)
	}
	if p.Launched != nil {
		p.Launched()
		p.Launched = nil
	}
	exit, err := s.config.Executor(ctx, p.Process)
	if errors.Is(err, ctx.Err()) {
		err = nil
	}
	return exit, err
}

// confine returns what work's next command is held to, once the user has
// accepted whatever of it this machine cannot enforce.
func (s *Shell) confine(ctx context.Context, work Work, command Command) (*policy.Confinement, error) {
	p := s.config.Policy
	if command.Unsandboxed {
		return &policy.Confinement{Off: true}, s.requestUnsandboxed(ctx, work, s.spellOut(command))
	}
	unenforced := &policy.Denied{Message: "read-only mode cannot be enforced on commands here; use the file tools"}
	if s.config.Executor != nil {
		if p.ReadOnly() {
			return nil, unenforced
		}
		return &policy.Confinement{Off: true}, nil
	}
	if !p.Off() {
		s.sandbox.Start()
	}
	c := s.withGit(p.Confinement(work))
	if c.Off {
		return c, nil
	}
	mechanisms, err := s.sandbox.Mechanisms()
	if err != nil {
		return nil, err
	}
	s.provideFolders(c, mechanisms, command.Line+" "+policy.Quote(command.Argv...))
	if p.ReadOnly() && !mechanisms.Guards(c, p.Root()) {
		return nil, unenforced
	}
	if gaps := mechanisms.Gaps(c); len(gaps) > 0 {
		why := "The sandbox is incomplete on this machine (`smith doctor` says how to fix that). A command could " +
			strings.Join(gaps, "; ")
		return c, p.Request(ctx, work, why, policy.Partial)
	}
	s.sandbox.Prepare(c) // while the intent is synced
	return c, nil
}

// Enforcement probes the sandbox, and lists what a command could do in spite of it.
func (s *Shell) Enforcement() (m sandbox.Mechanisms, gaps []string, err error) {
	m, err = s.sandbox.Mechanisms()
	return m, m.Gaps(s.withGit(s.config.Policy.Confinement(nil))), err
}

// Races lists what only the monitor keeps a command from.
func (s *Shell) Races() []string {
	m, _ := s.sandbox.Mechanisms()
	return m.Races(s.config.Policy.Confinement(nil))
}
