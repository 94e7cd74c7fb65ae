package host

import (
	"context"
	"slices"
	"sync"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/ui"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// hub holds what has been acknowledged, and hands it to observers without ever
// waiting for one.
type hub struct {
	mu        sync.Mutex
	state     *kernel.State
	cursor    session.Cursor
	observers []*observer
	// changed is notified at each publication, fault and end.
	changed wait.Broadcast
	ended   bool
	failure error
	fault   string
	// outcomes holds the latest outcomes, to save reading them back.
	outcomes []*kernel.Closed

	reply          kernel.Reply
	dialogs        []*dialog
	screenRequests map[uint64]chan session.Screen
	// lastID numbers dialogs and screen requests.
	lastID   uint64
	displays []session.Display
	// unseen holds the one-time displays from before the first live observer, for it.
	unseen  []session.Display
	watched bool
}

// keptOutcomes covers every receipt that is likely to be waited on.
const keptOutcomes = 2 * limits.QueuedPrompts

// observer is one observer's backlog.
type observer struct {
	watch session.Watch
	wake  chan struct{}
	// behind is the last commit that it must read from the file before queue.
	behind uint64
	queue  []queued
	// lagged is set when updates have been dropped from queue.
	lagged bool
}

// queued is an update. The text of a delta is kept apart while more may join it.
type queued struct {
	session.Update
	text []byte
}

func (b *hub) start(id string, state *kernel.State, last journal.Frame) {
	b.state, b.cursor = state, session.Cursor{Session: id}
	b.screenRequests = map[uint64]chan session.Screen{}
	if last.Seq > 0 {
		b.cursor.Seq, b.cursor.Hash = last.Seq, last.Hash.String()
	}
}

// join adds an observer, whose updates follow the snapshot.
func (b *hub) join(o *observer) (*kernel.State, session.Snapshot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	o.behind = b.state.Seq
	if b.fault != "" {
		b.send(o, session.Update{Fault: b.fault})
	}
	if o.watch.Live {
		for _, display := range b.unseen {
			b.send(o, session.Update{Display: &display})
		}
		b.unseen, b.watched = nil, true
	}
	b.requestScreen(o)
	b.observers = append(b.observers, o)
	return b.state, b.transient()
}

// snapshot returns the acknowledged state, and the parts of its snapshot that it lacks.
func (b *hub) snapshot() (*kernel.State, session.Snapshot) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.transient()
}

// transient takes the parts of a snapshot that change without a commit. The caller holds b.mu.
func (b *hub) transient() session.Snapshot {
	snapshot := session.Snapshot{Cursor: b.cursor, Partial: b.reply.Blocks(), Displays: slices.Clone(b.displays)}
	for _, d := range b.dialogs {
		snapshot.Dialogs = append(snapshot.Dialogs, d.Dialog)
	}
	return snapshot
}

func (b *hub) acknowledged() (*kernel.State, session.Cursor) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state, b.cursor
}

func (b *hub) publish(commits []commit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range commits {
		update := session.Update{Cursor: session.Cursor{Session: b.cursor.Session, Seq: c.Seq, Hash: c.hash.String()}}
		if len(b.observers) > 0 {
			update.Events = c.Events()
		}
		for _, o := range b.observers {
			b.send(o, update)
		}
		b.state, b.cursor = c.state, update.Cursor
		if _, replied := c.Input().(*kernel.Replied); replied {
			b.reply = kernel.Reply{}
		}
		for closed := range kernel.Each[*kernel.Closed](c.Commit) {
			b.keepOutcome(closed)
		}
	}
	b.changed.Notify()
}

// keepOutcome keeps the outcome of work that has a receipt.
func (b *hub) keepOutcome(closed *kernel.Closed) {
	switch closed.Kind {
	case session.PromptWork, session.CommandWork, session.CompactionWork, session.BackgroundWork:
		b.outcomes = append(b.outcomes[max(len(b.outcomes)+1-keptOutcomes, 0):], closed)
	}
}

