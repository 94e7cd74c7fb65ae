package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gofrs/flock"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
)

type node struct {
	NodeOptions
	*Fleet
	// env is what every task's session is opened with.
	env *app.Env
	// dir holds the checkouts and the sessions. A task must be unable to read it.
	dir     string
	mirrors mirrors
	// homes holds the ids of the tasks that it is running.
	homes sync.Map
	// canRunCache holds, for each of the needs that have come up, a function that says how the node meets them.
	canRunCache sync.Map
	unpacking   sync.Mutex
	unpacked    map[string]string
}

// run takes tasks until ctx ends. Then it hands each back, once no command of it is running.
func (n *node) run(ctx context.Context) error {
	f := n.Fleet
	release, err := n.claimDir(ctx)
	if err != nil {
		return err
	}
	defer release()
	tickets, err := n.join(ctx)
	if err != nil {
		return fmt.Errorf("cannot join the fleet: %w", err)
	}
	n.Lease = tickets.CachedInfo().Config.AckWait
	listed, err := n.answerNodes(ctx)
	if err != nil {
		return err
	}
	defer unsubscribe(listed)
	var homes sync.WaitGroup
	defer homes.Wait()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	homes.Go(func() { n.watchStorage(watching) })
	defer context.AfterFunc(ctx,
		func() { f.log("stopping once the running commands have ended; another signal stops at once") })()
	asked, err := f.conn.SubscribeSync(canRunSubject)
	if err != nil {
		return err
	}
	homes.Go(func() { n.answerCanRun(ctx, asked) })
	visits := make(chan string, n.Capacity)
	called, err := f.conn.QueueSubscribe(visitSubject, nodeConsumer, func(m *nats.Msg) {
		select {
		case visits <- string(m.Data):
		default: // the client calls again
		}
	})
	if err != nil {
		return err
	}
	defer unsubscribe(called)
	for _, weakness := range f.Weaknesses(ctx) {
		f.log("warning: %s", weakness)
	}
	f.log("the node %s is ready for %d tasks at once", n.Name, n.Capacity)
	return n.takeTasks(ctx, tickets, visits, &homes)
}

// takeTasks starts a home whenever there is room: for a client who waits, or else for the next ticket.
func (n *node) takeTasks(
	ctx context.Context, tickets jetstream.Consumer, visits chan string, homes *sync.WaitGroup,
) error {
	f := n.Fleet
	for room := make(chan struct{}, n.Capacity); ; {
		select {
		case room <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		if len(visits) > 0 {
			id := <-visits
			homes.Go(func() {
				defer func() { <-room }()
				n.visit(ctx, id)
			})
			continue
		}
		offer := n.next(ctx, tickets)
		if offer == nil {
			if f.conn.IsClosed() {
				return fmt.Errorf("NATS has closed the connection: %w",
					cmp.Or(f.conn.LastError(), nats.ErrConnectionClosed))
			}
			return nil
		}
		homes.Go(func() {
			defer func() { <-room }()
			n.take(ctx, offer)
		})
	}
}

// claimDir takes the first folder that no other node has. Machines with one node
// each thus give a task the same path, which its conversation is full of.
func (n *node) claimDir(ctx context.Context) (release func(), err error) {
	if err := errors.Join(os.MkdirAll(n.dir, 0o700), os.MkdirAll(n.mirrors.git.Dir, 0o700)); err != nil {
		return nil, err
	}
	if _, err := n.mirrors.git.Run(ctx, nil, "version"); err != nil {
		return nil, fmt.Errorf("a node needs git: %w", err)
	}
	if n.dir, err = filepath.EvalSymlinks(n.dir); err != nil {
		return nil, err
	}
	for place := 1; ; place++ {
		dir := filepath.Join(n.dir, strconv.Itoa(place))
		lock := flock.New(dir + ".lock")
		if locked, err := lock.TryLock(); err != nil {
			return nil, err
		} else if !locked {
			continue
		}
		if n.dir = dir; n.Name == "" {
			machine, _ := os.Hostname()
			n.Name = cmp.Or(machine, "node") + "-" + strconv.Itoa(place)
		}
		// All that an earlier node left here is in the logs.
		return func() { _ = lock.Close() }, errors.Join(files.RemoveAll(dir), os.Mkdir(dir, 0o700))
	}
}

func (n *node) join(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	return retry(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		consumer, err := n.tickets.Consumer(ctx, nodeConsumer)
		if errors.Is(err, jetstream.ErrConsumerNotFound) ||
			err == nil && n.Lease != 0 && n.Lease != consumer.CachedInfo().Config.AckWait {
			return n.tickets.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
				Durable:       nodeConsumer,
				AckPolicy:     jetstream.AckExplicitPolicy,
				AckWait:       cmp.Or(n.Lease, limits.FleetLease),
				MaxAckPending: -1,
			})
		}
		return consumer, err
	})
}

// rejoin creates the queue again if it is gone, as it is when a server starts with an empty store.
func (n *node) rejoin(ctx context.Context, tickets jetstream.Consumer) {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	asking, asked := context.WithTimeout(ctx, requestTimeout)
	defer asked()
	if _, err := tickets.Info(asking); !errors.Is(err, jetstream.ErrConsumerNotFound) &&
		!errors.Is(err, jetstream.ErrStreamNotFound) {
		n.reconnectIfPartitioned(err)
		return
	}
	n.log("the fleet's queue is gone from NATS; creating it again")
	n.mirrors.all.Clear() // what they know goes by the tickets' numbers
	_, ticketErr := n.openStream(ctx, ticketStream, ticketSubjects)
	_, logErr := n.openStream(ctx, logStream, logSubjects)
	if _, err := n.join(ctx); cmp.Or(ticketErr, logErr, err) != nil {
		n.log("cannot join the fleet: %v", cmp.Or(ticketErr, logErr, err))
	}
}
