package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

const idChars = 16

// Receipt is the proof that a task is in the queue.
type Receipt struct {
	ID  string      `json:"id"`
	Ack session.Ack `json:"ack"`
	// Repeated is set when the request key had been submitted before.
	Repeated bool `json:"repeated,omitzero"`
}

// withClientTimeout limits how long a client waits for the servers.
func withClientTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, limits.FleetClientTimeout)
}

// Submit queues a task. One whose request key the fleet has
// seen before does nothing, and gets the first one's id.
func (f *Fleet) Submit(ctx context.Context, t Task) (Receipt, error) {
	receipts, err := f.submitBatch(ctx, []Task{t})
	if err != nil {
		return Receipt{}, err
	}
	return receipts[0], nil
}

// SubmitAll queues tasks in their order, and yields their receipts in that order. It checks all of them first.
// A failure comes last, after the receipts of all the tasks that are known to be queued.
func (f *Fleet) SubmitAll(ctx context.Context, tasks []Task) iter.Seq2[Receipt, error] {
	return func(yield func(Receipt, error) bool) {
		const inFlight = 32
		var err error
		for i := 0; i < len(tasks) && err == nil; i++ {
			err = f.checkTask(tasks[i])
		}
		for ; len(tasks) > 0 && err == nil; tasks = tasks[min(inFlight, len(tasks)):] {
			var receipts []Receipt
			receipts, err = f.submitBatch(ctx, tasks[:min(inFlight, len(tasks))])
			for _, receipt := range receipts {
				if !yield(receipt, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Receipt{}, err)
		}
	}
}

func (f *Fleet) checkTask(t Task) error {
	data, _ := json.Marshal(t) // Check fails if this does
	if most := f.conn.MaxPayload(); most > 0 && int64(len(data)) > most/2 {
		return cmp.Or(t.Check(), session.Errorf(session.ErrInvalid,
			"the task is too large for this server's max_payload of %d bytes; shorten its prompt", most))
	}
	return t.Check()
}

// submitBatch sends all the tickets before it waits for any. It returns the receipts of those that are queued.
func (f *Fleet) submitBatch(ctx context.Context, tasks []Task) (receipts []Receipt, err error) {
	const titleChars, repoChars = 100, 300
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	var checks errgroup.Group
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(t.RequestKey, rand.Text()))))[:idChars]
		checks.Go(func() error {
			if err := f.checkTask(t); err != nil || t.RequestKey == "" {
				return err
			}
			// A removal that was cut off leaves a log, which must not pass for this task's.
			return f.deleteOrphanLog(ctx, ids[i])
		})
	}
	if err := cmp.Or(checks.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	var outcomes []func(context.Context) error
	for i, t := range tasks {
		data, _ := json.Marshal(t) // Check has encoded it
		outcomes = append(outcomes, f.tickets.appendFirst(ids[i], headerOf(ticketHeader{
			Title:     plain.Excerpt(t.Prompt, titleChars),
			Repo:      plain.Excerpt(t.Repo, repoChars),
			Submitted: time.Now().UnixMilli(),
		}), data))
	}
	for i, outcome := range outcomes {
		if failure := outcome(ctx); failure == nil || errors.Is(failure, errFenced) {
			receipts = append(receipts, Receipt{ID: ids[i], Ack: session.Replicated, Repeated: failure != nil})
		} else if err == nil {
			err = fmt.Errorf(
				"the task %s may or may not be queued: %w; a request key makes it safe to submit again",
				ids[i], failure)
		}
	}
	return receipts, err
}

// Tasks lists the tasks, the latest first.
func (f *Fleet) Tasks(ctx context.Context) ([]Summary, error) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	tickets, err := f.tickets.latest(ctx)
	if err != nil {
		return nil, err
	}
	ends, err := f.logs.latest(ctx)
	if err != nil {
		return nil, err
	}
	tasks := make([]Summary, 0, len(tickets))
	for id, ticket := range tickets {
		if r, err := newRecord(ticket, ends[id]); err == nil { // another program's message is not a task
			tasks = append(tasks, r.summary())
		}
	}
	slices.SortFunc(tasks, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(b.Submitted, a.Submitted), cmp.Compare(tickets[b.ID].seq, tickets[a.ID].seq))
	})
	return tasks, nil
}

