package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

// fleetRun is one use of smith fleet.
type fleetRun struct {
	*invocation
	flags      *pflag.FlagSet
	servers    *natsFlags
	submission submitFlags
	removal    removeFlags
	branch     string
	wait       bool
	fleet      *fleet.Fleet
}

// fleetVerb is a verb of smith fleet, and the flags that go with it besides those of the connection.
type fleetVerb struct {
	name, flags string
	// run has a connection and the task that was named. A verb with start needs neither yet.
	run   func(*fleetRun, context.Context, fleet.Summary) error
	start func(*fleetRun, context.Context, []string) error
}

func fleetVerbs() []fleetVerb {
	return []fleetVerb{
		{
			name: "submit",
			flags: "repo rev no-submodules no-lfs setup until model thinking max-turns max-cost request-key go-on " +
				"extension file wait json",
			start: (*fleetRun).submit,
		},
		{name: "ls", flags: "json", start: (*fleetRun).list},
		{name: "nodes", flags: "json", start: (*fleetRun).listNodes},
		{name: "result", flags: "branch wait json", run: (*fleetRun).result},
		{name: "abort", run: (*fleetRun).abort},
		{
			name:  "reconcile",
			flags: "applied not-applied unknown look-up rebind abandon work receipt wait json",
			run:   (*fleetRun).reconcileTask,
		},
		{name: "retry", flags: "wait json", run: (*fleetRun).retry},
		{name: "fetch", flags: "session-dir", run: (*fleetRun).fetch},
		{name: "rm", flags: "older-than state", start: (*fleetRun).remove},
	}
}

func fleetCommand() command {
	return command{
		name:    "fleet",
		args:    "submit|ls|nodes|result|abort|reconcile|retry|fetch|rm",
		summary: "queue tasks for the nodes of a fleet, and get their results",
		help: `  submit PROMPT    queue a task on --repo; with --file, one for each line
  ls [TASK]        list the tasks and why any waits, or one task's sessions
  nodes            list the nodes, and how busy each is
  result TASK      print its patch; with --branch, make a branch of its commits
  abort TASK       stop it
  reconcile TASK   say what became of an effect that is unknown, and continue
  retry TASK       queue a task that waits, or could not start, once more
  fetch TASK       copy its session here, for smith show, replay or export
  rm TASK...       delete them, or those that --older-than and --state choose

TASK is an id, or the start of one. To work in it: smith attach --nats URL TASK`,
		setup: func(in *invocation, flags *pflag.FlagSet) action {
			r := &fleetRun{invocation: in, flags: flags, servers: newNATSFlags(flags)}
			r.submission.define(flags)
			r.removal.define(flags)
			flags.StringVar(&r.branch, "branch", "", "make the local branch `NAME` of the task's commits and files")
			decisionFlags(flags)
			flags.BoolVar(&r.wait, "wait", false, "wait until the task has ended or needs a decision")
			in.jsonFlag(flags)
			in.sessionDirFlag(flags)
			return r.dispatch
		},
	}
}

