package host

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// scope gathers what one piece of work commits with its result. It implements [plugin.Scope].
type scope struct {
	host   *Host
	parent *scope
	callID string
	// task is what the work is opened as, at its first intent, if it is not open yet.
	task kernel.Began
	// earlier is what a resumed call had started before it was cut off.
	earlier []session.Effect
	// cut is set once Close has left open some work that this one owns.
	cut atomic.Bool

	mu       sync.Mutex
	work     session.WorkID
	evidence []session.Evidence
	writes   writeLog
	usage    *llm.Usage
	ended    bool
	// exit has the work's outcome ask the frontend to exit.
	exit bool
	// operations are those of child sessions.
	operations []string
	// children are the tasks that the work has delegated, and counted the sessions
	// whose usage and operations it has.
	children [][sha256.Size]byte
	counted  []string
	// statuses say how far each child is.
	statuses []childStatus
	// resumable is set once a command has said how it is resumed.
	resumable bool
}

var errEnded = errors.New("the work that this context belongs to has ended; " +
	"use the context that the current handler was given")

// Run implements [Binding].
func (h *Host) Run(ctx context.Context, name string, fn func(context.Context, plugin.Scope) error) error {
	return h.runTask(ctx, &scope{host: h, task: kernel.Began{Name: name}}, fn)
}

// Exit implements [Binding].
func (h *Host) Exit(ctx context.Context) error {
	s := &scope{host: h, task: kernel.Began{Name: "exit"}, exit: true}
	err := h.runTask(ctx, s, func(context.Context, plugin.Scope) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, err := s.open()
		return err
	})
	return cmp.Or(err, h.flush())
}

// runTask runs fn in a scope, and commits what that has gathered, if anything.
func (h *Host) runTask(ctx context.Context, s *scope, fn func(context.Context, plugin.Scope) error) error {
	err := fn(ctx, s)
	finished := s.finish(err)
	if s.parent != nil {
		// A child's state lands, or is rolled back, with its owner's.
		for _, write := range finished.Writes {
			_ = s.parent.record(h.current(), write, math.MaxInt) // if the owner has ended, it is lost with the owner's
		}
		finished.Writes = nil
	}
	if finished.Work == 0 && finished.Writes == nil && finished.Usage == nil {
		return err
	}
	if s.cut.Load() || s.task.Kind == session.ChildWork && err != nil && h.life.Err() != nil {
		// The link and its owners stay open, so that the next open looks at how the child was left.
		s.markOwnerInterrupted()
		return err
	}
	_, failure := h.deliver(finished)
	if failure != nil && h.life.Err() != nil {
		s.markOwnerInterrupted()
	}
	return cmp.Or(err, failure)
}

func (s *scope) markOwnerInterrupted() {
	if s.parent != nil {
		s.parent.cut.Store(true)
	}
}

// finish ends the scope and returns what it gathered. Work that failed keeps no state.
func (s *scope) finish(err error) *kernel.Finished {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	finished := &kernel.Finished{
		Work:       s.work,
		Evidence:   slices.Clone(s.evidence),
		Usage:      s.usage,
		Operations: s.operations,
		Exit:       s.exit,
	}
	if err != nil {
		finished.Error = cmp.Or(err.Error(), "failed")
		return finished
	}
	finished.Writes = s.writes.final()
	return finished
}

func (s *scope) Session() session.Session   { return pluginSession{s.host} }
func (s *scope) Context() []*session.Entry  { return slices.Clip(s.host.current().Context) }
func (s *scope) Settings() session.Settings { return s.host.settings(s.host.current()) }
func (s *scope) SystemPrompt() string       { return s.host.current().RoundConfig.System }

func (s *scope) Model() llm.Model {
	model, _ := s.host.resolve(s.host.activeModel()) // with no model there is none to describe
	return model
}