// Find returns the task with an id, or the one whose id starts so.
func (f *Fleet) Find(ctx context.Context, id string) (Summary, error) {
	r, err := f.find(ctx, id)
	return r.summary(), err
}

// ticketInfo describes the stream of tickets, with the subjects of one task or, for "*", of all.
func (f *Fleet) ticketInfo(ctx context.Context, task string) (*jetstream.StreamInfo, error) {
	fresh, err := f.js.Stream(ctx, ticketStream) // Info writes to the handle, which others are reading
	if f.reconnectIfPartitioned(err); err != nil {
		return nil, err
	}
	return fresh.Info(ctx, jetstream.WithSubjectFilter(ticketSubjects+task))
}

func (f *Fleet) find(ctx context.Context, name string) (record, error) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	id := strings.ToLower(strings.TrimSpace(name))
	if isHex(id) && len(id) < idChars {
		info, err := retry(ctx, func(ctx context.Context) (*jetstream.StreamInfo, error) {
			return f.ticketInfo(ctx, "*")
		})
		if err != nil {
			return record{}, err
		}
		matches := slices.DeleteFunc(slices.Collect(maps.Keys(info.State.Subjects)),
			func(s string) bool { return !strings.HasPrefix(s, ticketSubjects+id) })
		if len(matches) > 1 {
			return record{}, session.Errorf(session.ErrInvalid,
				"%d tasks have ids that start with %q; give more of the id", len(matches), name)
		} else if len(matches) == 1 {
			id = strings.TrimPrefix(matches[0], ticketSubjects)
		}
	}
	var ticket, end message
	var err error
	if isHex(id) && len(id) == idChars {
		if ticket, err = f.tickets.last(ctx, id); err == nil {
			end, err = f.logs.last(ctx, id)
		}
	}
	if err != nil {
		return record{}, err
	} else if ticket.seq == 0 {
		return record{}, session.Errorf(session.ErrNoSession, "the fleet has no task %q; `smith fleet ls` lists them",
			plain.Excerpt(name, 40))
	}
	return newRecord(ticket, end)
}

// findSince finds a task as it is after a message of its log, which a server that is behind may lack.
func (f *Fleet) findSince(ctx context.Context, end message) (record, error) {
	for {
		r, err := f.find(ctx, end.task)
		if err != nil || r.end.seq >= end.seq || r.ticket.time.After(end.time) {
			return r, err
		} else if err := wait.Sleep(ctx, retryPause); err != nil {
			return r, err
		}
	}
}

// findAll returns the set of the whole ids that names stand for.
func (f *Fleet) findAll(ctx context.Context, names []string) (ids map[string]bool, err error) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	var tickets map[string]message
	if len(names) > 1 {
		tickets, err = f.tickets.latest(ctx)
	}
	ids = map[string]bool{}
	for i := 0; i < len(names) && err == nil; i++ {
		r := record{ticket: tickets[names[i]]}
		if r.ticket.seq == 0 {
			r, err = f.find(ctx, names[i])
		}
		ids[r.ticket.task] = true
	}
	return ids, err
}

// Wait yields each of the tasks once, when it is at rest.
func (f *Fleet) Wait(ctx context.Context, ids ...string) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		which := "*"
		open, err := f.findAll(ctx, ids)
		switch {
		case err != nil:
			yield(Summary{}, err)
			return
		case len(open) == 0:
			return
		case len(open) == 1:
			which = slices.Collect(maps.Keys(open))[0]
		}
		for end, err := range f.logs.follow(ctx, selection{task: which, latest: true}) {
			var r record
			if err == nil && (!open[end.task] || readHeader(end, &r.status) != nil || !r.status.State.AtRest()) {
				continue
			}
			if err == nil {
				r, err = f.findSince(ctx, end) // it may have been queued again
			}
			if s := r.summary(); err != nil || s.State.AtRest() {
				if delete(open, s.ID); !yield(s, err) || err != nil || len(open) == 0 {
					return
				}
			}
		}
	}
}

