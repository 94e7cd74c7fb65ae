package entries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/wait"
	"smith.example/smith/internal/workspace/shell"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// JobSpec describes background work.
type JobSpec struct {
	Title string   `json:"title" doc:"What lists show, such as its command."`
	Run   api.Func `json:"run" type:"fun(id: string, ctx: smith.Context): string?, string?" doc:"Does the work. What it returns is a note to the model, and ctx.progress sets the job's output."`
}

// Job is background work that this process has started.
type Job struct {
	ID      session.WorkID `json:"id"`
	Title   string         `json:"title"`
	Result  session.Result `json:"result,omitempty" doc:"How it ended. Absent while it runs."`
	Output  string         `json:"output" doc:"Its latest progress, or the text of its terminal."`
	Wakes   bool           `json:"wakes,omitempty" doc:"Its end would start a run if the model were idle, as in the TUI."`
	TTY     bool           `json:"tty,omitempty" doc:"Its command has a terminal, which the fields below describe."`
	Waiting bool           `json:"waiting,omitempty" doc:"The program appears to wait for input."`
	Recent  string         `json:"recent,omitempty" doc:"The lines from the first that has changed since the last input."`
	Typed   string         `json:"typed,omitempty" doc:"The keys of a line that has not been entered yet."`
}

// JobWait says how long to wait for a job.
type JobWait struct {
	Milliseconds float64 `json:"milliseconds" shorthand:"true"`
	Text         string  `json:"text,omitempty" doc:"Wait only until its output contains this. On a terminal, only the recent lines count."`
	ToEnd        bool    `json:"to_end,omitempty" doc:"Keep waiting while it waits for input."`
	Launched     bool    `json:"launched,omitempty" doc:"Wait only until a command of the job has been launched."`
}

func jobEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "jobs.start", Params: []string{"job"}, Fails: true, Func: startJob,
			Doc: "Starts background work, and returns its id. It has this call's capabilities, survives an abort and " +
				"a reload, and ends with the session's process.",
		},
		{
			Name: "jobs.list",
			Doc:  "Lists the jobs that run, and the latest that have ended.",
			Func: func(c *api.Call) []Job { return extension.PerSession[jobs](c).list() },
		},
		{
			Name: "jobs.wait", Params: []string{"id", "wait"}, Fails: true, Func: awaitJob,
			Doc: "Returns a job once it has ended, the time is up or, if no text is given, it waits for input.",
		},
		{
			Name: "jobs.input", Params: []string{"id", "keys", "wait"}, Needs: api.Exec, Fails: true, Func: typeIntoJob,
			Doc: "Types into a job's terminal, and then is `jobs.wait`. A line break is Enter. It is an effect of " +
				"this call, and undo counts what the job changes from now on as this call's.",
		},
		{
			Name: "jobs.move_to_background", Func: moveToBackground,
			Doc: "Has the commands that run with `as_job` become jobs, and returns how many there are.",
		},
		{Name: "jobs.stop", Doc: "Stops a job, and returns it.", Params: []string{"id"}, Fails: true, Func: stopJob},
	}
}

// jobs keeps the status and output of background work. The host owns the work itself.
type jobs struct {
	mu  sync.Mutex
	all []*job
	// foreground holds each [*movable] while its call waits for it.
	foreground sync.Map
}

// job is the scope of background work. Its progress is kept for whoever asks,
// since no frontend is waiting on it.
type job struct {
	plugin.Scope
	id session.WorkID
	// handle controls its lasting command, and typing admits one input at a time.
	handle atomic.Pointer[shell.Handle]
	typing sync.Mutex
	shell  *shell.Shell
	// launched is set once a command of the job runs.
	launched atomic.Bool

	mu      sync.Mutex
	info    Job
	changed wait.Broadcast // of info
}

func (j *job) Progress(text string, _ json.RawMessage) {
	j.update(func(info *Job) { info.Output = text })
}

func (j *job) Output(tail string, _ int64) { j.Progress(tail, nil) }

// Launched is called by the shell.
func (j *job) Launched() { j.update(func(*Job) { j.launched.Store(true) }) }

func (j *job) update(change func(*Job)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.info)
	j.changed.Notify()
}

func (j *job) current() (Job, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.info, j.changed.Next()
}

func (t *jobs) add(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	excess := len(t.all) - limits.JobsKept + 1
	t.all = append(slices.DeleteFunc(t.all, func(old *job) bool {
		if info, _ := old.current(); info.Result == "" || excess <= 0 {
			return false
		}
		excess--
		return true
	}), j)
}

func (t *jobs) list() []Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	infos := make([]Job, len(t.all))
	for i, j := range t.all {
		infos[i], _ = j.describe()
	}
	return infos
}

func (t *jobs) find(id string) (*job, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var ids []string
	for _, j := range t.all {
		info, _ := j.current()
		if info.ID.String() == id {
			return j, nil
		}
		ids = append(ids, info.ID.String())
	}
	return nil, api.Unknown("job", id, ids)
}

