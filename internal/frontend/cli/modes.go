package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/frontend/print"
	"smith.example/smith/internal/frontend/rpc"
	"smith.example/smith/internal/frontend/tui"
	"smith.example/smith/internal/version"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// headless reports whether the flags rule out the TUI.
func (f *agentFlags) headless() bool { return f.print || f.mode != "text" || f.outputSchema != "" }

func (in *invocation) interactive() bool { return isTerminal(in.stdin) && isTerminal(in.stdout) }

// runAgent hands over to the frontend that the flags and the streams call for.
func (in *invocation) runAgent(ctx context.Context, f *agentFlags) error {
	interactive := !f.headless() && in.interactive()
	if f.pick && !interactive {
		return usagef("--resume needs a terminal to pick in; use -c, or --session with an id from `smith sessions`")
	}
	in.options.ShareMaxCost()
	if f.mode == "rpc" {
		return in.runRPC(ctx, f)
	}
	prompts, err := in.prompts(ctx, f.all.Args(), f.requestKey)
	if err == nil && f.all.Changed("race") {
		err = raceFirst(prompts, f.race)
	}
	if err != nil {
		return err
	}
	if err := in.enterTree(ctx, f.worktree); err != nil {
		return err
	}
	open := opener(f.fork, f.name)
	if interactive {
		return in.runTUI(ctx, f, open, prompts)
	}
	if len(prompts) == 0 {
		if err := in.requireExistingSession(); err != nil {
			return err
		}
	}
	return in.runPrompts(ctx, f, print.Options{Open: open, Prompts: prompts})
}

// runTUI runs the terminal UI, and again in each other directory whose session the user chooses.
func (in *invocation) runTUI(ctx context.Context, f *agentFlags, open openFunc, prompts []session.Submission) error {
	for {
		err := tui.Run(ctx, in.tuiOptions(f, open, prompts))
		other, moved := errors.AsType[*tui.OtherProject](err)
		if errors.Is(err, tui.ErrDemo) {
			return in.demo(ctx, true)
		} else if !moved {
			return err
		}
		if !f.pick { // Otherwise no session has had them.
			prompts = nil
		}
		if err := in.enterProject(other.Session); err != nil {
			return err
		}
		open, f.pick = app.Open, false
	}
}

// enterProject makes the options those of a session in another directory. What the flags allowed or
// added was meant for the first project, and is dropped. What they restrict stays.
func (in *invocation) enterProject(info session.Info) error {
	c, err := in.quietConfig()
	if err != nil {
		return err
	}
	o := in.options.SwitchedTo(info.Path)
	makePathsAbsolute(&o, c)
	if err := os.Chdir(info.Dir); err != nil {
		return err
	}
	if err := os.Setenv("PWD", info.Dir); err != nil {
		return err
	}
	if o.Env != nil {
		o.Env = append(slices.Clip(o.Env), "PWD="+info.Dir)
	}
	o.Dir, o.Check = info.Dir, ""
	if o.Trust != nil && *o.Trust {
		o.Trust = nil
	}
	o.Workspace.NoSandbox = false
	// An incomplete sandbox is a fact about the machine.
	o.Workspace.Allow = slices.DeleteFunc(slices.Clone(o.Workspace.Allow),
		func(rule string) bool { return rule != string(policy.Partial) })
	o.Plugins.Paths, o.Plugins.Flags, o.Plugins.Resources = nil, nil, plugin.Resources{}
	in.options = o
	return nil
}

// raceFirst makes the first prompt a race between models.
func raceFirst(prompts []session.Submission, models []string) error {
	list := strings.Join(strings.Fields(strings.Join(models, ",")), "")
	switch {
	case len(prompts) == 0 || len(models) < 2:
		return usagef(`--race needs two or more models and a prompt, as in: smith --race opus,sonnet "fix the test"`)
	case len(prompts[0].Images) > 0:
		return usagef("a race's prompt cannot have images; name their files in it, so that each attempt reads them")
	}
	// Piped text and files have made the prompt literal, and each attempt still takes it so.
	prompts[0].Text, prompts[0].Literal = "/race "+list+" -- "+prompts[0].Text, false
	return nil
}

func (in *invocation) tuiOptions(f *agentFlags, open openFunc, prompts []session.Submission) tui.Options {
	return tui.Options{
		Session: in.options, Open: open, Prompts: prompts,
		Pick: f.pick, Mode: f.tuiMode, Theme: f.theme, Models: f.models, Version: version.Current(),
	}
}

// requireExistingSession is for a run with no prompt, which can only finish
// earlier work. It keeps -c and --session-id from creating a session.
func (in *invocation) requireExistingSession() error {
	o := &in.options
	if !in.continues() && o.SessionID == "" {
		return usagef(`no prompt was given; try: smith -p "explain this project"`)
	}
	if o.SessionID != "" {
		o.Session, o.SessionID = o.SessionID, ""
	}
	path, err := app.Locate(*o)
	if err != nil {
		return err
	}
	o.Session = path
	o.Continue = false
	return nil
}

// runPrompts is print mode and JSON mode.
func (in *invocation) runPrompts(ctx context.Context, f *agentFlags, o print.Options) error {
	if f.outputSchema != "" {
		text, err := config.ReadText(f.outputSchema)
		if err == nil {
			o.Schema, err = print.ParseSchema(text)
		}
		if err != nil {
			return usagef("--output-schema %s: %v", f.outputSchema, err)
		}
	}
	o.Session = in.options
	o.Streams = print.Streams{Stdout: in.stdout, StdoutIsTerminal: isTerminal(in.stdout), Stderr: in.stderr}
	if isTerminal(in.stderr) {
		o.Progress = f.mode != "json" // there, the events are the progress
		o.Styled = o.Progress && wantsStyle()
		o.Keyboard = print.OpenKeyboard()
	}
	if o.Keyboard != nil {
		defer o.Keyboard.Close()
	}
	if o.Keyboard == nil && o.Attached == nil {
		if err := in.requireSandbox(o.Prompts); err != nil {
			return err
		}
	}
	if f.mode == "json" {
		return rpc.RunJSON(ctx, o)
	}
	return print.Run(ctx, o)
}

func (in *invocation) runRPC(ctx context.Context, f *agentFlags) error {
	if f.all.NArg() > 0 || f.outputSchema != "" || f.requestKey != "" || f.race != nil {
		return usagef(
			`--mode rpc takes no prompt, --race, --request-key or --output-schema; ` +
				`write {"type":"prompt","message":"..."} to its input`)
	}
	if err := in.enterTree(ctx, f.worktree); err != nil {
		return err
	}
	o, err := in.rpcOptions(f)
	if err != nil {
		return err
	}
	open, options := opener(f.fork, f.name), in.options
	opened := false
	o.Open = func(ctx context.Context, target app.Target) (session.Session, error) {
		if opened {
			options = options.SwitchedTo(target.Session)
		}
		opened = true
		return open(ctx, options)
	}
	o.List = func(context.Context) ([]session.Info, error) { return app.Sessions(in.options) }
	return rpc.Run(ctx, in.stdin, in.stdout, o)
}

// rpcOptions reads the settings that Pi's commands report.
func (in *invocation) rpcOptions(f *agentFlags) (rpc.Options, error) {
	c, err := in.config()
	if err != nil {
		return rpc.Options{}, err
	}
	models := f.models
	if models == nil {
		models = c.Settings.EnabledModels
	}
	return rpc.Options{Models: models, NoCompaction: !c.Settings.Compaction.Enabled}, nil
}
