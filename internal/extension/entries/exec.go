package entries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/shell"
)

func systemEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "exec", Params: []string{"command string|string[]", "options?"}, Needs: api.Exec, Untrusted: api.Open,
			Fails: true, Func: execCommand,
			Doc: "Runs a shell line, or a program with its arguments, in the sandbox. " +
				"A command that fails is a result; " +
				"nil means that it could not run. The capability `exec:PROGRAM` allows only that program, given as a " +
				"list.",
		},
		{
			Name: "http", Params: []string{"request"}, Needs: api.HTTP, Untrusted: api.Open, Fails: true,
			Func: httpRequest,
			Doc: "Makes an HTTP request. The capability `http:HOST` allows that host; " +
				"with `http` the user is asked for each host, unless the network is allowed.",
		},
		{
			Name: "env", Params: []string{"name"}, Needs: api.Env, Untrusted: api.Open, Phase: api.Reads,
			Func: readVariable,
			Doc:  "Returns an environment variable, or nil. One that looks secret needs the capability `env:NAME`.",
		},
	}
}

// ExecOptions are the options of smith.exec.
type ExecOptions struct {
	Cwd      string            `json:"cwd,omitempty" doc:"The directory to run in."`
	Env      map[string]string `json:"env,omitempty" doc:"Variables to add."`
	Stdin    []byte            `json:"stdin,omitempty" doc:"All of the input."`
	Timeout  float64           `json:"timeout,omitempty" doc:"Seconds until the command is ended."`
	OnOutput api.Func          `json:"on_output,omitzero" type:"fun(data: string, stream: 'stdout'|'stderr')" doc:"Gets the output as it comes."`
	ForModel bool              `json:"for_model,omitempty" doc:"Merges both streams into stdout as valid text, keeps only the end of that, saves a longer output in a file, and shows it live."`
	Lasting  bool              `json:"lasting,omitempty" doc:"For a job: it has no timeout unless one is given, shows more of its output as progress, and without the monitor undo follows only its start."`
	TTY      bool              `json:"tty,omitempty" doc:"Runs it on a terminal. stdout is the lines that a person would have seen, and on_output gets the raw bytes."`
	AsJob    api.Func          `json:"as_job,omitzero" type:"fun(id: string, result: smith.ExecResult, ctx: smith.Context): string?" doc:"Lets it become a job: when it is moved to the background, or waits for input on its terminal. This is then called at its end, and returns the job's note."`

	Masked      bool `json:"masked,omitempty" doc:"Masks the secrets in stdout and stderr, for output that a model will get outside a tool's result."`
	Unsandboxed bool `json:"unsandboxed,omitempty" doc:"Runs it outside the sandbox, if the user approves this very command. Not for untrusted plugins."`
}

// ExecResult is the end of a command.
type ExecResult struct {
	Stdout     string         `json:"stdout"`
	Stderr     string         `json:"stderr"`
	ExitCode   int            `json:"exit_code"`
	Signal     string         `json:"signal,omitempty" doc:"The signal that ended it, such as SIGSEGV."`
	TimedOut   float64        `json:"timed_out,omitempty" doc:"The timeout in seconds, if that ended it."`
	Aborted    bool           `json:"aborted,omitempty" doc:"With for_model, an abort ended it. Otherwise, and in a job, an abort is an error."`
	Truncated  bool           `json:"truncated,omitempty" doc:"Only the end of the output is here."`
	Bytes      int64          `json:"bytes" doc:"The size of the whole of stdout."`
	Lines      int64          `json:"lines" doc:"Its lines."`
	SavedPath  string         `json:"saved_path,omitempty" doc:"With for_model, the file that holds a truncated output."`
	SavedBytes int64          `json:"saved_bytes,omitempty" doc:"How much of the output's start that file holds."`
	Denials    []shell.Denial `json:"denials" doc:"What the sandbox seems to have kept it from doing."`
	Job        *Job           `json:"job,omitempty" doc:"The job that it has become. It has not ended, and only stdout is set."`
}