// Result returns the answer and patch of a task that is at rest. It needs no node.
func (f *Fleet) Result(ctx context.Context, id string) (Summary, Result, error) {
	r, err := f.find(ctx, id)
	s := r.summary()
	switch {
	case err != nil:
		return s, Result{}, err
	case !s.State.AtRest():
		return s, Result{}, session.Errorf(session.ErrBusy, "the task %s is %s, and has no result yet; add --wait",
			s.ID, s.State)
	case r.status.Result == 0:
		return s, Result{Outdated: r.status.Changed}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, limits.FleetTransfer)
	defer cancel()
	result, err := f.result(ctx, s.ID, r.status.Result)
	result.Outdated = r.status.Changed
	return s, result, err
}

// change looks at a task and acts on it, again if the task has moved on in between.
func (f *Fleet) change(ctx context.Context, id string, act func(context.Context, record) error) error {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	for {
		r, err := f.find(ctx, id)
		if err == nil {
			err = act(ctx, r)
		}
		if !errors.Is(err, errFenced) {
			return err
		}
	}
}

// changeReleased acts on a task that passes a check, once its home has let go of it.
func (f *Fleet) changeReleased(
	ctx context.Context, id string, check func(record) error, act func(context.Context, record) error,
) error {
	began := time.Now()
	return f.change(ctx, id, func(ctx context.Context, r record) error {
		switch err := cmp.Or(check(r), r.checkKnown()); {
		case err != nil:
			return err
		case r.needsTicket():
			return act(ctx, r)
		case time.Since(began) < 2*limits.FleetIdleTimeout && wait.Sleep(ctx, retryPause) == nil:
			return errFenced
		}
		return session.Errorf(session.ErrBusy,
			"the task %s has a client attached, or has yet to be taken from a node that died; try again later",
			r.ticket.task)
	})
}

// issueTicket gives a task that no node holds another ticket.
func (f *Fleet) issueTicket(ctx context.Context, r record, visit bool) error {
	r.header.Visit = visit
	_, err := f.tickets.append(ctx, r.ticket.task, r.ticket.seq, headerOf(r.header), r.ticket.data)
	return err
}

// Retry queues a task that waits, or that failed before it began, once more.
func (f *Fleet) Retry(ctx context.Context, id string) error {
	return f.changeReleased(ctx, id, func(r record) error {
		if s := r.summary(); s.State != Waiting && (s.State != Failed || r.status.Result != 0) {
			return session.Errorf(session.ErrInvalid,
				"the task %s is %s, so there is nothing to try again; `smith attach` can give it another prompt", s.ID,
				s.State)
		}
		return nil
	}, func(ctx context.Context, r record) error { return f.issueTicket(ctx, r, false) })
}

// Abort records that a task is to stop. Its home stops it, or else the next node does.
// A task that has ended stays as it is.
func (f *Fleet) Abort(ctx context.Context, id string) error {
	return f.change(ctx, id, func(ctx context.Context, r record) error {
		if state := r.summary().State; state.AtRest() && state != Waiting ||
			f.askHome(ctx, r, abortRequest, nil) == nil {
			return nil
		} else if err := r.checkKnown(); err != nil {
			return err
		}
		return f.writer(r).append(ctx, batch{}, func(s *taskStatus) {
			if s.Base == "" || s.released() {
				// Nothing can be running, so no node is needed.
				s.State, s.Ticket = Aborted, r.ticket.seq
			} else {
				s.State = Aborting
			}
			s.Reason, s.Node, s.Epoch = "", "", s.Epoch+1
		})
	})
}