// open returns the scope's work, opening it and its owners if need be. The caller holds s.mu.
func (s *scope) open() (session.WorkID, error) {
	if s.ended {
		return 0, errEnded
	}
	if s.work != 0 {
		return s.work, nil
	}
	began := s.task
	if s.parent != nil {
		s.parent.mu.Lock()
		owner, err := s.parent.open()
		s.parent.mu.Unlock()
		if err != nil {
			return 0, err
		}
		began.Owner = owner
	}
	result, err := s.host.commit(&began)
	s.work = result.Work
	return s.work, err
}

func (s *scope) Intend(ctx context.Context, intent session.Effect) (func(session.Evidence), error) {
	ended, err := s.host.beginEffect(ctx, intent)
	if err != nil {
		return nil, err
	}
	seq, place, err := s.intend(ctx, intent)
	if err != nil {
		ended()
		return nil, err
	}
	settle := func(evidence session.Evidence) {
		ended()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.evidence[place] = cmp.Or(evidence, session.Unknown)
	}
	if err := cmp.Or(s.host.sync(seq), ctx.Err()); err != nil {
		settle(session.NotApplied)
		return nil, err
	}
	return settle, nil
}

func (h *Host) beginEffect(ctx context.Context, intent session.Effect) (ended func(), err error) {
	if h.config.Effect == nil {
		return func() {}, nil
	}
	if ended, err = h.config.Effect(ctx, intent); err != nil {
		return nil, err
	}
	return sync.OnceFunc(ended), nil
}

func (s *scope) intend(ctx context.Context, intent session.Effect) (seq uint64, place int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return 0, 0, ctx.Err()
	}
	work, err := s.open()
	if err != nil {
		return 0, 0, err
	}
	// Only the host says what happened.
	intent.Evidence, intent.Decided, intent.Receipt = "", false, ""
	result, err := s.host.commit(&kernel.Intended{Work: work, Effect: intent})
	if err != nil {
		return 0, 0, err
	}
	s.evidence = append(s.evidence, session.Unknown)
	return result.Commit.Seq, len(s.evidence) - 1, nil
}

func (s *scope) Child(ctx context.Context, name, args string, fn func(context.Context, plugin.Scope) error) error {
	return s.host.runTask(ctx,
		&scope{host: s.host, parent: s, callID: s.callID, task: kernel.Began{Name: name, Args: args}}, fn)
}

func (s *scope) Complete(ctx context.Context, request llm.Request) (*llm.Message, error) {
	// What asked for the call is acknowledged before it costs anything.
	if err := s.host.flush(); err != nil {
		return nil, err
	}
	return s.host.complete(ctx, request, s)
}

func (s *scope) spend(usage llm.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = new(cmp.Or(s.usage, &llm.Usage{}).Plus(usage))
}

// root is the scope that all of this one's owners lie within.
func (s *scope) root() *scope {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// rootWork is the work that the scope is ultimately for.
func (s *scope) rootWork() session.WorkID {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.task.Owner, s.work)
}

func (s *scope) Progress(text string, details json.RawMessage) {
	s.host.hub.progress(session.Progress{Work: s.rootWork(), CallID: s.callID, Text: text, Details: details})
}

func (s *scope) Output(tail string, bytes int64) {
	s.host.hub.progress(session.Progress{Work: s.rootWork(), CallID: s.callID, Text: tail, OutputBytes: bytes})
}

func (s *scope) Ask(ctx context.Context, dialog session.Dialog) (session.Answer, bool) {
	if never := s.host.config.NeverAsk; never != "" && dialog.Kind == never || !s.CanAsk() {
		return session.Answer{}, false
	}
	// The user should see the reply that the question is about.
	if s.host.flush() != nil {
		return session.Answer{}, false
	}
	dialog.Work, dialog.CallID = s.rootWork(), s.callID
	return s.host.hub.ask(ctx, dialog)
}

func (s *scope) CanAsk() bool                 { return s.host.hub.canAsk() }
func (s *scope) Show(display session.Display) { s.host.hub.show(display) }