func execCommand(c *api.Call, given any, o ExecOptions) (ExecResult, error) {
	command := shell.Command{
		Dir: o.Cwd, Env: o.Env, Stdin: o.Stdin, Timeout: seconds(o.Timeout),
		ForModel: o.ForModel, Lasting: o.Lasting, Unsandboxed: o.Unsandboxed,
	}
	program := ""
	if api.Decode(c.Plugin, given, &command.Line) != nil {
		if api.Decode(c.Plugin, given, &command.Argv) != nil || len(command.Argv) == 0 {
			return ExecResult{}, errors.New("a command is a string or a list of strings")
		}
		if len(o.Env) == 0 { // PATH or LD_PRELOAD would make it another program
			program = command.Argv[0]
		}
	}
	if within, _ := c.GrantedFor(api.Exec, program); !within {
		return ExecResult{}, errors.New(`this command needs the "exec" capability; ` +
			`exec:PROGRAM allows only that program, as a list and without env`)
	}
	if o.Unsandboxed {
		if err := mayLeaveSandbox(c); err != nil {
			return ExecResult{}, err
		}
	}
	if o.ForModel && !o.TTY { // whoever waits for a terminal reads its screen
		command.Progress = c.Scope.Output
	}
	if o.OnOutput.Given() {
		command.OnOutput = func(stream string, data []byte) error {
			return o.OnOutput.Call(c, nil, string(data), stream)
		}
	}
	if o.TTY || o.AsJob.Given() {
		command.Handle = shell.NewHandle(o.TTY)
	}
	if o.TTY && command.OnOutput != nil {
		command.Handle.Terminal.Raw, command.OnOutput = rawOutput(command.OnOutput), nil
	}
	if j, inJob := c.Scope.(*job); inJob && o.Lasting {
		j.attach(cmp.Or(command.Handle, shell.NewHandle(false)))
	}
	if o.AsJob.Given() {
		if o.OnOutput.Given() {
			return ExecResult{}, errors.New("on_output ends with this call, so it cannot be used with as_job")
		}
		return runMovable(c, command, o)
	}
	r, err := c.Workspace.Shell.Run(c.Ctx, c.Scope, command)
	return execResult(c, o, r, err)
}

// rawOutput hands a terminal's bytes to on_output.
type rawOutput func(stream string, data []byte) error

func (f rawOutput) Write(data []byte) (int, error) { return len(data), f("stdout", data) }

func execResult(c *api.Call, o ExecOptions, r shell.Result, err error) (ExecResult, error) {
	notifyUndoGaps(c)
	if o.Masked {
		filter := extension.Secrets(c)
		r.Stdout.Text, r.Stderr.Text = filter.Mask(r.Stdout.Text), filter.Mask(r.Stderr.Text)
	}
	aborted := o.ForModel && !o.Lasting && errors.Is(err, shell.ErrStopped) && errors.Is(err, context.Canceled)
	if aborted {
		err = nil // what it has printed is often why the user stopped it
	}
	return ExecResult{
		Stdout: r.Stdout.Text, Stderr: r.Stderr.Text, ExitCode: r.Code, Signal: r.Signal,
		TimedOut: r.TimedOut.Seconds(), Aborted: aborted,
		Truncated: r.Stdout.Cut || r.Stderr.Cut, Bytes: r.Stdout.Bytes, Lines: r.Stdout.Lines,
		SavedPath: r.Stdout.Path, SavedBytes: r.Stdout.Saved, Denials: r.Denials,
	}, err
}

// seconds keeps a huge number from overflowing into a plausible one.
func seconds(n float64) time.Duration {
	limit := 2 * limits.CommandTimeoutMax.Seconds()
	return time.Duration(max(-limit, min(n, limit)) * float64(time.Second))
}

func readVariable(c *api.Call, name string) (*string, error) {
	if within, named := c.GrantedFor(api.Env, name); !within || !named && c.Workspace.Shell.Withholds(name) {
		return nil, fmt.Errorf("reading %s needs the capability %q in the plugin's manifest", name, "env:"+name)
	}
	if value := c.Config.Getenv(name); value != "" {
		return &value, nil
	}
	return nil, nil
}
