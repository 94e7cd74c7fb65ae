package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// supervisor is the part of a home that keeps its session going.
type supervisor struct {
	session session.Session
	// recheck has a token when the task's state may have changed.
	recheck chan struct{}
	// prompting is held to read while a client submits, and to write while the status is updated.
	prompting sync.RWMutex

	// seen is how far the history has been read. In it, prompted says whether
	// anything was submitted, and answered is the submission that ended last.
	seen     session.Cursor
	prompted bool
	answered session.Work

	// unprompted is set while no prompt is under way, when work can begin and end in other ways, such as a user's `!`.
	unprompted atomic.Bool

	// moved is set if the session had another home, and the model is yet to be told.
	moved        bool
	noteMoveOnce sync.Once
	// setupFailure says how the set-up failed after the move, if it did.
	setupFailure string

	// effects counts those under way. Once leaving is set, no more begin.
	effects atomic.Int32
	leaving atomic.Bool
}

// clientWait is how long a task that a client asked for waits for that client.
const clientWait = 2 * limits.FleetIdleTimeout

// supervise starts the task or continues it, and keeps its status true until the home can leave.
func (h *home) supervise(ctx context.Context) error {
	observing, cancel := context.WithCancel(ctx)
	var observer sync.WaitGroup
	defer observer.Wait()
	defer cancel()
	start, updates, err := h.session.Observe(observing, session.Watch{})
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	observer.Go(func() {
		cost := start.Usage.Cost
		for update, err := range updates {
			if err != nil {
				ended <- err
				return
			}
			cost += costOf(update)
			h.noteCost(cost)
			if slices.ContainsFunc(update.Events, h.mayChangeState) {
				wait.Signal(h.recheck)
			}
		}
	})
	if err := h.begin(ctx); err != nil {
		return err
	}
	var visitor <-chan time.Time
	if h.header.Visit {
		visitor = time.After(clientWait)
	}
	for first := true; ; first = false {
		if err := h.updateStatus(ctx); err != nil {
			return err
		}
		if h.stopping.Err() != nil {
			return h.quiesce(ctx)
		} else if first {
			h.acceptClients()
		}
		if h.writer.current().State.AtRest() && h.closeIfEmpty(visitor != nil) {
			// The last client, or a plugin, may have begun work meanwhile.
			if err := h.updateStatus(ctx); err != nil || h.writer.current().State.AtRest() {
				return err
			}
			h.acceptClients()
		}
		select {
		case <-h.recheck:
		case <-h.stopping.Done():
		case <-visitor:
			visitor = nil
		case err := <-ended:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// mayChangeState picks the events after which the session may have become idle or
// busy. Checking more often would cost a sync each time.
func (h *home) mayChangeState(e session.Event) bool {
	if h.unprompted.Load() {
		return true
	}
	return e.Type == session.WorkClosed && e.Work.Kind != session.RoundWork && e.Work.Kind != session.CallWork &&
		e.Work.Kind != session.TaskWork
}

func (h *home) act(ctx context.Context, action session.Action) error {
	_, err := session.Act(ctx, h.session, action)
	return err
}

// begin submits the task's prompt, unless an earlier home has, or the task was aborted first.
func (h *home) begin(ctx context.Context) error {
	snapshot, err := h.catchUp(ctx)
	if state := h.writer.current().State; err != nil || h.prompted && state != Aborted || state == Aborting {
		return err
	} else if state == Aborted {
		return h.abandon(ctx, snapshot)
	}
	_, err = h.session.Submit(ctx, session.Submission{Text: h.task.Prompt})
	return err
}

func (h *home) abandon(ctx context.Context, snapshot session.Snapshot) error {
	if !snapshot.CutOff() {
		return nil
	}
	return h.act(ctx, session.Action{Kind: session.Abandon})
}

// catchUp returns a snapshot, having read the history up to it.
func (h *home) catchUp(ctx context.Context) (session.Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h.seen.Session = h.id
	snapshot, updates, err := h.session.Observe(ctx, session.Watch{From: h.seen})
	if err != nil || snapshot.Cursor.Seq == h.seen.Seq {
		return snapshot, err
	}
	for update, err := range updates {
		if err != nil {
			return snapshot, err
		}
		for _, e := range update.Events {
			if e.Work == nil || e.Work.Kind != session.PromptWork && e.Work.Kind != session.CommandWork {
				continue
			}
			// A client's slash command does not replace the answer to a prompt.
			h.prompted = true
			if e.Type == session.WorkClosed && e.Work.Outcome.Result != session.Withdrawn &&
				(e.Work.Kind == session.PromptWork || h.answered.ID == 0) {
				h.answered = *e.Work
			}
		}
		if update.Cursor.Seq != 0 {
			h.seen = update.Cursor
		}
		if h.seen.Seq == snapshot.Cursor.Seq {
			break
		}
	}
	return snapshot, nil
}

// updateStatus brings the task's status into line with its session, and continues whatever can continue.
func (h *home) updateStatus(ctx context.Context) error {
	aborting := h.writer.current().State == Aborting
	if aborting {
		if err := h.session.Abort(ctx); err != nil {
			return err
		}
	}
	if !h.prompting.TryLock() {
		return nil // the client asks for another check when it is done
	}
	defer h.prompting.Unlock()
	h.unprompted.Store(true) // before the snapshot, so that no event falls between
	snapshot, err := h.catchUp(ctx)
	if aborting && err == nil {
		if err = h.abandon(ctx, snapshot); err == nil {
			snapshot, err = h.catchUp(ctx)
		}
	}
	if err != nil {
		return err
	}
	h.writer.update(func(s *taskStatus) { s.Model = snapshot.Settings.Model })
	h.noteCost(snapshot.Usage.Cost)
	h.unprompted.Store(
		!slices.ContainsFunc(snapshot.Work,
			func(w session.Work) bool { return w.Kind == session.PromptWork && w.Status != session.Pending }),
	)
	if snapshot.CutOff() {
		switch err := h.resume(ctx, snapshot); {
		case errors.Is(err, session.ErrNeedsDecision):
			return h.report(ctx, Waiting, session.Outcome{Error: h.adviceForTask(err.Error())})
		case err == nil:
			wait.Signal(h.recheck)
		case !errors.Is(err, session.ErrBusy):
			return err
		}
	} else if !snapshot.Busy() {
		return h.reportOutcome(ctx, aborting, snapshot.Settings.CheckCommand())
	}
	if h.writer.current().State.AtRest() {
		return h.writer.append(ctx, batch{}, setRunning) // the work's next commit may be long in coming
	}
	return nil
}

func setRunning(s *taskStatus) {
	if s.State != Aborting {
		s.State, s.Reason = Running, ""
	}
}

// noteRunning has the next commit say that the task runs.
func (h *home) noteRunning() { h.writer.update(setRunning) }

// adviceForTask points the kernel's advice at the command that reaches a task.
func (h *home) adviceForTask(advice string) string {
	return strings.ReplaceAll(advice, "`smith reconcile", "`smith fleet reconcile "+h.id)
}

// resume continues work that was cut off, by the rules of any session.
func (h *home) resume(ctx context.Context, snapshot session.Snapshot) error {
	unknown := slices.ContainsFunc(snapshot.Work, func(w session.Work) bool { return w.NeedsDecision() })
	if !unknown || h.task.GoOn {
		h.noteMove(ctx)
		h.noteRunning()
	}
	err := h.act(ctx, session.Action{Kind: session.Resume})
	if unknown && h.task.GoOn && errors.Is(err, session.ErrNeedsDecision) {
		// Only now, since a tool may have been able to look up what happened.
		decision := session.Action{
			Kind:     session.Decide,
			Evidence: session.Unknown,
			Text:     "the task was submitted to continue regardless",
		}
		if failure := h.act(ctx, decision); failure == nil {
			err = h.act(ctx, session.Action{Kind: session.Resume})
		}
	}
	return err
}

// noteMove tells the model, before it next works, what did not move with the task.
func (h *home) noteMove(ctx context.Context) {
	h.noteMoveOnce.Do(func() {
		if !h.moved {
			return
		}
		text := fmt.Sprintf("This task now runs in a fresh checkout, %s. Your commits and your changes to the files "+
			"are in it, with nothing staged. The changes of a command that was cut off may be missing. Files that "+
			"git ignores and a command made, files outside it, running processes and any unfinished merge or "+
			"rebase are gone.", h.checkout.dir)
		if h.setupFailure != "" {
			text += fmt.Sprintf(" The set-up command `%s` was run again, and %s", h.task.Setup, h.setupFailure)
		} else if h.task.Setup != "" {
			text += fmt.Sprintf(" The set-up command `%s` was run again.", h.task.Setup)
		}
		note := session.Entry{Kind: session.NoteEntry, Type: "moved", Message: llm.TextMessage(llm.User, text)}
		_ = h.act(ctx,
			session.Action{Kind: session.Append, Entries: []session.Entry{note}}) // what follows fails in the same way
	})
}

// effect has the files looked at before an effect's evidence is replicated.
func (h *home) effect(ctx context.Context, intent session.Effect) (ended func(), err error) {
	if intent.Kind == session.ChildEffect {
		return func() {}, nil // it is safe to cut off, and its own effects come here too
	}
	if intent.Kind == shell.ConnectEffect {
		return func() {}, nil // it is part of a command that is under way
	}
	if h.effects.Add(1); h.leaving.Load() {
		h.effects.Add(-1)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return func() {
		h.checkout.touch(intent)
		h.effects.Add(-1)
	}, nil
}

// quiesce lets the effects under way end and begins no more, so that the next
// home finds nothing unknown.
func (h *home) quiesce(ctx context.Context) error {
	const look, evidenceWait = 20 * time.Millisecond, time.Second
	h.leaving.Store(true)
	ctx, cancel := context.WithTimeout(ctx, limits.FleetDrain-limits.FleetIdleTimeout)
	defer cancel()
	for quiet := time.Duration(0); quiet < evidenceWait && wait.Sleep(ctx, look) == nil; {
		snapshot, err := session.Now(ctx, h.session)
		if err != nil {
			return err
		}
		if work := snapshot.Work; !slices.ContainsFunc(work, hasOpenEffect) {
			break
		} else if int(h.effects.Load()) <= len(slices.DeleteFunc(work,
			func(w session.Work) bool { return w.Kind != session.BackgroundWork })) {
			quiet += look // background work need never end
		}
	}
	return nil
}

func hasOpenEffect(w session.Work) bool {
	return w.Status != session.Waiting && w.Kind != session.BackgroundWork && len(w.Effects) > 0
}