// send queues an update.
func (b *hub) send(o *observer, update session.Update) {
	if len(o.queue) >= limits.ObserverBacklog {
		b.dropBacklog(o)
	}
	o.queue = append(o.queue, queued{Update: update})
	wait.Signal(o.wake)
}

// dropBacklog makes room in a full queue. Its commits are in the file, and its
// dialogs and lasting displays follow from a snapshot. One-time displays exist
// nowhere else, so the latest stay, and warnings and errors are the last to go.
func (b *hub) dropBacklog(o *observer) {
	kept := slices.DeleteFunc(o.queue, func(q queued) bool { return q.Display == nil || !q.Display.Once })
	excess := len(kept) - limits.Displays
	kept = slices.DeleteFunc(kept, func(q queued) bool {
		if excess <= 0 || ui.NoticeIn(q.Display).IsProblem() {
			return false
		}
		excess--
		return true
	})
	o.behind, o.lagged, o.queue = b.cursor.Seq, true, kept[max(excess, 0):]
	if b.fault != "" {
		o.queue = append(o.queue, queued{Update: session.Update{Fault: b.fault}})
	}
	b.requestScreen(o)
}

// backlog is what an observer has to read next: commits from the file through
// behind, and then queue. If it has lagged, now has the dialogs and displays to end on.
type backlog struct {
	behind  uint64
	queue   []queued
	now     *session.Snapshot
	ended   bool
	failure error
}

func (b *hub) takeBacklog(o *observer) backlog {
	b.mu.Lock()
	defer b.mu.Unlock()
	next := backlog{behind: o.behind, queue: o.queue, ended: b.ended, failure: b.failure}
	if o.lagged && o.watch.Live {
		next.now = new(b.transient())
	}
	o.queue, o.lagged = nil, false
	return next
}

func (b *hub) sendLive(update session.Update) {
	for _, o := range b.observers {
		if o.watch.Live {
			b.send(o, update)
		}
	}
}

// end tells observers that no more will come, and why if that is a failure.
func (b *hub) end(failure error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return
	}
	b.ended, b.failure = true, failure
	for _, o := range b.observers {
		wait.Signal(o.wake)
	}
	b.changed.Notify()
}

func (b *hub) setFault(fault string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if fault != "" && fault != b.fault {
		for _, o := range b.observers {
			b.send(o, session.Update{Fault: fault})
		}
	}
	b.fault = fault
	b.changed.Notify()
}

// waitFor waits until the acknowledged state meets a condition.
func (b *hub) waitFor(ctx context.Context, met func(*kernel.State) bool) error {
	for {
		b.mu.Lock()
		state, changed, ended, failure, fault := b.state, b.changed.Next(), b.ended, b.failure, b.fault
		b.mu.Unlock()
		switch {
		case met(state):
			return nil
		case failure != nil:
			return failure
		case ended:
			return session.ErrClosed
		case fault != "":
			return session.Errorf(session.ErrStorage, "%s", fault)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *hub) outcome(id session.WorkID) (session.Outcome, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, closed := range slices.Backward(b.outcomes) {
		if closed.ID == id {
			return closed.Outcome, true
		}
	}
	return session.Outcome{}, false
}

func (b *hub) progress(progress session.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, o := range b.observers {
		if o.watch.Live {
			o.queue = slices.DeleteFunc(o.queue,
				func(q queued) bool { return q.Progress != nil && q.Progress.Work == progress.Work })
		}
	}
	b.sendLive(session.Update{Progress: &progress})
}

func (b *hub) show(display session.Display) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sendLive(session.Update{Display: &display})
	if display.Once {
		if !b.watched && len(b.unseen) < limits.Displays {
			b.unseen = append(b.unseen, display)
		}
		return
	}
	i := slices.IndexFunc(b.displays,
		func(d session.Display) bool { return d.Slot == display.Slot && d.Key == display.Key })
	switch empty := len(display.Value) == 0; {
	case i >= 0 && empty:
		b.displays = slices.Delete(b.displays, i, i+1)
	case i >= 0:
		b.displays[i] = display
	case !empty && len(b.displays) < limits.Displays:
		b.displays = append(b.displays, display)
	}
}
