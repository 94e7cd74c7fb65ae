package host

import (
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/journal"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// A commit is written at once and synced when something waits for it. One that
// leads straight to another (a reply to its call's intent, a result to the next
// request) shares that one's sync, and waits no longer than this without it.
const syncDelay = 100 * time.Millisecond

// retryWrite is how often an outcome that could not be written is tried again.
const retryWrite = time.Second

// commit is a commit that has been written, and the state after it.
type commit struct {
	*kernel.Commit
	hash  journal.Hash
	state *kernel.State
}

// commit takes one input through the agent and into the file, and starts its
// effects. Effects that change something wait for a sync themselves.
func (h *Host) commit(input kernel.Record) (agent.Result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.commitLocked(input)
}

func (h *Host) commitLocked(input kernel.Record) (agent.Result, error) {
	if h.broken != nil {
		return agent.Result{}, h.broken
	}
	if h.state.Agent != agent.Version {
		if err := h.writeVersion(input); err != nil {
			return agent.Result{}, err
		}
	}
	before := h.state
	result, err := h.write(input)
	if err != nil {
		return agent.Result{}, err
	}
	h.waking.note(before, result, h.budget)
	h.renewBudget(before)
	h.notifyRetries(result.Commit)
	if len(h.state.Pieces) == 0 && h.file.CheckpointDue(result.Commit) {
		_, _ = h.write(h.state.Checkpoint()) // without it the next open is only slower
	}
	h.dispatch(result)
	h.wakeIfDue()
	return result, nil
}

// writeVersion records the agent's version ahead of an input, unless the agent
// will refuse that: a session in which nothing happened leaves no file.
func (h *Host) writeVersion(next kernel.Record) error {
	if _, err := agent.Step(h.state, h.now(), next); err != nil {
		return err
	}
	_, err := h.write(&kernel.Versioned{Agent: agent.Version})
	return err
}

func (h *Host) write(input kernel.Record) (agent.Result, error) {
	result, err := agent.Step(h.state, h.now(), input)
	if err == nil {
		err = h.adopt(result)
	}
	return result, err
}

// adopt appends a commit, and only then makes its state the session's.
func (h *Host) adopt(result agent.Result) error {
	writer, err := h.file.writable()
	if errors.Is(err, journal.ErrRejected) {
		return h.storageError(err)
	} else if err != nil {
		return err
	}
	frame, err := store.Append(writer, &h.buffer, result.Commit, h.state)
	switch {
	case errors.Is(err, journal.ErrTooLarge):
		return session.Errorf(session.ErrInvalid, "%w", err)
	case errors.Is(err, journal.ErrPoisoned):
		return h.poison(err)
	case err != nil:
		return h.storageError(err)
	}
	h.state = result.State
	h.file.Count(result.Commit, h.buffer.Len())
	h.unsynced = append(h.unsynced, commit{result.Commit, frame.Hash, result.State})
	h.scheduleSync()
	return nil
}

// scheduleSync has what is unsynced synced soon. The caller holds h.mu.
func (h *Host) scheduleSync() {
	if h.syncDelay == nil && len(h.unsynced) > 0 {
		h.syncDelay = time.AfterFunc(syncDelay, func() { _ = h.flush() }) // a failure reaches observers
	}
}

func (h *Host) storageError(err error) error {
	next := "free some space or fix the disk, then continue with `smith -c`"
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, fs.ErrNotExist),
		errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		next = "name a folder that you can write with --session-dir, or use --no-session"
	case errors.Is(err, journal.ErrDeleted):
		next = "`smith sessions` lists what is left"
	}
	return session.Errorf(session.ErrStorage, "cannot save the session to %s: %w; %s", h.file.Path, err, next)
}

// poison stops the session after a failure of its file. The caller holds h.mu.
func (h *Host) poison(cause error) error {
	err := h.storageError(cause)
	h.fail(err)
	return err
}

// fail stops the session permanently. The caller holds h.mu.
func (h *Host) fail(err error) {
	if h.broken == nil {
		h.broken = err
	}
	if h.syncDelay != nil {
		h.syncDelay.Stop()
	}
	h.stopRun()
	h.hub.end(err)
}

// sync returns once a commit is durable and published. Whoever comes first
// syncs for all that have been written by then.
func (h *Host) sync(seq uint64) error {
	h.syncing <- struct{}{}
	defer func() { <-h.syncing }()
	h.mu.Lock()
	if len(h.unsynced) == 0 || h.unsynced[0].Seq > seq {
		h.mu.Unlock()
		return nil
	}
	writer := h.file.writer
	h.mu.Unlock()

	durable, err := uint64(0), journal.ErrPoisoned
	if writer != nil {
		durable, err = writer.Sync()
	}

	h.mu.Lock()
	if err != nil {
		defer h.mu.Unlock()
		return h.poison(err)
	}
	count := int(durable + 1 - h.unsynced[0].Seq)
	synced := h.unsynced[:count]
	h.unsynced = slices.Clone(h.unsynced[count:])
	if h.syncDelay != nil {
		h.syncDelay.Stop()
		h.syncDelay = nil
	}
	h.scheduleSync()
	h.mu.Unlock()
	h.hub.publish(synced)
	return nil
}

// flush makes every commit so far durable.
func (h *Host) flush() error { return h.sync(h.current().Seq) }

func (h *Host) commitSynced(input kernel.Record) (agent.Result, error) {
	result, err := h.commit(input)
	if err == nil {
		err = h.sync(result.Commit.Seq)
	}
	return result, err
}

// deliver commits an effect's outcome. It has already happened, so while the
// disk refuses it, observers are told and it is kept and tried again.
func (h *Host) deliver(outcome kernel.Record) (agent.Result, error) {
	for failed := false; ; failed = true {
		result, err := h.commit(outcome)
		if diskRefused := errors.Is(err, journal.ErrRejected) && !errors.Is(err, journal.ErrTooLarge); !diskRefused {
			if failed {
				h.hub.setFault("")
			}
			return result, err
		}
		h.hub.setFault(err.Error())
		if wait.Sleep(h.life, retryWrite) != nil {
			return result, err
		}
	}
}

// answer delivers an effect's outcome, and syncs it unless what comes next will.
func (h *Host) answer(outcome kernel.Record) error {
	result, err := h.deliver(outcome)
	if err != nil || slices.ContainsFunc(result.Effects, leadsToSync) {
		return err
	}
	return h.sync(result.Commit.Seq)
}

func leadsToSync(effect agent.Effect) bool {
	switch e := effect.(type) {
	case agent.Plan:
		return e.Delay == 0
	case agent.Request, agent.RunCalls, agent.Settle:
		return true
	}
	return false
}