func (r *fleetRun) dispatch(ctx context.Context, args []string) (err error) {
	verbs := fleetVerbs()
	i := slices.IndexFunc(verbs, func(v fleetVerb) bool { return len(args) > 0 && v.name == args[0] })
	if i < 0 {
		return usagef("smith fleet takes submit, ls, nodes, result, abort, reconcile, retry, fetch or rm; " +
			"see smith fleet --help")
	}
	verb, args := verbs[i], args[1:]
	for _, other := range verbs {
		for name := range strings.FieldsSeq(other.flags) {
			if r.flags.Changed(name) && !slices.Contains(strings.Fields(verb.flags), name) {
				return usagef("--%s goes with smith fleet %s, and not with %s", name, other.name, verb.name)
			}
		}
	}
	defer func() {
		if r.fleet != nil {
			err = cmp.Or(err, r.fleet.Close())
		}
	}()
	if verb.start != nil {
		return verb.start(r, ctx, args)
	} else if len(args) != 1 {
		return usagef("smith fleet %s takes one task's id; `smith fleet ls` lists them", verb.name)
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	task, err := r.fleet.Find(ctx, args[0])
	if err != nil {
		return err
	}
	return verb.run(r, ctx, task)
}

func (r *fleetRun) connect(ctx context.Context) (err error) {
	r.fleet, err = r.servers.connect(ctx, r.warn)
	return err
}

// await returns once a task is at rest.
func (r *fleetRun) await(ctx context.Context, id string) error {
	for _, err := range r.fleet.Wait(ctx, id) {
		return err
	}
	return ctx.Err()
}

// taskReport is a task at rest, in JSON.
type taskReport struct {
	fleet.Summary
	fleet.Result
	RequestKey string `json:"request_key,omitempty"`
	Branch     string `json:"branch,omitempty"`
	// Patch is in base64 unless it is UTF-8.
	Patch      string `json:"patch,omitempty"`
	PatchBytes []byte `json:"patch_base64,omitempty"`
}

// taskError is the error, if any, that a task's state stands for.
func taskError(t fleet.Summary) error {
	switch t.State {
	case fleet.Done:
		return nil
	case fleet.Waiting:
		return session.Errorf(session.ErrNeedsDecision, "the task %s waits: %s", t.ID, t.Reason)
	case fleet.Failed:
		return fmt.Errorf("the task %s failed: %s", t.ID, t.Reason)
	}
	return fmt.Errorf("the task %s was aborted", t.ID)
}

// answer waits for a task, and prints its answer as print mode would.
func (r *fleetRun) answer(ctx context.Context, id string) error {
	if err := r.await(ctx, id); err != nil {
		return err
	}
	task, result, err := r.fleet.Result(ctx, id)
	if err != nil {
		return err
	}
	if r.asJSON {
		err = r.printJSON(taskReport{Summary: task, Result: result})
	} else if result.Answer != "" {
		err = r.say("%s", strings.TrimRight(result.Answer, "\n"))
	}
	return cmp.Or(err, taskError(task))
}

// result prints a task's patch. If the task is not done, it still does so, and then fails.
func (r *fleetRun) result(ctx context.Context, task fleet.Summary) error {
	if err := notEmpty(r.flags, "branch"); err != nil {
		return err
	} else if r.wait {
		if err := r.await(ctx, task.ID); err != nil {
			return err
		}
	}
	task, result, err := r.fleet.Result(ctx, task.ID)
	if result.Outdated {
		r.warn("the task %s has changed files that this patch lacks; the next node to open it makes a whole one",
			task.ID)
	}
	if task.Check == fleet.CheckOutdated {
		r.warn("files of the task %s have changed since its check passed; another prompt runs it again", task.ID)
	}
	if err == nil && r.branch != "" {
		return r.makeBranch(ctx, task, result)
	} else if len(result.LFS) > 0 {
		r.warn("the patch has only pointers to the LFS files that the task changed; --branch gets their contents")
	}
	report := taskReport{Summary: task, Result: result}
	switch patch := string(result.Patch); {
	case err != nil:
		return err
	case r.asJSON && strings.ToValidUTF8(patch, "") == patch:
		report.Patch = patch
		err = r.printJSON(report)
	case r.asJSON:
		report.PatchBytes = result.Patch
		err = r.printJSON(report)
	case patch == "" && task.State == fleet.Done:
		r.warn("the task %s changed no file", task.ID)
	case isTerminal(r.stdout):
		_, err = fmt.Fprint(r.stdout, plain.Text(patch))
	default:
		_, err = r.stdout.Write(result.Patch)
	}
	return cmp.Or(err, taskError(task))
}

func (r *fleetRun) abort(ctx context.Context, task fleet.Summary) error {
	err := r.fleet.Abort(ctx, task.ID)
	if err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, limits.FleetIdleTimeout)
	defer cancel()
	_ = r.await(brief, task.ID) // the abort is recorded, however long a node takes to act on it
	if task, err = r.fleet.Find(ctx, task.ID); err != nil {
		return err
	}
	return r.say("%s is %s", task.ID, task.State)
}

func (r *fleetRun) retry(ctx context.Context, task fleet.Summary) error {
	if err := r.fleet.Retry(ctx, task.ID); err != nil {
		return err
	} else if r.wait {
		return r.answer(ctx, task.ID)
	}
	return r.report(fleet.Receipt{ID: task.ID, Ack: session.Replicated}, task.ID+" is queued\n")
}

func (r *fleetRun) fetch(ctx context.Context, task fleet.Summary) error {
	path, err := r.fleet.Fetch(ctx, task.ID, r.options)
	if err != nil {
		return err
	}
	return r.say("%s", path)
}

// reconcileTask only reads, and needs no node, unless it has something to record.
func (r *fleetRun) reconcileTask(ctx context.Context, task fleet.Summary) error {
	action, err := chosenAction(r.flags)
	if err != nil {
		return err
	} else if action == nil {
		return r.listUnfinished(ctx, task)
	}
	s, err := r.fleet.Attach(ctx, task.ID)
	if err != nil {
		return err
	}
	_, err = session.Act(ctx, s, *action)
	if err = errors.Join(err, s.Close()); err != nil {
		return err
	} else if r.wait {
		return r.answer(ctx, task.ID)
	}
	return r.report(fleet.Receipt{ID: task.ID, Ack: session.Replicated},
		"recorded; `smith fleet ls` shows how "+task.ID+" continues\n")
}

func (r *fleetRun) listUnfinished(ctx context.Context, task fleet.Summary) error {
	s, err := r.fleet.Watch(ctx, task.ID, r.options)
	if err != nil {
		return err
	}
	defer s.Close()
	snapshot, err := session.Now(ctx, s)
	if err != nil {
		return err
	}
	unfinished, err := transcript.FindUnfinished(ctx, s, snapshot)
	if err != nil {
		return err
	}
	text := cmp.Or(unfinished.String(), "nothing is unfinished\n")
	if unfinished.NeedsDecision() {
		text += "Check what happened, then run this again with --applied, --not-applied or --unknown.\n"
	}
	return r.report(unfinished, text)
}
