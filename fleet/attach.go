package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// What can be asked of a home. Each is the last part of its subject.
const (
	pingRequest    = "ping"
	abortRequest   = "abort"
	connectRequest = "connect"
)

// refusal is a home's answer to a request that it did not carry out.
type refusal string

func (r refusal) Error() string { return string(r) }

// errTooManyClients is sent between machines, so its text never changes.
const errTooManyClients refusal = "crowded"

// homeSubject holds the epoch, so that a home which has been replaced hears nothing.
func homeSubject(task string, epoch uint64, request string) string {
	return fmt.Sprintf("%s%s.%d.%s", homeSubjects, task, epoch, request)
}

// requestTimeout is how long a home or a node that is alive takes at most to say so.
const requestTimeout = 2 * time.Second

// askHome fails if the task has no home that answers.
func (f *Fleet) askHome(ctx context.Context, r record, request string, data []byte) error {
	if r.status.Node == "" {
		return nats.ErrNoResponders
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := f.conn.RequestWithContext(ctx, homeSubject(r.ticket.task, r.status.Epoch, request), data)
	if err == nil && len(answer.Data) > 0 {
		return refusal(answer.Data)
	}
	return err
}

// requirements are what a node must have to run a task.
type requirements struct {
	Model   string   `json:"model,omitempty"`
	Plugins []string `json:"plugins,omitempty"`
	// Ticket is the task's data, if the asker cannot read it. A newer node may.
	Ticket []byte `json:"ticket,omitempty"`
}

func requirementsOf(r record) requirements {
	t, err := readTask(r.ticket.data)
	n := requirements{Model: cmp.Or(r.status.Model, t.Model), Plugins: t.Plugins}
	if err != nil {
		n.Ticket = r.ticket.data
	}
	return n
}

// anyNode reports whether a node that is running, busy or not, has what is needed.
func (f *Fleet) anyNode(ctx context.Context, n requirements) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	data, _ := json.Marshal(n) // strings always encode
	_, err := f.conn.RequestWithContext(ctx, canRunSubject, data)
	return err == nil
}

// CanRun reports whether any node that is running now could run a task.
func (f *Fleet) CanRun(ctx context.Context, t Task) bool {
	return f.anyNode(ctx, requirements{Model: t.Model, Plugins: t.Plugins})
}

// ErrNoNode means that a task has no home, and that no running node could be one.
var ErrNoNode = errors.New("no node can take the task")

// Attach opens a task's session at its home, and waits for it to have one. A task
// that is at rest gets a home again for as long as it has a client. If the home
// dies, the session continues at the next. Closing it stops no work.
func (f *Fleet) Attach(ctx context.Context, id string) (session.Session, error) {
	r, err := f.find(ctx, id)
	if err != nil {
		return nil, err
	}
	id = r.ticket.task
	client, err := protocol.Attach(ctx,
		func(ctx context.Context, _ protocol.Target) (protocol.Conn, error) { return f.dial(ctx, id) },
		protocol.Target{SessionID: id})
	if err != nil {
		return nil, err
	}
	return client, nil
}

func (f *Fleet) dial(ctx context.Context, id string) (protocol.Conn, error) {
	ticketIssued := false
	tell := time.AfterFunc(limits.FleetIdleTimeout,
		func() { f.log("waiting for a node to have room for the task %s", id) })
	defer tell.Stop()
	for delay := retryPause / 10; ; delay = min(delay*3/2, time.Second) {
		r, err := f.find(ctx, id)
		if err != nil {
			return nil, err
		}
		switch conn, err := f.connect(ctx, r); {
		case err == nil:
			return conn, nil
		case errors.Is(err, errTooManyClients):
			return nil, session.Errorf(session.ErrBusy,
				"the task %s has %d clients, which is the limit; --read-only has none", id, limits.TaskClients)
		case !errors.Is(err, nats.ErrNoResponders): // its home is getting ready, leaving or paused
		case r.needsTicket() && ticketIssued:
			return nil, session.Errorf(ErrNoNode, "no node could open the task %s: %s", id, r.status.Reason)
		case !f.anyNode(ctx, requirementsOf(r)):
			return nil, session.Errorf(ErrNoNode,
				"no node that is running has the model and allows the plugins of the task %s; "+
					"start one with `smith node`",
				id)
		case r.needsTicket():
			ticketIssued = f.issueTicket(ctx, r, true) == nil
		case r.awaitsVisit():
			_ = f.conn.Publish(visitSubject, []byte(id)) // without it the task takes its turn in the queue
		}
		if wait.Sleep(ctx, delay) != nil {
			return nil, ctx.Err()
		}
	}
}

func (f *Fleet) connect(ctx context.Context, r record) (protocol.Conn, error) {
	name := rand.Text()
	conn, start, err := f.openLink(context.WithoutCancel(ctx), name, toClient, toHome)
	if err != nil {
		return nil, err
	}
	if err := f.askHome(ctx, r, connectRequest, []byte(name)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	start()
	return conn, nil
}
