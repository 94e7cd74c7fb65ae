package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// NodeInfo is what a running node says of itself.
type NodeInfo struct {
	Name     string `json:"name"`
	Capacity int    `json:"capacity"`
	// Tasks are the ids of those that it is running.
	Tasks []string `json:"tasks"`
	// Model is the one for tasks that name none, if its operator has named one.
	Model string `json:"model,omitempty"`
	// Stopping is set once it takes no more tasks.
	Stopping bool  `json:"stopping,omitzero"`
	Started  int64 `json:"started"` // Unix milliseconds
}

// askAll sends a request that many answer, and returns the answers that can be read.
// Nothing says how many there are, so it stops once they have stopped coming.
func askAll[T any](ctx context.Context, conn *nats.Conn, subject string) (all []T, _ error) {
	const quiet = 300 * time.Millisecond
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer unsubscribe(answers)
	if err := conn.PublishRequest(subject, answers.Subject, nil); err != nil {
		return nil, err
	}
	for timeout := requestTimeout; ; timeout = quiet {
		waiting, cancel := context.WithTimeout(ctx, timeout)
		message, err := answers.NextMsgWithContext(waiting)
		var answer T
		if cancel(); errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) {
			return all, ctx.Err()
		} else if err != nil {
			return nil, err
		} else if json.Unmarshal(message.Data, &answer) == nil {
			all = append(all, answer)
		}
	}
}

// Nodes lists the nodes that answer now, by name.
func (f *Fleet) Nodes(ctx context.Context) ([]NodeInfo, error) {
	nodes, err := askAll[NodeInfo](ctx, f.conn, nodesSubject)
	slices.SortFunc(nodes, func(a, b NodeInfo) int { return cmp.Compare(a.Name, b.Name) })
	return append([]NodeInfo{}, nodes...), err
}

// answerNodes has the node answer [Fleet.Nodes].
func (n *node) answerNodes(stopping context.Context) (*nats.Subscription, error) {
	started := time.Now().UnixMilli()
	return n.conn.Subscribe(nodesSubject, func(m *nats.Msg) {
		info := NodeInfo{
			Name: n.Name, Capacity: n.Capacity, Tasks: []string{}, Model: n.env.Options.Model,
			Stopping: stopping.Err() != nil, Started: started,
		}
		for id := range n.homes.Range {
			info.Tasks = append(info.Tasks, id.(string))
		}
		slices.Sort(info.Tasks)
		data, _ := json.Marshal(info) // strings and integers always encode
		_ = m.Respond(data)           // whoever asked can ask again
	})
}

// ExplainDelays adds to the reason of each task that is held up for lack of a node.
// It takes the tasks as [Fleet.Tasks] lists them.
func (f *Fleet) ExplainDelays(ctx context.Context, tasks []Summary) error {
	if !slices.ContainsFunc(tasks, func(t Summary) bool { return !t.State.AtRest() }) {
		return nil
	}
	nodes, err := f.Nodes(ctx)
	if err != nil || len(nodes) == 0 && f.anyNode(ctx, requirements{}) { // the first version's nodes are not listed
		return err
	}
	running, room, ahead := 0, 0, 0
	for _, n := range nodes {
		if !n.Stopping {
			running, room = running+1, room+n.Capacity-len(n.Tasks)
		}
	}
	for i, t := range slices.Backward(tasks) {
		var why string
		switch {
		case t.State.AtRest() || slices.ContainsFunc(nodes, func(n NodeInfo) bool { return n.Name == t.Node }):
			continue
		case running == 0:
			why = "no node is running; start one with `smith node`"
		case t.Node != "":
			why = fmt.Sprintf("its node %s does not answer; another takes over after the lease", t.Node)
		case room <= 0:
			why = fmt.Sprintf("every node is busy; it is number %d in the queue", ahead+1)
		default:
			why = "it waits for a node that has room, and its model and plugins"
		}
		if t.State == Queued {
			ahead++
		}
		tasks[i].Reason = strings.TrimPrefix(t.Reason+"; "+why, "; ")
	}
	return nil
}
