package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/session"
)

const writeEffect = files.EffectKind

// home is a node in its role as the only writer of one task.
type home struct {
	*node
	id     string
	ticket message
	// backlog is the last ticket that is known to have been submitted.
	backlog uint64
	header  ticketHeader
	task    Task
	// stopping ends when the node wants to stop, and evict makes it give the task up at once.
	stopping context.Context
	evict    context.CancelCauseFunc

	writer   *writer
	checkout *checkout
	storage  *storage
	// earlier are the checkouts of the homes before this one.
	earlier []string
	supervisor
	listener
}

// handleTicket decides what to do with a ticket, and does it. A ticket that is to
// come again, to any node, gets the time after which it should.
func (h *home) handleTicket(ctx context.Context) (again time.Duration, err error) {
	end, err := h.logs.last(h.stopping, h.id)
	if err != nil {
		return 0, err
	}
	r, err := newRecord(h.ticket, end)
	switch h.header, h.writer = r.header, h.Fleet.writer(r); {
	case !isHex(h.id) || len(h.id) != idChars || err != nil:
		h.log("dropped message %d of %s, which is not a task: %v",
			h.ticket.seq, ticketStream, cmp.Or(err, errors.New("its subject has no id")))
		return 0, nil
	case r.needsTicket() || r.status.Ticket > h.ticket.seq:
		return 0, nil
	case h.askHome(ctx, r, pingRequest, nil) == nil:
		return h.Lease, nil // the lease ran out, but not the home
	}
	if err := r.checkKnown(); err != nil {
		return 0, err
	}
	wanted := requirementsOf(r)
	plugins, cannotRun := h.canRun(ctx, wanted)
	if cannotRun != nil && h.anyNode(ctx, wanted) {
		return time.Second, nil
	}
	dir := filepath.Join(h.dir, h.id)
	if err := h.claim(ctx, filepath.Join(dir, checkoutName)); err != nil {
		return 0, err
	}
	switch removed, err := h.isTicketRemoved(ctx); {
	case err != nil:
		return 0, err
	case removed:
		return 0, h.deleteOrphanLog(ctx, h.id) // the task was removed while its ticket was on the way here
	case cannotRun != nil:
		return 0, h.stopTask(ctx, Waiting,
			fmt.Sprintf("no running node can take it, and %s cannot: %v", h.Name, cannotRun))
	case h.writer.current().Failures >= limits.TaskNodeFailures:
		return 0, h.stopTask(ctx, Waiting,
			fmt.Sprintf("%d nodes in a row have died while they ran it", limits.TaskNodeFailures))
	}
	h.task, _ = readTask(h.ticket.data) // canRun has already read it
	defer func() { err = errors.Join(err, files.RemoveAll(dir)) }()
	return h.finish(ctx, h.run(ctx, dir, plugins, end.seq != 0))
}

// isTicketRemoved must never be wrong about that, since nothing else would bring the task to a node.
func (h *home) isTicketRemoved(ctx context.Context) (bool, error) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	return retry(ctx, func(ctx context.Context) (bool, error) {
		if ticket, err := h.tickets.get(ctx, h.id, h.ticket.seq); err != nil || ticket.seq != 0 {
			return ticket.seq != h.ticket.seq, err
		}
		if none, err := h.hasNoTicket(ctx, h.id, h.ticket.seq, h.ticket.time); err != nil || none {
			return none, err
		}
		return false, errBehind
	})
}

// claim begins a new epoch, after which no earlier home can append.
func (h *home) claim(ctx context.Context, dir string) error {
	return h.writer.append(ctx, batch{Dir: dir}, func(s *taskStatus) {
		if s.Node != "" {
			s.Failures++
			h.log("%s: taking it over from %s", h.id, s.Node)
		}
		if s.State == Queued || s.Reason == settingUp || s.Ticket < h.ticket.seq && !h.header.Visit {
			s.State, s.Reason = Running, ""
		}
		s.Node, s.Epoch, s.Ticket = h.Name, s.Epoch+1, h.ticket.seq
	})
}

const checkoutName = "work"

// run runs the task until it is at rest and has no client, or the node stops.
func (h *home) run(ctx context.Context, dir string, plugins []string, hasLog bool) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		// A home that runs a long command publishes nothing, and would not find out.
		for wait.Sleep(ctx, h.Lease) == nil {
			if h.writer.isFenced(ctx) {
				h.evict(errFenced)
			}
		}
	})
	h.recheck = make(chan struct{}, 1)
	if err := h.listen(ctx); err != nil {
		return err
	}
	defer h.stopListening()
	err = h.rebuild(ctx, dir, hasLog)
	if h.checkout != nil {
		defer h.checkout.root.Close()
	}
	if err == nil {
		err = h.setUp(ctx)
	}
	if err != nil {
		return err
	}
	// Only now, so that a task whose set-up has failed can be tried again on a later commit.
	h.writer.update(func(s *taskStatus) { s.Base, s.Whole = h.checkout.repos[0].base, s.Whole || s.Base == "" })
	if h.session, err = h.openSession(ctx, dir, plugins); err != nil {
		return cmp.Or(h.storage.failed(), err)
	}
	err = h.supervise(ctx)
	h.stopListening()
	closed := h.session.Close()
	return cmp.Or(h.storage.failed(), err, closed)
}

