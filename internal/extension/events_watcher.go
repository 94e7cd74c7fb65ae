package extension

import (
	"context"
	"iter"
	"sync"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// attention is how much of a session its plugins' handlers need to be shown.
type attention int

const (
	nothing attention = iota
	commits
	everything
)

func (g *generation) attention() attention {
	switch {
	case handled(g, plugin.MessageStart), handled(g, plugin.MessageUpdate), handled(g, plugin.ToolExecutionUpdate):
		return everything
	case handled(g, plugin.AgentStart), handled(g, plugin.AgentEnd), handled(g, plugin.TurnStart), handled(g, plugin.TurnEnd),
		handled(g, plugin.MessageEnd), handled(g, plugin.ToolExecutionStart), handled(g, plugin.ToolExecutionEnd),
		handled(g, plugin.SessionCompact), handled(g, plugin.SessionTree), handled(g, plugin.ModelSelect), handled(g, plugin.ThinkingLevelSelect):
		return commits
	}
	return nothing
}

// watcher observes the session for the events that only inform, once a plugin
// handles one. The session never waits for it.
type watcher struct {
	mu    sync.Mutex
	level attention
	// interrupt ends the observation, so that it begins again at a new level.
	interrupt context.CancelFunc
	seen      session.Cursor
	running   bool
	// advanced is notified when seen or running changes.
	advanced wait.Broadcast
}

// watch observes as much as a generation needs, if that is more than until now.
func (r *Runtime) watch(g *generation) {
	w, level := &r.watcher, g.attention()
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
	w.running = r.spawn(func() { r.follow(newNarrator(r.ctx, &start), level, updates) })
}

// observe needs the watcher's lock.
func (r *Runtime) observe() (session.Snapshot, iter.Seq2[session.Update, error], error) {
	w := &r.watcher
	var ctx context.Context
	ctx, w.interrupt = context.WithCancel(r.ctx)
	return r.session.Observe(ctx, session.Watch{From: w.seen, Live: w.level == everything})
}

// follow relays updates until the runtime or the session closes.
func (r *Runtime) follow(n *narrator, level attention, updates iter.Seq2[session.Update, error]) {
	for updates != nil {
		for update, err := range updates {
			if err != nil {
				break
			}
			r.relay(n, &update)
		}
		level, updates = r.resume(level)
	}
}

// resume observes again if the last observation was ended for a higher level.
// Otherwise it ends the watcher, and returns no updates.
func (r *Runtime) resume(before attention) (attention, iter.Seq2[session.Update, error]) {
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

func (r *Runtime) relay(n *narrator, update *session.Update) {
	g, release := r.acquire()
	defer release()
	g.ready(r.ctx)
	n.g = g
	n.tell(update)
	if update.Cursor.Seq != 0 {
		w := &r.watcher
		w.mu.Lock()
		defer w.mu.Unlock()
		w.seen = update.Cursor
		w.advanced.Notify()
	}
}

// drain waits until the handlers have had every commit so far.
func (r *Runtime) drain(ctx context.Context) {
	seen, advanced := r.watcher.position()
	if advanced == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limits.PluginDrain)
	defer cancel()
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
