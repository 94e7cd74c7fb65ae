package fleet

import (
	"context"
	"errors"
	"time"

	"smith.example/smith/session"
)

// Remove deletes a task that is at rest, with its session and its result.
func (f *Fleet) Remove(ctx context.Context, id string) error {
	return f.changeReleased(ctx, id, func(r record) error {
		if s := r.summary(); !s.State.AtRest() {
			return session.Errorf(session.ErrBusy, "the task %s is %s; abort it first", s.ID, s.State)
		}
		return nil
	}, func(ctx context.Context, r record) error {
		// The tickets go first: a ticket with no log would be a new task.
		if err := f.tickets.purge(ctx, r.ticket.task, 0); err != nil {
			return err
		}
		return f.deleteOrphanLog(ctx, r.ticket.task)
	})
}

// deleteOrphanLog deletes a log that has no ticket. It spares what is appended meanwhile,
// which belongs to a new task with the same request key.
func (f *Fleet) deleteOrphanLog(ctx context.Context, id string) error {
	end, err := f.logs.last(ctx, id)
	if err != nil || end.seq == 0 {
		return err
	}
	var status taskStatus
	_ = readHeader(end, &status) // another program's message names no ticket
	none, err := retry(ctx, func(ctx context.Context) (bool, error) {
		return f.hasNoTicket(ctx, id, status.Ticket, end.time)
	})
	if err != nil || !none {
		return err
	}
	return f.logs.purge(ctx, id, end.seq+1)
}

var errBehind = errors.New("the server that answered is behind the others")

// hasNoTicket reports whether all of a task's tickets are gone, given the sequence of one that existed at some time.
// That a read finds none does not show it: after a partition, a server that has yet to get them may answer.
// So the same answer must say how far the server has come.
func (f *Fleet) hasNoTicket(ctx context.Context, id string, seq uint64, existed time.Time) (bool, error) {
	info, err := f.ticketInfo(ctx, id)
	if err != nil {
		return false, err
	} else if len(info.State.Subjects) == 0 && info.State.LastSeq < seq && info.Created.Before(existed) {
		return false, errBehind
	}
	return len(info.State.Subjects) == 0, nil
}