// rebuild makes the checkout and the session files as the log has them.
func (h *home) rebuild(ctx context.Context, dir string, hasLog bool) (err error) {
	if err := cmp.Or(files.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	workDir, sessionDir := filepath.Join(dir, checkoutName), filepath.Join(dir, "sessions")
	// Nothing has run yet, so a node that is stopping need not wait for this.
	setup, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.stopping, cancel)()
	status := h.writer.current()
	whole := status.Whole || status.Base == ""
	h.checkout, err = newCheckout(setup, &cloner{
		mirrors: &h.mirrors, dir: workDir, private: filepath.Join(dir, "git"), ticket: h.ticket.seq, backlog: h.backlog,
		submodules: whole && !h.task.NoSubmodules, lfs: whole && !h.task.NoLFS,
	}, h.task.Repo, cmp.Or(status.Base, h.task.Rev, "HEAD"), func(err error) { h.log("%s: %v", h.id, err) })
	if err == nil && hasLog {
		err = h.replay(setup, sessionDir)
	}
	if err != nil {
		return err
	}
	h.moved = files.Exists(filepath.Join(sessionDir, h.id+sessionSuffix))
	h.storage = &storage{FS: journal.OS(), dir: sessionDir, task: h.id, publish: func(written []frames) error {
		// The files are looked at after the frames were taken, so they are as new as any evidence in those.
		b, err := h.checkout.unpublished(ctx)
		if b.Frames = written; err != nil || b.Changes == nil && b.Commits == nil && written == nil {
			return err
		}
		if err = h.writer.append(ctx, b, nil); errors.Is(err, errFenced) {
			h.evict(err) // its clients must move to the next home, and not hear that the session has failed
		}
		return err
	}}
	return nil
}

// replay reads the log up to this home's epoch, before which it is complete.
func (h *home) replay(ctx context.Context, sessionDir string) error {
	ctx, cancel := context.WithTimeout(ctx, limits.FleetTransfer)
	defer cancel()
	epoch, whole := h.writer.current().Epoch, false
	for b, err := range batches(h.logs.follow(ctx, selection{task: h.id})) {
		if whole = whole || b.epoch == 1; err == nil && !whole {
			return session.Errorf(session.ErrInvalid,
				"the start of the task's log has been deleted, so it cannot be rebuilt; submit it again")
		} else if err == nil && b.epoch >= epoch {
			break
		} else if err == nil {
			err = cmp.Or(h.checkout.apply(b.Changes), h.checkout.applyCommits(ctx, b.Commits),
				appendFrames(journal.OS(), sessionDir, b.Frames))
		}
		if err != nil {
			return fmt.Errorf("rebuilding the task from its log: %w", err)
		}
		if b.Dir != "" {
			h.earlier = append(h.earlier, b.Dir)
		}
	}
	return h.checkout.restoreRefs(ctx)
}

// reconcile judges a write by the rebuilt checkout, since what an earlier home
// does to its own is lost with it. Any other effect that home may yet bring about.
func (h *home) reconcile(intent session.Effect) session.Evidence {
	for _, dir := range h.earlier {
		if path, err := filepath.Rel(dir, intent.Target); intent.Kind == writeEffect && err == nil && inTree(path) {
			intent.Target = filepath.Join(h.checkout.dir, path)
			return files.Reconcile(intent)
		}
	}
	return session.Unknown
}

// finish says in the log how this home's run ended, and gives the task up.
func (h *home) finish(ctx context.Context, failure error) (again time.Duration, err error) {
	now := h.writer.current()
	switch {
	case errors.Is(failure, errFenced) || ctx.Err() != nil:
		return 0, cmp.Or(failure, ctx.Err())
	case failure == nil && now.State.AtRest():
		return 0, h.writer.append(ctx, batch{}, func(s *taskStatus) { s.Node, s.Failures = "", 0 })
	case h.stopping.Err() != nil:
		failure, again = errors.New("it was stopped"), time.Millisecond
	case errors.Is(failure, session.ErrInvalid) || now.Base == "" && now.Failures+1 >= limits.TaskAttempts:
		return 0, h.stopTask(ctx, Failed, failure.Error())
	case now.Failures+1 >= limits.TaskAttempts:
		return 0, h.stopTask(ctx, Waiting, fmt.Sprintf("on %s: %v", h.Name, failure))
	default:
		now.Failures, again = now.Failures+1, time.Second // the fault may be this node's
	}
	h.log("%s: handing it back: %v", h.id, failure)
	return again, h.writer.append(ctx, batch{}, func(s *taskStatus) {
		if s.Node, s.Failures = "", now.Failures; s.State.AtRest() {
			s.Ticket-- // a client still waits for it
		} else if s.State == Running {
			s.State, s.Reason = Queued, fmt.Sprintf("%s handed it back: %v", h.Name, failure)
		}
	})
}

// stopTask brings the task to rest. One that was only being visited keeps its state.
func (h *home) stopTask(ctx context.Context, state State, why string) error {
	h.log("%s: %s: %s", h.id, state, why)
	return h.writer.append(ctx, batch{}, func(s *taskStatus) {
		if s.Node, s.Failures, s.Reason = "", 0, why; s.State == Aborting {
			s.State = Aborted
		} else if !s.State.AtRest() {
			s.State = state
		}
	})
}
