package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
)

// next waits for a ticket, and returns nil when there will be no more.
func (n *node) next(ctx context.Context, tickets jetstream.Consumer) jetstream.Msg {
	// A request is short, because one that a server loses is not told.
	const requestFor = 3 * time.Second
	for ctx.Err() == nil && !n.conn.IsClosed() {
		request, cancel := context.WithTimeout(ctx, requestFor)
		offer, err := tickets.Next(jetstream.FetchContext(request))
		if cancel(); err == nil && offer != nil {
			return offer
		} else if !errors.Is(err, nats.ErrTimeout) && wait.Sleep(ctx, retryPause) == nil {
			n.rejoin(ctx, tickets)
		}
	}
	return nil
}

// take handles a ticket, and renews its lease meanwhile.
func (n *node) take(stopping context.Context, offer jetstream.Msg) {
	meta, err := offer.Metadata()
	if err != nil {
		return
	}
	ticket := n.tickets.delivered(offer, meta)
	held, stopRenewing := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for wait.Sleep(held, n.Lease/4) == nil {
			_ = offer.InProgress()
		}
	})
	again, err := n.host(stopping, ticket, ticket.seq+meta.NumPending)
	stopRenewing()
	renewing.Wait()
	// If any of these answers is lost, the ticket comes again, and the log says what to do.
	switch {
	case errors.Is(err, errFenced): // the ticket is the new home's to answer
	case err != nil:
		_ = offer.NakWithDelay(n.Lease)
	case again > 0:
		_ = offer.NakWithDelay(again)
	default:
		_ = offer.Ack()
	}
	_ = n.conn.FlushTimeout(requestTimeout)
}

// visit hosts a task for a client who waits, ahead of the queue. Its ticket stays
// there, and does what a lease would if this node dies.
func (n *node) visit(stopping context.Context, id string) {
	if r, err := n.find(stopping, id); err == nil && r.awaitsVisit() {
		_, _ = n.host(stopping, r.ticket, r.ticket.seq) // whatever is left to do, the ticket does
	}
}

// host considers a ticket, and returns the time after which it is to come again, if it is.
func (n *node) host(stopping context.Context, ticket message, backlog uint64) (again time.Duration, err error) {
	if _, here := n.homes.LoadOrStore(ticket.task, true); here {
		return time.Second, nil
	}
	defer n.homes.Delete(ticket.task)
	// Work outlasts the request to stop, for a while.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(stopping))
	defer cancel(nil)
	defer context.AfterFunc(stopping, func() { time.AfterFunc(limits.FleetDrain, func() { cancel(nil) }) })()
	h := &home{node: n, id: ticket.task, ticket: ticket, backlog: backlog, stopping: stopping, evict: cancel}
	again, err = h.handleTicket(ctx)
	if errors.Is(err, errFenced) || errors.Is(context.Cause(ctx), errFenced) {
		err = errFenced
	}
	if err != nil {
		n.log("%s: %v", h.id, err)
	}
	return again, err
}
