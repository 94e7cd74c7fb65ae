package extension

import (
	"context"
	"iter"
	"sync"

	"smith.example/smith/internal/limits"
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
	// advanced is closed when seen changes, and nil once the watcher has ended.
	advanced chan struct{}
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
	if w.level = level; before != nothing {
		w.interrupt()
		return
	}
	start, updates, err := r.observe()
	if err != nil {
		return
	}
	w.seen = start.Cursor
	if r.spawn(func() { r.follow(newNarrator(&start), level, updates) }) {
		w.advanced = make(chan struct{})
	}
}

// observe needs the watcher's lock.
func (r *Runtime) observe() (session.Snapshot, iter.Seq2[session.Update, error], error) {
	w := &r.watcher
	var ctx context.Context
	ctx, w.interrupt = context.WithCancel(r.ctx)
	return r.session.Observe(ctx, session.Watch{From: w.seen, Live: w.level == everything})
}

func (r *Runtime) follow(n *narrator, level attention, updates iter.Seq2[session.Update, error]) {
	w := &r.watcher
	for again := true; again; {
		for update, err := range updates {
			if err != nil {
				break
			}
			r.relay(n, &update)
		}
		w.mu.Lock()
		if again = r.ctx.Err() == nil && level != w.level; again {
			var err error
			_, updates, err = r.observe()
			again, level = err == nil, w.level
		}
		if !again {
			close(w.advanced)
			w.advanced = nil
		}
		w.mu.Unlock()
	}
}

func (r *Runtime) relay(n *narrator, update *session.Update) {
	g, release := r.acquire()
	defer release()
	g.ready(r.ctx)
	n.ctx, n.g = r.ctx, g
	n.tell(update)
	if update.Cursor.Seq != 0 {
		w := &r.watcher
		w.mu.Lock()
		defer w.mu.Unlock()
		close(w.advanced)
		w.seen, w.advanced = update.Cursor, make(chan struct{})
	}
}

// drain waits until the handlers have had every commit so far.
func (r *Runtime) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, limits.PluginDrain)
	defer cancel()
	var goal *session.Snapshot
	for w := &r.watcher; ; {
		w.mu.Lock()
		seen, advanced := w.seen, w.advanced
		w.mu.Unlock()
		if advanced == nil {
			return
		}
		if goal == nil {
			view, err := r.session.Inspect(ctx, session.Query{Snapshot: true})
			if err != nil {
				return
			}
			goal = view.Snapshot
		}
		if seen.Seq >= goal.Cursor.Seq {
			return
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return
		}
	}
}
