package extension

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/internal/wait"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// detail is how much of a session its plugins' handlers need to see.
type detail int

const (
	nothing detail = iota
	commits
	everything
)

func (g *Generation) detail() detail {
	switch {
	case hasHandlers(g, plugin.MessageStart),
		hasHandlers(g, plugin.MessageUpdate),
		hasHandlers(g, plugin.ToolExecutionUpdate):
		return everything
	case beforeRequest(g), hasHandlers(g, plugin.AgentEnd), hasHandlers(g, plugin.AgentSettled):
		return commits
	}
	return nothing
}

// beforeCall reports whether there are handlers of the events that come between a request and a tool call.
func beforeCall(g *Generation) bool {
	return hasHandlers(g, plugin.MessageStart) || hasHandlers(g, plugin.MessageUpdate) ||
		hasHandlers(g, plugin.MessageEnd) || hasHandlers(g, plugin.ToolExecutionStart) ||
		hasHandlers(g, plugin.ToolExecutionUpdate) || hasHandlers(g, plugin.ToolExecutionEnd)
}

// beforeRequest reports whether there are handlers of the events that may come before a request.
func beforeRequest(g *Generation) bool {
	return beforeCall(g) || hasHandlers(g, plugin.AgentStart) || hasHandlers(g, plugin.TurnStart) ||
		hasHandlers(g, plugin.TurnEnd) || hasHandlers(g, plugin.SessionCompact) ||
		hasHandlers(g, plugin.SessionCompactFailed) || hasHandlers(g, plugin.SessionInfoChanged) ||
		hasHandlers(g, plugin.SessionTree) || hasHandlers(g, plugin.ModelSelect) ||
		hasHandlers(g, plugin.ThinkingLevelSelect)
}

// awaitHandlers lets the handlers catch up, if there are any that the next step must wait for. That costs a sync.
func (g *Generation) awaitHandlers(ctx context.Context, needed func(*Generation) bool) {
	if needed(g) {
		g.runtime.catchUp(ctx)
	}
}

// watcher observes the session for the events that take no answer, once a plugin
// handles one. The session waits for it before each request and call, and before a run ends.
type watcher struct {
	mu    sync.Mutex
	level detail
	// interrupt ends the observation, so that it begins again at a new level.
	interrupt context.CancelFunc
	seen      session.Cursor
	running   bool
	// advanced is notified when seen or running changes.
	advanced wait.Broadcast
	// toldSettled is set once the handlers of agent_settled have heard of the run's end.
	toldSettled atomic.Bool
}

// watch observes as much as a generation needs, if that is more than until now.
func (r *Runtime) watch(g *Generation) {
	r.watchDialogs(g)
	w, level := &r.watcher, g.detail()
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.level
	if level <= before {
		return
	}
	w.level = level
	if before != nothing {
		w.interrupt()
		return
	}
	start, updates, err := r.observe()
	if err != nil {
		return
	}
	w.seen = start.Cursor
	w.running = r.spawn(func() { r.follow(&start, level, updates) })
}

// observe needs the watcher's lock.
func (r *Runtime) observe() (session.Snapshot, iter.Seq2[session.Update, error], error) {
	w := &r.watcher
	var ctx context.Context
	ctx, w.interrupt = context.WithCancel(r.ctx)
	return r.session.Observe(ctx, session.Watch{From: w.seen, Live: w.level == everything})
}

// follow relays updates until the runtime or the session closes.
func (r *Runtime) follow(start *session.Snapshot, level detail, updates iter.Seq2[session.Update, error]) {
	var g *Generation // the one that the present update goes to
	tracker := transcript.NewTracker(start, func(event transcript.Event) { g.deliver(r.ctx, event) })
	relay := func(update *session.Update) {
		var release func()
		g, release = r.acquire()
		defer release()
		g.ready(r.ctx)
		tracker.Update(update)
		r.watcher.advance(update.Cursor)
	}
	for updates != nil {
		for update, err := range updates {
			if err != nil {
				break
			}
			relay(&update)
		}
		level, updates = r.resume(level)
	}
}

// resume observes again if the last observation was ended for a higher level.
// Otherwise it ends the watcher, and returns no updates.
func (r *Runtime) resume(before detail) (detail, iter.Seq2[session.Update, error]) {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.ctx.Err() == nil && w.level != before {
		if _, updates, err := r.observe(); err == nil {
			return w.level, updates
		}
	}
	w.running = false
	w.advanced.Notify()
	return nothing, nil
}

// advance records that the handlers have had an update, if it is a commit.
func (w *watcher) advance(cursor session.Cursor) {
	if cursor.Seq == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = cursor
	w.advanced.Notify()
}

// catchUp waits until the handlers have had every commit so far.
func (r *Runtime) catchUp(ctx context.Context) {
	seen, advanced := r.watcher.position()
	if advanced == nil {
		return
	}
	view, err := r.session.Inspect(ctx, session.Query{Snapshot: true})
	if err != nil {
		return
	}
	for advanced != nil && seen.Seq < view.Snapshot.Cursor.Seq {
		select {
		case <-advanced:
			seen, advanced = r.watcher.position()
		case <-ctx.Done():
			return
		}
	}
}

func (w *watcher) position() (seen session.Cursor, advanced <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.running {
		return w.seen, nil
	}
	return w.seen, w.advanced.Next()
}
