package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"smith.example/smith/fleet"
)

// removeFlags choose the tasks that smith fleet rm deletes.
type removeFlags struct {
	olderThan string
	states    []string
}

func (f *removeFlags) define(flags *pflag.FlagSet) {
	flags.StringVar(&f.olderThan, "older-than", "",
		"remove the tasks that ended more than `AGE` ago, such as 12h or 7d")
	flags.StringSliceVar(&f.states, "state", nil, "remove the tasks in `STATES`: done, failed, aborted or waiting")
}

// filter returns what the flags choose. A task that waits has not ended, so it goes only if its state is named.
func (f *removeFlags) filter() (chosen func(fleet.Summary) bool, _ error) {
	ended := []fleet.State{fleet.Done, fleet.Failed, fleet.Aborted}
	var states []fleet.State
	for _, name := range f.states {
		state := fleet.State(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(ended, state) && state != fleet.Waiting {
			return nil, usagef("--state takes done, failed, aborted or waiting, and not %q", name)
		}
		states = append(states, state)
	}
	if states == nil {
		states = ended
	}
	text := strings.ToLower(strings.TrimSpace(cmp.Or(f.olderThan, "0s")))
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil {
			text = strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
		}
	}
	age, err := time.ParseDuration(text)
	if err != nil || age < 0 {
		return nil, usagef("--older-than takes an age such as 30m, 12h or 7d, and not %q", f.olderThan)
	}
	before := time.Now().Add(-age).UnixMilli()
	return func(t fleet.Summary) bool {
		return slices.Contains(states, t.State) && (age == 0 || t.Updated < before)
	}, nil
}

// remove continues past a task that cannot be removed, and then fails.
func (r *fleetRun) remove(ctx context.Context, names []string) error {
	tasks, err := r.tasksToRemove(ctx, names)
	if err != nil {
		return err
	} else if len(tasks) == 0 {
		return r.say("no task matches")
	}
	const inFlight = 16
	var removing errgroup.Group
	removing.SetLimit(inFlight)
	failures, bar := make([]error, len(tasks)), r.progress("removing", int64(len(tasks)))
	for i, task := range tasks {
		removing.Go(func() error {
			failures[i] = r.fleet.Remove(ctx, task.ID)
			return nil
		})
		bar.set(int64(i))
	}
	_ = removing.Wait() // failures has them
	bar.clear()
	for i, failure := range failures {
		if failure == nil {
			failure = r.say("removed %s", tasks[i].ID)
		} else if err != nil && ctx.Err() == nil {
			r.warn("%v", failure)
		}
		err = cmp.Or(err, failure)
	}
	return err
}

func (r *fleetRun) tasksToRemove(ctx context.Context, names []string) (tasks []fleet.Summary, _ error) {
	chosen, err := r.removal.filter()
	if err = cmp.Or(notEmpty(r.flags, "older-than"), err); err != nil {
		return nil, err
	} else if filtered := r.removal.olderThan != "" || len(r.removal.states) > 0; filtered == (len(names) > 0) {
		return nil, usagef("smith fleet rm takes either tasks' ids, or --older-than and --state")
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	} else if len(names) == 0 {
		tasks, err = r.fleet.Tasks(ctx)
		return slices.DeleteFunc(tasks, func(t fleet.Summary) bool { return !chosen(t) }), err
	}
	for _, name := range names {
		task, err := r.fleet.Find(ctx, name)
		if err != nil {
			return nil, err
		} else if !slices.ContainsFunc(tasks, func(t fleet.Summary) bool { return t.ID == task.ID }) {
			tasks = append(tasks, task)
		}
	}
	return tasks, nil
}