// maxJobTitleChars keeps a job to one line of a list.
const maxJobTitleChars = 200

func startJob(c *api.Call, spec JobSpec) (session.WorkID, error) {
	j, err := launchJob(c, spec.Title, spec.Run, func(run *api.Call, j *job) (note string, err error) {
		err = spec.Run.Call(run, &note, j.id)
		return note, err
	})
	if err != nil {
		return 0, err
	}
	return j.id, nil
}

// jobBody does a job's work, and returns its note to the model.
type jobBody func(run *api.Call, j *job) (note string, err error)

// launchJob starts body in the background, and keeps the plugin's function f for it.
func launchJob(c *api.Call, title string, f api.Func, body jobBody) (*job, error) {
	g := extension.Of(c)
	title = plain.Excerpt(title, maxJobTitleChars)
	joinUndo, err := c.Workspace.Undo.Job(c.Ctx, c.Scope, title)
	if err != nil {
		return nil, err
	}
	j := &job{info: Job{Title: title}, shell: c.Workspace.Shell}
	if host, ok := c.Scope.(interface{ Wakes() bool }); ok {
		j.info.Wakes = host.Wakes()
	}
	admitted := make(chan struct{}) // the job waits for its id
	defer close(admitted)
	c.Workspace.Policy.Share(c.Scope, j)
	releaseGeneration, releaseRun := g.Hold(), g.Keep(f)
	receipt, err := c.Scope.Background(c.Ctx, c.Plugin.Name, title,
		func(ctx context.Context, scope plugin.Scope) (string, error) {
			defer releaseGeneration()
			defer releaseRun()
			<-admitted
			j.Scope = scope
			run := g.NewCall(joinUndo(ctx), j, &api.Work{})
			run.Callers = c.Callers
			return j.run(run, body)
		})
	if err != nil {
		releaseRun()
		releaseGeneration()
		return nil, err
	}
	j.id, j.info.ID = receipt.ID, receipt.ID
	extension.PerSession[jobs](c).add(j)
	return j, nil
}

// run returns the job's note to the model.
func (j *job) run(c *api.Call, body jobBody) (string, error) {
	info, _ := j.current()
	note, err := body(c, j)
	result := session.Done
	if c.Ctx.Err() != nil {
		result, err = session.Aborted, nil
		note = fmt.Sprintf("Job %s (%s) was stopped.", info.ID, info.Title)
		if j.shell.Keeps() && j.handle.Load() != nil && errors.Is(context.Cause(c.Ctx), session.ErrClosed) {
			note = fmt.Sprintf("The command of job %s (%s) was left running, and may still be.", info.ID, info.Title)
		}
	} else if err != nil {
		result = session.Failed
		note = fmt.Sprintf("Job %s (%s) failed: %v", info.ID, info.Title, err)
	}
	j.update(func(info *Job) { info.Result = result })
	filter := extension.Secrets(c)
	if err != nil {
		err = errors.New(filter.Mask(err.Error()))
	}
	return api.LimitText(filter.Mask(note)), err
}

func awaitJob(c *api.Call, id string, wait JobWait) (Job, error) {
	j, err := extension.PerSession[jobs](c).find(id)
	if err != nil {
		return Job{}, err
	}
	timeout := min(duration(wait.Milliseconds), limits.PluginSleep)
	if c.Event != "" { // a handler holds up the agent, so its waiting counts as sleep
		left := limits.PluginHandlerSleep - time.Duration(c.Slept.Load())
		if left <= 0 {
			return Job{}, fmt.Errorf("a handler may wait for %s in all", limits.PluginHandlerSleep)
		}
		timeout = min(timeout, left)
		defer func(since time.Time) { c.Slept.Add(int64(time.Since(since))) }(time.Now())
	}
	ctx, cancel := context.WithTimeout(c.Ctx, timeout)
	defer cancel()
	for {
		info, changed := j.describe()
		output, poll := info.Output, (<-chan time.Time)(nil)
		if info.TTY {
			output, poll = info.Recent, time.After(terminalPoll)
		}
		switch {
		case info.Result != "":
			// So that its note is in history before the caller's result.
			_, err := session.Wait(c.Ctx, c.Scope.Session(), session.Receipt{ID: info.ID})
			return info, err
		case ctx.Err() != nil || wait.Text != "" && strings.Contains(output, wait.Text):
			return info, c.Ctx.Err()
		case wait.Text == "" && info.Waiting && !wait.ToEnd, wait.Launched && j.launched.Load():
			return info, c.Ctx.Err()
		}
		select {
		case <-changed:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

func stopJob(c *api.Call, id string) (Job, error) {
	info, err := awaitJob(c, id, JobWait{})
	if err != nil || info.Result != "" {
		return info, err
	}
	if _, err := act(c, session.Action{Kind: session.Stop, Work: info.ID}); err != nil {
		return info, err
	}
	return awaitJob(c, id, JobWait{Milliseconds: float64(limits.PluginSleep.Milliseconds()), ToEnd: true})
}
