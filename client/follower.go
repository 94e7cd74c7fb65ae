package client

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// Follower is a session and one observation of it. Its waits return only when the
// [Handler] has seen what they waited for, so a frontend's output stays in order.
type Follower struct {
	session.Session
	// First is the snapshot that the updates follow.
	First session.Snapshot
	// EditorText is the draft that a command left for this session, if any.
	EditorText string

	client *Client
	cancel context.CancelFunc
	done   chan struct{}

	mu    sync.Mutex
	begun bool   // the handler's Begin has returned
	seq   uint64 // of the last commit that has been handled
	open  map[session.WorkID]session.Work
	// started holds this client's and its plugins' submissions that have yet to be waited for.
	started []session.WorkID
	// latest is the newest submission of any client, and own the newest of this one.
	latest, own session.WorkID
	next        *session.Successor
	fault       string         // why commits are failing
	ended       error          // why no more will be handled
	changed     wait.Broadcast // notified when any of these changes
}

// run hands the updates to a handler until there are no more.
func (f *Follower) run(ctx context.Context, h Handler, updates iter.Seq2[session.Update, error]) {
	defer close(f.done)
	if h.Begin != nil {
		h.Begin()
	}
	f.change(func() { f.begun = true })
	if f.client.options.Warm {
		_, _ = f.Act(ctx, session.Action{Kind: session.Warm}) // the prompt will report any error
	}
	var ended error
	for update, err := range Paced(updates) {
		if err != nil {
			ended = err
			break
		}
		if h.Update != nil {
			h.Update(&update)
		}
		if slices.ContainsFunc(update.Events, f.mustExit) {
			f.client.exit()
		}
		if update.Cursor.Seq != 0 || update.Fault != "" {
			f.change(func() { f.apply(&update) })
		}
	}
	f.change(func() { f.fault, f.ended = "", cmp.Or(ended, session.ErrClosed) })
	if h.End != nil {
		h.End(ended)
	}
}

