package host

import (
	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/core/store"
	"smith.example/smith/session"
)

// acknowledge waits for a commit to be durable, and returns its receipt.
func (h *Host) acknowledge(result agent.Result, err error) (session.Receipt, error) {
	if err == nil {
		err = h.sync(result.Commit.Seq)
	}
	switch {
	case err != nil:
		return session.Receipt{}, err
	case result.Work != 0:
		// The status is as of admission, however far the work has come since.
		return h.receipt(result.State, result.Work)
	}
	receipt := h.finishedReceipt()
	for appended := range kernel.Each[*kernel.Appended](result.Commit) {
		receipt.Entry = appended.Entry.ID
	}
	return receipt, nil
}

// finishedReceipt is for an action that leaves nothing to wait for.
func (h *Host) finishedReceipt() session.Receipt {
	_, cursor := h.hub.acknowledged()
	return session.Receipt{
		Ack:     h.file.Ack,
		Cursor:  cursor,
		Status:  session.Terminal,
		Outcome: &session.Outcome{Result: session.Done},
	}
}

func (h *Host) durableReceipt(id session.WorkID) (session.Receipt, error) {
	if err := h.flush(); err != nil {
		return session.Receipt{}, err
	}
	state, _ := h.hub.acknowledged()
	return h.receipt(state, id)
}

// receipt rebuilds a submission's receipt from the commit that admitted it.
func (h *Host) receipt(state *kernel.State, id session.WorkID) (session.Receipt, error) {
	if id.Seq() == 0 || id.Seq() > state.Seq {
		return session.Receipt{}, noSubmission(id)
	}
	admission, err := read(h.file, func(log store.Log) (store.Read, error) { return log.Commit(id.Seq()) })
	if err != nil {
		return session.Receipt{}, err
	}
	for opened := range kernel.Each[*kernel.Opened](admission.Commit) {
		if opened.Work.ID != id {
			continue
		}
		receipt := session.Receipt{
			ID:     id,
			Key:    opened.Work.Key,
			Ack:    h.file.Ack,
			Cursor: h.file.cursorOf(admission),
			Status: session.Terminal,
		}
		if work := state.Find(id); work != nil {
			receipt.Status = work.Status
		} else {
			receipt.Outcome, err = h.outcome(state, id)
		}
		return receipt, err
	}
	return session.Receipt{}, noSubmission(id)
}

func noSubmission(id session.WorkID) error {
	return session.Errorf(session.ErrInvalid, "there is no submission %s in this session", id)
}

// outcome returns how work ended, with the text of its answer.
func (h *Host) outcome(state *kernel.State, id session.WorkID) (_ *session.Outcome, err error) {
	outcome, known := h.hub.outcome(id)
	if !known {
		outcome, err = read(h.file, func(log store.Log) (session.Outcome, error) { return log.Outcome(id, state.Seq) })
		if err != nil {
			return nil, err
		}
	}
	if outcome.Answer != 0 {
		answer, err := h.entry(state, outcome.Answer)
		if err != nil {
			return nil, err
		}
		if answer.Message != nil {
			outcome.Text = answer.Message.Answer()
		}
	}
	return &outcome, nil
}
