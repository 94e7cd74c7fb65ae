package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/mcp"
	"smith.example/smith/internal/workspace"
	"smith.example/smith/session"
)

// Pool hosts one directory's sessions for many clients. A session is open while
// it has a client or is working, and costs nothing otherwise. All of them
// share one sandbox helper, one undo log and the MCP servers, and each has its
// own policy.
type Pool struct {
	env     *Env
	shared  *workspace.Workspace
	servers *mcp.Pool
	life    context.Context
	end     context.CancelFunc
	// waiting has a goroutine for each session that works with no client.
	waiting sync.WaitGroup

	mu     sync.Mutex
	hosted map[string]*pooledSession
}

// pooledSession is one of a pool's sessions.
type pooledSession struct {
	id string
	// holders counts its clients, and a goroutine that waits for it to be idle. The pool's lock guards it.
	holders int

	// mu is held while it opens and closes.
	mu      sync.Mutex
	session session.Session
	// heldUntilIdle is set while that goroutine runs.
	heldUntilIdle bool
	// kept is which dialogs stay open for a user who may come back, until stopKeeping.
	kept        dialogSupport
	stopKeeping func()
}

// NewPool returns a pool whose sessions are opened with o.
func NewPool(o Options) (*Pool, error) {
	p := &Pool{hosted: map[string]*pooledSession{}}
	var err error
	if p.env, err = Load(o.SwitchedTo("")); err != nil {
		return nil, err
	}
	if p.shared, err = p.env.openWorkspace(); err != nil {
		return nil, err
	}
	startUndo(p.shared.Undo)
	p.servers = p.env.newServers(p.shared)
	p.env.pool = p
	p.env.recordOrder()
	p.life, p.end = context.WithCancel(context.Background())
	return p, nil
}

// Sessions lists the pool's sessions, the latest first.
func (p *Pool) Sessions(context.Context) ([]session.Info, error) { return p.env.sessions() }

