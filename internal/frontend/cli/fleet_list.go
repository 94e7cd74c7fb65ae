package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/plain"
	"smith.example/smith/session"
)

func (r *fleetRun) list(ctx context.Context, args []string) error {
	if err := atMost(1, args); err != nil {
		return err
	}
	if err := r.connect(ctx); err != nil {
		return err
	} else if len(args) == 1 {
		return r.listTaskSessions(ctx, args[0])
	}
	return r.listTasks(ctx)
}

func (r *fleetRun) listTasks(ctx context.Context) error {
	tasks, err := r.fleet.Tasks(ctx)
	if err == nil {
		err = r.fleet.ExplainDelays(ctx, tasks)
	}
	if err != nil {
		return err
	}
	if r.warnIfFull(ctx); len(tasks) == 0 {
		return r.report(tasks, "The fleet has no task. `smith fleet submit` queues one.\n")
	}
	const header = "ID\tSTATE\tCHECK\tCOST\tNODE\tUPDATED\tTASK"
	rows := strings.SplitAfter(columns(header, tasks, func(t fleet.Summary) []string {
		return []string{
			t.ID, string(t.State), cmp.Or(string(t.Check), "-"), dollars(t.Cost), cmp.Or(t.Node, "-"),
			timestamp(t.Updated), plain.Excerpt(t.Title, 60),
		}
	}), "\n")
	for i, t := range tasks {
		if t.Reason != "" {
			rows[i+1] += "  " + plain.Line(t.Reason) + "\n"
		}
	}
	return r.report(tasks, strings.Join(rows, ""))
}

func dollars(cost float64) string {
	if cost == 0 {
		return "-"
	}
	return fmt.Sprintf("$%.4f", cost)
}

// listTaskSessions shows each session by the name that smith attach takes.
func (r *fleetRun) listTaskSessions(ctx context.Context, id string) error {
	infos, err := r.fleet.Sessions(ctx, id)
	if err != nil {
		return err
	}
	return r.report(infos, columns("SESSION\tCOST\tUPDATED\tTITLE", infos, func(info session.Info) []string {
		return []string{info.Path, dollars(info.Cost), timestamp(info.Modified), plain.Excerpt(info.Title, 60)}
	}))
}

func (r *fleetRun) listNodes(ctx context.Context, args []string) error {
	if err := atMost(0, args); err != nil {
		return err
	} else if err := r.connect(ctx); err != nil {
		return err
	}
	nodes, err := r.fleet.Nodes(ctx)
	if err != nil {
		return err
	}
	if r.warnIfFull(ctx); len(nodes) == 0 {
		return r.report(nodes, "No node is running. `smith node` starts one.\n")
	}
	return r.report(nodes, columns("NODE\tSTATE\tTASKS\tMODEL\tSTARTED", nodes, func(n fleet.NodeInfo) []string {
		state := "ready"
		if n.Stopping {
			state = "stopping"
		} else if len(n.Tasks) >= n.Capacity {
			state = "full"
		}
		load := fmt.Sprintf("%d/%d", len(n.Tasks), n.Capacity)
		return []string{n.Name, state, load, cmp.Or(n.Model, "-"), timestamp(n.Started)}
	}))
}

func (r *fleetRun) warnIfFull(ctx context.Context) {
	for _, warning := range r.fleet.NearlyFull(ctx) {
		r.warn("warning: %s", warning)
	}
}