// mustExit reports whether an event asks this client to exit. In a shared session, a command
// asks the client that waits for it, and a hook or a tool the one that submitted last.
func (f *Follower) mustExit(event session.Event) bool {
	if event.Type != session.WorkClosed || !event.Work.Outcome.Exit {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.client.options.Shared || event.Work.Kind != session.CommandWork && f.own != 0 && f.own >= f.latest
}

// change runs fn under the lock, and wakes those who wait.
func (f *Follower) change(fn func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fn()
	f.changed.Notify()
}

func (f *Follower) apply(update *session.Update) {
	f.seq, f.fault = max(f.seq, update.Cursor.Seq), update.Fault
	for _, event := range update.Events {
		switch event.Type {
		case session.WorkOpened:
			f.track(*event.Work)
		case session.WorkChanged:
			if work, known := f.open[event.Work.ID]; known {
				work.Status = event.Work.Status
				f.track(work)
			}
		case session.WorkClosed:
			delete(f.open, event.Work.ID)
		}
	}
}

// track records open work, and a submission that has started unless it is another client's.
func (f *Follower) track(work session.Work) {
	f.open[work.ID] = work
	isSubmission := work.Kind == session.PromptWork || work.Kind == session.CommandWork
	isOurs := !f.client.options.Shared || work.Source == session.FromPlugin
	if isSubmission && work.Source == session.FromClient {
		f.latest = max(f.latest, work.ID)
	}
	if isSubmission && isOurs && work.Status == session.Running {
		f.expect(work.ID)
	}
}

func (f *Follower) expect(id session.WorkID) {
	if !slices.Contains(f.started, id) {
		f.started = append(f.started, id)
	}
}

// nextStarted returns the submission to wait for once one has ended, or zero.
func (f *Follower) nextStarted(ended session.WorkID) session.WorkID {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started = slices.DeleteFunc(f.started, func(id session.WorkID) bool { return id == ended })
	if len(f.started) == 0 {
		return 0
	}
	return f.started[0]
}

// Submit implements [session.Session]. What has ended before a prompt or command
// does not count among its [Client.Outcomes].
func (f *Follower) Submit(ctx context.Context, s session.Submission) (session.Receipt, error) {
	if s.Action != nil {
		return f.Session.Submit(ctx, s)
	}
	f.change(func() {
		f.started = slices.DeleteFunc(f.started, func(id session.WorkID) bool { return f.open[id].ID == 0 })
	})
	receipt, err := f.Session.Submit(ctx, s)
	f.change(func() { f.own = max(f.own, receipt.ID) })
	return receipt, err
}

// Stop ends the observation, and waits for the handler to return. It stops no work.
func (f *Follower) Stop() {
	f.cancel()
	<-f.done
}

// Done is closed when the observation has ended and the handler has returned.
func (f *Follower) Done() <-chan struct{} { return f.done }

// CatchUp returns a snapshot, once the commits up to it have been handled.
func (f *Follower) CatchUp(ctx context.Context) (*session.Snapshot, error) {
	now, err := session.Now(ctx, f)
	if err != nil {
		return nil, err
	}
	return now, f.waitForCommit(ctx, now.Cursor.Seq)
}

// WaitIdle returns a snapshot once nothing runs in the foreground, and all has been handled.
func (f *Follower) WaitIdle(ctx context.Context) (*session.Snapshot, error) {
	for {
		now, err := f.CatchUp(ctx)
		if err != nil || !now.Busy() {
			return now, err
		}
		if err := f.waitForCommit(ctx, now.Cursor.Seq+1); err != nil {
			return nil, err
		}
	}
}

func (f *Follower) waitForCommit(ctx context.Context, seq uint64) error {
	return f.until(ctx, func() bool { return f.begun && f.seq >= seq })
}

// hasEnded reports whether the end of a receipt's work has been handled. The caller holds f.mu.
func (f *Follower) hasEnded(r session.Receipt) bool {
	return f.seq >= r.Cursor.Seq && f.open[r.ID].ID == 0
}

// Wait is [session.Wait] without a second observation, which on a server would bring
// every commit over the connection again. The client obeys the outcome: it exits if
// asked to, and [Client.Current] switches to the session that it names.
func (f *Follower) Wait(ctx context.Context, r session.Receipt) (session.Outcome, error) {
	if r.Outcome == nil {
		var fault string
		err := f.until(ctx, func() bool {
			fault = f.fault
			return f.hasEnded(r) || fault != ""
		})
		if err != nil {
			return session.Outcome{}, err
		}
		view, err := f.Inspect(ctx, session.Query{Receipt: r.ID})
		if err != nil {
			return session.Outcome{}, err
		}
		if r = *view.Receipt; r.Outcome == nil {
			return session.Outcome{}, session.Errorf(session.ErrStorage, "%s", fault)
		}
	}
	if r.Outcome.Exit {
		f.client.exit()
	} else if next := r.Outcome.Next; next != nil {
		f.change(func() { f.next = next })
	}
	return *r.Outcome, nil
}

// WaitUnlessBusy waits until a command has ended or the agent is working, and reports
// whether it has ended. Until then it may switch sessions, so what a user types in
// the meantime should be held back.
func (f *Follower) WaitUnlessBusy(ctx context.Context, r session.Receipt) (ended bool, err error) {
	err = f.until(ctx, func() bool {
		ended = r.Outcome != nil || f.hasEnded(r)
		return ended || f.fault != "" ||
			f.seq >= r.Cursor.Seq && (f.open[r.ID].Kind != session.CommandWork || f.agentIsWorking())
	})
	return ended, err
}

func (f *Follower) agentIsWorking() bool {
	for _, work := range f.open {
		if work.Status == session.Running && (work.Kind == session.PromptWork || work.Kind == session.CompactionWork) {
			return true
		}
	}
	return false
}

// until waits for a condition, which it tests under the lock.
func (f *Follower) until(ctx context.Context, met func() bool) error {
	for {
		f.mu.Lock()
		done, ended, changed := met(), f.ended, f.changed.Next()
		f.mu.Unlock()
		if done {
			return nil
		} else if ended != nil {
			return ended
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Now returns a snapshot.
func (f *Follower) Now(ctx context.Context) (*session.Snapshot, error) { return session.Now(ctx, f) }

// Act submits an action.
func (f *Follower) Act(ctx context.Context, action session.Action) (session.Receipt, error) {
	return session.Act(ctx, f, action)
}

// Reply answers a dialog. It fails if the dialog has ended meanwhile.
func (f *Follower) Reply(ctx context.Context, answer session.Answer) error {
	_, err := f.Act(ctx, session.Action{Kind: session.Reply, Answer: &answer})
	return err
}