// Open returns a session that others may have too. Closing it stops no work.
func (p *Pool) Open(ctx context.Context, target Target) (session.Session, error) {
	h, err := p.hold(target)
	if err != nil {
		return nil, err
	}
	s, err := p.sessionOf(ctx, h, target.Worktree)
	if err != nil {
		return nil, errors.Join(err, p.release(h))
	}
	c := &poolClient{
		Session: s,
		pool:    p,
		hosted:  h,
		close:   sync.OnceValue(func() error { return p.releaseWhenIdle(h) }),
	}
	if target.Model != "" || target.Thinking != "" {
		change := session.Settings{Model: target.Model, Thinking: target.Thinking}
		if _, err := session.Act(ctx, c, session.Action{Kind: session.Configure, Settings: &change}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// switchTo is Open for a command such as /resume, which also makes the session the latest.
func (p *Pool) switchTo(ctx context.Context, target Target) (session.Session, error) {
	id, err := p.idOf(target)
	if err != nil {
		return nil, err
	}
	target.SessionID = id
	s, err := p.Open(ctx, target)
	if err == nil {
		p.env.MarkLatest(p.env.target(id).Path)
	}
	return s, err
}

// sessionOf returns a hosted session, which it opens if need be.
func (p *Pool) sessionOf(ctx context.Context, h *pooledSession, tree string) (_ session.Session, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := cmp.Or(ctx.Err(), p.life.Err()); err != nil {
		return nil, err
	}
	if h.session == nil {
		if h.session, err = p.open(ctx, h.id, tree); err != nil {
			return nil, err
		}
	}
	return h.session, p.requireInTree(ctx, h.session, tree)
}

func (p *Pool) open(ctx context.Context, id, tree string) (session.Session, error) {
	o, path := p.env.Options, p.env.target(id).Path
	if _, err := o.Storage.Stat(path); err == nil {
		o, tree = o.SwitchedTo(path), ""
	}
	o.Session, o.SessionID = "", id
	if tree != "" {
		return p.openInTree(ctx, o, tree)
	}
	return p.env.openWith(ctx, o)
}

// idOf finds the session that a client means, which is never a file elsewhere.
func (p *Pool) idOf(target Target) (string, error) {
	if target.SessionID != "" {
		return target.SessionID, nil
	}
	if target.Session != "" {
		return p.find(idOfFile(target.Session))
	}
	if target.Continue {
		if path, err := p.env.latest(); !errors.Is(err, session.ErrNoSession) {
			return idOfFile(path), err
		}
	}
	return newID(), nil
}

// find returns the id that is name, or else the only one that starts with it.
func (p *Pool) find(name string) (string, error) {
	p.mu.Lock()
	_, open := p.hosted[name] // it may have no file yet
	p.mu.Unlock()
	if _, err := p.env.Options.Storage.Stat(p.env.target(name).Path); open || err == nil {
		return name, nil
	}
	matches := p.env.matching(p.env.dir, name)
	if len(matches) == 0 {
		return "", session.Errorf(session.ErrNoSession,
			"this server has no session %q; `smith attach --list` lists them", name)
	}
	path, err := onlyMatch(matches, name)
	return idOfFile(path), err
}

func (p *Pool) hold(target Target) (*pooledSession, error) {
	id, err := p.idOf(target)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hosted[id] == nil {
		if len(p.hosted) >= limits.ServedSessions {
			return nil, session.Errorf(session.ErrBusy,
				"the server has %d sessions open, which is its limit; try again when some have ended", len(p.hosted))
		}
		p.hosted[id] = &pooledSession{id: id}
	}
	p.hosted[id].holders++
	return p.hosted[id], nil
}

// releaseWhenIdle ends a hold, but not before the session has stopped working.
func (p *Pool) releaseWhenIdle(h *pooledSession) error {
	if p.startHoldingUntilIdle(h) {
		return nil
	}
	return p.release(h)
}

func (p *Pool) startHoldingUntilIdle(h *pooledSession) (started bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.session
	if h.heldUntilIdle || s == nil || p.life.Err() != nil || !isWorking(p.life, s) {
		return false
	}
	h.heldUntilIdle = true
	p.waiting.Go(func() { p.holdUntilIdle(h, s) })
	return true
}

// holdUntilIdle keeps a working session open. It has no client to report a
// failure to; the next open finds any unfinished work.
func (p *Pool) holdUntilIdle(h *pooledSession, s session.Session) {
	alive := waitUntilIdle(p.life, s)
	h.mu.Lock()
	h.heldUntilIdle = false
	h.mu.Unlock()
	if alive {
		_ = p.releaseWhenIdle(h) // new work may have come meanwhile
	} else {
		_ = p.release(h)
	}
}

func isWorking(ctx context.Context, s session.Session) bool {
	now, err := session.Now(ctx, s)
	return err == nil && slices.ContainsFunc(now.Work, func(w session.Work) bool { return kernel.IsActive(&w) })
}

// waitUntilIdle waits until a session is idle, and reports false if it ended first.
func waitUntilIdle(ctx context.Context, s session.Session) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, updates, err := s.Observe(ctx, session.Watch{})
	if err != nil {
		return false
	}
	if !isWorking(ctx, s) {
		return true
	}
	// Checking costs a sync, so it is not done after each round or call.
	mayEnd := func(e session.Event) bool {
		return e.Work != nil && e.Work.Kind != session.RoundWork && e.Work.Kind != session.CallWork
	}
	for update, err := range updates {
		if err != nil {
			return false
		}
		if slices.ContainsFunc(update.Events, mayEnd) && !isWorking(ctx, s) {
			return true
		}
	}
	return false
}

// release closes a session when nobody holds it any more.
func (p *Pool) release(h *pooledSession) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.mu.Lock()
	last := h.holders == 1
	p.mu.Unlock()
	if last {
		err = h.close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	h.holders--
	if h.holders == 0 {
		delete(p.hosted, h.id)
	}
	return err
}

// close closes the session. The caller holds h.mu.
func (h *pooledSession) close() error {
	if h.session == nil {
		return nil
	}
	err := h.session.Close()
	h.stopKeepingDialogs()
	h.session = nil
	return err
}

// Close closes every session. Unfinished work stays unfinished.
func (p *Pool) Close() error {
	p.mu.Lock()
	all := slices.Collect(maps.Values(p.hosted))
	p.mu.Unlock()
	errs := make([]error, len(all))
	var closing sync.WaitGroup
	for i, h := range all {
		closing.Go(func() {
			h.mu.Lock()
			s := h.session
			h.mu.Unlock()
			if s != nil {
				errs[i] = s.Close()
			}
		})
	}
	closing.Wait()
	p.end()
	p.waiting.Wait()
	p.servers.Close()
	return errors.Join(append(errs, p.shared.Close())...)
}

// DefaultSocket returns where `smith serve` listens for a working directory.
// Sandboxed commands cannot reach it.
func DefaultSocket(o Options) (string, error) {
	e, err := Load(o)
	if err != nil {
		return "", err
	}
	// A socket's path is at most about a hundred bytes long.
	return filepath.Join(e.Config.StateDir, "serve", fmt.Sprintf("%.4x", sha256.Sum256([]byte(e.Config.Dir)))), nil
}
